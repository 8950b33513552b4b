// The sidebar panels of the review view.

import {
  createButton,
  createElement,
  createSection,
  formatCount,
  formatFragment,
  joinChildren,
  renderEvidence,
} from "./dom.js";

/** @import { Entry, Evidence, Review } from "./api.js" */

const EXPORT_FORMAT_LABELS = {
  text: "Text",
  csv: "CSV",
  jsonl: "JSON Lines",
  spacy: "spaCy",
  synonyms: "Synonyms",
};
const TOPIC_ROLE_LABELS = new Map([
  ["class", "this class"],
  ["parent", "shared"],
]);
const SHORTCUT_HELP = [
  { keys: ["j", "k"], description: "move" },
  { keys: ["a"], description: "accept" },
  { keys: ["r"], description: "reject its whole kind" },
  { keys: ["x"], description: "exclude this name only" },
  { keys: ["d"], description: "drop the verdict" },
  { keys: ["u"], description: "undo" },
  { keys: ["q"], description: "go to a question" },
  { keys: ["c"], description: "cut below this row" },
  { keys: ["/"], description: "add a seed" },
];

/** Create a button that displays its keyboard shortcut. */
export function createShortcutButton(label, key, onclick) {
  const keyHint = createElement("kbd", { "aria-hidden": true }, key);
  return createElement("button", { type: "button", "aria-keyshortcuts": key, onclick }, label, keyHint);
}

function createLabeledList(label, content) {
  return createElement("p.labeled-list", label && createElement("b", label), content);
}

export function renderShortcutsPanel() {
  const definitions = SHORTCUT_HELP.map(({ keys, description }) => {
    const keyElements = keys.map((key) => createElement("kbd", key));
    return [createElement("dt", keyElements), createElement("dd", description)];
  });
  return createElement("section.shortcuts", createElement("h2", "Keys"), createElement("dl", definitions));
}

/** @param {(format: string) => void} onExport */
export function renderExportPanel(onExport) {
  const buttons = Object.entries(EXPORT_FORMAT_LABELS).map(([format, label]) =>
    createButton(label, () => onExport(format)),
  );
  return createSection("Export", createElement("div.chips", buttons));
}

/**
 * Render how the members differ from those in the set file, or nothing if they are the same.
 * @param {Review} review
 */
export function renderMemberDiff({ new: addedNames, gone: removedNames }, onSave) {
  if (addedNames.length === 0 && removedNames.length === 0) return [];
  return [
    createElement("p", `${addedNames.length} new and ${removedNames.length} gone since the set was saved.`),
    removedNames.length > 0 && createElement("small", `Gone: ${removedNames.join(", ")}`),
    createButton("Keep these members", onSave),
  ];
}

/**
 * @param {Entry} entry
 * @param {Evidence[] | undefined} evidence Undefined until it has been requested.
 */
export function renderEntryPanel(entry, evidence, { onRename, onMerge, onSplit }) {
  const isInCorpus = entry.frequency > 0;
  const sensesLink = createElement(
    "a",
    { href: formatFragment({ view: "senses", term: entry.spellings[0] }) },
    "its senses",
  );
  const metadata = [
    isInCorpus ? formatCount(entry.frequency, "mention") : "Not in this corpus",
    entry.case_matters && " · case matters",
    isInCorpus && [" · ", sensesLink],
  ];
  const aliases = entry.spellings.filter((spelling) => spelling !== entry.name);
  const aliasElements = aliases.map((alias) => createElement("bdi", alias));
  const editButtons = [
    createShortcutButton("Rename", "n", onRename),
    createShortcutButton("Merge", "m", onMerge),
    entry.spellings.length > 1 && createShortcutButton("Split", "s", onSplit),
  ];
  return [
    createElement("h3", entry.name),
    createElement("small", metadata),
    aliases.length > 0 && createLabeledList("Also", joinChildren(aliasElements, " · ")),
    createElement("div.chips", editButtons),
    evidence?.map(createEvidenceQuote),
  ];
}

function createEvidenceQuote(evidence) {
  const source = createElement("cite", `Document ${evidence.document_id}`);
  return createElement("blockquote", createElement("p", renderEvidence(evidence)), source);
}

/** @param {Review} review */
export function renderRivalsAndTopics({ rivals, topics }) {
  const rivalLists = rivals.map(({ label, members }) => createLabeledList(label, members.join(", ")));
  const topicLists = topics
    .filter(({ role }) => role !== "free")
    .map(({ role, words }) => createLabeledList(TOPIC_ROLE_LABELS.get(role) ?? role, words.join(", ")));
  return [
    rivals.length > 0 && createSection("Rival classes", rivalLists),
    topics.length > 0 && createSection("Topics", topicLists),
  ];
}

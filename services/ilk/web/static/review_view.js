// The view for reviewing one set: its ranking, sidebars and keyboard shortcuts.

import { callApi, downloadFile, resolveCanonicalName } from "./api.js";
import { AutocompleteField, openPromptDialog } from "./autocomplete.js";
import {
  clearError,
  createButton,
  createElement,
  createRemovableChip,
  createSection,
  formatCount,
  setChildren,
} from "./dom.js";
import { getOutbox } from "./outbox.js";
import {
  createShortcutButton,
  renderEntryPanel,
  renderExportPanel,
  renderMemberDiff,
  renderRivalsAndTopics,
  renderShortcutsPanel,
} from "./panels.js";
import { getEntryKey, RankingGrid } from "./ranking_grid.js";
import { ScorePlot } from "./score_plot.js";

/** @import { Entry, Evidence, Review } from "./api.js" */

const SAVE_STATE_LABELS = { saved: "Saved", saving: "Saving…", unreachable: "Not saved yet" };
// After these actions all rows are sorted again. After any other, the rows down to the cursor stay pinned.
const SORTING_ACTIONS = ["seed", "unseed", "attribute", "unattribute", "cut"];
// Evidence requests are debounced, so that they do not compete with rapid decisions for the server.
const EVIDENCE_DEBOUNCE_MS = 150;
const PAGE_KEY_ROW_COUNT = 10;

export async function renderReviewView(container, { set: setName }, { signal }) {
  const review = await callApi("review", { name: setName });
  if (!signal.aborted) new ReviewView(setName, review, signal).mount(container);
}

/** Return the other entries, sorted by how many words their names share with the name of `entry`. */
function rankMergeTargets(entries, entry) {
  // Aliases are not compared: they would match on words such as "Ltd".
  const splitWords = (name) => name.toLowerCase().split(/[ -]/);
  const entryWords = new Set(splitWords(entry.name));
  const countSharedWords = ({ name }) => splitWords(name).filter((word) => entryWords.has(word)).length;
  const otherEntries = entries.filter((other) => other !== entry);
  return otherEntries.sort((first, second) => countSharedWords(second) - countSharedWords(first));
}

class ReviewView {
  #setName;
  /** @type {Review} */
  #review;
  /** @type {AbortSignal} Aborted when the user leaves the view. */
  #signal;
  #outbox;
  /** The members that were new when the view opened. They keep their badge after the set is saved. */
  #newMemberNames;
  /** @type {Map<string, Evidence[]>} */
  #evidenceByKey = new Map();
  #evidenceTimer;
  #changeCount = 0;
  #onSavedCallbacks = [];

  #grid = new RankingGrid({
    getAnnotations: (entry) => this.#getAnnotations(entry),
    onVerdict: (entry, verdict) => this.#setVerdict(entry, verdict),
    onRender: () => this.#handleGridRender(),
  });
  #plot = new ScorePlot((cut) => this.#setCut(cut));
  #seedField = this.#createTermField("Add a seed", "seed", () => this.#review.seeds);
  #attributeField = this.#createTermField("Add an attribute", "attribute", () => []);
  #labelButton = createElement("button.set-label", {
    type: "button",
    title: "Change the label",
    onclick: () => this.#promptForLabel(),
  });
  #resetCutButton = createButton("Use ilk’s cut", () => this.#setCut(null), "text-button");
  #sortButton = createShortcutButton("Sort", "o", () => this.#sortRows());
  #memberCount = createElement("span");
  #memberDiff = createElement("div.member-diff");
  #saveStatus = createElement("span.save-status", { role: "status" });
  #seedChips = createElement("div.chips");
  #attributeChips = createElement("div.chips");
  #questionBar = createElement("div.questions");
  #entryPanel = createElement("section.entry-details", { "aria-label": "This entry" });
  #rivalsPanel = createElement("div.rivals");

  #commandsByKey = new Map(
    Object.entries({
      j: () => this.#grid.moveCursor(1),
      k: () => this.#grid.moveCursor(-1),
      ArrowDown: () => this.#grid.moveCursor(1),
      ArrowUp: () => this.#grid.moveCursor(-1),
      PageDown: () => this.#grid.moveCursor(PAGE_KEY_ROW_COUNT),
      PageUp: () => this.#grid.moveCursor(-PAGE_KEY_ROW_COUNT),
      Home: () => this.#grid.moveCursor(-Infinity),
      a: () => this.#setVerdictAndAdvance("accept"),
      r: () => this.#setVerdictAndAdvance("reject"),
      x: () => this.#setVerdictAndAdvance("exclude"),
      d: () => this.#setVerdict(this.#grid.selectedEntry, ""),
      u: () => this.#undoChange(),
      o: () => this.#sortRows(),
      q: () => this.#selectNextQuestion(),
      c: () => this.#cutBelowCursor(),
      n: () => this.#promptForRename(),
      m: () => this.#promptForMerge(),
      s: () => this.#promptForSplit(),
      "/": () => this.#seedField.input.focus(),
    }),
  );

  constructor(setName, review, signal) {
    this.#setName = setName;
    this.#review = review;
    this.#signal = signal;
    this.#outbox = getOutbox(setName);
    this.#newMemberNames = new Set(review.new);
  }

  mount(container) {
    const setSidebar = createElement(
      "aside.set-sidebar",
      createElement(
        "section",
        createElement("h1", this.#labelButton),
        createElement("small", this.#memberCount, ` · ${this.#setName}.ilk`),
        this.#memberDiff,
      ),
      createSection("Seeds", this.#seedChips, this.#seedField.element),
      createSection("Attributes", this.#attributeChips, this.#attributeField.element),
      renderExportPanel((format) => this.#exportSet(format)),
      renderShortcutsPanel(),
    );
    const undoButton = createShortcutButton("Undo", "u", () => this.#undoChange());
    const toolbar = createElement(
      "div.toolbar",
      createElement("h2", "Scores"),
      this.#resetCutButton,
      this.#saveStatus,
      this.#sortButton,
      undoButton,
    );
    container.className = "review";
    container.append(
      setSidebar,
      createElement("div.ranking", toolbar, this.#plot.element, this.#questionBar, this.#grid.element),
      createElement("aside.details-sidebar", this.#entryPanel, this.#rivalsPanel),
    );

    this.#renderSaveState(this.#outbox.state);
    this.#renderReview(this.#review, { pinRows: false });
    this.#focusGrid();
    this.#outbox.onStateChange = (state, result) => this.#handleSaveState(state, result);
    addEventListener("keydown", (event) => this.#handleKeyDown(event), { signal: this.#signal });
    addEventListener("focus", () => this.#reloadReview(), { signal: this.#signal });
  }

  // Rendering

  #renderReview(review, { pinRows }) {
    this.#review = review;
    const label = review.label || this.#setName;
    document.title = `${label} · ilk`;
    setChildren(this.#labelButton, label);

    const memberCount = review.entries.filter((entry) => entry.inside).length;
    setChildren(this.#memberCount, formatCount(memberCount, "member"));
    const isUnedited = this.#changeCount === 0;
    setChildren(this.#memberDiff, isUnedited && renderMemberDiff(review, () => this.#saveMembers()));

    setChildren(this.#seedChips, this.#createRemovableChips(review.seeds, "unseed"));
    this.#renderAttributes();
    setChildren(this.#rivalsPanel, renderRivalsAndTopics(review));
    this.#resetCutButton.hidden = review.cut === null;
    this.#grid.setEntries(review.entries, { pinRows });
    this.#renderQuestions();
  }

  #createRemovableChips(names, removeAction) {
    return names.map((name) =>
      createRemovableChip(name, () => this.#sendChange({ action: removeAction, text: name })),
    );
  }

  /** Show the user's attributes or, if there are none, those that ilk inferred. */
  #renderAttributes() {
    const { attributes, own_attributes: userAttributes } = this.#review;
    const chips =
      userAttributes.length > 0
        ? this.#createRemovableChips(userAttributes, "unattribute")
        : attributes.map((name) => createElement("bdi.chip.inferred", { title: "Found by ilk" }, name));
    setChildren(this.#attributeChips, chips);
  }

  #renderQuestions() {
    if (this.#review.problem) {
      setChildren(this.#questionBar, createElement("span.error", this.#review.problem));
      return;
    }
    const buttons = this.#getOpenQuestions().map((entry) => {
      const selectQuestion = () => {
        this.#grid.selectEntry(this.#grid.findEntry(getEntryKey(entry)));
        this.#focusGrid();
      };
      return createButton(`${entry.name}?`, selectQuestion, "chip");
    });
    setChildren(this.#questionBar, createElement("span", "Most worth an answer"), buttons);
  }

  #renderSaveState(state) {
    setChildren(this.#saveStatus, SAVE_STATE_LABELS[state]);
    this.#saveStatus.dataset.state = state;
  }

  #getOpenQuestions() {
    const entries = this.#review.questions.map((key) => this.#grid.findEntry(key));
    return entries.filter((entry) => entry && !entry.verdict);
  }

  #getAnnotations(entry) {
    const key = getEntryKey(entry);
    const { questions, odd_seeds: outlierSeeds } = this.#review;
    const badges = [];
    if (this.#newMemberNames.has(entry.name)) badges.push("new");
    if (!entry.verdict && questions.includes(key)) badges.push("question");
    if (entry.spellings.some((spelling) => outlierSeeds.includes(spelling))) badges.push("odd one out");
    if (entry.frequency === 0) badges.push("not a term of this corpus");
    return { evidence: this.#evidenceByKey.get(key)?.[0], badges };
  }

  /** Update everything that depends on the cursor or on the visible rows. */
  #handleGridRender() {
    this.#renderEntryPanel();
    this.#sortButton.disabled = !this.#grid.isUnsorted;
    if (this.#outbox.state === "saved") this.#renderPlot();

    clearTimeout(this.#evidenceTimer);
    const isFirstRequest = this.#evidenceByKey.size === 0;
    this.#evidenceTimer = setTimeout(() => this.#fetchEvidence(), isFirstRequest ? 0 : EVIDENCE_DEBOUNCE_MS);
  }

  #renderEntryPanel() {
    const entry = this.#grid.selectedEntry;
    const callbacks = {
      onRename: () => this.#promptForRename(),
      onMerge: () => this.#promptForMerge(),
      onSplit: () => this.#promptForSplit(),
    };
    const content = entry && renderEntryPanel(entry, this.#evidenceByKey.get(getEntryKey(entry)), callbacks);
    setChildren(this.#entryPanel, content);
  }

  #renderPlot() {
    const visibleEntries = new Set(this.#grid.visibleEntries);
    const plottedEntries = this.#review.entries.filter(
      (entry) => visibleEntries.has(entry) && entry.score !== null && !entry.verdict,
    );
    this.#plot.render(plottedEntries, this.#review.own_cut);
  }

  // User commands

  #handleKeyDown(event) {
    const isInDialog = event.target.closest("dialog[open]");
    if (event.defaultPrevented || event.isComposing || event.altKey || isInDialog) return;
    if (event.key === "Escape") {
      clearError();
      this.#focusGrid();
      return;
    }
    if (event.target.matches("input")) return;

    const command = this.#findCommand(event);
    if (!command) return;
    event.preventDefault();
    command();
  }

  #findCommand(event) {
    const isCharacter = event.key.length === 1;
    const key = isCharacter ? event.key.toLowerCase() : event.key;
    if (!event.ctrlKey && !event.metaKey) return this.#commandsByKey.get(key);
    return key === "z" && !event.shiftKey ? () => this.#undoChange() : undefined;
  }

  #focusGrid() {
    this.#grid.element.focus({ preventScroll: true });
  }

  #sortRows() {
    this.#grid.setEntries(this.#review.entries, { pinRows: false });
    this.#focusGrid();
  }

  #selectNextQuestion() {
    const questions = this.#getOpenQuestions();
    const currentIndex = questions.indexOf(this.#grid.selectedEntry);
    this.#grid.selectEntry(questions[(currentIndex + 1) % questions.length]);
  }

  #setVerdict(entry, verdict) {
    if (!entry || entry.verdict === verdict) return;
    if (entry.verdict === "seed" && (verdict === "accept" || verdict === "")) return;

    // Update the row optimistically, before the server replies.
    entry.verdict = verdict;
    if (verdict) entry.inside = verdict === "accept";
    this.#sendChange({ action: "decide", entry: entry.spellings, verdict });
    this.#grid.selectEntry(entry, { scroll: false });
    this.#focusGrid();
  }

  #setVerdictAndAdvance(verdict) {
    this.#setVerdict(this.#grid.selectedEntry, verdict);
    this.#grid.selectNextUndecided();
  }

  /** @param {number | null} cut The minimum score of a member, or null for the default. */
  #setCut(cut) {
    this.#sendChange({ action: "cut", cut });
  }

  #cutBelowCursor() {
    const score = this.#grid.selectedEntry?.score;
    if (score) this.#setCut(score);
  }

  /** Create a field that resolves the typed name and sends it as a change of type `action`. */
  #createTermField(label, action, getContextNames) {
    const onSelect = async ({ name }) => {
      const canonicalName = await resolveCanonicalName(name, getContextNames());
      this.#sendChange({ action, text: canonicalName });
    };
    return new AutocompleteField({ label, onSelect });
  }

  #promptForLabel() {
    const options = { title: "Label of the set", label: "Label", value: this.#review.label };
    openPromptDialog(options, ({ name }) => this.#sendChange({ action: "label", text: name }));
  }

  #promptForRename() {
    const entry = this.#grid.selectedEntry;
    if (!entry) return;
    const options = { title: `Rename ${entry.name}`, label: "New name", value: entry.name };
    openPromptDialog(options, ({ name }) => this.#editEntry(entry, { action: "rename", text: name }));
  }

  #promptForMerge() {
    const entry = this.#grid.selectedEntry;
    if (!entry) return;
    const choices = rankMergeTargets(this.#review.entries, entry);
    const options = { title: `Merge ${entry.name} into…`, label: "Another entry", choices };
    openPromptDialog(options, (target) =>
      this.#editEntry(entry, { action: "merge", into: target.spellings }),
    );
  }

  #promptForSplit() {
    const entry = this.#grid.selectedEntry;
    if (!entry || entry.spellings.length < 2) return;
    const choices = entry.spellings.toReversed().map((name) => ({ name }));
    const options = { title: `Split from ${entry.name}…`, label: "A spelling", choices };
    openPromptDialog(options, ({ name }) => this.#editEntry(entry, { action: "split", text: name }));
  }

  #editEntry(entry, change) {
    this.#sendChange({ ...change, entry: entry.spellings });
    this.#focusGrid();
  }

  // Server communication

  #sendChange(change) {
    this.#changeCount += 1;
    this.#outbox.enqueueChange(change);
  }

  #undoChange() {
    this.#changeCount += 1;
    this.#outbox.enqueueUndo();
  }

  #handleSaveState(state, result) {
    if (this.#signal.aborted) return;
    this.#renderSaveState(state);
    if (!result) return;
    for (const callback of this.#onSavedCallbacks.splice(0)) callback();

    const { change, reply } = result;
    if (!reply.view) {
      this.#reloadReview();
      return;
    }
    this.#renderReview(reply.view, { pinRows: !SORTING_ACTIONS.includes(change.action) });

    const undoneDecision = change.undo?.after.decisions[0] ?? change.undo?.before.decisions[0];
    if (undoneDecision) this.#grid.selectEntry(this.#grid.findEntry(undoneDecision.spellings[0]));
  }

  /** Load what another tab or program may have changed. */
  async #reloadReview() {
    const previousChangeCount = this.#changeCount;
    const review = await callApi("review", { name: this.#setName });
    // A change made in the meantime will deliver a newer review.
    const isCurrent = this.#changeCount === previousChangeCount && this.#outbox.state === "saved";
    if (isCurrent) this.#renderReview(review, { pinRows: true });
  }

  async #saveMembers() {
    const review = await callApi("review", { name: this.#setName, save: true });
    this.#renderReview({ ...review, new: [], gone: [] }, { pinRows: true });
  }

  async #exportSet(format) {
    if (this.#outbox.state !== "saved") await new Promise((resolve) => this.#onSavedCallbacks.push(resolve));
    await downloadFile("export", { name: this.#setName, format });
  }

  /** Request evidence for the visible rows that have none yet. */
  async #fetchEvidence() {
    const corpusEntries = this.#grid.visibleEntries.filter((entry) => entry.frequency > 0);
    const keys = corpusEntries.map(getEntryKey).filter((key) => !this.#evidenceByKey.has(key));
    if (keys.length === 0 || this.#outbox.state !== "saved" || this.#signal.aborted) return;

    for (const key of keys) this.#evidenceByKey.set(key, []); // Prevents a duplicate request.
    const { evidence } = await callApi("evidence", { name: this.#setName, spellings: keys });
    for (const [index, key] of keys.entries()) this.#evidenceByKey.set(key, evidence[index]);
    this.#grid.render();
  }
}

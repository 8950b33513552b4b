// The ranked list and its cursor. A new ranking reorders only the rows below the cursor.

import { createElement, renderEvidence, setChildren } from "./dom.js";

/** @import { Entry, Evidence } from "./api.js" */

/**
 * What a row shows in addition to its entry.
 * @typedef {{evidence: Evidence | undefined, badges: string[]}} RowAnnotations
 */

const PAGE_SIZE = 40; // Rows shown below the cut, and rows added when the user nears the end.
const SCROLL_LOOKAHEAD = 1.5; // In grid heights, measured from the top of the visible area.
const NARROW_SCREEN_WIDTH_PX = 720; // The same breakpoint as in style.css.
const EVIDENCE_PREFIX_LENGTH = { wide: 28, narrow: 16 };
const VERDICT_BUTTONS = [
  { verdict: "accept", icon: "✓", title: "Accept" },
  { verdict: "reject", icon: "✕", title: "Reject its whole kind" },
  { verdict: "exclude", icon: "−", title: "Exclude this name only" },
];
const VERDICT_LABELS = { seed: "seed", accept: "accepted", reject: "rejected", exclude: "excluded" };

/** Return the spelling that identifies `entry`. */
export function getEntryKey(entry) {
  return entry.spellings[0];
}

function isRejectedOrExcluded(entry) {
  return entry.verdict === "reject" || entry.verdict === "exclude";
}

export class RankingGrid {
  /** @type {Entry[]} The entries that have a row, in display order. */
  visibleEntries = [];
  /** @type {Entry | null} The entry under the cursor. */
  selectedEntry = null;

  #callbacks;
  #rankedEntries = [];
  #entriesBySpelling = new Map();
  #rowsByKey = new Map();
  #rowSignatures = new WeakMap();
  #rowLimit = 0;
  #nextRowId = 1;

  /**
   * @param {Object} callbacks
   * @param {(entry: Entry) => RowAnnotations} callbacks.getAnnotations
   * @param {(entry: Entry, verdict: string) => void} callbacks.onVerdict
   * @param {() => void} callbacks.onRender
   */
  constructor(callbacks) {
    this.#callbacks = callbacks;
    this.element = createElement("div.rows", {
      role: "grid",
      tabindex: 0,
      "aria-label": "Ranked entries",
      onscroll: () => this.#handleScroll(),
    });
  }

  /** Whether the pinned rows are no longer in order of score. */
  get isUnsorted() {
    const scores = this.visibleEntries.filter((entry) => !entry.verdict).map((entry) => entry.score ?? 0);
    return scores.some((score, index) => index > 0 && score > scores[index - 1]);
  }

  get #hasMoreEntries() {
    return this.#rowLimit < this.#rankedEntries.length;
  }

  get #selectedIndex() {
    return this.visibleEntries.indexOf(this.selectedEntry);
  }

  get #entriesUpToCursor() {
    return this.visibleEntries.slice(0, this.#selectedIndex + 1);
  }

  get #selectedRow() {
    return this.selectedEntry && this.#rowsByKey.get(getEntryKey(this.selectedEntry));
  }

  findEntry(spelling) {
    return this.#entriesBySpelling.get(spelling);
  }

  /**
   * Show a new ranking.
   * @param {Entry[]} rankedEntries
   * @param {{pinRows: boolean}} options With `pinRows`, the rows down to the cursor keep their positions.
   */
  setEntries(rankedEntries, { pinRows }) {
    const previousPinnedEntries = pinRows ? this.#entriesUpToCursor : [];
    const previousCursorTop = this.#selectedRow?.getBoundingClientRect().top;

    this.#rankedEntries = rankedEntries;
    this.#entriesBySpelling.clear();
    for (const entry of rankedEntries) {
      for (const spelling of entry.spellings) this.#entriesBySpelling.set(spelling, entry);
    }

    const pinnedEntries = previousPinnedEntries.map(
      (entry) => this.#findUpdatedEntry(entry) ?? this.#addUnrankedEntry(entry),
    );
    if (pinRows) this.selectedEntry = pinnedEntries.at(-1);
    else if (this.selectedEntry) this.selectedEntry = this.#findUpdatedEntry(this.selectedEntry);
    this.selectedEntry ??= rankedEntries.find((entry) => !entry.verdict) ?? rankedEntries[0] ?? null;

    const lastRequiredIndex = rankedEntries.findLastIndex(
      (entry) => entry.inside || entry === this.selectedEntry,
    );
    this.#rowLimit = Math.max(this.#rowLimit, lastRequiredIndex + 1 + PAGE_SIZE);
    this.#arrangeRows(pinnedEntries);

    if (pinRows && previousCursorTop !== undefined && this.selectedEntry) {
      this.element.scrollTop += this.#selectedRow.getBoundingClientRect().top - previousCursorTop;
    } else {
      this.#scrollToCursor();
    }
  }

  /** Move the cursor to `entry`, if there is one. */
  selectEntry(entry, { scroll = true } = {}) {
    if (!entry) return;
    while (!this.visibleEntries.includes(entry) && this.#hasMoreEntries) this.#showNextPage();
    this.selectedEntry = entry;
    this.render();
    if (scroll) this.#scrollToCursor();
  }

  moveCursor(rowOffset) {
    const targetIndex = this.#selectedIndex + rowOffset;
    if (targetIndex >= this.visibleEntries.length - 1 && this.#hasMoreEntries) this.#showNextPage();
    const clampedIndex = Math.max(0, Math.min(targetIndex, this.visibleEntries.length - 1));
    this.selectEntry(this.visibleEntries[clampedIndex]);
  }

  selectNextUndecided() {
    if (!this.#findNextUndecided() && this.#hasMoreEntries) this.#showNextPage();
    this.selectEntry(this.#findNextUndecided() ?? this.selectedEntry);
  }

  /** Update the DOM, reusing the rows that exist. */
  render() {
    const entries = this.visibleEntries;
    const rows = entries.map((entry) => this.#renderRow(entry));
    this.#rowsByKey = new Map(entries.map((entry, index) => [getEntryKey(entry), rows[index]]));

    const lastAboveCutIndex = entries.findLastIndex((entry) => entry.inside && !entry.verdict);
    const firstBelowCutIndex = entries.findIndex(
      (entry, index) => index > lastAboveCutIndex && !entry.inside && !isRejectedOrExcluded(entry),
    );
    for (const [index, row] of rows.entries()) {
      row.classList.toggle("first-below-cut", index === firstBelowCutIndex);
      const currentRow = this.element.children[index] ?? null;
      if (currentRow !== row) this.element.insertBefore(row, currentRow);
    }
    while (this.element.children.length > rows.length) this.element.lastChild.remove();

    this.element.setAttribute("aria-activedescendant", this.#selectedRow?.id ?? "");
    this.#callbacks.onRender();
  }

  /** Return the entry of the current ranking that shares a spelling with `previousEntry`. */
  #findUpdatedEntry(previousEntry) {
    return previousEntry.spellings.map((spelling) => this.findEntry(spelling)).find(Boolean);
  }

  /** Keep a pinned entry that dropped out of the ranking: removing its row would shift those below it. */
  #addUnrankedEntry(previousEntry) {
    const entry = { ...previousEntry, verdict: "", score: null, inside: false };
    this.#entriesBySpelling.set(getEntryKey(entry), entry);
    return entry;
  }

  #findNextUndecided() {
    return this.visibleEntries.slice(this.#selectedIndex + 1).find((entry) => !entry.verdict);
  }

  #handleScroll() {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    const isNearEnd = scrollTop + SCROLL_LOOKAHEAD * clientHeight > scrollHeight;
    if (isNearEnd && this.#hasMoreEntries) this.#showNextPage();
  }

  #showNextPage() {
    this.#rowLimit += PAGE_SIZE;
    this.#arrangeRows(this.#entriesUpToCursor);
  }

  /** Show `pinnedEntries`, then the ranking up to the row limit. An entry with a verdict is always shown. */
  #arrangeRows(pinnedEntries) {
    const rankedEntries = this.#rankedEntries.filter((entry, rank) => rank < this.#rowLimit || entry.verdict);
    this.visibleEntries = [...new Set([...pinnedEntries, ...rankedEntries])];
    this.render();
  }

  #scrollToCursor() {
    this.#selectedRow?.scrollIntoView({ block: "nearest" });
  }

  #createRow(key) {
    const id = `row-${this.#nextRowId}`;
    this.#nextRowId += 1;
    const onclick = () => this.selectEntry(this.findEntry(key), { scroll: false });
    return createElement("div.row", { role: "row", id, onclick });
  }

  #renderRow(entry) {
    const key = getEntryKey(entry);
    const row = this.#rowsByKey.get(key) ?? this.#createRow(key);
    const annotations = this.#callbacks.getAnnotations(entry);

    // Rebuild the cells only if what they display has changed.
    const signature = JSON.stringify([
      entry.name,
      entry.spellings,
      entry.verdict,
      entry.score?.toFixed(2),
      annotations,
    ]);
    if (this.#rowSignatures.get(row) !== signature) {
      const onVerdict = (verdict) => this.#callbacks.onVerdict(this.findEntry(key), verdict);
      setChildren(
        row,
        createSummaryCell(entry, annotations),
        createScoreCell(entry),
        createVerdictCell(entry, onVerdict),
      );
      this.#rowSignatures.set(row, signature);
    }

    row.dataset.verdict = entry.verdict;
    row.classList.toggle("non-member", !entry.inside);
    row.setAttribute("aria-selected", entry === this.selectedEntry);
    return row;
  }
}

function createCell(className, ...children) {
  return createElement(`div.${className}`, { role: "gridcell" }, ...children);
}

function createSummaryCell(entry, { evidence, badges }) {
  const aliases = entry.spellings.filter((spelling) => spelling.toLowerCase() !== entry.name.toLowerCase());
  const names = createElement(
    "div.names",
    createElement("bdi.name", entry.name),
    badges.map((badge) => createElement("span.badge", { "data-badge": badge }, badge)),
    createElement("small", aliases.join(", ")),
  );
  const screenSize = innerWidth > NARROW_SCREEN_WIDTH_PX ? "wide" : "narrow";
  const sentence = evidence && renderEvidence(evidence, EVIDENCE_PREFIX_LENGTH[screenSize]);
  return createCell("entry-summary", names, createElement("div.evidence", sentence));
}

function createScoreCell({ verdict, score }) {
  if (verdict) return createCell("score", VERDICT_LABELS[verdict]);
  if (score === null) return createCell("score");
  const meterFill = createElement("i");
  meterFill.style.width = `${100 * score}%`;
  return createCell("score", score.toFixed(2), createElement("span.meter", meterFill));
}

function createVerdictCell(entry, onVerdict) {
  const buttons = VERDICT_BUTTONS.map(({ verdict, icon, title }) => {
    const attributes = {
      type: "button",
      tabindex: -1,
      title,
      "aria-label": title,
      "aria-pressed": entry.verdict === verdict,
      onclick: () => onVerdict(entry.verdict === verdict ? "" : verdict),
      onmousedown: (event) => event.preventDefault(), // Keep the focus on the grid.
    };
    return createElement(`button.${verdict}`, attributes, icon);
  });
  return createCell("verdicts", buttons);
}

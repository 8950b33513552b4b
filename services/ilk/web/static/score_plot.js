// A bar chart of the undecided entries' scores by rank, with a draggable cut (the score threshold).

import { createElement, setChildren } from "./dom.js";

/** @import { Entry } from "./api.js" */

const MAX_BAR_COUNT = 240;
const MAX_SCORE = 1;
const PRIMARY_MOUSE_BUTTON = 0;
// Past this fraction of the width, the handle's label moves to its left to stay inside the plot.
const LABEL_FLIP_FRACTION = 0.7;
const RANK_OFFSET_BY_KEY = { ArrowLeft: -1, ArrowRight: 1, PageDown: -10, PageUp: 10 };

export class ScorePlot {
  #onCutChange;
  #barContainer = createElement("div.bars");
  #defaultCutLine = createElement("div.default-cut", { title: "Where ilk would cut" });
  #handleLabel = createElement("span");
  #handle;
  #scores = [];
  #barsByRank = new Map();
  #aboveCutCount = 0;
  #isDragging = false;

  /** @param {(cut: number) => void} onCutChange Gets the minimum score of a member. */
  constructor(onCutChange) {
    this.#onCutChange = onCutChange;
    const handleAttributes = {
      role: "slider",
      tabindex: 0,
      "aria-label": "Cut",
      "aria-valuemin": 0,
      onkeydown: (event) => this.#handleKeyDown(event),
    };
    this.#handle = createElement("div.cut-handle", handleAttributes, this.#handleLabel);
    this.element = createElement(
      "div.plot",
      { onpointerdown: (event) => this.#startDrag(event) },
      this.#barContainer,
      this.#defaultCutLine,
      this.#handle,
    );
  }

  /**
   * @param {Entry[]} entries In descending order of score.
   * @param {number} defaultCut
   */
  render(entries, defaultCut) {
    if (this.#isDragging) return;
    this.#scores = entries.map(({ score }) => score);

    const stride = Math.ceil(entries.length / MAX_BAR_COUNT);
    this.#barsByRank.clear();
    for (let rank = 0; rank < entries.length; rank += stride) {
      this.#barsByRank.set(rank, createBar(entries[rank]));
    }
    setChildren(this.#barContainer, [...this.#barsByRank.values()]);

    const aboveDefaultCutCount = this.#scores.filter((score) => score >= defaultCut).length;
    this.#defaultCutLine.style.left = this.#formatOffset(aboveDefaultCutCount);
    this.#moveHandle(entries.filter((entry) => entry.inside).length);
  }

  /** Return the horizontal position of `rank` as a CSS percentage. */
  #formatOffset(rank) {
    return `${(100 * rank) / (this.#scores.length || 1)}%`;
  }

  #moveHandle(rank) {
    const scoreCount = this.#scores.length;
    const aboveCutCount = Math.max(0, Math.min(rank, scoreCount));
    this.#aboveCutCount = aboveCutCount;
    this.#handle.style.left = this.#formatOffset(aboveCutCount);
    this.#handle.classList.toggle("label-left", aboveCutCount > LABEL_FLIP_FRACTION * scoreCount);
    this.#handle.setAttribute("aria-valuenow", aboveCutCount);
    this.#handle.setAttribute("aria-valuemax", scoreCount);
    this.#handleLabel.textContent = `${aboveCutCount} above the cut`;
    for (const [barRank, bar] of this.#barsByRank) bar.classList.toggle("above-cut", barRank < aboveCutCount);
  }

  /** Report the midpoint of the scores on either side of the handle. */
  #commitCut() {
    const scoreAbove = this.#scores[this.#aboveCutCount - 1] ?? MAX_SCORE;
    const scoreBelow = this.#scores[this.#aboveCutCount] ?? this.#scores.at(-1) ?? MAX_SCORE;
    this.#onCutChange((scoreAbove + scoreBelow) / 2);
  }

  #startDrag(event) {
    if (event.button !== PRIMARY_MOUSE_BUTTON || this.#scores.length === 0) return;
    const { left, width } = this.element.getBoundingClientRect();
    const followPointer = ({ clientX }) => {
      const fraction = (clientX - left) / width;
      this.#moveHandle(Math.round(fraction * this.#scores.length));
    };
    this.#isDragging = true;
    this.element.onpointermove = followPointer;
    this.element.onpointerup = () => this.#commitCut();
    this.element.onlostpointercapture = () => this.#endDrag();
    this.element.setPointerCapture(event.pointerId);
    followPointer(event);
  }

  #endDrag() {
    this.#isDragging = false;
    this.element.onpointermove = null;
    this.element.onpointerup = null;
  }

  #handleKeyDown(event) {
    const rankOffset = RANK_OFFSET_BY_KEY[event.key];
    if (!rankOffset) return;
    event.preventDefault();
    this.#moveHandle(this.#aboveCutCount + rankOffset);
    this.#commitCut();
  }
}

function createBar({ name, score }) {
  const bar = createElement("i", { title: `${name} ${score.toFixed(2)}` });
  bar.style.height = `${100 * score}%`;
  return bar;
}

// DOM construction and shared widgets. Strings become text nodes and are never parsed as HTML.

/** @import { Evidence } from "./api.js" */

/**
 * Content for an element. Arrays are flattened and falsy values are skipped, so `condition && child` works.
 * @typedef {Node | string | false | null | undefined | Children[]} Children
 */

// The remainder of a word that truncation has cut in two. The limit protects scripts that use no spaces.
const LEADING_WORD_FRAGMENT = /^\S{0,12} /;

/**
 * Create an element.
 * @param {string} selector A tag and its classes, as in "div.card.sense".
 * @param {...(Object | Children)} children The first may be a plain object of attributes,
 *   in which a key such as `onclick` adds an event listener.
 */
export function createElement(selector, ...children) {
  const [tagName, ...classNames] = selector.split(".");
  const element = document.createElement(tagName);
  if (classNames.length > 0) element.className = classNames.join(" ");

  const hasAttributes = children[0]?.constructor === Object;
  const attributes = hasAttributes ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice("on".length), value);
    else element.setAttribute(name, value);
  }

  setChildren(element, children);
  return element;
}

/**
 * @param {Element} element
 * @param {...Children} children
 */
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

/** Return `items` with `separator` between neighbors. */
export function joinChildren(items, separator) {
  return items.map((item, index) => [index > 0 && separator, item]);
}

export function createButton(label, onclick, className = "") {
  return createElement("button", { type: "button", class: className, onclick }, label);
}

export function createSection(title, ...children) {
  return createElement("section", createElement("h2", title), ...children);
}

export function createRemovableChip(name, onRemove) {
  const attributes = { type: "button", "aria-label": `Remove ${name}`, onclick: onRemove };
  const removeButton = createElement("button", attributes, "×");
  return createElement("span.chip", createElement("bdi", name), removeButton);
}

/** Return a count with its noun, as in "1 list" or "1,200 lists". */
export function formatCount(count, singular, plural = `${singular}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;
}

/** Return the URL fragment that selects a view, as in "#view=senses&term=Georgia". */
export function formatFragment(parameters) {
  return `#${new URLSearchParams(parameters)}`;
}

/**
 * Render an evidence sentence with its mention highlighted.
 * @param {Evidence} evidence
 * @param {number} maxPrefixLength How many code points to keep before the mention.
 * @returns {Children}
 */
export function renderEvidence({ text, start, end }, maxPrefixLength = Infinity) {
  const codePoints = [...text]; // The offsets count code points, not UTF-16 code units.
  const sliceText = (from, to) => codePoints.slice(from, to).join("");

  let prefix = sliceText(0, start);
  if (start > maxPrefixLength) {
    prefix = "…" + sliceText(start - maxPrefixLength, start).replace(LEADING_WORD_FRAGMENT, "");
  }
  const mention = end > start && createElement("mark", sliceText(start, end));
  return [prefix, mention, sliceText(end)];
}

export function showError(message) {
  const content = message && [
    createElement("span", message),
    createButton("Close", clearError, "text-button"),
  ];
  setChildren(document.getElementById("error-banner"), content);
}

export function clearError() {
  setChildren(document.getElementById("error-banner"));
}

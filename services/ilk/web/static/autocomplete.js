// A text field with suggestions, and a dialog built on it.

import { callApi } from "./api.js";
import { clearError, createElement, setChildren, showError } from "./dom.js";

/** @typedef {{name: string, frequency?: number}} Suggestion */

const MAX_NAME_LENGTH = 200; // The same limit as in ilk/sets/model.py.
const MAX_DIALOG_SUGGESTIONS = 8;
const IME_KEY_CODE = 229;
const NO_SELECTION = -1;

let fieldCount = 0;

async function fetchTermSuggestions(prefix) {
  if (!prefix) return [];
  const { terms } = await callApi("complete", { prefix });
  return terms;
}

export class AutocompleteField {
  #options;
  #listbox;
  #suggestions = [];
  #activeIndex = NO_SELECTION;
  #latestRequestId = 0;
  #callbackQueue = Promise.resolve();

  /**
   * @param {Object} options
   * @param {string} options.label
   * @param {string} [options.value] The initial text.
   * @param {(selection: Suggestion) => unknown} options.onSelect Gets a suggestion, or `{ name }` as typed.
   * @param {() => unknown} [options.onEmptySubmit] Called on Enter in an empty field.
   * @param {(text: string) => Suggestion[] | Promise<Suggestion[]>} [options.getSuggestions]
   *   The default suggests terms of the corpus.
   * @param {boolean} [options.requiresSuggestion] Whether to refuse text that is not a suggestion.
   */
  constructor({ label, value = "", ...options }) {
    this.#options = { getSuggestions: fetchTermSuggestions, requiresSuggestion: false, ...options };
    fieldCount += 1;
    this.#listbox = createElement("ul.suggestions", {
      id: `suggestions-${fieldCount}`,
      role: "listbox",
      "aria-label": "Completions",
    });
    this.input = createElement("input", {
      role: "combobox",
      placeholder: label,
      "aria-label": label,
      "aria-controls": this.#listbox.id,
      autocomplete: "off",
      spellcheck: false,
      maxlength: MAX_NAME_LENGTH,
      value,
      oninput: () => this.#updateSuggestions(),
      onkeydown: (event) => this.#handleKeyDown(event),
    });
    if (this.#options.requiresSuggestion)
      this.input.addEventListener("focus", () => this.#updateSuggestions());
    else this.input.addEventListener("blur", () => this.#hideSuggestions());
    this.element = createElement("div.autocomplete", this.input, this.#listbox);
    this.#hideSuggestions();
  }

  /** Select the typed text as Enter would, then call `onSubmitted` if the field is empty. */
  submitText(onSubmitted) {
    const name = this.input.value.trim();
    if (name) this.#selectSuggestion({ name });
    this.#enqueueCallback(async () => {
      if (!this.input.value) await onSubmitted();
    });
  }

  #renderSuggestions(suggestions, activeIndex) {
    this.#suggestions = suggestions;
    this.#activeIndex = activeIndex;
    const options = suggestions.map((suggestion, index) => this.#createOption(suggestion, index));
    setChildren(this.#listbox, options);
    this.input.setAttribute("aria-expanded", suggestions.length > 0);
    this.input.setAttribute("aria-activedescendant", options[activeIndex]?.id ?? "");
  }

  #createOption(suggestion, index) {
    const attributes = {
      id: `${this.#listbox.id}-${index}`,
      role: "option",
      "aria-selected": index === this.#activeIndex,
      onmousedown: (event) => {
        event.preventDefault(); // Keep the focus in the input.
        this.#selectSuggestion(suggestion);
      },
    };
    const frequency = createElement("small", suggestion.frequency?.toLocaleString("en"));
    return createElement("li", attributes, createElement("bdi", suggestion.name), frequency);
  }

  #hideSuggestions() {
    this.#latestRequestId += 1; // Discard the reply to a request that is in flight.
    this.#renderSuggestions([], NO_SELECTION);
  }

  async #updateSuggestions() {
    const { getSuggestions, requiresSuggestion } = this.#options;
    this.#latestRequestId += 1;
    const requestId = this.#latestRequestId;
    this.#activeIndex = NO_SELECTION;
    const suggestions = await getSuggestions(this.input.value.trim());
    if (requestId !== this.#latestRequestId) return;
    this.#renderSuggestions(suggestions, requiresSuggestion ? 0 : NO_SELECTION);
  }

  /** Run callbacks in order, so that the user can type ahead. If one fails, restore `typedText`. */
  #enqueueCallback(callback, typedText = "") {
    this.#callbackQueue = this.#callbackQueue.then(callback).catch((error) => {
      this.input.value ||= typedText;
      showError(error.message);
    });
  }

  #selectSuggestion(suggestion) {
    this.input.value = "";
    this.#hideSuggestions();
    clearError();
    this.#enqueueCallback(() => this.#options.onSelect(suggestion), suggestion.name);
  }

  #handleKeyDown(event) {
    // Enter and the arrow keys belong to the input method during composition.
    // Safari signals that only by keyCode.
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return;

    const suggestionCount = this.#suggestions.length;
    if (event.key === "Enter") {
      this.#handleEnter(event);
    } else if (event.key === "ArrowDown" && suggestionCount > 0) {
      event.preventDefault();
      this.#renderSuggestions(this.#suggestions, (this.#activeIndex + 1) % suggestionCount);
    } else if (event.key === "ArrowUp" && suggestionCount > 0) {
      event.preventDefault();
      this.#renderSuggestions(this.#suggestions, Math.max(this.#activeIndex - 1, 0));
    } else if (event.key === "Escape" && suggestionCount > 0 && !this.#options.requiresSuggestion) {
      event.stopPropagation();
      this.#hideSuggestions();
    }
  }

  #handleEnter(event) {
    const { requiresSuggestion, onEmptySubmit } = this.#options;
    const name = this.input.value.trim();
    const activeSuggestion = this.#suggestions[this.#activeIndex];
    if (activeSuggestion || (name && !requiresSuggestion)) {
      event.preventDefault();
      this.#selectSuggestion(activeSuggestion ?? { name });
    } else if (!name && onEmptySubmit) {
      this.#enqueueCallback(onEmptySubmit);
    }
  }
}

/**
 * Open a modal dialog that prompts for a text, or for one of `choices`.
 * Canceling it does not call `onSelect`.
 * @param {{title: string, label: string, value?: string, choices?: Suggestion[]}} options
 * @param {(selection: Suggestion) => void} onSelect
 */
export function openPromptDialog({ title, label, value, choices }, onSelect) {
  const field = new AutocompleteField({
    label,
    value,
    requiresSuggestion: Boolean(choices),
    getSuggestions(text) {
      const matches = (choices ?? []).filter(({ name }) => name.toLowerCase().includes(text.toLowerCase()));
      return matches.slice(0, MAX_DIALOG_SUGGESTIONS);
    },
    onSelect(selection) {
      dialog.close();
      onSelect(selection);
    },
  });
  const hint = createElement(
    "p.hint",
    createElement("kbd", "Enter"),
    " confirms · ",
    createElement("kbd", "Esc"),
    " cancels",
  );
  const content = createElement("div", createElement("h3", title), field.element, hint);
  const dialog = createElement("dialog", { "aria-label": title }, content);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", (event) => {
    const isBackdropClick = event.target === dialog;
    if (isBackdropClick) dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
  field.input.select();
}

// A queue of changes to one set. They are sent in order, and retried until the server has saved them.

import { callApi, ServerUnreachableError } from "./api.js";
import { clearError, showError } from "./dom.js";

/** @typedef {"saved" | "saving" | "unreachable"} SaveState */

const RETRY_DELAY_MS = 1000;
const MAX_STORED_UNDO_RECORDS = 500;
// Queued in place of an undo: which change it reverts is known only once the earlier changes are saved.
const UNDO_PLACEHOLDER = { action: "undo" };

const outboxesBySetName = new Map();

class Outbox {
  /** @type {SaveState} */
  state = "saved";
  /**
   * Called with each new state. When the queue has drained, it also gets the last change and its reply.
   * @type {(state: SaveState, result?: {change: Object, reply: Object}) => void}
   */
  onStateChange = () => {};

  #setName;
  #undoStorageKey;
  #undoStack;
  #pendingChanges = [];

  constructor(setName) {
    this.#setName = setName;
    this.#undoStorageKey = `undos ${setName}`;
    this.#undoStack = JSON.parse(sessionStorage.getItem(this.#undoStorageKey)) ?? [];
    addEventListener("pagehide", () => this.#flushOnUnload());
    addEventListener("beforeunload", (event) => {
      if (this.state === "unreachable") event.preventDefault();
    });
  }

  /** @param {Object} change The fields of `Change` in ../changes.py. */
  enqueueChange(change) {
    this.#pendingChanges.push(change);
    if (this.state === "saved") this.#drainQueue();
  }

  enqueueUndo() {
    this.enqueueChange(UNDO_PLACEHOLDER);
  }

  #setState(state, result) {
    this.state = state;
    this.onStateChange(state, result);
  }

  #popUndoChange() {
    return { action: "undo", undo: this.#undoStack.pop() };
  }

  async #drainQueue() {
    let lastResult;
    this.#setState("saving");
    while (this.#pendingChanges.length > 0) {
      const queuedChange = this.#pendingChanges.shift();
      const isUndo = queuedChange === UNDO_PLACEHOLDER;
      const change = isUndo ? this.#popUndoChange() : queuedChange;
      const reply = await this.#sendWithRetry(change);
      const undoRecord = reply.undos?.[0];
      if (undoRecord && !isUndo) this.#undoStack.push(undoRecord);
      if (reply.problem) showError(reply.problem);
      lastResult = { change, reply };
    }
    this.#setState("saved", lastResult);
    const recentUndoRecords = this.#undoStack.slice(-MAX_STORED_UNDO_RECORDS);
    sessionStorage.setItem(this.#undoStorageKey, JSON.stringify(recentUndoRecords));
  }

  async #sendWithRetry(change) {
    while (true) {
      try {
        const isLastChange = this.#pendingChanges.length === 0;
        const body = { name: this.#setName, changes: [change], rank: isLastChange };
        const reply = await callApi("change", body, { keepalive: true });
        if (this.state === "unreachable") {
          clearError();
          this.#setState("saving");
        }
        return reply;
      } catch (error) {
        if (!(error instanceof ServerUnreachableError)) return { problem: `Not saved. ${error.message}` };
        if (this.state !== "unreachable") {
          showError(`${error.message} Keep this tab open: it holds your decisions until then.`);
        }
        this.#setState("unreachable");
        await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
      }
    }
  }

  /** Send all pending changes in one request that outlives the tab. */
  #flushOnUnload() {
    const changes = [];
    for (const change of this.#pendingChanges.splice(0)) {
      if (change !== UNDO_PLACEHOLDER) {
        changes.push(change);
      } else if (changes.length > 0 && changes.at(-1).action !== "undo") {
        changes.pop(); // The change that this undo reverts has not been sent.
      } else {
        changes.push(this.#popUndoChange());
      }
    }
    if (changes.length > 0) callApi("change", { name: this.#setName, changes }, { keepalive: true });
  }
}

/** Return the outbox of a set. It outlives the view, so navigating away loses no change. */
export function getOutbox(setName) {
  if (!outboxesBySetName.has(setName)) outboxesBySetName.set(setName, new Outbox(setName));
  return outboxesBySetName.get(setName);
}

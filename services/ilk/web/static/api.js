// HTTP client for the API of `ilk ui`. The routes are listed in ../routes.py.

import { createElement } from "./dom.js";

/**
 * One row of a review.
 * @typedef {Object} Entry
 * @property {string} name
 * @property {string[]} spellings The first one identifies the entry.
 * @property {"" | "seed" | "accept" | "reject" | "exclude"} verdict
 * @property {number | null} score Null if the entry is not a ranked candidate.
 * @property {boolean} inside Whether the entry is a member of the set.
 * @property {number} frequency 0 if the corpus does not contain the entry.
 * @property {boolean} case_matters
 */

/**
 * The result of running a set on the corpus.
 * @typedef {Object} Review
 * @property {string} label
 * @property {string[]} seeds
 * @property {string[]} odd_seeds The seeds that are outliers.
 * @property {string[]} attributes The attributes that the ranking used.
 * @property {string[]} own_attributes The attributes that the user added.
 * @property {number | null} cut The user's score threshold.
 * @property {number} own_cut The default score threshold.
 * @property {Entry[]} entries
 * @property {string[]} questions The keys of the most uncertain entries.
 * @property {string[]} new The members that the set file does not list yet.
 * @property {string[]} gone The names in the set file that are no longer members.
 * @property {{label: string, members: string[]}[]} rivals
 * @property {{role: string, words: string[]}[]} topics
 * @property {string} problem An error message if nothing could be ranked.
 */

/**
 * A sentence that mentions an entry from code point `start` to `end`.
 * @typedef {{text: string, document_id: string, start: number, end: number}} Evidence
 */

const API_KEY_STORAGE_KEY = "key";
const HTTP_FORBIDDEN = 403;
const DOWNLOAD_URL_LIFETIME_MS = 60_000;

/** The server is down or refused the API key, so the request can be retried. */
export class ServerUnreachableError extends Error {}

/**
 * Move the API key from the address bar to local storage, where other tabs of this origin can read it.
 * @param {URLSearchParams} parameters The parsed URL fragment.
 */
export function storeApiKey(parameters) {
  if (!parameters.has("key")) return;
  localStorage.setItem(API_KEY_STORAGE_KEY, parameters.get("key"));
  parameters.delete("key");
  history.replaceState(null, "", `#${parameters}`);
}

async function postRequest(route, body, fetchOptions = {}) {
  const headers = { "Ilk-Key": localStorage.getItem(API_KEY_STORAGE_KEY) ?? "" };
  const request = { method: "POST", headers, body: JSON.stringify(body), ...fetchOptions };
  const response = await fetch(`api/${route}`, request).catch(() => {
    throw new ServerUnreachableError("ilk does not respond. Start `ilk ui` again.");
  });
  if (response.ok) return response;

  const { error } = await response
    .json()
    .catch(() => ({ error: "ilk failed. See its terminal for the cause." }));
  throw response.status === HTTP_FORBIDDEN ? new ServerUnreachableError(error) : new Error(error);
}

/** POST `body` to `api/<route>` and return the parsed reply. */
export async function callApi(route, body = {}, fetchOptions = {}) {
  const response = await postRequest(route, body, fetchOptions);
  return response.json();
}

/** POST `body` to `api/<route>` and save the reply as a file. */
export async function downloadFile(route, body) {
  const response = await postRequest(route, body);
  const fileName = decodeURIComponent(response.headers.get("Ilk-File-Name"));
  const url = URL.createObjectURL(await response.blob());
  createElement("a", { href: url, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(url), DOWNLOAD_URL_LIFETIME_MS);
}

/** Return the corpus's canonical name for `name`. `contextNames` disambiguate it. */
export async function resolveCanonicalName(name, contextNames) {
  const reply = await callApi("term", { name, beside: contextNames });
  return reply.name;
}

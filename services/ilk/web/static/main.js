// The router. The URL fragment selects the view, so that reloading, Back and a second tab all work.

import { callApi, storeApiKey } from "./api.js";
import { clearError, createElement, setChildren, showError } from "./dom.js";
import { renderReviewView } from "./review_view.js";
import { renderSetsView } from "./sets_view.js";
import { renderListsView, renderSensesView } from "./term_views.js";

const VIEW_RENDERERS = new Map([
  ["sets", renderSetsView],
  ["senses", renderSensesView],
  ["lists", renderListsView],
]);
const DEFAULT_VIEW = "sets";

// Aborted when the user leaves the current view.
let viewController = new AbortController();

function highlightNavigationLink(viewName) {
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#view=${viewName}` ? "page" : null;
  }
}

async function renderCurrentView() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  storeApiKey(parameters);
  viewController.abort();
  viewController = new AbortController();

  const viewName = VIEW_RENDERERS.has(parameters.get("view")) ? parameters.get("view") : DEFAULT_VIEW;
  highlightNavigationLink(viewName);
  clearError();
  document.title = "ilk";
  const container = createElement("div");
  setChildren(document.querySelector("main"), container);

  const setsPromise = callApi("sets");
  setsPromise.then(({ corpus }) => setChildren(document.getElementById("corpus"), corpus));

  const renderView = parameters.has("set") ? renderReviewView : VIEW_RENDERERS.get(viewName);
  await renderView(container, Object.fromEntries(parameters), { signal: viewController.signal, setsPromise });
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  showError(event.reason.message);
});
addEventListener("hashchange", renderCurrentView);
renderCurrentView();

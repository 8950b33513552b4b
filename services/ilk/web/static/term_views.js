// The two views of one term: its senses, and the raw lists that contain it.

import { callApi, downloadFile } from "./api.js";
import { AutocompleteField } from "./autocomplete.js";
import { createButton, createElement, formatCount, formatFragment, joinChildren } from "./dom.js";
import { createSet } from "./sets_view.js";

const MAX_VISIBLE_LIST_ITEMS = 30;

/** Render a raw list with `term` highlighted. */
function renderRawList({ items, pattern, domain, heading }, term) {
  const itemElements = items.slice(0, MAX_VISIBLE_LIST_ITEMS).map((item) => {
    const isTerm = item.toLowerCase() === term.toLowerCase();
    return createElement(isTerm ? "mark" : "bdi", item);
  });
  const hiddenCount = items.length - itemElements.length;
  const paragraph = createElement(
    "p",
    joinChildren(itemElements, ", "),
    hiddenCount > 0 && ` and ${hiddenCount} more`,
  );
  const source = [heading, pattern, domain].filter(Boolean).join(" · ");
  return createElement("blockquote", paragraph, createElement("cite", source));
}

/** Render the heading and the search form. A search puts the term and `filterInputs` in the URL fragment. */
function renderSearchForm(container, { viewName, title, subtitle, term, filterInputs = [] }) {
  const termField = new AutocompleteField({
    label: "A word or a name",
    value: term,
    onSelect: navigateToTerm,
  });

  function navigateToTerm({ name }) {
    termField.input.value = name;
    const parameters = { view: viewName, term: name };
    for (const input of filterInputs) {
      const value = input.value.trim();
      if (value) parameters[input.name] = value;
    }
    location.hash = formatFragment(parameters);
  }

  function submitSearch() {
    termField.submitText(() => termField.input.focus());
  }

  for (const input of filterInputs) {
    input.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.isComposing) submitSearch();
    });
  }
  container.className = "page";
  container.append(
    createElement("h1", title),
    createElement("p.subtitle", subtitle),
    createElement(
      "div.search",
      termField.element,
      filterInputs,
      createButton("Search", submitSearch, "primary"),
    ),
  );
  termField.input.focus();
  termField.input.select();
}

function createSenseCard(sense, term) {
  const createSetButton = createButton("Make a set", () => createSet(sense.seeds), "primary");
  const memberLinks = sense.members.map(({ name }) =>
    createElement("a.chip", { href: formatFragment({ view: "senses", term: name }) }, name),
  );
  return createElement(
    "article.card.sense",
    createElement("div.summary", createElement("h3", sense.label), createSetButton),
    createElement(
      "small",
      `${formatCount(sense.list_count, "list")} from ${formatCount(sense.domain_count, "source")}`,
    ),
    createElement("div.chips", memberLinks),
    sense.lists.map((rawList) => renderRawList(rawList, term)),
  );
}

export async function renderSensesView(container, { term = "" }) {
  const subtitle = "Every class that a term belongs to in your documents.";
  renderSearchForm(container, { viewName: "senses", title: "Senses", subtitle, term });
  if (!term) return;

  const reply = await callApi("senses", { term });
  const summary = reply.notice || formatCount(reply.classes.length, "class", "classes");
  const listsLink = createElement(
    "a",
    { href: formatFragment({ view: "lists", term }) },
    `See ${formatCount(reply.list_count, "list")}`,
  );
  const cards = reply.classes.map((sense) => createSenseCard(sense, reply.term));
  container.append(
    createElement("div.summary", createElement("span", summary), reply.list_count > 0 && listsLink),
    createElement("div.cards.senses", cards),
  );
}

function createFilterInput(name, value, label) {
  return createElement("input", { name, value, placeholder: label, "aria-label": label });
}

export async function renderListsView(container, { term = "", pattern = "", domain = "" }) {
  const subtitle = "The raw lists that hold a term, as your documents have them.";
  const filterInputs = [
    createFilterInput("pattern", pattern, "Pattern"),
    createFilterInput("domain", domain, "Domain"),
  ];
  renderSearchForm(container, { viewName: "lists", title: "Lists", subtitle, term, filterInputs });
  if (!term) return;

  const query = { term, pattern, domain };
  const { lists, more: isTruncated } = await callApi("lists", query);
  const listCount = formatCount(lists.length, "list");
  const summary = isTruncated ? `The first ${listCount}` : listCount;
  const downloadButton = createButton("Download all as JSON Lines", () => downloadFile("all_lists", query));
  const cards = lists.map((rawList) => createElement("div.card", renderRawList(rawList, term)));
  container.append(
    createElement("div.summary", createElement("span", summary), lists.length > 0 && downloadButton),
    createElement("div.cards", cards),
  );
}

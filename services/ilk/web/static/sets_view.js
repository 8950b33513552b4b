// The start view: enter seeds for a new set, or open a saved one.

import { callApi, resolveCanonicalName } from "./api.js";
import { AutocompleteField } from "./autocomplete.js";
import {
  createButton,
  createElement,
  createRemovableChip,
  createSection,
  formatCount,
  formatFragment,
  setChildren,
} from "./dom.js";

/** Create a set from `seeds` and navigate to its review. */
export async function createSet(seeds) {
  const { name } = await callApi("create", { seeds });
  location.hash = formatFragment({ set: name });
}

function createSetCard({ name, label, seeds, size: memberCount, problem: errorMessage }) {
  const footer = errorMessage
    ? createElement("small.error", errorMessage)
    : createElement("small", `${formatCount(memberCount, "member")} · ${name}.ilk`);
  return createElement(
    "a.card",
    { href: formatFragment({ set: name }) },
    createElement("h3", label || name),
    createElement("p", seeds?.join(", ")),
    footer,
  );
}

export async function renderSetsView(container, _parameters, { setsPromise }) {
  const seeds = new Set();
  const seedChips = createElement("div.chips.seeds");
  const seedField = new AutocompleteField({
    label: "Add a seed",
    onSelect: addSeed,
    onEmptySubmit: submitSeeds,
  });

  async function addSeed({ name }) {
    seeds.add(await resolveCanonicalName(name, [...seeds]));
    renderSeeds();
  }

  function removeSeed(name) {
    seeds.delete(name);
    renderSeeds();
    seedField.input.focus();
  }

  function renderSeeds() {
    const chips = [...seeds].map((name) => createRemovableChip(name, () => removeSeed(name)));
    setChildren(seedChips, chips);
  }

  async function submitSeeds() {
    if (seeds.size > 0) await createSet([...seeds]);
    else seedField.input.focus();
  }

  const submitButton = createButton("Find more", () => seedField.submitText(submitSeeds), "primary");
  container.className = "page narrow";
  container.append(
    createElement("h1", "Find more of the same kind"),
    createElement("p.subtitle", "Name two or three things of one kind. ilk finds the rest, and shows why."),
    seedChips,
    createElement("div.search", seedField.element, submitButton),
    createElement(
      "p.hint",
      createElement("kbd", "Enter"),
      " adds a seed. In the empty field, it starts the search.",
    ),
  );
  seedField.input.focus();

  const { sets } = await setsPromise;
  if (sets.length > 0) {
    const cards = createElement("div.cards", sets.map(createSetCard));
    container.append(createSection("Saved sets", cards));
  }
}

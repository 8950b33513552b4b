"""The changes to a set that the page can request, and the records that undo them.

pydantic parses requests into these dataclasses, so their field names are the JSON keys that the page sends.
"""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Literal, Self

from pydantic import with_config

from ilk.sets.model import Decision, SavedSet, Verdict, normalize_names, subtract_names
from ilk.sets.serialization import decision_to_dict

type Action = Literal[
    "decide", "merge", "split", "rename", "seed", "unseed", "attribute", "unattribute", "label", "cut", "undo"
]


@dataclass
class SetDifference:
    """The seeds, attributes and decisions that only one version of a set has, with its label and cut."""

    seeds: list[str] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    label: str = ""
    cut: float | None = None

    @classmethod
    def from_sets(cls, saved_set: SavedSet, other_set: SavedSet) -> Self:
        """Return what `saved_set` has and `other_set` lacks."""
        other_decisions = {tuple(decision.spellings): decision for decision in other_set.decisions}
        changed_decisions = [
            decision
            for decision in saved_set.decisions
            if other_decisions.get(tuple(decision.spellings)) != decision
        ]
        return cls(
            seeds=subtract_names(saved_set.seeds, other_set.seeds),
            attributes=subtract_names(saved_set.attributes, other_set.attributes),
            decisions=changed_decisions,
            label=saved_set.label,
            cut=saved_set.cut,
        )

    def to_dict(self) -> dict[str, object]:
        return {
            "seeds": self.seeds,
            "attributes": self.attributes,
            "decisions": [decision_to_dict(decision) for decision in self.decisions],
            "label": self.label,
            "cut": self.cut,
        }


@dataclass
class UndoRecord:
    """Reverts one change. It stores only differences, so it preserves what other writers changed later."""

    before: SetDifference
    after: SetDifference

    @classmethod
    def from_sets(cls, set_before: SavedSet, set_after: SavedSet) -> Self:
        return cls(
            before=SetDifference.from_sets(set_before, set_after),
            after=SetDifference.from_sets(set_after, set_before),
        )

    @property
    def is_empty(self) -> bool:
        return self.before == self.after

    def revert_change(self, saved_set: SavedSet) -> None:
        retained_seeds = subtract_names(saved_set.seeds, self.after.seeds)
        saved_set.seeds = normalize_names(retained_seeds + self.before.seeds)
        retained_attributes = subtract_names(saved_set.attributes, self.after.attributes)
        saved_set.attributes = normalize_names(retained_attributes + self.before.attributes)

        changed_decisions = self.before.decisions + self.after.decisions
        changed_spellings = {spelling for decision in changed_decisions for spelling in decision.spellings}
        for decision in saved_set.decisions:
            decision.spellings = subtract_names(decision.spellings, changed_spellings)
        retained_decisions = [decision for decision in saved_set.decisions if decision.spellings]
        saved_set.decisions = retained_decisions + self.before.decisions

        if self.before.label != self.after.label:
            saved_set.label = self.before.label
        if self.before.cut != self.after.cut:
            saved_set.cut = self.before.cut

    def to_dict(self) -> dict[str, object]:
        return {"before": self.before.to_dict(), "after": self.after.to_dict()}


@with_config(extra="forbid", allow_inf_nan=False)
@dataclass
class Change:
    """One edit. `entry` and `into` are spellings. `text` is the name or label that `action` takes."""

    action: Action
    entry: list[str] = field(default_factory=list)
    into: list[str] = field(default_factory=list)
    text: str = ""
    verdict: Verdict = ""
    cut: float | None = None
    undo: UndoRecord | None = None

    def apply_to(self, saved_set: SavedSet) -> UndoRecord:
        """Change `saved_set` in place, and return the record that reverts the change."""
        set_before = deepcopy(saved_set)
        match self.action:
            case "decide":
                saved_set.decide(self.entry, self.verdict)
            case "merge":
                saved_set.merge(self.entry, self.into)
            case "split":
                saved_set.split(self.entry, self.text)
            case "rename":
                saved_set.rename(self.entry, self.text)
            case "seed":
                saved_set.add_seeds(self.text)
            case "unseed":
                saved_set.remove_seeds(self.text)
            case "attribute":
                saved_set.attributes = normalize_names([*saved_set.attributes, self.text])
            case "unattribute":
                saved_set.attributes = subtract_names(saved_set.attributes, [self.text])
            case "label":
                saved_set.label = " ".join(self.text.split())
            case "cut":
                saved_set.cut = self.cut
            case "undo" if self.undo:
                self.undo.revert_change(saved_set)
        return UndoRecord.from_sets(set_before, saved_set)

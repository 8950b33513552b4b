"""The data model of a saved set: its seeds, the user's decisions and its members.

A set refers to terms by spelling and never by id, so it can run on any corpus.

A *decision* groups spellings into one entry, and may give it a name and a *verdict*: accept, reject or
exclude. The *label* is the name of the class.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, get_args

from ilk.api.corpus import Names
from ilk.errors import InvalidRequestError

Verdict = Literal["", "accept", "reject", "exclude"]
MAX_NAME_LENGTH = 200  # In characters. A corpus refuses to look up a longer name.


def normalize_names(names: Names) -> list[str]:
    """Return `names` with whitespace collapsed and duplicates removed.

    Raises InvalidRequestError if a name is empty or longer than MAX_NAME_LENGTH.
    """
    if isinstance(names, str):
        names = [names]
    normalized_names = [" ".join(name.split()) for name in names]
    for name in normalized_names:
        if not 0 < len(name) <= MAX_NAME_LENGTH:
            raise InvalidRequestError(
                f"A name must have from 1 to {MAX_NAME_LENGTH} characters, but one has {len(name)}."
            )
    return list(dict.fromkeys(normalized_names))


def subtract_names(names: Iterable[str], excluded_names: Iterable[str]) -> list[str]:
    """Return the `names` that are not in `excluded_names`, in their original order."""
    excluded = set(excluded_names)
    return [name for name in names if name not in excluded]


@dataclass
class Decision:
    """Groups `spellings` into one entry. An empty `name` stands for the first spelling."""

    spellings: list[str]
    verdict: Verdict = ""
    name: str = ""


@dataclass
class Member:
    name: str
    aliases: list[str] = field(default_factory=list)
    frequency: int = 0
    case_matters: bool = False

    @property
    def all_names(self) -> list[str]:
        return [self.name, *self.aliases]


@dataclass
class SavedSet:
    """The definition of a class, with the members that its last saved run produced.

    `cut` is the minimum score of a member, or None for the default threshold. `stale` is true if the
    definition has changed since `members` was computed. A method's `entry` parameter takes one or more
    spellings of the entry.
    """

    seeds: list[str] = field(default_factory=list)
    label: str = ""
    attributes: list[str] = field(default_factory=list)
    cut: float | None = None
    decisions: list[Decision] = field(default_factory=list)
    stale: bool = False
    members: list[Member] = field(default_factory=list)

    def validate(self) -> None:
        """Raise InvalidRequestError if a name, the cut or a decision is invalid."""
        normalize_names([*self.seeds, *self.attributes])
        if self.label:
            normalize_names(self.label)
        if self.cut is not None and not 0 <= self.cut <= 1:
            raise InvalidRequestError(f"The cut must be a score from 0 to 1, not {self.cut}.")

        seen_spellings: set[str] = set()
        for decision in self.decisions:
            if not normalize_names(decision.spellings):
                raise InvalidRequestError("A decision has no spellings. Add one, or remove the decision.")
            duplicates = seen_spellings.intersection(decision.spellings)
            if duplicates:
                raise InvalidRequestError(f'"{min(duplicates)}" is in two decisions. Keep one of them.')
            seen_spellings.update(decision.spellings)

    def add_seeds(self, names: Names) -> None:
        """Add seeds, and clear any earlier verdict on them."""
        new_seeds = normalize_names(names)
        self.seeds = normalize_names([*self.seeds, *new_seeds])
        for decision in self.decisions:
            if not set(new_seeds).isdisjoint(decision.spellings):
                decision.verdict = ""

    def remove_seeds(self, names: Names) -> None:
        self.seeds = subtract_names(self.seeds, normalize_names(names))

    def decide(self, entry: Names, verdict: Verdict) -> None:
        """Set the verdict on `entry`.

        "accept" makes it a member and a positive example, "reject" makes it a negative example,
        "exclude" omits it without affecting any score, and "" clears the verdict.
        """
        if verdict not in get_args(Verdict):
            raise InvalidRequestError(
                f'verdict must be "accept", "reject", "exclude" or "", not {verdict!r}.'
            )
        decision = self._get_or_create_decision(entry)
        decision.verdict = verdict
        if verdict in ("reject", "exclude"):
            self.remove_seeds(decision.spellings)
        has_no_effect = len(decision.spellings) == 1 and not decision.verdict and not decision.name
        if has_no_effect:
            self.decisions.remove(decision)

    def rename(self, entry: Names, name: str) -> None:
        [new_name] = normalize_names(name)
        self._get_or_create_decision(entry).name = new_name

    def merge(self, entry: Names, into: Names) -> None:
        """Merge two entries. The result has the name of `into`, and its verdict if it has one."""
        target = self._get_or_create_decision(into)
        source = self._get_or_create_decision(entry)
        if source is target:
            return
        self.decisions.remove(source)
        target.spellings += source.spellings
        contains_seed = not set(self.seeds).isdisjoint(target.spellings)
        if contains_seed:
            target.verdict = ""
        elif not target.verdict:
            target.verdict = source.verdict

    def split(self, entry: Names, spelling: str) -> None:
        """Move `spelling` from `entry` to a new entry."""
        [spelling] = normalize_names(spelling)
        remainder = self._get_or_create_decision([*normalize_names(entry), spelling])
        if spelling not in remainder.spellings:
            return  # It already belongs to another entry.
        if len(remainder.spellings) == 1:
            raise InvalidRequestError(
                f'"{spelling}" is the only spelling of its entry, so it cannot be split.'
            )
        remainder.spellings.remove(spelling)
        # Both parts get a name, so that `decide` keeps their decisions even when neither has a verdict.
        if remainder.name in ("", spelling):
            remainder.name = remainder.spellings[0]
        self.decisions.append(Decision([spelling], name=spelling))

    def _get_or_create_decision(self, entry: Names) -> Decision:
        """Return the decision that has the first spelling of `entry` as a spelling or as its name.

        The spellings of `entry` that belong to no decision are added to it.
        """
        spellings = normalize_names(entry)
        if not spellings:
            raise InvalidRequestError("entry must have at least one spelling.")
        decision_by_spelling = {
            spelling: decision for decision in self.decisions for spelling in decision.spellings
        }
        decision = decision_by_spelling.get(spellings[0]) or self._find_decision_by_name(spellings[0])
        if decision is None:
            decision = Decision([])
            self.decisions.append(decision)
        decision.spellings += subtract_names(spellings, [*decision_by_spelling, decision.name])
        return decision

    def _find_decision_by_name(self, name: str) -> Decision | None:
        return next((decision for decision in self.decisions if decision.name == name), None)

"""Group a corpus's terms into entries, following the user's merges, splits and renames.

An *entry* is one row of a review: one entity with all its spellings. It is one term of the corpus, unless a
decision of the user merges or splits terms. It is unrelated to an entry of a raw list.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from ilk.api.results import Entity
from ilk.sets.model import Decision, Member, Verdict, subtract_names


class CorpusTerm(NamedTuple):
    """A term with its aliases, as the corpus groups them. Seeds and negatives have no score."""

    spellings: list[str]
    frequency: int
    case_matters: bool
    score: float | None = None
    accepted: bool = False

    @classmethod
    def from_entity(cls, entity: Entity) -> Self:
        spellings = [entity.name, *entity.aliases]
        return cls(spellings, entity.frequency, entity.case_matters, entity.score, entity.accepted)

    @property
    def canonical_name(self) -> str:
        return self.spellings[0]


@dataclass(slots=True)
class Entry:
    """One row of a review. `frequency` is 0 if the corpus lacks the entry."""

    name: str
    spellings: list[str]
    verdict: Verdict | Literal["seed"] = ""
    score: float | None = None
    inside: bool = False  # whether it is a member; also a column of the public data frame
    frequency: int = 0
    case_matters: bool = False

    @classmethod
    def from_decision(cls, decision: Decision) -> Self:
        name = decision.name or decision.spellings[0]
        return cls(name, list(decision.spellings), decision.verdict)

    @property
    def aliases(self) -> list[str]:
        return subtract_names(self.spellings, [self.name])

    def add_term_statistics(self, term: CorpusTerm) -> None:
        self.frequency += term.frequency
        self.case_matters |= term.case_matters
        self.inside |= term.accepted
        if term.score is not None:
            self.score = max(self.score or 0.0, term.score)

    def to_member(self) -> Member:
        return Member(self.name, self.aliases, self.frequency, self.case_matters)


def index_by_spelling(entries: Iterable[Entry]) -> dict[str, Entry]:
    return {spelling: entry for entry in entries for spelling in entry.spellings}


def build_entries(terms: Iterable[CorpusTerm], decisions: list[Decision]) -> list[Entry]:
    """Return one entry for each decision, and one for each term that no decision covers.

    A spelling that no decision lists joins the entry of its term's first listed spelling. The corpus counts
    terms and not spellings, so each part of a split term gets the frequency and the score of the whole term.
    """
    entries = [Entry.from_decision(decision) for decision in decisions]
    entry_by_spelling = index_by_spelling(entries)
    seen_spellings: set[str] = set()
    for term in terms:
        if term.canonical_name in seen_spellings:
            continue
        seen_spellings.update(term.spellings)

        term_entries = _find_term_entries(term, entry_by_spelling)
        if not term_entries:
            term_entries = [Entry(term.canonical_name, spellings=[])]
            entries += term_entries

        primary_entry = term_entries[0]
        for spelling in term.spellings:
            if spelling not in entry_by_spelling:
                entry_by_spelling[spelling] = primary_entry
                primary_entry.spellings.append(spelling)
        for entry in term_entries:
            entry.add_term_statistics(term)
    return entries


def _find_term_entries(term: CorpusTerm, entry_by_spelling: dict[str, Entry]) -> list[Entry]:
    """Return the distinct entries that contain a spelling of `term`. A split term has several."""
    matches = [entry_by_spelling[spelling] for spelling in term.spellings if spelling in entry_by_spelling]
    entry_by_identity = {id(entry): entry for entry in matches}
    return list(entry_by_identity.values())

"""Run a saved set on a corpus.

`ilk.sets.entries` defines entries, and `ilk.sets.model` decisions and verdicts.
"""

from dataclasses import dataclass, field, replace
from heapq import nsmallest
from typing import TYPE_CHECKING

from ilk.api.corpus import Corpus
from ilk.api.results import Expansion, Rival, Topic
from ilk.api.tables import build_data_frame, render_html_table
from ilk.sets.entries import CorpusTerm, Entry, build_entries, index_by_spelling
from ilk.sets.model import Decision, Member, SavedSet, Verdict, subtract_names
from ilk.sets.term_lookup import look_up_terms

if TYPE_CHECKING:
    from pandas import DataFrame

# Values of `top` to try in turn, until the class ends within the returned candidates.
CANDIDATE_LIMITS = (400, 1600, 6400)
QUESTION_COUNT = 3
_MAX_UNCERTAINTY_SCORE = 0.5  # A score is a probability.
_HTML_COLUMNS = ("name", "aliases", "score", "inside", "verdict", "frequency")
_DATA_FRAME_COLUMNS = (*_HTML_COLUMNS, "case_matters")
_VERDICT_SORT_ORDER = {"seed": 0, "accept": 1, "": 2, "exclude": 3, "reject": 4}

type _TermByName = dict[str, CorpusTerm]


@dataclass(slots=True)
class Review:
    """The result of running `saved_set` on one corpus.

    Attributes:
        entries: Seeds, accepted entries, undecided entries by descending score, excluded, then rejected.
        positives, negatives: The canonical names of the examples that the ranking used.
        new: The names of the members that `saved_set.members` lacks.
        gone: The names in `saved_set.members` that are no longer members.
        attributes, odd_seeds, rivals, topics: As in `Expansion`.
        default_cut: The lowest score that the expansion accepted, regardless of `saved_set.cut`.
        problem: An error message if nothing could be ranked, and otherwise empty.
    """

    label: str
    entries: list[Entry]
    positives: list[str]
    negatives: list[str]
    saved_set: SavedSet
    new: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)
    odd_seeds: list[str] = field(default_factory=list)
    rivals: list[Rival] = field(default_factory=list)
    topics: list[Topic] = field(default_factory=list)
    default_cut: float = 1.0
    problem: str = ""

    @property
    def members(self) -> list[Member]:
        return [entry.to_member() for entry in self.entries if entry.inside]

    @property
    def missing(self) -> list[str]:
        """The names of the seeds and accepted entries that this corpus lacks. They remain members."""
        return [entry.name for entry in self.entries if entry.inside and not entry.frequency]

    @property
    def questions(self) -> list[Entry]:
        """The undecided entries with the most uncertain scores."""
        undecided_entries = [entry for entry in self.entries if entry.score and not entry.verdict]
        return nsmallest(QUESTION_COUNT, undecided_entries, key=_compute_certainty)

    def to_frame(self) -> DataFrame:
        """Return the entries as a pandas data frame."""
        return build_data_frame(self.label, self.entries, _DATA_FRAME_COLUMNS)

    def _repr_html_(self) -> str:
        return render_html_table(self.label, self.entries, _HTML_COLUMNS)


def review(corpus: Corpus, saved_set: SavedSet) -> Review:
    """Rank `corpus` with the accepted entries as additional seeds and the rejected ones as negatives."""
    saved_set.validate()
    term_by_name = _look_up_set_names(corpus, saved_set)
    decisions, term_by_name = _align_decisions(saved_set, term_by_name)
    positives, negatives = _select_examples(saved_set, term_by_name)
    result = Review(
        saved_set.label, entries=[], positives=positives, negatives=negatives, saved_set=saved_set
    )

    ranked_terms: list[CorpusTerm] = []
    if positives:
        expansion = _expand_whole_class(corpus, saved_set, positives, negatives)
        ranked_terms = [CorpusTerm.from_entity(entity) for entity in expansion.entities]
        result.label = saved_set.label or expansion.label
        result.attributes = expansion.attributes
        result.odd_seeds = expansion.odd_seeds
        result.rivals = expansion.rivals
        result.topics = expansion.topics
        result.default_cut = min((entity.score for entity in expansion.accepted), default=1.0)
    else:
        result.problem = "The set has no seed and no accepted entry that is in this corpus. Add a seed."

    result.entries = build_entries([*ranked_terms, *term_by_name.values()], decisions)
    _mark_seeds(result.entries, saved_set.seeds, term_by_name)
    _update_membership(result.entries, saved_set.cut)
    result.entries.sort(key=_compute_sort_key)

    members = result.members
    result.new = _find_unmatched_names(members, saved_set.members)
    result.gone = _find_unmatched_names(saved_set.members, members)
    return result


def _look_up_set_names(corpus: Corpus, saved_set: SavedSet) -> _TermByName:
    """Look up the seeds and the spellings of all decisions."""
    rejected_names = []
    other_names = []
    for decision in saved_set.decisions:
        if decision.verdict == "reject":
            rejected_names += decision.spellings
        else:
            other_names += decision.spellings
    # Two requests, so that rejected names are disambiguated only by other rejected names, and vice versa.
    return look_up_terms(corpus, rejected_names) | look_up_terms(corpus, other_names + saved_set.seeds)


def _align_decisions(saved_set: SavedSet, term_by_name: _TermByName) -> tuple[list[Decision], _TermByName]:
    """Handle the decisions' spellings that resolve to a term but are not among that term's spellings.

    If the difference is only in case, the decision gains the term's canonical name. Otherwise the lookup was
    an approximate match, such as the singular of a plural, and is discarded unless the spelling is a seed.
    Returns the extended decisions and the remaining lookups.
    """
    term_by_name = dict(term_by_name)
    assigned_spellings = {spelling for decision in saved_set.decisions for spelling in decision.spellings}
    aligned_decisions = []
    for decision in saved_set.decisions:
        aligned_spellings = list(decision.spellings)
        for spelling in decision.spellings:
            term = term_by_name.get(spelling)
            if term is None or spelling in term.spellings:
                continue
            differs_only_in_case = spelling.casefold() in map(str.casefold, term.spellings)
            if differs_only_in_case and assigned_spellings.isdisjoint(term.spellings):
                aligned_spellings.append(term.canonical_name)
                assigned_spellings.add(term.canonical_name)
            elif spelling not in saved_set.seeds:
                del term_by_name[spelling]
        aligned_decisions.append(replace(decision, spellings=aligned_spellings))
    return aligned_decisions, term_by_name


def _select_examples(saved_set: SavedSet, term_by_name: _TermByName) -> tuple[list[str], list[str]]:
    """Return the canonical names of the positive examples and of the negative examples."""

    def get_canonical_names(names: list[str]) -> list[str]:
        return [term_by_name[name].canonical_name for name in names if name in term_by_name]

    def select_one_name_per_decision(verdict: Verdict) -> list[str]:
        names = []
        for decision in saved_set.decisions:
            if decision.verdict == verdict:
                names += get_canonical_names(decision.spellings)[:1]
        return names

    seed_names = get_canonical_names(saved_set.seeds)
    accepted_names = select_one_name_per_decision("accept")
    rejected_names = select_one_name_per_decision("reject")
    positives = list(dict.fromkeys(seed_names + accepted_names))
    # A rejected spelling that was split from a member still resolves to that member's term.
    negatives = subtract_names(rejected_names, positives)
    return positives, negatives


def _expand_whole_class(
    corpus: Corpus, saved_set: SavedSet, positives: list[str], negatives: list[str]
) -> Expansion:
    """Expand with increasing candidate limits until the last candidate is not a member.

    Exclusions are not sent: they affect no score, and the corpus would hide all parts of a split term.
    """
    for candidate_limit in CANDIDATE_LIMITS:
        expansion = corpus.expand(
            positives, attributes=saved_set.attributes, negatives=negatives, top=candidate_limit, evidence=0
        )
        if len(expansion.entities) < candidate_limit:
            break
        last_entity = expansion.entities[-1]
        is_last_member = last_entity.accepted if saved_set.cut is None else last_entity.score >= saved_set.cut
        if not is_last_member:
            break
    return expansion


def _mark_seeds(entries: list[Entry], seeds: list[str], term_by_name: _TermByName) -> None:
    """Set the verdict of each seed's entry to "seed". A seed that has no entry gets a new one."""
    entry_by_spelling = index_by_spelling(entries)
    for seed in seeds:
        entry = entry_by_spelling.get(seed)
        if entry is None and seed in term_by_name:
            entry = entry_by_spelling.get(term_by_name[seed].canonical_name)
        if entry is None:
            entry = Entry(seed, [seed])
            entries.append(entry)
        entry.verdict = "seed"


def _update_membership(entries: list[Entry], cut: float | None) -> None:
    """Override the expansion's choice of members with the verdicts and the user's `cut`."""
    for entry in entries:
        if entry.verdict:
            entry.inside = entry.verdict in ("seed", "accept")
        elif cut is not None:
            entry.inside = entry.score is not None and entry.score >= cut


def _compute_sort_key(entry: Entry) -> tuple[int, float]:
    """Sort by verdict, and the undecided entries by descending score."""
    score = 0.0 if entry.verdict or entry.score is None else entry.score
    return _VERDICT_SORT_ORDER[entry.verdict], -score


def _compute_certainty(entry: Entry) -> float:
    return abs((entry.score or 0.0) - _MAX_UNCERTAINTY_SCORE)


def _find_unmatched_names(members: list[Member], other_members: list[Member]) -> list[str]:
    """Return the names of the `members` that share no name or alias with any of `other_members`."""
    other_names = {name for member in other_members for name in member.all_names}
    return [member.name for member in members if other_names.isdisjoint(member.all_names)]

"""Resolve the names that a user typed to term ids."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ilk.arrays import FloatArray, IntArray, find_group_starts, normalize_l2
from ilk.languages.name_normalization import normalize_name
from ilk.services.retrieval.features import ContextIndex
from ilk.storage.index_version import IndexVersion
from ilk.text_index.lexicon import Lexicon
from ilk.text_index.sentence_store import SentenceStore

# The terms that a name may stand for, each with whether the name is exactly one of its spellings.
type Matches = dict[int, bool]

# A match's score is its cosine with the other names, plus a prior that consists of these terms.
EXACT_SPELLING_BONUS = 0.5  # if the names look carefully typed
WEAK_EXACT_SPELLING_BONUS = 0.05  # otherwise
LOG_FREQUENCY_WEIGHT = 0.01
FULL_NAME_PENALTY = 0.1  # for a longer name that only ends with the typed one

MAX_FULL_NAMES = 3  # per typed name
MAX_NAMES_WITH_FULL_NAMES = 10  # in a larger group, none are searched for, because each takes a scan
MAX_ANCHOR_COUNT = 16  # bounds the number of assignments that are compared

MAX_PHRASE_LENGTH = 8  # tokens
MAX_SEARCHED_SENTENCES = 200  # per term, when searching for a phrase
MAX_NAMES_WITH_SUGGESTIONS = 10  # per group of names, because each takes a scan of the vocabulary


def resolve_names(version: IndexVersion, names: list[str]) -> list[int]:
    """Return the term id of each name, or 0 if it is unknown.

    Ambiguous names are resolved together, to the terms that are topically closest to each other.
    """
    lexicon = version.get_component(Lexicon)
    matches_per_name = [lexicon.find_candidate_terms(name) for name in names]
    known_indices = [index for index, matches in enumerate(matches_per_name) if matches]
    terms = np.zeros(len(names), np.int32)
    if not known_indices:
        return terms.tolist()

    known_matches = [matches_per_name[index] for index in known_indices]
    known_names = [names[index] for index in known_indices]
    bonuses_per_name = _collect_candidates(lexicon, known_names, known_matches)
    candidates = np.array([term for bonuses in bonuses_per_name for term in bonuses], np.int32)
    name_indices = np.repeat(np.arange(len(known_names)), list(map(len, bonuses_per_name)))
    priors = LOG_FREQUENCY_WEIGHT * np.log(lexicon.term_counts[candidates])
    priors += [bonus for bonuses in bonuses_per_name for bonus in bonuses.values()]
    if 1 < len(known_matches) < len(candidates):
        vectors = version.get_component(ContextIndex).get_topical_vectors(candidates)
        rows = select_coherent_candidates(name_indices, vectors, priors)
    else:
        rows = _find_best_rows(name_indices, priors)
    terms[known_indices] = candidates[rows]
    return terms.tolist()


def _collect_candidates(
    lexicon: Lexicon, names: list[str], matches_per_name: list[Matches]
) -> list[dict[int, float]]:
    """Return the candidate terms of each name, each with the bonus for its spelling."""
    all_have_exact_match = all(any(matches.values()) for matches in matches_per_name)
    is_all_lowercase = len(names) > 1 and all(map(str.islower, names))
    is_carefully_typed = all_have_exact_match and not is_all_lowercase
    exact_bonus = EXACT_SPELLING_BONUS if is_carefully_typed else WEAK_EXACT_SPELLING_BONUS
    bonuses_per_name = []
    for name, matches in zip(names, matches_per_name, strict=True):
        bonuses = {term: exact_bonus * is_exact for term, is_exact in matches.items()}
        if 1 < len(names) <= MAX_NAMES_WITH_FULL_NAMES:
            for term in _find_full_names(lexicon, name, matches):
                bonuses.setdefault(term, -FULL_NAME_PENALTY)
        bonuses_per_name.append(bonuses)
    return bonuses_per_name


def _find_full_names(lexicon: Lexicon, name: str, matches: Matches) -> list[int]:
    """Return the longer names that end with `name`, if it matches only as the plural of other names.

    The term Titan has the spelling Titans, which hides the team. A name that has its own term gets no
    longer names, so that York never becomes New York.
    """
    singulars = set(map(normalize_name, lexicon.language.generate_singulars(name)))
    if any(normalize_name(lexicon.get_name(term)) not in singulars for term in matches):
        return []
    return lexicon.find_terms_ending_with(name.title(), MAX_FULL_NAMES)


def _find_best_rows(name_indices: IntArray, scores: FloatArray) -> IntArray:
    """Return the row with the highest score for each value of the sorted `name_indices`."""
    return np.lexsort((-scores, name_indices))[find_group_starts(name_indices)]


def select_coherent_candidates(name_indices: IntArray, vectors: FloatArray, priors: FloatArray) -> IntArray:
    """Return the row of one candidate for each name, with a high sum of cosines and priors.

    The arrays have a row for each candidate. `name_indices` is sorted, and `vectors` has unit vectors. A
    cosine is that between a candidate and the centroid of the other names' selected candidates. Changing
    one name at a time finds only a local optimum when all names are ambiguous, so the search also starts
    from the candidates that are closest to each of several anchor candidates.
    """

    def compute_cosines(selected_rows: IntArray) -> FloatArray:
        selected_vectors = vectors[selected_rows]
        other_centroids = normalize_l2(selected_vectors.sum(axis=0) - selected_vectors)
        return np.vecdot(vectors, other_centroids[name_indices])

    def score_assignment(rows: IntArray) -> float:
        # The similarity of two names is part of the cosines of both.
        return float(compute_cosines(rows)[rows].sum() / 2 + priors[rows].sum())

    initial_scores = [priors, *(vectors @ anchor + priors for anchor in vectors[:MAX_ANCHOR_COUNT])]
    assignments = [_find_best_rows(name_indices, scores) for scores in initial_scores]
    best_rows = max(assignments, key=score_assignment)
    refined_rows = _find_best_rows(name_indices, compute_cosines(best_rows) + priors)
    return max(best_rows, refined_rows, key=score_assignment)


def find_fallback_term(version: IndexVersion, name: str) -> int:
    """Return the id of the rarest noun in the phrase `name` if the text holds that phrase, or else 0."""
    lexicon = version.get_component(Lexicon)
    store = version.get_component(SentenceStore)
    tokenized_name = lexicon.language.tokenize([name.replace("_", " ")])
    tokens = [tokenized_name.surface_forms[token_id] for token_id in tokenized_name.token_ids if token_id]
    if not 1 < len(tokens) <= MAX_PHRASE_LENGTH:
        return 0
    inner_terms: set[int] = set()
    for start, end in combinations(range(len(tokens) + 1), 2):
        inner_terms.update(lexicon.find_candidate_terms(lexicon.language.join_tokens(tokens[start:end])))

    normalized_name = normalize_name(name)
    is_noun = version.load_array("symbol.is_noun")
    # Nouns come first, and among them the rarest, which has the highest id.
    for term in sorted(inner_terms, key=lambda term: (not is_noun[term], -term)):
        sentences, _ = store.sample_postings(np.array([term]), MAX_SEARCHED_SENTENCES, evenly_spaced=False)
        if any(normalized_name in normalize_name(text) for text in store.get_texts(sentences)):
            return term
    return 0


def suggest_corrections(lexicon: Lexicon, names: Sequence[str], terms: Sequence[int]) -> dict[int, list[str]]:
    """Return similar known names for the first unknown `names`, by index. `terms` is from `resolve_names`."""
    unknown_indices = [index for index, term in enumerate(terms) if not term]
    return {
        index: lexicon.suggest_names(names[index]) for index in unknown_indices[:MAX_NAMES_WITH_SUGGESTIONS]
    }

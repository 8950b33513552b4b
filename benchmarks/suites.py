"""The location of the project's suites, and which of their names can be seeds."""

from pathlib import Path

from ilk.text_index.lexicon import Lexicon

SUITES_DIRECTORY = Path(__file__).parent / "suites"


def is_frequent_spelling(lexicon: Lexicon, name: str, min_frequency: int) -> bool:
    """Return whether `name` is the exact spelling of a term with at least `min_frequency` mentions."""
    return any(
        is_exact and lexicon.term_counts[term_id] >= min_frequency
        for term_id, is_exact in lexicon.find_candidate_terms(name).items()
    )

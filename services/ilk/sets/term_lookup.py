"""Resolve the names in a set to the terms of a corpus."""

from functools import lru_cache

from ilk.api.corpus import Corpus
from ilk.errors import NotFoundError, format_unknown_name
from ilk.sets.entries import CorpusTerm
from ilk.v1.terms_pb2 import LookUpTermsRequest, LookUpTermsResponse

_CASE_CACHE_SIZE = 16_384


def look_up_terms(corpus: Corpus, names: list[str]) -> dict[str, CorpusTerm]:
    """Map each of `names` to its term. Names that the corpus does not contain are omitted."""
    unique_names = list(dict.fromkeys(names))
    response = _request_lookups(corpus, unique_names)
    term_by_name = {}
    for lookup in response.lookups:
        if lookup.HasField("term"):
            term = lookup.term
            case_matters = _is_case_sensitive(corpus, response.source.version, term.name)
            term_by_name[lookup.name] = CorpusTerm([term.name, *term.aliases], term.frequency, case_matters)
    return term_by_name


def resolve_canonical_name(corpus: Corpus, name: str, context_names: list[str]) -> str:
    """Return the corpus's canonical name for `name`, which `context_names` disambiguate.

    A phrase that occurs in the text, but is not a term, is its own name. Raises NotFoundError, with
    suggestions, if the corpus does not contain `name`.
    """
    lookup = _request_lookups(corpus, [name, *context_names]).lookups[0]
    if lookup.is_unindexed_phrase:
        return " ".join(name.split())
    if not lookup.HasField("term"):
        raise NotFoundError(format_unknown_name(name, lookup.suggestions))
    return lookup.term.name


def _request_lookups(corpus: Corpus, names: list[str]) -> LookUpTermsResponse:
    return corpus.orchestrator.LookUpTerms(LookUpTermsRequest(corpus=corpus.name, names=names))


@lru_cache(maxsize=_CASE_CACHE_SIZE)
def _is_case_sensitive(corpus: Corpus, index_version: str, name: str) -> bool:
    """Return whether a case variant of `name` is a different term. `index_version` only keys the cache."""
    case_variants = {name.lower(), name.title(), name.upper()} - {name}
    # One request for each variant, because the names in a request disambiguate each other.
    for variant in case_variants:
        lookup = _request_lookups(corpus, [variant]).lookups[0]
        if lookup.HasField("term") and lookup.term.name != name:
            return True
    return False

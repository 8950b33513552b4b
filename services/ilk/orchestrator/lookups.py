"""The calls that one service answers: terms, completions, senses, raw lists and topics."""

import re
from collections.abc import Iterable

import xxhash

from ilk.errors import InvalidRequestError
from ilk.orchestrator.internal_services import Services
from ilk.orchestrator.request_validation import MAX_NAME_LENGTH, MAX_NAMES, validate_range
from ilk.v1 import terms_pb2
from ilk.v1.classes_pb2 import FindClassesRequest, FindListsRequest
from ilk.v1.common_pb2 import Source
from ilk.v1.overview_pb2 import ListTopicsRequest, ListTopicsResponse
from ilk.v1.retrieval_pb2 import CompletePrefixRequest, NameGroup, Resolution, ResolveNamesRequest
from ilk.v1.senses_pb2 import SearchListsRequest, SearchListsResponse, SensesRequest, SensesResponse
from ilk.v1.topics_pb2 import DescribeTopicsRequest

DEFAULT_COMPLETIONS = 10
MAX_COMPLETIONS = 1000
DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000
DEFAULT_TOPIC_WORDS = 10
MIN_TOPIC_WORDS = 2  # coherence is measured on pairs of words
MAX_TOPIC_WORDS = 50
_PAGE_TOKEN = re.compile(r"(?P<version>[0-9a-f]{16})-(?P<offset>[0-9]{1,9})-(?P<search_hash>[0-9a-f]{8})")


def _validate_name_lengths(names: Iterable[str]) -> None:
    if any(len(name) > MAX_NAME_LENGTH for name in names):
        raise InvalidRequestError(f"A name is longer than the limit of {MAX_NAME_LENGTH} characters.")


def _convert_to_term(resolution: Resolution) -> terms_pb2.Term:
    return terms_pb2.Term(name=resolution.name, aliases=resolution.aliases, frequency=resolution.frequency)


def look_up_terms(services: Services, request: terms_pb2.LookUpTermsRequest) -> terms_pb2.LookUpTermsResponse:
    """Return the term or the suggestions for each name. A blank name gets neither."""
    if len(request.names) > MAX_NAMES:
        raise InvalidRequestError(f"There are {len(request.names):,} names; the limit is {MAX_NAMES:,}.")
    _validate_name_lengths(request.names)
    group = NameGroup(names=[name.strip() for name in request.names if name.strip()], suggest=True)
    resolve_request = ResolveNamesRequest(source=Source(corpus=request.corpus), groups=[group])
    resolve_response = services.retrieval.ResolveNames(resolve_request)

    response = terms_pb2.LookUpTermsResponse(source=resolve_response.source)
    resolutions = iter(resolve_response.resolutions)
    for name in request.names:
        resolution = next(resolutions) if name.strip() else Resolution()
        term = _convert_to_term(resolution) if resolution.term_id else None
        is_phrase = resolution.fallback_term_id != 0
        response.lookups.add(
            name=name, term=term, suggestions=resolution.suggestions, is_unindexed_phrase=is_phrase
        )
    return response


def complete_term(
    services: Services, request: terms_pb2.CompleteTermRequest
) -> terms_pb2.CompleteTermResponse:
    count = request.count or DEFAULT_COMPLETIONS
    validate_range("count", count, 1, MAX_COMPLETIONS)
    _validate_name_lengths([request.prefix])
    source = Source(corpus=request.corpus)
    prefix_request = CompletePrefixRequest(source=source, prefix=request.prefix, count=count)
    completions = services.retrieval.CompletePrefix(prefix_request)
    terms = map(_convert_to_term, completions.terms)
    return terms_pb2.CompleteTermResponse(source=completions.source, terms=terms)


def find_senses(services: Services, request: SensesRequest, version: str = "") -> SensesResponse:
    """Return the classes of a term, in the index version `version` or else the current one."""
    source = Source(corpus=request.corpus, version=version)
    return services.classes.FindClasses(FindClassesRequest(source=source, request=request)).reply


def search_lists(services: Services, request: SearchListsRequest) -> SearchListsResponse:
    """Return one page of raw lists.

    A page token names the index version, so a rebuild between two pages neither skips nor repeats a list.
    """
    if request.page_size < 0:
        raise InvalidRequestError("page_size must not be negative.")
    search_hash = xxhash.xxh32_hexdigest(repr((request.term, request.pattern, request.domain)).encode())
    page_request = FindListsRequest(source=Source(corpus=request.corpus), request=request)
    page_request.request.page_size = min(request.page_size or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
    if request.page_token:
        token = _PAGE_TOKEN.fullmatch(request.page_token)
        if not token or token["search_hash"] != search_hash:
            raise InvalidRequestError("The page token is not from this search. Start again without one.")
        page_request.source.version = token["version"]
        page_request.offset = int(token["offset"])

    page = services.classes.FindLists(page_request).reply
    next_offset = page_request.offset + len(page.lists)
    if next_offset < page.total_size:
        page.next_page_token = f"{page.source.version}-{next_offset}-{search_hash}"
    return page


def list_topics(services: Services, request: ListTopicsRequest) -> ListTopicsResponse:
    word_count = request.words or DEFAULT_TOPIC_WORDS
    validate_range("words", word_count, MIN_TOPIC_WORDS, MAX_TOPIC_WORDS)
    model = request.model.lower() or "lda"
    if model not in ("lda", "um"):
        raise InvalidRequestError(f'There is no topic model "{model[:40]}". Use lda or um.')
    source = Source(corpus=request.corpus)
    describe_request = DescribeTopicsRequest(source=source, model=model, word_count=word_count)
    description = services.topics.DescribeTopics(describe_request)
    return ListTopicsResponse(source=description.source, topics=description.topics)

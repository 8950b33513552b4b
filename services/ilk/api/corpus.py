"""`Corpus`, the main object of the Python API."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ilk.api.results import Expansion, RawList, Senses, Topic
from ilk.errors import InvalidRequestError
from ilk.rpc.contract import parse_request
from ilk.v1.expansion_pb2 import ExpandRequest
from ilk.v1.overview_pb2 import ListTopicsRequest
from ilk.v1.senses_pb2 import SearchListsRequest, SearchListsResponse, SensesRequest

if TYPE_CHECKING:
    from ilk.rpc.interfaces import OrchestratorApi

type Names = str | Iterable[str]


def _to_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


class Corpus:
    """An indexed corpus. Get one from `ilk.open` or `ilk.build`."""

    def __init__(self, orchestrator: OrchestratorApi, name: str) -> None:
        """`orchestrator` is an OrchestratorService, or a client of one."""
        self.name = name
        self.orchestrator = orchestrator

    def expand(
        self,
        seeds: Names,
        *,
        attributes: Names = (),
        negatives: Names = (),
        negative_classes: Mapping[str, Names] | None = None,
        exclude: Names = (),
        method: str = "fused",
        top: int = 50,
        evidence: int = 2,
        rounds: int = 0,
        per_round: int = 0,
        sense: int | None = None,
    ) -> Expansion:
        """Return the `top` other members of the class of `seeds`, highest score first.

        Each entity has up to `evidence` sentences. A name in `negatives` removes its whole class, and
        `negative_classes` gives such classes by label. A name in `exclude` removes only itself. A value of 0
        for `rounds` or `per_round` selects the default of `method`. With `sense`, `seeds` must be one term,
        and the expansion starts from that class of `Corpus.senses`, counted from 1.
        """
        seed_names = _to_list(seeds)
        if sense is not None:
            if len(seed_names) != 1:
                raise InvalidRequestError(
                    f"To start from sense {sense}, pass exactly one term as the seed, not {len(seed_names)}."
                )
            seed_names = self.senses(seed_names[0], evidence=0).seeds(sense)
        negative_class_fields = [
            {"name": name, "members": _to_list(members)} for name, members in (negative_classes or {}).items()
        ]
        return self.expand_request(
            {
                "seeds": seed_names,
                "attributes": _to_list(attributes),
                "negatives": _to_list(negatives),
                "exclude": _to_list(exclude),
                "method": method,
                "top": top,
                "evidence": evidence,
                "rounds": rounds,
                "per_round": per_round,
                "negative_classes": negative_class_fields,
            }
        )

    def expand_request(self, fields: Any) -> Expansion:
        """Run `expand` for one batch request. `fields` is the parsed JSON of an ExpandRequest."""
        request = parse_request(fields, ExpandRequest())
        request.corpus = self.name
        return Expansion.from_proto(self.orchestrator.Expand(request))

    def senses(self, term: str, *, method: str = "fused", **options: Any) -> Senses:
        """Return every class of `term`. `options` are fields of SensesRequest, such as `top` and `topics`."""
        return self.senses_request({"term": term, "method": method} | options)

    def senses_request(self, fields: Any) -> Senses:
        """Run `senses` for one batch request. `fields` is the parsed JSON of a SensesRequest."""
        request = parse_request(fields, SensesRequest())
        request.corpus = self.name
        return Senses.from_proto(self.orchestrator.Senses(request))

    def lists(
        self, term: str, *, pattern: str = "", domain: str = "", page_size: int = 500
    ) -> Iterator[RawList]:
        """Return an iterator over the raw lists that contain `term`.

        The first page is fetched immediately, so that a bad request raises here. Later pages are lazy.
        """
        fields = {
            "term": term,
            "pattern": pattern,
            "domain": domain,
            "page_size": page_size,
            "corpus": self.name,
        }
        request = parse_request(fields, SearchListsRequest())
        first_page = self.orchestrator.SearchLists(request)
        return self._iter_lists(request, first_page)

    def _iter_lists(self, request: SearchListsRequest, page: SearchListsResponse) -> Iterator[RawList]:
        yield from map(RawList.from_proto, page.lists)
        while page.next_page_token:
            request.page_token = page.next_page_token
            page = self.orchestrator.SearchLists(request)
            yield from map(RawList.from_proto, page.lists)

    def topics(self, model: str = "lda", words: int = 10) -> list[Topic]:
        """Return the topics of `model` ("lda" or "um"), largest first, each with its top `words` words."""
        request = parse_request({"corpus": self.name, "model": model, "words": words}, ListTopicsRequest())
        return [Topic.from_proto(topic) for topic in self.orchestrator.ListTopics(request).topics]

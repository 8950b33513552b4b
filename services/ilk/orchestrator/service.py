"""OrchestratorService: the API that users call. The protos document its methods."""

from collections.abc import Iterator

from ilk.orchestrator import lookups
from ilk.orchestrator.expansion_loop import build_response, run_round, start_expansion
from ilk.orchestrator.internal_services import Services
from ilk.v1.catalog_pb2 import DescribeCorporaRequest
from ilk.v1.expansion_pb2 import ExpandRequest, ExpandResponse
from ilk.v1.orchestrator_pb2 import (
    ListCorporaRequest,
    ListCorporaResponse,
    StreamExpandRequest,
    StreamExpandResponse,
)
from ilk.v1.overview_pb2 import ListTopicsRequest, ListTopicsResponse
from ilk.v1.senses_pb2 import SearchListsRequest, SearchListsResponse, SensesRequest, SensesResponse
from ilk.v1.terms_pb2 import (
    CompleteTermRequest,
    CompleteTermResponse,
    LookUpTermsRequest,
    LookUpTermsResponse,
)


class OrchestratorService:
    def __init__(self, services: Services) -> None:
        self._services = services

    def Expand(self, request: ExpandRequest) -> ExpandResponse:
        state = start_expansion(self._services, request)
        while not state.done:
            run_round(self._services, state)
        return build_response(self._services, state)

    def StreamExpand(self, request: StreamExpandRequest) -> Iterator[StreamExpandResponse]:
        state = start_expansion(self._services, request.request)
        while not state.done:
            run_round(self._services, state)
            reply = build_response(self._services, state)
            yield StreamExpandResponse(reply=reply, round=state.round, done=state.done)

    def Senses(self, request: SensesRequest) -> SensesResponse:
        return lookups.find_senses(self._services, request)

    def SearchLists(self, request: SearchListsRequest) -> SearchListsResponse:
        return lookups.search_lists(self._services, request)

    def LookUpTerms(self, request: LookUpTermsRequest) -> LookUpTermsResponse:
        return lookups.look_up_terms(self._services, request)

    def CompleteTerm(self, request: CompleteTermRequest) -> CompleteTermResponse:
        return lookups.complete_term(self._services, request)

    def ListTopics(self, request: ListTopicsRequest) -> ListTopicsResponse:
        return lookups.list_topics(self._services, request)

    def ListCorpora(self, request: ListCorporaRequest) -> ListCorporaResponse:
        description = self._services.catalog.DescribeCorpora(DescribeCorporaRequest())
        return ListCorporaResponse(corpora=description.corpora)

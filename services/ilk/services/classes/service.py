"""The gRPC servicer of the classes service, which converts messages to and from the algorithms' types."""

from typing import TYPE_CHECKING

from ilk.rpc.conversion import encode_features, encode_tensor, open_candidate_set, open_query, open_source
from ilk.services.classes.features import ListFeatureIndex
from ilk.services.classes.list_index import DecodedList, ListIndex
from ilk.services.classes.options import PATTERN_NAMES, SenseOptions, parse_pattern
from ilk.storage.catalog import Catalog
from ilk.v1 import classes_pb2, senses_pb2

if TYPE_CHECKING:
    from ilk.services.classes.senses import Sense

MAX_PAGE_BYTES = 2_000_000  # well under the 4 MB that a gRPC client accepts by default


def _encode_list(decoded_list: DecodedList) -> senses_pb2.RawList:
    return senses_pb2.RawList(
        items=decoded_list.items,
        pattern=PATTERN_NAMES[decoded_list.pattern],
        domain=decoded_list.domain,
        source=decoded_list.document_id,
        heading=decoded_list.heading,
    )


def _encode_sense(sense: Sense) -> senses_pb2.Sense:
    return senses_pb2.Sense(
        label=sense.label,
        members=[senses_pb2.Member(name=name, score=score) for name, score in sense.members],
        seeds=sense.seeds,
        lists=[_encode_list(decoded_list) for decoded_list in sense.evidence_lists],
        list_count=sense.list_count,
        domain_count=sense.domain_count,
    )


class ClassesService:
    """classes.proto documents each method."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def GenerateListCandidates(
        self, request: classes_pb2.GenerateListCandidatesRequest
    ) -> classes_pb2.GenerateListCandidatesResponse:
        version, query = open_query(self._catalog, request.source, request.query)
        candidates = version.get_component(ListFeatureIndex).generate_candidates(query, request.count)
        return classes_pb2.GenerateListCandidatesResponse(candidates=encode_tensor(candidates))

    def ComputeListFeatures(
        self, request: classes_pb2.ComputeListFeaturesRequest
    ) -> classes_pb2.ComputeListFeaturesResponse:
        version, candidate_set = open_candidate_set(self._catalog, request)
        feature_index = version.get_component(ListFeatureIndex)
        features = feature_index.compute_features(candidate_set)
        embeddings = feature_index.get_embeddings(candidate_set.candidates)
        return classes_pb2.ComputeListFeaturesResponse(features=encode_features(features, embeddings))

    def FindClasses(self, request: classes_pb2.FindClassesRequest) -> classes_pb2.FindClassesResponse:
        # Imported here because it loads SciPy, which an expansion does not need.
        from ilk.services.classes.senses import find_senses

        fields = {descriptor.name: value for descriptor, value in request.request.ListFields()}
        options = SenseOptions.from_fields(fields)
        version, source = open_source(self._catalog, request.source)
        result = find_senses(version, request.request.term, options)
        reply = senses_pb2.SensesResponse(
            source=source,
            term=result.term,
            classes=[_encode_sense(sense) for sense in result.senses],
            list_count=result.list_count,
            notice=result.notice,
        )
        return classes_pb2.FindClassesResponse(reply=reply)

    def FindLists(self, request: classes_pb2.FindListsRequest) -> classes_pb2.FindListsResponse:
        search = request.request
        version, source = open_source(self._catalog, request.source)
        list_index = version.get_component(ListIndex)
        pattern = parse_pattern(search.pattern) if search.pattern else None
        list_ids = list_index.search_lists(search.term, pattern, search.domain)
        reply = senses_pb2.SearchListsResponse(source=source, total_size=len(list_ids))
        page_bytes = 0
        for list_id in list_ids[request.offset : request.offset + search.page_size].tolist():
            message = _encode_list(list_index.decode_list(list_id))
            reply.lists.append(message)
            page_bytes += message.ByteSize()
            if page_bytes > MAX_PAGE_BYTES:
                break
        return classes_pb2.FindListsResponse(reply=reply)

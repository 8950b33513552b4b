"""The RetrievalService servicer, which converts between messages and arrays. retrieval.proto documents it."""

from collections.abc import Iterable, Iterator

import numpy as np

from ilk.arrays import IntArray
from ilk.rpc.conversion import (
    decode_tensor,
    encode_features,
    encode_ragged,
    encode_tensor,
    open_candidate_set,
    open_query,
    open_source,
    validate_term_ids,
)
from ilk.services.retrieval.class_labels import group_negatives
from ilk.services.retrieval.description import ClassDescription, describe_class
from ilk.services.retrieval.features import ContextIndex
from ilk.services.retrieval.name_resolution import find_fallback_term, resolve_names, suggest_corrections
from ilk.services.retrieval.tuples import TupleFinder
from ilk.storage.catalog import Catalog
from ilk.storage.index_version import IndexVersion
from ilk.text_index.lexicon import Lexicon
from ilk.v1 import retrieval_pb2 as pb

TUPLES_PER_MESSAGE = 5000


def _decode_term_ids(version: IndexVersion, term_ids: Iterable[int]) -> IntArray:
    return validate_term_ids(version, np.fromiter(term_ids, np.int32))


def _encode_resolutions(lexicon: Lexicon, terms: IntArray) -> list[pb.Resolution]:
    return [
        pb.Resolution(
            term_id=term,
            name=lexicon.get_name(term),
            aliases=spellings[1:],
            frequency=lexicon.term_counts[term],
            case_matters=bool(lexicon.is_case_sensitive[term]),
        )
        for term, spellings in zip(terms.tolist(), lexicon.get_spellings(terms), strict=True)
    ]


def _encode_description(description: ClassDescription) -> pb.DescribeClassResponse:
    response = pb.DescribeClassResponse(
        label=description.label,
        attributes=description.attribute_names,
        attribute_terms=description.attributes.tolist(),
        ranks=[entity.rank for entity in description.entities],
    )
    for competing_class in description.competing_classes:
        response.rivals.add(label=competing_class.label, members=competing_class.member_names)
    add_entity = response.entities.add  # looked up once, because a reply may have thousands of entities
    for _, spellings, frequency, is_case_sensitive in description.entities:
        add_entity(
            name=spellings[0], aliases=spellings[1:], frequency=frequency, case_matters=is_case_sensitive
        )
    for entity_index, snippets in enumerate(description.evidence):
        evidence = response.entities[entity_index].evidence
        for text, document_id, start, end in snippets:
            evidence.add(text=text, document_id=document_id, start=start, end=end)
    return response


class RetrievalService:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def ResolveNames(self, request: pb.ResolveNamesRequest) -> pb.ResolveNamesResponse:
        version, source = open_source(self._catalog, request.source)
        lexicon = version.get_component(Lexicon)
        response = pb.ResolveNamesResponse(source=source)
        for group in request.groups:
            if not group.names:
                continue
            names = list(group.names)
            terms = resolve_names(version, names)
            resolutions = _encode_resolutions(lexicon, np.array(terms, np.int32))
            for name, resolution in zip(names, resolutions, strict=True):
                if not resolution.term_id:
                    resolution.fallback_term_id = find_fallback_term(version, name)
            if group.suggest:
                for index, suggestions in suggest_corrections(lexicon, names, terms).items():
                    resolutions[index].suggestions.extend(suggestions)
            response.resolutions.extend(resolutions)
        return response

    def CompletePrefix(self, request: pb.CompletePrefixRequest) -> pb.CompletePrefixResponse:
        version, source = open_source(self._catalog, request.source)
        lexicon = version.get_component(Lexicon)
        terms = lexicon.complete_prefix(request.prefix, max(request.count, 0))
        return pb.CompletePrefixResponse(source=source, terms=_encode_resolutions(lexicon, terms))

    def GenerateContextCandidates(
        self, request: pb.GenerateContextCandidatesRequest
    ) -> pb.GenerateContextCandidatesResponse:
        version, query = open_query(self._catalog, request.source, request.query)
        candidates = version.get_component(ContextIndex).generate_candidates(query, request.count)
        return pb.GenerateContextCandidatesResponse(candidates=encode_tensor(candidates))

    def ComputeContextFeatures(
        self, request: pb.ComputeContextFeaturesRequest
    ) -> pb.ComputeContextFeaturesResponse:
        version, candidate_set = open_candidate_set(self._catalog, request)
        context_index = version.get_component(ContextIndex)
        features = context_index.compute_features(candidate_set)
        embeddings = context_index.get_embeddings(candidate_set.candidates)
        return pb.ComputeContextFeaturesResponse(features=encode_features(features, embeddings))

    def GroupNegatives(self, request: pb.GroupNegativesRequest) -> pb.GroupNegativesResponse:
        version, query = open_query(self._catalog, request.source, request.query)
        response = pb.GroupNegativesResponse()
        for negative_class in group_negatives(version, query):
            response.negative_classes.add(label=negative_class.label, members=negative_class.members)
        return response

    def FindTuples(self, request: pb.FindTuplesRequest) -> Iterator[pb.FindTuplesResponse]:
        version, query = open_query(self._catalog, request.source, request.query)
        tuples = version.get_component(TupleFinder).find_tuples(query)
        tuple_count = len(tuples.entities)
        # An empty result is still one message.
        for start in range(0, max(tuple_count, 1), TUPLES_PER_MESSAGE):
            indices = np.arange(start, min(start + TUPLES_PER_MESSAGE, tuple_count))
            yield pb.FindTuplesResponse(
                entities=encode_tensor(tuples.entities[indices]),
                attributes=encode_tensor(tuples.attributes[indices]),
                features=encode_ragged(tuples.features.take_rows(indices)),
                documents=encode_ragged(tuples.documents.take_rows(indices)),
            )

    def DescribeClass(self, request: pb.DescribeClassRequest) -> pb.DescribeClassResponse:
        version, query = open_query(self._catalog, request.source, request.query)
        description = describe_class(
            version,
            query,
            validate_term_ids(version, decode_tensor(request.ranked_terms)),
            accepted_count=request.accepted_count,
            hidden_terms=_decode_term_ids(version, request.hidden_terms),
            competing_clusters=[_decode_term_ids(version, rival.members) for rival in request.rivals],
            entity_count=request.count,
            snippets_per_entity=request.evidence,
        )
        return _encode_description(description)

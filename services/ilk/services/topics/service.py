"""TopicsService: converts between messages and the arrays of the topic models."""

from ilk.arrays import RaggedArray
from ilk.rpc.conversion import (
    decode_ragged,
    decode_tensor,
    encode_features,
    encode_ragged,
    encode_tensor,
    open_candidate_set,
    open_query,
    open_source,
)
from ilk.services.topics.features import TopicFeatureIndex, compute_refit_features, sample_dissimilar_tuples
from ilk.services.topics.model_store import INTERACTIVE_MODEL, TopicModelStore, compute_topic_features
from ilk.services.topics.topic_summary import TopicSummary, summarize_model, summarize_refit
from ilk.storage.catalog import Catalog
from ilk.v1 import common_pb2, topics_pb2


def _encode_topic(summary: TopicSummary) -> common_pb2.Topic:
    return common_pb2.Topic(
        number=summary.topic_id,
        role=summary.role,
        words=summary.words,
        share=summary.proportion,
        coherence=summary.coherence,
    )


class TopicsService:
    """Implements `TopicsService` of topics.proto for the indexes of `catalog`."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def ComputeTopicFeatures(
        self, request: topics_pb2.ComputeTopicFeaturesRequest
    ) -> topics_pb2.ComputeTopicFeaturesResponse:
        version, candidate_set = open_candidate_set(self._catalog, request)
        matrices = version.get_component(TopicFeatureIndex).compute_features(candidate_set)
        if request.refit:
            matrices.append(compute_refit_features(version, candidate_set))
        return topics_pb2.ComputeTopicFeaturesResponse(features=encode_features(matrices))

    def ComputeTupleTopics(
        self, request: topics_pb2.ComputeTupleTopicsRequest
    ) -> topics_pb2.ComputeTupleTopicsResponse:
        version, query = open_query(self._catalog, request.source, request.query)
        store = version.get_component(TopicModelStore)
        is_interactive = request.model == INTERACTIVE_MODEL
        model = store.refit_mixture(query) if is_interactive else store.load_model(request.model)
        features = compute_topic_features(model, decode_ragged(request.documents))
        dissimilar_tuples = sample_dissimilar_tuples(features, decode_tensor(request.positives))
        return topics_pb2.ComputeTupleTopicsResponse(
            features=encode_ragged(RaggedArray(features.indptr, features.indices), features.data),
            dissimilar_tuples=encode_tensor(dissimilar_tuples),
        )

    def DescribeTopics(self, request: topics_pb2.DescribeTopicsRequest) -> topics_pb2.DescribeTopicsResponse:
        version, source = open_source(self._catalog, request.source)
        if request.model == INTERACTIVE_MODEL:
            version, query = open_query(self._catalog, source, request.query)
            summaries = summarize_refit(version, query, request.word_count)
        else:
            summaries = summarize_model(version, request.model, request.word_count)
        return topics_pb2.DescribeTopicsResponse(source=source, topics=map(_encode_topic, summaries))

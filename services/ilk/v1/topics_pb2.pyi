from ilk.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ComputeTopicFeaturesRequest(_message.Message):
    __slots__ = ("source", "candidate_set", "refit")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_SET_FIELD_NUMBER: _ClassVar[int]
    REFIT_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    candidate_set: _common_pb2.CandidateSet
    refit: bool
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., candidate_set: _Optional[_Union[_common_pb2.CandidateSet, _Mapping]] = ..., refit: _Optional[bool] = ...) -> None: ...

class ComputeTopicFeaturesResponse(_message.Message):
    __slots__ = ("features",)
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    features: _common_pb2.FeatureMatrix
    def __init__(self, features: _Optional[_Union[_common_pb2.FeatureMatrix, _Mapping]] = ...) -> None: ...

class ComputeTupleTopicsRequest(_message.Message):
    __slots__ = ("source", "model", "query", "documents", "positives")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    POSITIVES_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    model: str
    query: _common_pb2.ExpansionQuery
    documents: _common_pb2.RaggedArray
    positives: _common_pb2.Tensor
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., model: _Optional[str] = ..., query: _Optional[_Union[_common_pb2.ExpansionQuery, _Mapping]] = ..., documents: _Optional[_Union[_common_pb2.RaggedArray, _Mapping]] = ..., positives: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class ComputeTupleTopicsResponse(_message.Message):
    __slots__ = ("features", "dissimilar_tuples")
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    DISSIMILAR_TUPLES_FIELD_NUMBER: _ClassVar[int]
    features: _common_pb2.RaggedArray
    dissimilar_tuples: _common_pb2.Tensor
    def __init__(self, features: _Optional[_Union[_common_pb2.RaggedArray, _Mapping]] = ..., dissimilar_tuples: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class DescribeTopicsRequest(_message.Message):
    __slots__ = ("source", "model", "query", "word_count")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    WORD_COUNT_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    model: str
    query: _common_pb2.ExpansionQuery
    word_count: int
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., model: _Optional[str] = ..., query: _Optional[_Union[_common_pb2.ExpansionQuery, _Mapping]] = ..., word_count: _Optional[int] = ...) -> None: ...

class DescribeTopicsResponse(_message.Message):
    __slots__ = ("source", "topics")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TOPICS_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    topics: _containers.RepeatedCompositeFieldContainer[_common_pb2.Topic]
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., topics: _Optional[_Iterable[_Union[_common_pb2.Topic, _Mapping]]] = ...) -> None: ...

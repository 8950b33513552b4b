from ilk.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ScoreCandidatesRequest(_message.Message):
    __slots__ = ("candidate_set", "features", "round", "max_new_members")
    CANDIDATE_SET_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    MAX_NEW_MEMBERS_FIELD_NUMBER: _ClassVar[int]
    candidate_set: _common_pb2.CandidateSet
    features: _containers.RepeatedCompositeFieldContainer[_common_pb2.FeatureMatrix]
    round: int
    max_new_members: int
    def __init__(self, candidate_set: _Optional[_Union[_common_pb2.CandidateSet, _Mapping]] = ..., features: _Optional[_Iterable[_Union[_common_pb2.FeatureMatrix, _Mapping]]] = ..., round: _Optional[int] = ..., max_new_members: _Optional[int] = ...) -> None: ...

class ScoreCandidatesResponse(_message.Message):
    __slots__ = ("scores", "score_threshold", "rivals", "members", "weights", "outlier_seeds")
    SCORES_FIELD_NUMBER: _ClassVar[int]
    SCORE_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    RIVALS_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    OUTLIER_SEEDS_FIELD_NUMBER: _ClassVar[int]
    scores: _common_pb2.Tensor
    score_threshold: float
    rivals: _containers.RepeatedCompositeFieldContainer[_common_pb2.TermClass]
    members: _containers.RepeatedScalarFieldContainer[int]
    weights: _containers.RepeatedScalarFieldContainer[float]
    outlier_seeds: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, scores: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., score_threshold: _Optional[float] = ..., rivals: _Optional[_Iterable[_Union[_common_pb2.TermClass, _Mapping]]] = ..., members: _Optional[_Iterable[int]] = ..., weights: _Optional[_Iterable[float]] = ..., outlier_seeds: _Optional[_Iterable[int]] = ...) -> None: ...

class ScoreTuplesRequest(_message.Message):
    __slots__ = ("contexts", "topics", "positives", "negatives")
    CONTEXTS_FIELD_NUMBER: _ClassVar[int]
    TOPICS_FIELD_NUMBER: _ClassVar[int]
    POSITIVES_FIELD_NUMBER: _ClassVar[int]
    NEGATIVES_FIELD_NUMBER: _ClassVar[int]
    contexts: _common_pb2.RaggedArray
    topics: _common_pb2.RaggedArray
    positives: _common_pb2.Tensor
    negatives: _common_pb2.Tensor
    def __init__(self, contexts: _Optional[_Union[_common_pb2.RaggedArray, _Mapping]] = ..., topics: _Optional[_Union[_common_pb2.RaggedArray, _Mapping]] = ..., positives: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., negatives: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class ScoreTuplesResponse(_message.Message):
    __slots__ = ("scores",)
    SCORES_FIELD_NUMBER: _ClassVar[int]
    scores: _common_pb2.Tensor
    def __init__(self, scores: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

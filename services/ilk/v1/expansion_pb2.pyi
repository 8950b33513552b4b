from ilk.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ExpandRequest(_message.Message):
    __slots__ = ("corpus", "seeds", "attributes", "negatives", "method", "top", "evidence", "negative_classes", "exclude", "rounds", "per_round")
    CORPUS_FIELD_NUMBER: _ClassVar[int]
    SEEDS_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    NEGATIVES_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    NEGATIVE_CLASSES_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    PER_ROUND_FIELD_NUMBER: _ClassVar[int]
    corpus: str
    seeds: _containers.RepeatedScalarFieldContainer[str]
    attributes: _containers.RepeatedScalarFieldContainer[str]
    negatives: _containers.RepeatedScalarFieldContainer[str]
    method: str
    top: int
    evidence: int
    negative_classes: _containers.RepeatedCompositeFieldContainer[NegativeClass]
    exclude: _containers.RepeatedScalarFieldContainer[str]
    rounds: int
    per_round: int
    def __init__(self, corpus: _Optional[str] = ..., seeds: _Optional[_Iterable[str]] = ..., attributes: _Optional[_Iterable[str]] = ..., negatives: _Optional[_Iterable[str]] = ..., method: _Optional[str] = ..., top: _Optional[int] = ..., evidence: _Optional[int] = ..., negative_classes: _Optional[_Iterable[_Union[NegativeClass, _Mapping]]] = ..., exclude: _Optional[_Iterable[str]] = ..., rounds: _Optional[int] = ..., per_round: _Optional[int] = ...) -> None: ...

class NegativeClass(_message.Message):
    __slots__ = ("name", "members")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    name: str
    members: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., members: _Optional[_Iterable[str]] = ...) -> None: ...

class ExpandResponse(_message.Message):
    __slots__ = ("source", "label", "entities", "seeds", "attributes", "unknown", "rivals", "topics", "odd_seeds")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    SEEDS_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    RIVALS_FIELD_NUMBER: _ClassVar[int]
    TOPICS_FIELD_NUMBER: _ClassVar[int]
    ODD_SEEDS_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    label: str
    entities: _containers.RepeatedCompositeFieldContainer[Entity]
    seeds: _containers.RepeatedScalarFieldContainer[str]
    attributes: _containers.RepeatedScalarFieldContainer[str]
    unknown: _containers.RepeatedCompositeFieldContainer[UnknownName]
    rivals: _containers.RepeatedCompositeFieldContainer[_common_pb2.Rival]
    topics: _containers.RepeatedCompositeFieldContainer[_common_pb2.Topic]
    odd_seeds: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., label: _Optional[str] = ..., entities: _Optional[_Iterable[_Union[Entity, _Mapping]]] = ..., seeds: _Optional[_Iterable[str]] = ..., attributes: _Optional[_Iterable[str]] = ..., unknown: _Optional[_Iterable[_Union[UnknownName, _Mapping]]] = ..., rivals: _Optional[_Iterable[_Union[_common_pb2.Rival, _Mapping]]] = ..., topics: _Optional[_Iterable[_Union[_common_pb2.Topic, _Mapping]]] = ..., odd_seeds: _Optional[_Iterable[str]] = ...) -> None: ...

class Entity(_message.Message):
    __slots__ = ("name", "aliases", "score", "accepted", "round", "frequency", "evidence", "case_matters")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    ACCEPTED_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    FREQUENCY_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    CASE_MATTERS_FIELD_NUMBER: _ClassVar[int]
    name: str
    aliases: _containers.RepeatedScalarFieldContainer[str]
    score: float
    accepted: bool
    round: int
    frequency: int
    evidence: _containers.RepeatedCompositeFieldContainer[_common_pb2.Evidence]
    case_matters: bool
    def __init__(self, name: _Optional[str] = ..., aliases: _Optional[_Iterable[str]] = ..., score: _Optional[float] = ..., accepted: _Optional[bool] = ..., round: _Optional[int] = ..., frequency: _Optional[int] = ..., evidence: _Optional[_Iterable[_Union[_common_pb2.Evidence, _Mapping]]] = ..., case_matters: _Optional[bool] = ...) -> None: ...

class UnknownName(_message.Message):
    __slots__ = ("name", "field", "suggestions")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    SUGGESTIONS_FIELD_NUMBER: _ClassVar[int]
    name: str
    field: str
    suggestions: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., field: _Optional[str] = ..., suggestions: _Optional[_Iterable[str]] = ...) -> None: ...

class RoundState(_message.Message):
    __slots__ = ("request", "reply", "query", "round", "done", "ranked_terms", "scores", "acceptance_rounds", "accepted_count", "excluded_terms", "seed_scores", "rivals")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    RANKED_TERMS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    ACCEPTANCE_ROUNDS_FIELD_NUMBER: _ClassVar[int]
    ACCEPTED_COUNT_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_TERMS_FIELD_NUMBER: _ClassVar[int]
    SEED_SCORES_FIELD_NUMBER: _ClassVar[int]
    RIVALS_FIELD_NUMBER: _ClassVar[int]
    request: ExpandRequest
    reply: ExpandResponse
    query: _common_pb2.ExpansionQuery
    round: int
    done: bool
    ranked_terms: _common_pb2.Tensor
    scores: _common_pb2.Tensor
    acceptance_rounds: _common_pb2.Tensor
    accepted_count: int
    excluded_terms: _containers.RepeatedScalarFieldContainer[int]
    seed_scores: _containers.RepeatedScalarFieldContainer[float]
    rivals: _containers.RepeatedCompositeFieldContainer[_common_pb2.TermClass]
    def __init__(self, request: _Optional[_Union[ExpandRequest, _Mapping]] = ..., reply: _Optional[_Union[ExpandResponse, _Mapping]] = ..., query: _Optional[_Union[_common_pb2.ExpansionQuery, _Mapping]] = ..., round: _Optional[int] = ..., done: _Optional[bool] = ..., ranked_terms: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., scores: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., acceptance_rounds: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., accepted_count: _Optional[int] = ..., excluded_terms: _Optional[_Iterable[int]] = ..., seed_scores: _Optional[_Iterable[float]] = ..., rivals: _Optional[_Iterable[_Union[_common_pb2.TermClass, _Mapping]]] = ...) -> None: ...

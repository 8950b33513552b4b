from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Source(_message.Message):
    __slots__ = ("corpus", "version")
    CORPUS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    corpus: str
    version: str
    def __init__(self, corpus: _Optional[str] = ..., version: _Optional[str] = ...) -> None: ...

class Tensor(_message.Message):
    __slots__ = ("dtype", "shape", "data")
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    dtype: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    data: bytes
    def __init__(self, dtype: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ..., data: _Optional[bytes] = ...) -> None: ...

class ExpansionQuery(_message.Message):
    __slots__ = ("seeds", "members", "weights", "attributes", "negatives", "negative_classes")
    SEEDS_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    NEGATIVES_FIELD_NUMBER: _ClassVar[int]
    NEGATIVE_CLASSES_FIELD_NUMBER: _ClassVar[int]
    seeds: _containers.RepeatedScalarFieldContainer[int]
    members: _containers.RepeatedScalarFieldContainer[int]
    weights: _containers.RepeatedScalarFieldContainer[float]
    attributes: _containers.RepeatedScalarFieldContainer[int]
    negatives: _containers.RepeatedScalarFieldContainer[int]
    negative_classes: _containers.RepeatedCompositeFieldContainer[TermClass]
    def __init__(self, seeds: _Optional[_Iterable[int]] = ..., members: _Optional[_Iterable[int]] = ..., weights: _Optional[_Iterable[float]] = ..., attributes: _Optional[_Iterable[int]] = ..., negatives: _Optional[_Iterable[int]] = ..., negative_classes: _Optional[_Iterable[_Union[TermClass, _Mapping]]] = ...) -> None: ...

class CandidateSet(_message.Message):
    __slots__ = ("query", "candidates", "previous_scores")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_SCORES_FIELD_NUMBER: _ClassVar[int]
    query: ExpansionQuery
    candidates: Tensor
    previous_scores: Tensor
    def __init__(self, query: _Optional[_Union[ExpansionQuery, _Mapping]] = ..., candidates: _Optional[_Union[Tensor, _Mapping]] = ..., previous_scores: _Optional[_Union[Tensor, _Mapping]] = ...) -> None: ...

class TermClass(_message.Message):
    __slots__ = ("label", "members")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    label: int
    members: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, label: _Optional[int] = ..., members: _Optional[_Iterable[int]] = ...) -> None: ...

class RaggedArray(_message.Message):
    __slots__ = ("offsets", "values", "weights")
    OFFSETS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    offsets: Tensor
    values: Tensor
    weights: Tensor
    def __init__(self, offsets: _Optional[_Union[Tensor, _Mapping]] = ..., values: _Optional[_Union[Tensor, _Mapping]] = ..., weights: _Optional[_Union[Tensor, _Mapping]] = ...) -> None: ...

class FeatureMatrix(_message.Message):
    __slots__ = ("names", "values", "embedding_names", "embeddings")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_NAMES_FIELD_NUMBER: _ClassVar[int]
    EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    values: Tensor
    embedding_names: _containers.RepeatedScalarFieldContainer[str]
    embeddings: Tensor
    def __init__(self, names: _Optional[_Iterable[str]] = ..., values: _Optional[_Union[Tensor, _Mapping]] = ..., embedding_names: _Optional[_Iterable[str]] = ..., embeddings: _Optional[_Union[Tensor, _Mapping]] = ...) -> None: ...

class Evidence(_message.Message):
    __slots__ = ("text", "document_id", "start", "end")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_ID_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    text: str
    document_id: str
    start: int
    end: int
    def __init__(self, text: _Optional[str] = ..., document_id: _Optional[str] = ..., start: _Optional[int] = ..., end: _Optional[int] = ...) -> None: ...

class Topic(_message.Message):
    __slots__ = ("number", "role", "words", "share", "coherence")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    COHERENCE_FIELD_NUMBER: _ClassVar[int]
    number: int
    role: str
    words: _containers.RepeatedScalarFieldContainer[str]
    share: float
    coherence: float
    def __init__(self, number: _Optional[int] = ..., role: _Optional[str] = ..., words: _Optional[_Iterable[str]] = ..., share: _Optional[float] = ..., coherence: _Optional[float] = ...) -> None: ...

class Rival(_message.Message):
    __slots__ = ("label", "members")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    label: str
    members: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, label: _Optional[str] = ..., members: _Optional[_Iterable[str]] = ...) -> None: ...

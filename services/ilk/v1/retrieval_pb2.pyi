from ilk.v1 import common_pb2 as _common_pb2
from ilk.v1 import expansion_pb2 as _expansion_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ResolveNamesRequest(_message.Message):
    __slots__ = ("source", "groups")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    groups: _containers.RepeatedCompositeFieldContainer[NameGroup]
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., groups: _Optional[_Iterable[_Union[NameGroup, _Mapping]]] = ...) -> None: ...

class NameGroup(_message.Message):
    __slots__ = ("names", "suggest")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    SUGGEST_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    suggest: bool
    def __init__(self, names: _Optional[_Iterable[str]] = ..., suggest: _Optional[bool] = ...) -> None: ...

class ResolveNamesResponse(_message.Message):
    __slots__ = ("source", "resolutions")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    RESOLUTIONS_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    resolutions: _containers.RepeatedCompositeFieldContainer[Resolution]
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., resolutions: _Optional[_Iterable[_Union[Resolution, _Mapping]]] = ...) -> None: ...

class Resolution(_message.Message):
    __slots__ = ("term_id", "name", "suggestions", "aliases", "frequency", "case_matters", "fallback_term_id")
    TERM_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SUGGESTIONS_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    FREQUENCY_FIELD_NUMBER: _ClassVar[int]
    CASE_MATTERS_FIELD_NUMBER: _ClassVar[int]
    FALLBACK_TERM_ID_FIELD_NUMBER: _ClassVar[int]
    term_id: int
    name: str
    suggestions: _containers.RepeatedScalarFieldContainer[str]
    aliases: _containers.RepeatedScalarFieldContainer[str]
    frequency: int
    case_matters: bool
    fallback_term_id: int
    def __init__(self, term_id: _Optional[int] = ..., name: _Optional[str] = ..., suggestions: _Optional[_Iterable[str]] = ..., aliases: _Optional[_Iterable[str]] = ..., frequency: _Optional[int] = ..., case_matters: _Optional[bool] = ..., fallback_term_id: _Optional[int] = ...) -> None: ...

class CompletePrefixRequest(_message.Message):
    __slots__ = ("source", "prefix", "count")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    prefix: str
    count: int
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., prefix: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...

class CompletePrefixResponse(_message.Message):
    __slots__ = ("source", "terms")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    terms: _containers.RepeatedCompositeFieldContainer[Resolution]
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., terms: _Optional[_Iterable[_Union[Resolution, _Mapping]]] = ...) -> None: ...

class GenerateContextCandidatesRequest(_message.Message):
    __slots__ = ("source", "query", "count")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    query: _common_pb2.ExpansionQuery
    count: int
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., query: _Optional[_Union[_common_pb2.ExpansionQuery, _Mapping]] = ..., count: _Optional[int] = ...) -> None: ...

class GenerateContextCandidatesResponse(_message.Message):
    __slots__ = ("candidates",)
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    candidates: _common_pb2.Tensor
    def __init__(self, candidates: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class ComputeContextFeaturesRequest(_message.Message):
    __slots__ = ("source", "candidate_set")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_SET_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    candidate_set: _common_pb2.CandidateSet
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., candidate_set: _Optional[_Union[_common_pb2.CandidateSet, _Mapping]] = ...) -> None: ...

class ComputeContextFeaturesResponse(_message.Message):
    __slots__ = ("features",)
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    features: _common_pb2.FeatureMatrix
    def __init__(self, features: _Optional[_Union[_common_pb2.FeatureMatrix, _Mapping]] = ...) -> None: ...

class DescribeClassRequest(_message.Message):
    __slots__ = ("source", "query", "ranked_terms", "count", "evidence", "accepted_count", "hidden_terms", "rivals")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    RANKED_TERMS_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    ACCEPTED_COUNT_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_TERMS_FIELD_NUMBER: _ClassVar[int]
    RIVALS_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    query: _common_pb2.ExpansionQuery
    ranked_terms: _common_pb2.Tensor
    count: int
    evidence: int
    accepted_count: int
    hidden_terms: _containers.RepeatedScalarFieldContainer[int]
    rivals: _containers.RepeatedCompositeFieldContainer[_common_pb2.TermClass]
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., query: _Optional[_Union[_common_pb2.ExpansionQuery, _Mapping]] = ..., ranked_terms: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., count: _Optional[int] = ..., evidence: _Optional[int] = ..., accepted_count: _Optional[int] = ..., hidden_terms: _Optional[_Iterable[int]] = ..., rivals: _Optional[_Iterable[_Union[_common_pb2.TermClass, _Mapping]]] = ...) -> None: ...

class GroupNegativesRequest(_message.Message):
    __slots__ = ("source", "query")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    query: _common_pb2.ExpansionQuery
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., query: _Optional[_Union[_common_pb2.ExpansionQuery, _Mapping]] = ...) -> None: ...

class GroupNegativesResponse(_message.Message):
    __slots__ = ("negative_classes",)
    NEGATIVE_CLASSES_FIELD_NUMBER: _ClassVar[int]
    negative_classes: _containers.RepeatedCompositeFieldContainer[_common_pb2.TermClass]
    def __init__(self, negative_classes: _Optional[_Iterable[_Union[_common_pb2.TermClass, _Mapping]]] = ...) -> None: ...

class FindTuplesRequest(_message.Message):
    __slots__ = ("source", "query")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    query: _common_pb2.ExpansionQuery
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., query: _Optional[_Union[_common_pb2.ExpansionQuery, _Mapping]] = ...) -> None: ...

class FindTuplesResponse(_message.Message):
    __slots__ = ("entities", "attributes", "features", "documents")
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    entities: _common_pb2.Tensor
    attributes: _common_pb2.Tensor
    features: _common_pb2.RaggedArray
    documents: _common_pb2.RaggedArray
    def __init__(self, entities: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., attributes: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., features: _Optional[_Union[_common_pb2.RaggedArray, _Mapping]] = ..., documents: _Optional[_Union[_common_pb2.RaggedArray, _Mapping]] = ...) -> None: ...

class DescribeClassResponse(_message.Message):
    __slots__ = ("label", "attributes", "entities", "attribute_terms", "rivals", "ranks")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTE_TERMS_FIELD_NUMBER: _ClassVar[int]
    RIVALS_FIELD_NUMBER: _ClassVar[int]
    RANKS_FIELD_NUMBER: _ClassVar[int]
    label: str
    attributes: _containers.RepeatedScalarFieldContainer[str]
    entities: _containers.RepeatedCompositeFieldContainer[_expansion_pb2.Entity]
    attribute_terms: _containers.RepeatedScalarFieldContainer[int]
    rivals: _containers.RepeatedCompositeFieldContainer[_common_pb2.Rival]
    ranks: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, label: _Optional[str] = ..., attributes: _Optional[_Iterable[str]] = ..., entities: _Optional[_Iterable[_Union[_expansion_pb2.Entity, _Mapping]]] = ..., attribute_terms: _Optional[_Iterable[int]] = ..., rivals: _Optional[_Iterable[_Union[_common_pb2.Rival, _Mapping]]] = ..., ranks: _Optional[_Iterable[int]] = ...) -> None: ...

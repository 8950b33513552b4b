from ilk.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class LookUpTermsRequest(_message.Message):
    __slots__ = ("corpus", "names")
    CORPUS_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    corpus: str
    names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, corpus: _Optional[str] = ..., names: _Optional[_Iterable[str]] = ...) -> None: ...

class LookUpTermsResponse(_message.Message):
    __slots__ = ("source", "lookups")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    LOOKUPS_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    lookups: _containers.RepeatedCompositeFieldContainer[TermLookup]
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., lookups: _Optional[_Iterable[_Union[TermLookup, _Mapping]]] = ...) -> None: ...

class TermLookup(_message.Message):
    __slots__ = ("name", "term", "suggestions", "is_unindexed_phrase")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TERM_FIELD_NUMBER: _ClassVar[int]
    SUGGESTIONS_FIELD_NUMBER: _ClassVar[int]
    IS_UNINDEXED_PHRASE_FIELD_NUMBER: _ClassVar[int]
    name: str
    term: Term
    suggestions: _containers.RepeatedScalarFieldContainer[str]
    is_unindexed_phrase: bool
    def __init__(self, name: _Optional[str] = ..., term: _Optional[_Union[Term, _Mapping]] = ..., suggestions: _Optional[_Iterable[str]] = ..., is_unindexed_phrase: _Optional[bool] = ...) -> None: ...

class Term(_message.Message):
    __slots__ = ("name", "aliases", "frequency")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    FREQUENCY_FIELD_NUMBER: _ClassVar[int]
    name: str
    aliases: _containers.RepeatedScalarFieldContainer[str]
    frequency: int
    def __init__(self, name: _Optional[str] = ..., aliases: _Optional[_Iterable[str]] = ..., frequency: _Optional[int] = ...) -> None: ...

class CompleteTermRequest(_message.Message):
    __slots__ = ("corpus", "prefix", "count")
    CORPUS_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    corpus: str
    prefix: str
    count: int
    def __init__(self, corpus: _Optional[str] = ..., prefix: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...

class CompleteTermResponse(_message.Message):
    __slots__ = ("source", "terms")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    terms: _containers.RepeatedCompositeFieldContainer[Term]
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., terms: _Optional[_Iterable[_Union[Term, _Mapping]]] = ...) -> None: ...

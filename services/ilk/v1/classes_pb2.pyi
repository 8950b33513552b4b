from ilk.v1 import common_pb2 as _common_pb2
from ilk.v1 import senses_pb2 as _senses_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GenerateListCandidatesRequest(_message.Message):
    __slots__ = ("source", "query", "count")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    query: _common_pb2.ExpansionQuery
    count: int
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., query: _Optional[_Union[_common_pb2.ExpansionQuery, _Mapping]] = ..., count: _Optional[int] = ...) -> None: ...

class GenerateListCandidatesResponse(_message.Message):
    __slots__ = ("candidates",)
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    candidates: _common_pb2.Tensor
    def __init__(self, candidates: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class ComputeListFeaturesRequest(_message.Message):
    __slots__ = ("source", "candidate_set")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_SET_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    candidate_set: _common_pb2.CandidateSet
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., candidate_set: _Optional[_Union[_common_pb2.CandidateSet, _Mapping]] = ...) -> None: ...

class ComputeListFeaturesResponse(_message.Message):
    __slots__ = ("features",)
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    features: _common_pb2.FeatureMatrix
    def __init__(self, features: _Optional[_Union[_common_pb2.FeatureMatrix, _Mapping]] = ...) -> None: ...

class FindClassesRequest(_message.Message):
    __slots__ = ("source", "request")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    request: _senses_pb2.SensesRequest
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., request: _Optional[_Union[_senses_pb2.SensesRequest, _Mapping]] = ...) -> None: ...

class FindClassesResponse(_message.Message):
    __slots__ = ("reply",)
    REPLY_FIELD_NUMBER: _ClassVar[int]
    reply: _senses_pb2.SensesResponse
    def __init__(self, reply: _Optional[_Union[_senses_pb2.SensesResponse, _Mapping]] = ...) -> None: ...

class FindListsRequest(_message.Message):
    __slots__ = ("source", "request", "offset")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Source
    request: _senses_pb2.SearchListsRequest
    offset: int
    def __init__(self, source: _Optional[_Union[_common_pb2.Source, _Mapping]] = ..., request: _Optional[_Union[_senses_pb2.SearchListsRequest, _Mapping]] = ..., offset: _Optional[int] = ...) -> None: ...

class FindListsResponse(_message.Message):
    __slots__ = ("reply",)
    REPLY_FIELD_NUMBER: _ClassVar[int]
    reply: _senses_pb2.SearchListsResponse
    def __init__(self, reply: _Optional[_Union[_senses_pb2.SearchListsResponse, _Mapping]] = ...) -> None: ...

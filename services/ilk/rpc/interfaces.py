"""The methods of each service, as protocols that its servicer and its client both implement.

The protos document the methods. A test checks that these signatures match them.
"""

from collections.abc import Iterator
from typing import Protocol

from ilk.v1 import (
    catalog_pb2,
    classes_pb2,
    expansion_pb2,
    jobs_pb2,
    orchestrator_pb2,
    overview_pb2,
    retrieval_pb2,
    scoring_pb2,
    senses_pb2,
    terms_pb2,
    topics_pb2,
)


class OrchestratorApi(Protocol):
    def Expand(self, request: expansion_pb2.ExpandRequest) -> expansion_pb2.ExpandResponse: ...

    def StreamExpand(
        self, request: orchestrator_pb2.StreamExpandRequest
    ) -> Iterator[orchestrator_pb2.StreamExpandResponse]: ...

    def Senses(self, request: senses_pb2.SensesRequest) -> senses_pb2.SensesResponse: ...

    def SearchLists(self, request: senses_pb2.SearchListsRequest) -> senses_pb2.SearchListsResponse: ...

    def LookUpTerms(self, request: terms_pb2.LookUpTermsRequest) -> terms_pb2.LookUpTermsResponse: ...

    def CompleteTerm(self, request: terms_pb2.CompleteTermRequest) -> terms_pb2.CompleteTermResponse: ...

    def ListTopics(self, request: overview_pb2.ListTopicsRequest) -> overview_pb2.ListTopicsResponse: ...

    def ListCorpora(
        self, request: orchestrator_pb2.ListCorporaRequest
    ) -> orchestrator_pb2.ListCorporaResponse: ...


class JobApi(Protocol):
    def SubmitJob(self, request: jobs_pb2.SubmitJobRequest) -> jobs_pb2.SubmitJobResponse: ...

    def UploadJob(self, requests: Iterator[jobs_pb2.UploadJobRequest]) -> jobs_pb2.UploadJobResponse: ...

    def GetJob(self, request: jobs_pb2.GetJobRequest) -> jobs_pb2.GetJobResponse: ...

    def WatchJob(self, request: jobs_pb2.WatchJobRequest) -> Iterator[jobs_pb2.WatchJobResponse]: ...

    def ListJobs(self, request: jobs_pb2.ListJobsRequest) -> jobs_pb2.ListJobsResponse: ...

    def CancelJob(self, request: jobs_pb2.CancelJobRequest) -> jobs_pb2.CancelJobResponse: ...

    def ExpireJob(self, request: jobs_pb2.ExpireJobRequest) -> jobs_pb2.ExpireJobResponse: ...

    def ListResults(self, request: jobs_pb2.ListResultsRequest) -> jobs_pb2.ListResultsResponse: ...


class RetrievalApi(Protocol):
    def ResolveNames(
        self, request: retrieval_pb2.ResolveNamesRequest
    ) -> retrieval_pb2.ResolveNamesResponse: ...

    def CompletePrefix(
        self, request: retrieval_pb2.CompletePrefixRequest
    ) -> retrieval_pb2.CompletePrefixResponse: ...

    def GenerateContextCandidates(
        self, request: retrieval_pb2.GenerateContextCandidatesRequest
    ) -> retrieval_pb2.GenerateContextCandidatesResponse: ...

    def ComputeContextFeatures(
        self, request: retrieval_pb2.ComputeContextFeaturesRequest
    ) -> retrieval_pb2.ComputeContextFeaturesResponse: ...

    def GroupNegatives(
        self, request: retrieval_pb2.GroupNegativesRequest
    ) -> retrieval_pb2.GroupNegativesResponse: ...

    def FindTuples(
        self, request: retrieval_pb2.FindTuplesRequest
    ) -> Iterator[retrieval_pb2.FindTuplesResponse]: ...

    def DescribeClass(
        self, request: retrieval_pb2.DescribeClassRequest
    ) -> retrieval_pb2.DescribeClassResponse: ...


class CatalogApi(Protocol):
    def DescribeCorpora(
        self, request: catalog_pb2.DescribeCorporaRequest
    ) -> catalog_pb2.DescribeCorporaResponse: ...


class TopicsApi(Protocol):
    def ComputeTopicFeatures(
        self, request: topics_pb2.ComputeTopicFeaturesRequest
    ) -> topics_pb2.ComputeTopicFeaturesResponse: ...

    def ComputeTupleTopics(
        self, request: topics_pb2.ComputeTupleTopicsRequest
    ) -> topics_pb2.ComputeTupleTopicsResponse: ...

    def DescribeTopics(
        self, request: topics_pb2.DescribeTopicsRequest
    ) -> topics_pb2.DescribeTopicsResponse: ...


class ClassesApi(Protocol):
    def GenerateListCandidates(
        self, request: classes_pb2.GenerateListCandidatesRequest
    ) -> classes_pb2.GenerateListCandidatesResponse: ...

    def ComputeListFeatures(
        self, request: classes_pb2.ComputeListFeaturesRequest
    ) -> classes_pb2.ComputeListFeaturesResponse: ...

    def FindClasses(self, request: classes_pb2.FindClassesRequest) -> classes_pb2.FindClassesResponse: ...

    def FindLists(self, request: classes_pb2.FindListsRequest) -> classes_pb2.FindListsResponse: ...


class ScoringApi(Protocol):
    def ScoreCandidates(
        self, request: scoring_pb2.ScoreCandidatesRequest
    ) -> scoring_pb2.ScoreCandidatesResponse: ...

    def ScoreTuples(self, request: scoring_pb2.ScoreTuplesRequest) -> scoring_pb2.ScoreTuplesResponse: ...

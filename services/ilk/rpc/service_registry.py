"""The one list of gRPC services.

`ilk --help` imports this module, so it names protos and servicers by path and imports them on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from google.protobuf.descriptor import ServiceDescriptor

    from ilk.rpc.interfaces import (
        CatalogApi,
        ClassesApi,
        JobApi,
        OrchestratorApi,
        RetrievalApi,
        ScoringApi,
        TopicsApi,
    )


class ServiceSpec[Api](NamedTuple):
    """One service. `Api` is the protocol that both its servicer and its client implement."""

    name: str
    proto_module: str
    servicer_path: str  # MODULE:CLASS
    host: str  # the value of `ilk serve --only` that runs it
    is_public: bool = False  # users call it; only ilk's own processes call the others
    opens_indexes: bool = False  # its servicer takes a Catalog

    def load_descriptor(self) -> ServiceDescriptor:
        """Return the protobuf descriptor of the one service that `proto_module` defines."""
        (descriptor,) = import_module(self.proto_module).DESCRIPTOR.services_by_name.values()
        return descriptor


ORCHESTRATOR: ServiceSpec[OrchestratorApi] = ServiceSpec(
    name="orchestrator",
    proto_module="ilk.v1.orchestrator_pb2",
    servicer_path="ilk.orchestrator.service:OrchestratorService",
    host="orchestrator",
    is_public=True,
)
JOBS: ServiceSpec[JobApi] = ServiceSpec(
    name="jobs",
    proto_module="ilk.v1.jobs_pb2",
    servicer_path="ilk.jobs.service:JobService",
    host="orchestrator",
    is_public=True,
)
RETRIEVAL: ServiceSpec[RetrievalApi] = ServiceSpec(
    name="retrieval",
    proto_module="ilk.v1.retrieval_pb2",
    servicer_path="ilk.services.retrieval.service:RetrievalService",
    host="retrieval",
    opens_indexes=True,
)
CATALOG: ServiceSpec[CatalogApi] = ServiceSpec(
    name="catalog",
    proto_module="ilk.v1.catalog_pb2",
    servicer_path="ilk.orchestrator.catalog_service:CatalogService",
    host="retrieval",
    opens_indexes=True,
)
TOPICS: ServiceSpec[TopicsApi] = ServiceSpec(
    name="topics",
    proto_module="ilk.v1.topics_pb2",
    servicer_path="ilk.services.topics.service:TopicsService",
    host="topics",
    opens_indexes=True,
)
CLASSES: ServiceSpec[ClassesApi] = ServiceSpec(
    name="classes",
    proto_module="ilk.v1.classes_pb2",
    servicer_path="ilk.services.classes.service:ClassesService",
    host="classes",
    opens_indexes=True,
)
SCORING: ServiceSpec[ScoringApi] = ServiceSpec(
    name="scoring",
    proto_module="ilk.v1.scoring_pb2",
    servicer_path="ilk.services.scoring.service:ScoringService",
    host="scoring",
)

SERVICES: dict[str, ServiceSpec[Any]] = {
    spec.name: spec for spec in (ORCHESTRATOR, JOBS, RETRIEVAL, CATALOG, TOPICS, CLASSES, SCORING)
}
INTERNAL_SERVICES = [spec for spec in SERVICES.values() if not spec.is_public]
HOSTS = list(dict.fromkeys(spec.host for spec in SERVICES.values()))

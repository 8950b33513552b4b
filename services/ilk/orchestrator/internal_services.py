"""The internal services, as the orchestrator calls them."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple, Self

from ilk.rpc.service_registry import INTERNAL_SERVICES, ServiceSpec
from ilk.storage.catalog import Catalog

if TYPE_CHECKING:
    from ilk.rpc.interfaces import CatalogApi, ClassesApi, RetrievalApi, ScoringApi, TopicsApi


def create_servicer[Api](spec: ServiceSpec[Api], catalog: Catalog) -> Api:
    """Import and instantiate an internal service. A process thus loads only the services that it runs."""
    servicer_type = resolve_name(spec.servicer_path)
    return servicer_type(catalog) if spec.opens_indexes else servicer_type()


class Services(NamedTuple):
    """Each is a servicer in this process or a client of a remote one: both take and return messages."""

    retrieval: RetrievalApi
    topics: TopicsApi
    classes: ClassesApi
    scoring: ScoringApi
    catalog: CatalogApi

    @classmethod
    def from_catalog(cls, catalog: Catalog) -> Self:
        """Run all services in this process, on the indexes of `catalog`."""
        return cls(**{spec.name: create_servicer(spec, catalog) for spec in INTERNAL_SERVICES})

"""Decide which index version answers a batch, and which services a worker calls for it."""

from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from ilk.api.loading import ensure_cached_index
from ilk.errors import NotFoundError
from ilk.jobs.records import BatchSource, JobRecord
from ilk.jobs.validation import open_permitted_inputs, validate_path_access
from ilk.orchestrator.deployment import create_clients, create_deployed_services, opens_indexes
from ilk.orchestrator.internal_services import Services
from ilk.rpc.settings import Settings
from ilk.storage.catalog import Catalog
from ilk.storage.index_directory import IndexDirectory, is_index_directory
from ilk.v1.catalog_pb2 import DescribeCorporaRequest
from ilk.v1.common_pb2 import Source
from ilk.v1.retrieval_pb2 import ResolveNamesRequest

MAX_OPEN_INDEXES = 8
# In the first of ILK_ROOTS. It holds the indexes of batches whose path names documents.
CACHE_DIRECTORY_NAME = ".ilk-cache"


class ServiceResolver:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._get_cached_services = lru_cache(MAX_OPEN_INDEXES)(self._create_services)

    @cached_property
    def _clients(self) -> dict[str, Any]:
        """Created on first use, in the child process, because a gRPC channel does not survive a fork."""
        return create_clients(self._settings)

    def resolve_source(self, job: JobRecord) -> BatchSource:
        """Choose the corpus and the index version that all requests of the batch will use."""
        source = self._resolve_path(Path(job.path)) if job.path else replace(job.source, is_served=True)
        request = ResolveNamesRequest(source=Source(corpus=source.corpus, version=source.version))
        response = self.get_services(source).retrieval.ResolveNames(request)
        return replace(source, corpus=response.source.corpus, version=response.source.version)

    def get_services(self, source: BatchSource) -> Services:
        """Return the services for `source`, which a worker with other settings may have resolved."""
        if not source.is_served:
            return self._get_cached_services(source.index_path, use_clients=False)
        index_path = self._find_index_path(source) if opens_indexes(self._settings) else ""
        return self._get_cached_services(index_path, use_clients=True)

    def _create_services(self, index_path: str, *, use_clients: bool) -> Services:
        """`index_path` is empty if every service that opens indexes is remote."""
        index_paths = [Path(index_path)] if index_path else []
        for path in index_paths:
            validate_path_access(path, self._settings)
        catalog = Catalog(index_paths, (), self._settings.version_seconds)
        return create_deployed_services(catalog, self._clients if use_clients else {})

    def _resolve_path(self, path: Path) -> BatchSource:
        """Return the current version of the index at `path`. If `path` holds documents, index them first."""
        validate_path_access(path, self._settings)
        if not is_index_directory(path):
            open_permitted_inputs([path], self._settings)  # only to check every file against ILK_ROOTS
            cache_directory = self._settings.roots[0] / CACHE_DIRECTORY_NAME
            path = ensure_cached_index(path.resolve(), cache_directory=cache_directory, workers=1)
        index_path = Catalog([path]).get_index("").path  # the path as a catalog normalizes it
        corpus = index_path.name
        version = IndexDirectory(index_path).read_current_name()
        is_served = self._is_served(Source(corpus=corpus, version=version))
        return BatchSource(corpus, version, str(index_path), is_served)

    def _is_served(self, source: Source) -> bool:
        """Return whether the deployed services have exactly this corpus and version."""
        catalog_client = self._clients.get("catalog")
        if not catalog_client:
            return False
        corpora = catalog_client.DescribeCorpora(DescribeCorporaRequest()).corpora
        return any(corpus.source == source for corpus in corpora)

    def _find_index_path(self, source: BatchSource) -> str:
        """Return the path in the job record, or else that of the index of the same name in ILK_ROOTS."""
        if source.index_path:
            return source.index_path
        roots = [root for root in self._settings.roots if root.is_dir()]
        if not roots:
            raise NotFoundError(
                "The worker cannot find a corpus by name. Set its ILK_ROOTS, or the services' addresses."
            )
        catalog = Catalog(filter(is_index_directory, roots), roots)
        return str(catalog.get_index(source.corpus).path)

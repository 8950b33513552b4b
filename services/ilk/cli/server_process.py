"""Assemble the services of `ilk serve`, and run them until SIGTERM or SIGINT."""

import logging
import signal
import threading
from contextlib import suppress
from pathlib import Path

from ilk.errors import IlkError, InvalidRequestError
from ilk.orchestrator.deployment import create_clients, create_deployed_services, opens_indexes
from ilk.orchestrator.internal_services import create_servicer
from ilk.orchestrator.service import OrchestratorService
from ilk.rpc.allocator import tune_allocator
from ilk.rpc.observability import configure_logging, serve_metrics
from ilk.rpc.server import Server
from ilk.rpc.service_registry import INTERNAL_SERVICES, JOBS, ORCHESTRATOR
from ilk.rpc.settings import Settings
from ilk.storage.catalog import Catalog
from ilk.storage.index_directory import IndexDirectory

MAX_PRUNE_INTERVAL_SECONDS = 60

logger = logging.getLogger(__name__)


def _create_servicers(catalog: Catalog, host: str | None, settings: Settings) -> dict[str, object]:
    """Return the servicers of `host` by service name, or those of all hosts if it is None."""
    if host not in (None, ORCHESTRATOR.host):
        return {spec.name: create_servicer(spec, catalog) for spec in INTERNAL_SERVICES if spec.host == host}
    from ilk.jobs.hosting import create_job_service

    services = create_deployed_services(catalog, create_clients(settings) if host else {})
    public_servicers: dict[str, object] = {
        ORCHESTRATOR.name: OrchestratorService(services),
        JOBS.name: create_job_service(catalog, services, settings),
    }
    return public_servicers if host else public_servicers | services._asdict()


def _require_indexes(host: str | None, settings: Settings) -> None:
    """Raise InvalidRequestError if a service of `host` opens indexes. The caller was given none."""
    if host == ORCHESTRATOR.host:
        if opens_indexes(settings):
            raise InvalidRequestError(
                "Name an INDEX or a --folder of them, or set ILK_RETRIEVAL, ILK_TOPICS and ILK_CLASSES."
            )
    elif any(spec.opens_indexes for spec in INTERNAL_SERVICES if host in (None, spec.host)):
        raise InvalidRequestError("Name an INDEX or a --folder of them.")


def _prune_versions(catalog: Catalog) -> None:
    with suppress(OSError):  # a directory may be unavailable for a while
        for index in catalog.indexes.values():
            with suppress(OSError, IlkError):  # it may be read-only, or corrupt
                index.prune_versions()


def run_server(
    index_paths: list[Path], parent_directories: list[Path], host: str | None, settings: Settings
) -> None:
    """Serve `index_paths` and every index in `parent_directories`. `host` is the value of --only."""
    if not (index_paths or parent_directories):
        _require_indexes(host, settings)
    catalog = Catalog(index_paths, parent_directories, settings.version_seconds)
    # A named index must open. An invalid one in a parent directory must not stop the others being served.
    for path in index_paths:
        IndexDirectory(path.absolute()).open_version()
    corpus_names = list(catalog.indexes)

    tune_allocator()
    configure_logging(host or "all", settings)
    stop_requested = threading.Event()
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: stop_requested.set())
    serve_metrics(settings)
    server = Server(_create_servicers(catalog, host, settings), settings)
    logger.info("serving", extra={"fields": {"address": server.address, "corpora": corpus_names}})

    while not stop_requested.wait(min(MAX_PRUNE_INTERVAL_SECONDS, settings.version_seconds)):
        _prune_versions(catalog)
    server.stop()
    logger.info("stopped")

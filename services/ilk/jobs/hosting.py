"""The JobService of a server. It is apart from service.py so that `ilk jobs` does not import index code."""

from contextlib import suppress

from ilk.jobs.metrics import register_queue_metrics
from ilk.jobs.records import CorpusLocation
from ilk.jobs.service import JobService
from ilk.orchestrator.internal_services import Services
from ilk.rpc.errors import UnavailableError
from ilk.rpc.settings import Settings
from ilk.storage.catalog import Catalog
from ilk.v1.common_pb2 import Source
from ilk.v1.retrieval_pb2 import ResolveNamesRequest


def create_job_service(catalog: Catalog, services: Services, settings: Settings) -> JobService:
    """Return a JobService that rejects an unknown corpus at submission, and export the queue's metrics."""

    def locate_corpus(corpus: str) -> CorpusLocation:
        with suppress(UnavailableError):  # the queue accepts jobs while the retrieval service is down
            response = services.retrieval.ResolveNames(ResolveNamesRequest(source=Source(corpus=corpus)))
            corpus = response.source.corpus
        # A worker that runs the services in its own process needs the path of the index.
        index = catalog.indexes.get(corpus)
        return CorpusLocation(corpus, str(index.path) if index else "")

    if settings.redis_url:
        register_queue_metrics(settings)
    return JobService(settings, locate_corpus)

"""One suite on its index. Every response is cached on disk, so an interrupted run can resume."""

from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path

import xxhash
from joblib import Memory

from benchmarks.accuracy.servicers import AblatingScoringService, get_feature_group
from benchmarks.corpora import hash_source_code
from benchmarks.peers import expanders
from benchmarks.peers.corpus_statistics import CorpusStatistics
from benchmarks.peers.skipgram import load_or_train_skipgram
from benchmarks.suites import is_frequent_spelling
from ilk.api.corpus import Corpus
from ilk.evaluation import Report, Suite
from ilk.evaluation.measures import Result
from ilk.evaluation.modes import ExpandFunction, Request, score_expansion
from ilk.evaluation.runner import extract_results
from ilk.orchestrator.internal_services import Services
from ilk.orchestrator.service import OrchestratorService
from ilk.services.scoring.service import ScoringService
from ilk.storage.catalog import Catalog

MIN_SEED_FREQUENCY = 3


@cache
def _hash_benchmark_code() -> str:
    """Return a hash of the benchmark code that responses depend on."""
    peer_files = sorted(Path(expanders.__file__).parent.glob("*.py"))
    source_files = [*peer_files, Path(__file__).with_name("servicers.py")]
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in source_files))


def _call_handler[T](cache_key: list[str], request: Request, handler: Callable[[Request], T]) -> T:
    """joblib caches this function by `cache_key` and `request`."""
    return handler(request)


class SuiteBenchmark:
    """Scores methods on `suite`. The slow sections use only `sample_size` queries of each class."""

    def __init__(self, suite: Suite, index_directory: Path, work_directory: Path, sample_size: int) -> None:
        self.name = index_directory.name
        self.suite = suite
        self.work_directory = work_directory
        self.sample_size = sample_size
        self._catalog = Catalog([index_directory])
        self._version = self._catalog.open_version("")
        self._call_cached = Memory(work_directory / "replies", verbose=0).cache(
            _call_handler, ignore=["handler"]
        )

    @cached_property
    def corpus_statistics(self) -> CorpusStatistics:
        skipgram_path = self.work_directory / f"{self.name}.skipgram"
        return CorpusStatistics(self._version, partial(load_or_train_skipgram, self._version, skipgram_path))

    @cached_property
    def sampled_suite(self) -> Suite:
        """The suite with only the first `sample_size` queries of each class."""
        query_counts: Counter[str] = Counter()
        queries = []
        for query in self.suite.queries:
            query_counts[query["class"]] += 1
            if query_counts[query["class"]] <= self.sample_size:
                queries.append(query)
        return self.suite._replace(queries=queries)

    def open_corpus(self, scoring_service: ScoringService | None = None) -> Corpus:
        """Return the embedded corpus, with `scoring_service` in place of the default one."""
        services = Services.from_catalog(self._catalog)
        if scoring_service is not None:
            services = services._replace(scoring=scoring_service)
        return Corpus(OrchestratorService(services), self.name)

    def cache_responses[T](self, label: str, handler: Callable[[Request], T]) -> Callable[[Request], T]:
        """Return `handler` with its responses cached under `label` until the index or the code changes."""
        cache_key = [label, self._version.name, hash_source_code(), _hash_benchmark_code()]
        return partial(self._call_cached, cache_key, handler=handler)

    def create_expander(self, method: str, ablated: str) -> ExpandFunction:
        """Return a peer or a method of ilk. `ablated` is a feature or a feature group to fix at its mean."""
        if method in expanders.PEERS:
            peer = expanders.PEERS[method]
            return self.cache_responses(method, lambda request: peer.expand(self.corpus_statistics, request))

        def is_ablated(feature_name: str) -> bool:
            return ablated in (feature_name, get_feature_group(feature_name))

        corpus = self.open_corpus(AblatingScoringService(is_ablated) if ablated else None)

        def expand_request(request: Request) -> list[Result]:
            return extract_results(corpus.expand_request(request | {"method": method}))

        return self.cache_responses(f"{method} {ablated}", expand_request)

    def score_method(
        self, method: str = "fused", mode: str = "seeds", ablated: str = "", suite: Suite | None = None
    ) -> Report:
        """Evaluate `method` in `mode` on `suite`, by default the whole suite."""
        return score_expansion(suite or self.suite, self.create_expander(method, ablated), mode)

    def is_usable_seed(self, name: str) -> bool:
        """Return whether the corpus has `name` in this spelling, often enough that a user might choose it."""
        return is_frequent_spelling(self.corpus_statistics.lexicon, name, MIN_SEED_FREQUENCY)

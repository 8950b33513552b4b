from threadpoolctl import threadpool_info, threadpool_limits

from ilk.orchestrator import service
from ilk.orchestrator.blas_threads import limit_blas_threads
from ilk.orchestrator.expansion_loop import run_round
from ilk.v1.orchestrator_pb2 import StreamExpandRequest


def get_thread_counts():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_a_call_runs_on_one_thread_and_restores_the_hosts_setting(corpus, monkeypatch):
    observed_counts = set()

    def run_and_record(services, state):
        run_round(services, state)
        observed_counts.update(get_thread_counts())

    monkeypatch.setattr(service, "run_round", run_and_record)
    corpus.expand(["Honda"])
    with threadpool_limits(2, "blas"):
        observed_counts.clear()
        corpus.expand(["Honda"])
        for _ in corpus.orchestrator.StreamExpand(StreamExpandRequest(request={"seeds": ["Honda"]})):
            assert get_thread_counts() == {2}
        assert (observed_counts, get_thread_counts()) == ({1}, {2})


def test_the_last_of_overlapping_calls_restores_the_setting():
    with limit_blas_threads():
        pass
    with threadpool_limits(2, "blas"):
        first, second = limit_blas_threads(), limit_blas_threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert get_thread_counts() == {1}
        second.__exit__(None, None, None)
        assert get_thread_counts() == {2}

"""The worker processes of a local build."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection
from multiprocessing.context import BaseContext
from pathlib import Path

from ilk.errors import SetupError
from ilk.rpc.allocator import tune_allocator


class InProcessExecutor(Executor):
    """Runs each task at once, in the calling thread."""

    def submit[**Parameters, Result](
        self, function: Callable[Parameters, Result], /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(function(*args, **kwargs))
        return future


def tune_build_process() -> None:
    """Tune the allocator and the garbage collector of a process that does nothing but build."""
    tune_allocator(retained_bytes=256 << 20, mmap_threshold=32 << 20)
    gc.set_threshold(100_000)  # steps make millions of small containers, and hardly any cycles


def _can_fork() -> bool:
    """Return whether this process is known to have one thread.

    A lock that another thread holds would stay locked in the child. Only Linux lists libraries' threads.
    """
    return len(list(Path("/proc/self/task").glob("*"))) == 1


def _get_process_context(use_fork: bool) -> BaseContext:
    """A fork has all modules imported already. loky, unlike spawn, does not rerun the host's main script."""
    if use_fork:
        return multiprocessing.get_context("fork")
    from joblib.externals.loky.backend import get_context

    return get_context("loky")


def _initialize_worker(shutdown_reader: Connection, shutdown_writer: Connection) -> None:
    """Make this worker exit once the parent closes its end of the shutdown pipe, or dies."""

    def exit_on_shutdown() -> None:
        shutdown_reader.poll(timeout=None)
        os._exit(1)

    shutdown_writer.close()  # the reader sees the end of the pipe only when every copy is closed
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=exit_on_shutdown, daemon=True).start()
    os.environ["OMP_NUM_THREADS"] = "1"  # for the libraries of a spaCy pipeline
    tune_build_process()


@contextmanager
def open_process_pool(worker_count: int) -> Iterator[Executor]:
    """Yield an executor whose processes exit at once when the block ends, or when this process is killed."""
    if worker_count == 1:
        yield InProcessExecutor()
        return
    use_fork = _can_fork()
    shutdown_reader, shutdown_writer = multiprocessing.Pipe(duplex=False)
    pool = ProcessPoolExecutor(
        worker_count,
        mp_context=_get_process_context(use_fork),
        initializer=_initialize_worker,
        initargs=(shutdown_reader, shutdown_writer),
    )
    try:
        with shutdown_reader, pool:
            try:
                if use_fork:
                    pool.submit(int)  # any task forks now, before a reader or a progress bar starts a thread
                yield pool
            finally:
                shutdown_writer.close()
    except BrokenExecutor:
        raise SetupError(
            "A worker of the build was killed, perhaps for lack of memory. Try fewer --workers."
        ) from None

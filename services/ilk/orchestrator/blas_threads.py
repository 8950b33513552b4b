"""Limit BLAS to one thread while ilk computes, because floating-point sums differ with the thread count."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_active_limit = ExitStack()
_active_call_count = 0


@cache
def _find_blas_libraries() -> ThreadpoolController:
    """Cached, because the search takes milliseconds."""
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        import_module("scipy.linalg")  # it has its own BLAS, which could otherwise load after the search
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Run the block with one BLAS thread.

    The limit is process-wide, so the last of several concurrent blocks restores the host program's setting.
    """
    global _active_call_count
    with _lock:
        if _active_call_count == 0:
            _active_limit.enter_context(_find_blas_libraries().limit(limits=1))
        _active_call_count += 1
    try:
        yield
    finally:
        with _lock:
            _active_call_count -= 1
            if _active_call_count == 0:
                _active_limit.close()

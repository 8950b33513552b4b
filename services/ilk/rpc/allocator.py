"""Tune glibc's allocator, so that a long-lived process reuses the memory of large arrays and messages."""

import ctypes
import platform

# Parameters of mallopt(3), from glibc's malloc.h.
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
M_ARENA_MAX = -8


def tune_allocator(retained_bytes: int = 64 << 20, mmap_threshold: int = 16 << 20) -> None:
    """Keep up to `retained_bytes` of freed memory, except blocks above `mmap_threshold` bytes.

    By default glibc returns each freed megabyte to the kernel, and the page faults of allocating it again
    cost more than a call. It also keeps an arena for each thread, so a busy server would hold many times
    the memory that it needs. With another C library this does nothing.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(M_TRIM_THRESHOLD, retained_bytes)
    libc.mallopt(M_MMAP_THRESHOLD, mmap_threshold)
    libc.mallopt(M_ARENA_MAX, 1)

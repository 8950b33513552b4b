"""Poll for the effect of another process or thread."""

import time

POLL_INTERVAL_SECONDS = 0.02


def wait_until(condition, timeout=120):
    """Return the first truthy result of `condition()`. `timeout`, in seconds, only ends a broken test."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition was not met within {timeout} seconds"
        time.sleep(POLL_INTERVAL_SECONDS)
    return result

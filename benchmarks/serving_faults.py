"""How soon a batch resumes after each fault, with the default lease: python -m benchmarks.serving_faults."""

import tempfile
from pathlib import Path

from benchmarks.serving_tools import build_synthetic_index, print_result
from tests.jobs import faults


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        index_path = build_synthetic_index(Path(directory))
        with faults.run_stack(Path(directory, "stack"), index_path, {}) as stack:
            _, recovery_seconds = faults.run_batch_with_faults(stack)
    for fault_name, seconds in recovery_seconds.items():
        print_result(f"{fault_name}: {seconds:.1f} s")


if __name__ == "__main__":
    main()

"""Measure how analysis time grows on pathological input: python -m benchmarks.growth

For each type of text, prints the pattern whose time grows most when the text is four times as long. Linear
growth is a factor of 4, and quadratic growth a factor of 16.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ilk.orchestrator.build_runner import build_index
from ilk.parsers.document import Document
from tests.pathological_inputs import PATTERNS_BY_MARKUP, TERM_PATTERNS, repeat_pattern, tokenize_pattern

SHORT_LENGTH = 100_000  # characters
LONG_LENGTH = 4 * SHORT_LENGTH
WARMUP_LENGTH = 100
MIN_MEASURABLE_SECONDS = 0.02  # a ratio to a shorter time would be noise


def measure_cpu_seconds(workload: Callable[..., object], pattern: str, length: int) -> float:
    start_time = time.process_time()
    workload(pattern, length=length)
    return time.process_time() - start_time


def build_pattern_index(pattern: str, length: int) -> None:
    documents = [Document("1", "Honda and Ford"), Document("2", repeat_pattern(pattern, length))]
    with tempfile.TemporaryDirectory() as directory:
        build_index(documents, Path(directory) / "index", {"language": "en"}, workers=1)


def print_table_row(label: str, patterns: list[str], workload: Callable[..., object]) -> None:
    workload(patterns[0], length=WARMUP_LENGTH)  # imports modules and compiles kernels
    growth_factors = {}
    max_seconds = 0.0
    for pattern in patterns:
        short_seconds = measure_cpu_seconds(workload, pattern, SHORT_LENGTH)
        long_seconds = measure_cpu_seconds(workload, pattern, LONG_LENGTH)
        growth_factors[pattern] = long_seconds / max(short_seconds, MIN_MEASURABLE_SECONDS)
        max_seconds = max(max_seconds, long_seconds)
    worst_pattern = max(patterns, key=lambda pattern: growth_factors[pattern])
    worst_factor = growth_factors[worst_pattern]
    print(f"| {label} | {len(patterns)} | `{worst_pattern!r}` | {worst_factor:.1f} | {max_seconds:.2f} |")


def main() -> None:
    print("| Text | Patterns | Worst pattern | Its factor | Longest time, s |\n|---|---|---|---|---|")
    for markup, patterns in PATTERNS_BY_MARKUP.items():
        language_codes = ("en",) if markup else ("en", "de", "ja")
        for language_code in language_codes:
            workload = partial(tokenize_pattern, markup=markup, language_code=language_code)
            print_table_row(markup or f"plain, {language_code}", patterns, workload)
    print_table_row("a whole build", TERM_PATTERNS, build_pattern_index)


if __name__ == "__main__":
    main()

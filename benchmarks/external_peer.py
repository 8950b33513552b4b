"""Time another program's build and batches beside ilk's, both by their command lines.

It must take `build CORPUS -o DIR [--language CODE]`, where CORPUS is JSON Lines with a field `text`, and
`case expand DIR --batch FILE`.
"""

import json
import math
import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

from ilk.readers import InputReader

MIN_EXTRA_QUERIES = 400  # queries more than the short batch has, at least
TRIAL_COUNT = 3

type Command = Sequence[str | Path]


def time_command(command: Command, one_core: bool = False) -> float:
    """Run `command`, and return its wall time in seconds."""

    def pin_to_one_core() -> None:
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    start_time = time.perf_counter()
    process = subprocess.run(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=pin_to_one_core if one_core else None,
    )
    if process.returncode:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}\n{process.stderr}")
    return time.perf_counter() - start_time


def _extract_plain_text(corpus: Path, file: Path) -> Path:
    """Return `corpus` or, if it has markup, a file of the text that ilk extracts from it."""
    if not any(document.markup for document in InputReader([corpus]).read_documents()):
        return corpus
    with file.open("w", encoding="utf-8") as lines:
        for document in InputReader([corpus]).read_documents():
            parsed = document.parse()
            print(
                json.dumps({"id": document.id, "title": parsed.title, "text": "\n".join(parsed.lines)}),
                file=lines,
            )
    return file


def time_peer_build(peer: Command, corpus: Path, index_directory: Path, language: str) -> float:
    shutil.rmtree(index_directory, ignore_errors=True)
    text = _extract_plain_text(corpus, index_directory.with_suffix(".text.jsonl"))
    language_flags = [] if language == "en" else ["--language", language]
    return time_command([*peer, "build", text, "-o", index_directory, *language_flags])


def time_marginal_query(
    commands: list[Command], queries: list[dict[str, Any]], work_directory: Path
) -> list[float]:
    """Return the milliseconds that one more query costs each command on one core.

    That is a long batch's time less a short one's, so start-up cancels. The commands are interleaved.
    """
    lines = "".join(json.dumps({"seeds": query["seeds"], "top": 100}) + "\n" for query in queries)
    repeats = math.ceil(MIN_EXTRA_QUERIES / len(queries))
    batches = work_directory / "short.jsonl", work_directory / "long.jsonl"
    for file, times in zip(batches, (1, 1 + repeats), strict=True):
        file.write_text(lines * times)
    samples_by_command: list[list[float]] = [[] for _ in commands]
    for _ in range(TRIAL_COUNT):
        for command, samples in zip(commands, samples_by_command, strict=True):
            short_seconds, long_seconds = (
                time_command([*command, "--batch", file], one_core=True) for file in batches
            )
            samples.append(1000 * (long_seconds - short_seconds) / (repeats * len(queries)))
    return list(map(median, samples_by_command))

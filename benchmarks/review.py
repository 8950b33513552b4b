"""Measure the latency of a decision on the review page, from the key press to the painted ranking.

    python -m benchmarks.review INDEX Honda,Toyota France,Spain

The baseline is the bare expansion that each decision needs, run in this process right after the decision.
"""

import os
import shutil
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from playwright.sync_api import Page, sync_playwright

import ilk
from ilk.sets import SetFile
from ilk.sets.review import CANDIDATE_LIMITS

# Rejections come last and start below the cut, as a user's do.
KEY_PRESSES_BY_VERDICT = {"accept": "a" * 6, "exclude": "x" * 2, "reject": "r" * 4}
THINK_TIME_MS = 500  # The user reads the row while the page fetches evidence.
START_TIMER_SCRIPT = """() => {
  const saveStatus = document.querySelector(".save-status");
  let startTime;
  addEventListener("keydown", (event) => (startTime = event.timeStamp), { once: true, capture: true });
  window.latencyPromise = new Promise((resolve) => {
    const stopTimer = () => resolve(performance.now() - startTime);
    const observer = new MutationObserver(() => {
      // A timeout set in an animation frame runs after that frame is painted.
      if (saveStatus.dataset.state === "saved") requestAnimationFrame(() => setTimeout(stopTimer));
    });
    observer.observe(saveStatus, { attributes: true });
  });
}"""


class Measurement(NamedTuple):
    verdict: str
    decision_ms: float
    expansion_ms: float


@contextmanager
def run_ui_server(index: str, sets_directory: str) -> Iterator[str]:
    """Run `ilk ui`, and yield the page's URL."""
    arguments = ["ui", index, "--sets", sets_directory, "--port", "0", "--no-browser"]
    with subprocess.Popen(
        [sys.executable, "-m", "ilk", *arguments], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline()
        finally:
            server.terminate()


def measure_decision_ms(page: Page, key: str) -> float:
    page.wait_for_timeout(THINK_TIME_MS)
    page.evaluate(START_TIMER_SCRIPT)
    page.keyboard.press(key)
    return page.evaluate("latencyPromise")


def measure_expansion_ms(corpus: ilk.Corpus, set_file: SetFile) -> float:
    review = set_file.run(corpus)
    start_time = time.perf_counter()
    corpus.expand(review.positives, negatives=review.negatives, top=CANDIDATE_LIMITS[0], evidence=0)
    return 1000 * (time.perf_counter() - start_time)


def measure_decisions(page: Page, corpus: ilk.Corpus, set_file: SetFile) -> Iterator[Measurement]:
    """Make each decision on the set that `page` shows."""
    for verdict, keys in KEY_PRESSES_BY_VERDICT.items():
        if verdict == "reject":
            page.locator(".row.first-below-cut .entry-summary").click()
        for key in keys:
            decision_ms = measure_decision_ms(page, key)
            expansion_ms = measure_expansion_ms(corpus, set_file)
            yield Measurement(verdict, decision_ms, expansion_ms)


def print_summary(measurements: list[Measurement]) -> None:
    measurements_by_verdict = defaultdict(list)
    for measurement in measurements:
        measurements_by_verdict[measurement.verdict].append(measurement)

    print(f"load {os.getloadavg()[0]:.1f}")
    for verdict, group in measurements_by_verdict.items():
        median_ms = median(measurement.decision_ms for measurement in group)
        max_ms = max(measurement.decision_ms for measurement in group)
        baseline_ms = median(measurement.expansion_ms for measurement in group)
        print(
            f"{verdict}: {len(group)} times, median {median_ms:.0f} ms, slowest {max_ms:.0f} ms, "
            f"{median_ms / baseline_ms:.1f} times the bare expansion's {baseline_ms:.0f} ms"
        )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("index")
    parser.add_argument("seeds", nargs="+", help="the comma-separated seeds of one class")
    options = parser.parse_args()

    corpus = ilk.open(options.index)
    measurements: list[Measurement] = []
    with (
        TemporaryDirectory() as sets_directory,
        sync_playwright() as playwright,
        run_ui_server(options.index, sets_directory) as page_url,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        for seeds in options.seeds:
            page.goto(page_url)
            page.get_by_label("Add a seed").press_sequentially(seeds.replace(",", "\n") + "\n\n")
            page.locator(".evidence mark").first.wait_for()
            [set_path] = Path(sets_directory).glob("*.ilk")
            measurements += measure_decisions(page, corpus, SetFile(set_path))
            page.goto("about:blank")
            set_path.unlink()
    print_summary(measurements)


if __name__ == "__main__":
    main()

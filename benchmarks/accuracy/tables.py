"""Format metrics as Markdown."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ilk.evaluation import Report

BOOTSTRAP_RESAMPLES = 10_000


def format_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return f"{title}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def format_mean(report: Report, metric: str = "map") -> str:
    """Return the mean of `metric`, or an empty cell if `report` has no queries."""
    return f"{report.means[metric]:.3f}" if report.rows else ""


def format_map_difference(reports: Sequence[Report], baselines: Sequence[Report]) -> str:
    """Return the MAP of `reports` minus that of `baselines`, with a 95% paired bootstrap interval.

    Whole classes are resampled, because the queries of one class are correlated.
    """
    differences_by_class: dict[tuple[int, str], list[float]] = defaultdict(list)
    for suite_index, (report, baseline) in enumerate(zip(reports, baselines, strict=True)):
        for row, baseline_row in zip(report.rows, baseline.rows, strict=True):
            difference = row.metrics["map"] - baseline_row.metrics["map"]
            differences_by_class[suite_index, row.class_name].append(difference)
    sums = np.array([sum(differences) for differences in differences_by_class.values()])
    counts = np.array([len(differences) for differences in differences_by_class.values()])
    resamples = np.random.default_rng(0).integers(len(sums), size=(BOOTSTRAP_RESAMPLES, len(sums)))
    resampled_means = sums[resamples].sum(axis=1) / counts[resamples].sum(axis=1)
    lower_bound, upper_bound = np.percentile(resampled_means, [2.5, 97.5])
    return f"{sums.sum() / counts.sum():+.3f} ({lower_bound:+.3f}, {upper_bound:+.3f})"


def format_map_differences(reports: Sequence[Report], baselines: Sequence[Report]) -> list[str]:
    """Return `format_map_difference` for each suite, and then for all suites pooled."""
    suite_cells = [
        format_map_difference([report], [baseline])
        for report, baseline in zip(reports, baselines, strict=True)
    ]
    return [*suite_cells, format_map_difference(reports, baselines)]

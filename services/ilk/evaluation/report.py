"""The metrics of a whole suite."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from ilk.errors import IlkError
from ilk.evaluation.measures import Metrics
from ilk.evaluation.suite import Query


class Row(NamedTuple):
    """The metrics of one query."""

    class_name: str  # for senses: the names of all the term's classes, joined by "+"
    query: Query
    metrics: Metrics


def _average_metrics(rows: Sequence[Row]) -> Metrics:
    """Return the mean of each metric over the rows that have it."""
    names = dict.fromkeys(name for row in rows for name in row.metrics)
    return {name: fmean(row.metrics[name] for row in rows if name in row.metrics) for name in names}


@dataclass
class Report:
    """One row per query. A query whose request was rejected scores 0, and its error is in `errors`."""

    rows: list[Row] = field(default_factory=list)
    errors: list[IlkError] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)  # true members that are not in the corpus

    @property
    def means(self) -> Metrics:
        """The mean of each metric over all queries."""
        return _average_metrics(self.rows)

    @property
    def by_class(self) -> dict[str, Metrics]:
        """The mean of each metric over the queries of each class."""
        rows_by_class: dict[str, list[Row]] = {}
        for row in self.rows:
            rows_by_class.setdefault(row.class_name, []).append(row)
        return {class_name: _average_metrics(rows) for class_name, rows in rows_by_class.items()}

    def to_dict(self) -> dict[str, Any]:
        """Return the report as `ilk evaluate --format json` prints it."""
        return {
            "means": self.means,
            "classes": self.by_class,
            "queries": [row.query | row.metrics for row in self.rows],
            "errors": [str(error) for error in self.errors],
            "absent": self.absent,
        }

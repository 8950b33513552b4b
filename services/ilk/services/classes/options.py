"""The options of a request for the classes of a term, with their defaults and limits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ilk.errors import InvalidRequestError
from ilk.parsers.parsed_document import ListPattern

METHODS = ("fused", "lda", "plsi", "kmedoids-lists", "dbscan-lists", "kmedoids-items", "dbscan-items")
# The fields of SensesRequest that the method "fused" accepts. All others configure the baselines.
FUSED_FIELDS = {"corpus", "term", "method", "top", "evidence", "most_lists"}
DEFAULT_MERGE_THRESHOLDS = {"items": 0.2, "jaccard": 0.01}  # by the value of merge_by
MAX_PATTERN_WEIGHT = 1000
MAX_QUOTED_LENGTH = 40  # characters of an invalid value that an error message repeats

# The names of the patterns in requests and replies.
PATTERN_NAMES = {
    ListPattern.SERIES: "series",
    ListPattern.PAIR: "pair",
    ListPattern.COMMAS: "commas",
    ListPattern.LINES: "lines",
    ListPattern.UL: "ul",
    ListPattern.OL: "ol",
    ListPattern.SELECT: "select",
    ListPattern.TABLE: "table",
    ListPattern.LINKS: "links",
    ListPattern.MARKDOWN: "markdown",
    ListPattern.IMPORTED: "imported",
}
_PATTERNS_BY_NAME = {name: pattern for pattern, name in PATTERN_NAMES.items()}


def parse_pattern(name: str) -> ListPattern:
    """Return the pattern called `name`, in any case."""
    pattern = _PATTERNS_BY_NAME.get(name.lower())
    if pattern is None:
        valid_names = ", ".join(_PATTERNS_BY_NAME)
        raise InvalidRequestError(f'There is no pattern "{name[:MAX_QUOTED_LENGTH]}". Use {valid_names}.')
    return pattern


def _validate_range(name: str, value: float, minimum: float, maximum: float) -> None:
    if not minimum <= value <= maximum:
        raise InvalidRequestError(f"{name} must be from {minimum:,} to {maximum:,}, but is {value:,}.")


@dataclass(frozen=True)
class SenseOptions:
    """The validated options of a SensesRequest. senses.proto documents each one."""

    method: str = "fused"
    max_members: int = 30
    max_evidence_lists: int = 3
    max_sampled_lists: int = 1000
    min_frequency: int = 2
    topic_count: int = 5
    merge_by: str = "items"
    merge_threshold: float | None = None
    class_weight: float = 0.3
    pattern_weights: Mapping[str, float] = field(default_factory=dict)
    postprocess: bool = True
    radius: float = 0.7
    min_points: int = 2
    iterations: int = 30
    alpha: float = 0.1
    beta: float = 0.01

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> SenseOptions:
        """Return the options of a request. `fields` has the fields that it sets, by their proto names."""
        options = cls(
            method=fields.get("method", cls.method),
            max_members=fields.get("top", cls.max_members),
            max_evidence_lists=fields.get("evidence", cls.max_evidence_lists),
            max_sampled_lists=fields.get("most_lists", cls.max_sampled_lists),
            min_frequency=fields.get("min_frequency", cls.min_frequency),
            topic_count=fields.get("topics", cls.topic_count),
            merge_by=fields.get("merge_by", cls.merge_by),
            merge_threshold=fields.get("merge_threshold"),
            class_weight=fields.get("class_weight", cls.class_weight),
            pattern_weights=fields.get("pattern_weights", {}),
            postprocess=fields.get("postprocess", cls.postprocess),
            radius=fields.get("radius", cls.radius),
            min_points=fields.get("min_points", cls.min_points),
            iterations=fields.get("iterations", cls.iterations),
            alpha=fields.get("alpha", cls.alpha),
            beta=fields.get("beta", cls.beta),
        )
        baseline_fields = fields.keys() - FUSED_FIELDS
        if options.method == "fused" and baseline_fields:
            raise InvalidRequestError(
                f"fused has no option {min(baseline_fields)}. Choose another method, such as lda."
            )
        return options

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InvalidRequestError(
                f'There is no method "{self.method[:MAX_QUOTED_LENGTH]}". Use {", ".join(METHODS)}.'
            )
        if self.merge_by not in DEFAULT_MERGE_THRESHOLDS:
            valid_values = " or ".join(DEFAULT_MERGE_THRESHOLDS)
            raise InvalidRequestError(
                f'merge_by must be {valid_values}, but is "{self.merge_by[:MAX_QUOTED_LENGTH]}".'
            )
        _validate_range("top", self.max_members, 1, 500)
        _validate_range("evidence", self.max_evidence_lists, 0, 20)
        _validate_range("most_lists", self.max_sampled_lists, 1, 5000)
        _validate_range("min_frequency", self.min_frequency, 0, 1_000_000)
        _validate_range("topics", self.topic_count, 1, 50)
        if self.merge_threshold is not None:
            _validate_range("merge_threshold", self.merge_threshold, 0, 1000)
        _validate_range("class_weight", self.class_weight, 0, 1)
        _validate_range("radius", self.radius, 0.001, 1)
        _validate_range("min_points", self.min_points, 1, 1000)
        _validate_range("iterations", self.iterations, 1, 1000)
        _validate_range("alpha", self.alpha, 0, 1000)
        _validate_range("beta", self.beta, 0, 1000)
        for pattern_name, weight in self.pattern_weights.items():
            parse_pattern(pattern_name)
            _validate_range(f"The {pattern_name} pattern's weight", weight, 0, MAX_PATTERN_WEIGHT)

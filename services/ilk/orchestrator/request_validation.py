"""The defaults and limits of an ExpandRequest."""

from collections.abc import Iterable
from typing import NamedTuple

from ilk.errors import InvalidRequestError
from ilk.v1.expansion_pb2 import ExpandRequest

DEFAULT_TOP = 50
MAX_TOP = 20_000
MAX_NAMES = 10_000  # in each field
MAX_NAME_LENGTH = 200  # characters
MAX_ATTRIBUTES = 200
MAX_NEGATIVE_CLASSES = 50
MAX_EVIDENCE = 20
MAX_ROUNDS = 50
MAX_PER_ROUND = 1000


class NameGroup(NamedTuple):
    """Names that are resolved together, and the request field that holds them."""

    field: str
    names: list[str]


def get_top(request: ExpandRequest) -> int:
    """Return how many entities `request` asks for."""
    return request.top if request.HasField("top") else DEFAULT_TOP


def _clean_names(names: Iterable[str]) -> list[str]:
    """Strip `names`, and drop blank and repeated ones."""
    stripped_names = (name.strip() for name in names)
    return list(dict.fromkeys(name for name in stripped_names if name))


def list_name_groups(request: ExpandRequest) -> list[NameGroup]:
    """Return the seeds, negatives, attributes and exclusions, then each negative class's name and members."""
    groups = [
        NameGroup("seeds", _clean_names(request.seeds)),
        NameGroup("negatives", _clean_names(request.negatives)),
        NameGroup("attributes", _clean_names(request.attributes)),
        NameGroup("exclude", _clean_names(request.exclude)),
    ]
    for negative_class in request.negative_classes:
        groups.append(NameGroup("negative_classes", _clean_names([negative_class.name])))
        groups.append(NameGroup("negative_classes", _clean_names(negative_class.members)))
    return groups


def validate_range(field: str, value: int, minimum: int, maximum: int) -> None:
    if not minimum <= value <= maximum:
        raise InvalidRequestError(f"{field} must be from {minimum:,} to {maximum:,}, not {value:,}.")


def validate_request(request: ExpandRequest) -> None:
    """Raise InvalidRequestError if `request` has no seed or exceeds a limit."""
    if len(request.negative_classes) > MAX_NEGATIVE_CLASSES:
        raise InvalidRequestError(
            f"There are more negative classes than the limit of {MAX_NEGATIVE_CLASSES}."
        )
    if not _clean_names(request.seeds):
        raise InvalidRequestError("Give at least one seed.")
    for field, names in list_name_groups(request):
        max_count = MAX_ATTRIBUTES if field == "attributes" else MAX_NAMES
        if len(names) > max_count:
            raise InvalidRequestError(f"There are {len(names):,} {field}; the limit is {max_count:,}.")
        if any(len(name) > MAX_NAME_LENGTH for name in names):
            raise InvalidRequestError(
                f"One of the {field} is longer than the limit of {MAX_NAME_LENGTH} characters."
            )
    validate_range("top", get_top(request), 1, MAX_TOP)
    validate_range("evidence", request.evidence, 0, MAX_EVIDENCE)
    validate_range("rounds", request.rounds, 0, MAX_ROUNDS)
    validate_range("per_round", request.per_round, 0, MAX_PER_ROUND)

"""Format 1 of a set file: JSON with one decision or member per line, sorted by name to keep diffs small."""

import json
from functools import cache
from typing import TYPE_CHECKING, Required, TypedDict

from ilk.errors import InvalidRequestError
from ilk.sets.model import Decision, Member, SavedSet, Verdict

# pydantic is slow to import, and exporting an expansion does not need it.
if TYPE_CHECKING:
    from pydantic import TypeAdapter, ValidationError

FORMAT_VERSION = 1
_VERSION_KEY = "ilk_set"
_MERGE_CONFLICT_MARKER = b"\n<<<<<<< "
_UNKNOWN_FIELD_ERROR_TYPES = ("extra_forbidden", "unexpected_keyword_argument")


class _DecisionJson(TypedDict, total=False):
    spellings: Required[list[str]]
    verdict: Verdict
    name: str


class _MemberJson(TypedDict, total=False):
    name: Required[str]
    aliases: list[str]
    frequency: int
    case_matters: bool


class _SetJson(TypedDict, total=False):
    seeds: list[str]
    label: str
    attributes: list[str]
    cut: float | None
    decisions: list[_DecisionJson]
    stale: bool
    members: list[_MemberJson]


def serialize_set(saved_set: SavedSet) -> str:
    """Return the text of the set file. Equal sets give equal text."""
    decisions = [decision_to_dict(decision) for decision in saved_set.decisions]
    members = [member_to_dict(member) for member in saved_set.members]
    json_by_key = {
        _VERSION_KEY: _format_json(FORMAT_VERSION),
        "seeds": _format_json(saved_set.seeds),
        "label": _format_json(saved_set.label),
        "attributes": _format_json(saved_set.attributes),
        "cut": _format_json(saved_set.cut),
        "decisions": _format_records(decisions),
        "stale": _format_json(saved_set.stale),
        "members": _format_records(members),
    }
    lines = [f'  "{key}": {value}' for key, value in json_by_key.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def parse_set(content: bytes) -> SavedSet:
    """Parse and validate a set file. Raises InvalidRequestError with the cause if it is invalid."""
    from pydantic import ValidationError

    if _MERGE_CONFLICT_MARKER in content:
        raise InvalidRequestError("It contains merge conflict markers. Resolve the conflict first.")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InvalidRequestError(f"It is not JSON in UTF-8: {error}.") from None
    if not isinstance(document, dict) or _VERSION_KEY not in document:
        raise InvalidRequestError(f'It has no "{_VERSION_KEY}" field, so it is not a saved set.')
    version = document.pop(_VERSION_KEY)
    if version != FORMAT_VERSION:
        raise InvalidRequestError(
            f"Its format is version {version}, and this ilk reads version {FORMAT_VERSION}."
        )
    try:
        fields = _get_schema_validator().validate_python(document)
    except ValidationError as error:
        raise InvalidRequestError(format_validation_error(error)) from None
    saved_set = _build_set(fields)
    saved_set.validate()
    return saved_set


def decision_to_dict(decision: Decision) -> dict[str, object]:
    return {"spellings": decision.spellings, "verdict": decision.verdict, "name": decision.name}


def member_to_dict(member: Member) -> dict[str, object]:
    return {
        "name": member.name,
        "aliases": member.aliases,
        "frequency": member.frequency,
        "case_matters": member.case_matters,
    }


def format_validation_error(error: ValidationError) -> str:
    """Return a message that names the first invalid field by its path, such as "decisions.0.verdict"."""
    first_error = error.errors()[0]
    field_path = ".".join(map(str, first_error["loc"]))
    is_unknown_field = first_error["type"] in _UNKNOWN_FIELD_ERROR_TYPES
    reason = "There is no such field" if is_unknown_field else first_error["msg"]
    return f"{field_path}: {reason}."


@cache
def _get_schema_validator() -> TypeAdapter[_SetJson]:
    from pydantic import TypeAdapter, with_config

    # An unknown field is an error at any depth, because saving the set would silently drop it.
    make_strict = with_config(extra="forbid", allow_inf_nan=False)
    return TypeAdapter(make_strict(_SetJson))


def _build_set(fields: _SetJson) -> SavedSet:
    return SavedSet(
        seeds=fields.get("seeds", []),
        label=fields.get("label", ""),
        attributes=fields.get("attributes", []),
        cut=fields.get("cut"),
        decisions=[_build_decision(record) for record in fields.get("decisions", [])],
        stale=fields.get("stale", False),
        members=[_build_member(record) for record in fields.get("members", [])],
    )


def _build_decision(record: _DecisionJson) -> Decision:
    return Decision(record["spellings"], verdict=record.get("verdict", ""), name=record.get("name", ""))


def _build_member(record: _MemberJson) -> Member:
    return Member(
        record["name"],
        aliases=record.get("aliases", []),
        frequency=record.get("frequency", 0),
        case_matters=record.get("case_matters", False),
    )


def _format_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _format_records(records: list[dict[str, object]]) -> str:
    """Format a JSON array with one record per line, sorted, and with empty fields omitted."""
    if not records:
        return "[]"
    lines = [_format_json({key: value for key, value in record.items() if value}) for record in records]
    lines.sort(key=lambda line: (line.casefold(), line))
    return "[\n    " + ",\n    ".join(lines) + "\n  ]"

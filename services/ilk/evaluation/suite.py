"""Evaluation suites: classes with gold labels, the queries on them, and the files that hold them."""

import codecs
import json
import random
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from ilk.errors import InputError, InvalidRequestError

MAX_FILE_BYTES = 32 << 20
MAX_NAME_LENGTH = 200  # characters, as in a request
MAX_SAMPLED_QUERIES = 1000  # per class

GOOD_GAIN = 1.0
FAIR_GAIN = 0.5
BAD_GAIN = 0.0

# One object of the "queries" list in a suite file.
type Query = dict[str, Any]


def make_name_key(name: str) -> str:
    """Return a key that is equal for names that differ only in case, character width or whitespace."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class GoldLabels:
    """The true members of one class. Each member is a list of names, and two members may share a name.

    A member's id is its index in `good` followed by `fair`. Fair members count as half correct.
    """

    def __init__(self, good: Sequence[Sequence[str]], fair: Sequence[Sequence[str]] = ()) -> None:
        self._member_gains = [GOOD_GAIN] * len(good) + [FAIR_GAIN] * len(fair)
        self._member_ids_by_key: dict[str, list[int]] = {}
        for member_id, names in enumerate([*good, *fair]):
            for key in set(map(make_name_key, names)):
                self._member_ids_by_key.setdefault(key, []).append(member_id)

    def find_members(self, name: str) -> list[int]:
        """Return the ids of the members that have this name."""
        return self._member_ids_by_key.get(make_name_key(name), [])

    def _find_remaining_members(self, query_names: Iterable[str]) -> dict[int, float]:
        """Return the gain, by member id, of each member that the query does not already name."""
        named_ids = {member_ids[0] for member_ids in map(self.find_members, query_names) if member_ids}
        return {
            member_id: gain for member_id, gain in enumerate(self._member_gains) if member_id not in named_ids
        }

    def compute_ideal_gains(self, query_names: Iterable[str]) -> list[float]:
        """Return the gains of a perfect ranking of the members that are not in `query_names`."""
        return list(self._find_remaining_members(query_names).values())

    def compute_gains(self, result_names: Sequence[str], query_names: Sequence[str]) -> dict[int, float]:
        """Return each result's gain by its index in `result_names`: 1 if good, 0.5 if fair, 0 if bad.

        A name from `query_names`, or a further name of a member that is already counted, is skipped and
        has no entry. An exact repeat of an earlier result is bad.
        """
        remaining_gains = self._find_remaining_members(query_names)
        query_keys = set(map(make_name_key, query_names))
        seen_names = set()
        gains = {}
        for index, name in enumerate(result_names):
            member_ids = self.find_members(name)
            is_in_query = make_name_key(name) in query_keys
            if name in seen_names or not (member_ids or is_in_query):
                gains[index] = BAD_GAIN
            elif not is_in_query:
                uncounted_ids = [member_id for member_id in member_ids if member_id in remaining_gains]
                if uncounted_ids:
                    gains[index] = remaining_gains.pop(uncounted_ids[0])
            seen_names.add(name)
        return gains

    def spans_multiple_members(self, names: Iterable[str]) -> bool:
        """Return whether no single member has all of `names`. Names of no member are ignored."""
        id_sets = [set(member_ids) for member_ids in map(self.find_members, names) if member_ids]
        return bool(id_sets) and not set.intersection(*id_sets)


class Suite(NamedTuple):
    """Classes with their true members, and the queries to evaluate. Each member is a list of its names."""

    corpus: str
    classes: dict[str, list[list[str]]]
    queries: list[Query]
    task: str = "expand"  # or "senses"
    fair: dict[str, list[list[str]]] | None = None  # for "senses": the half-correct members of each class

    @classmethod
    def load(cls, path: Path) -> Self:
        """Load a JSON suite, or a text file that lists the members of one class."""
        suite_file = _validate_suite_file(path, _parse_suite_file(path))
        queries = suite_file.model_dump(by_alias=True)["queries"]
        referenced_classes = set(suite_file.fair)
        for query in queries:
            referenced_classes.update(query.get("classes") or [query["class"]])
        undefined_classes = sorted(referenced_classes - suite_file.classes.keys())
        if undefined_classes:
            raise InputError(
                f'{path} refers to the class "{undefined_classes[0]}", which is not under "classes".'
            )
        corpus_name = suite_file.corpus.partition(".")[0]
        return cls(corpus_name, suite_file.classes, queries, suite_file.task, suite_file.fair)

    def get_member_ids(self, class_name: str) -> dict[str, int]:
        """Return the member id for the `make_name_key` of each name in a class."""
        return {
            make_name_key(name): member_id
            for member_id, names in enumerate(self.classes[class_name])
            for name in names
        }

    def build_gold_labels(self, class_name: str) -> GoldLabels:
        """Return the gold labels of a class. Fair members count only in the "senses" task."""
        fair_members = self.fair.get(class_name, []) if self.fair and self.task == "senses" else []
        return GoldLabels(self.classes[class_name], fair_members)

    def list_known_names(self, class_name: str, is_known: Callable[[str], bool]) -> list[str]:
        """Return the first name that passes `is_known` for each member that has one."""
        first_names = (next(filter(is_known, names), "") for names in self.classes[class_name])
        return [name for name in first_names if name]

    def sample_queries(self, is_known: Callable[[str], bool], seed_count: int, query_count: int) -> Self:
        """Return a copy with `query_count` queries per class, each of `seed_count` random known members.

        The sample is deterministic. Each query leaves at least one known member to find.
        """
        if seed_count < 1 or not 1 <= query_count <= MAX_SAMPLED_QUERIES:
            raise InvalidRequestError(
                f"seeds must be at least 1, and queries from 1 to {MAX_SAMPLED_QUERIES:,}. "
                f"Got seeds={seed_count} and queries={query_count}."
            )
        queries: list[Query] = []
        for class_name, members in self.classes.items():
            known_names = self.list_known_names(class_name, is_known)
            if len(known_names) <= seed_count:
                raise InputError(
                    f"The corpus contains {len(known_names)} of the {len(members)} members of "
                    f'"{class_name}", and {seed_count} seeds need {seed_count + 1}. '
                    "List more members, one per line, or use fewer seeds."
                )
            generator = random.Random(0)
            for _ in range(query_count):
                queries.append({"class": class_name, "seeds": generator.sample(known_names, seed_count)})
        return self._replace(queries=queries)


def _wrap_string_in_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH)]
_Names = Annotated[list[_Name], BeforeValidator(_wrap_string_in_list), Field(min_length=1)]


# The schema of a suite file. The field names are its JSON keys.
class _ExpandQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")
    class_name: str = Field(alias="class")
    seeds: _Names
    attributes: list[_Name] = []
    negatives: list[_Name] = []


class _SensesQuery(BaseModel):
    term: _Name
    classes: _Names


class _SuiteFile(BaseModel):
    version: Literal[1] = 1
    task: Literal["expand", "senses"] = "expand"
    corpus: str = ""
    classes: Annotated[dict[str, Annotated[list[_Names], Field(min_length=1)]], Field(min_length=1)]
    fair: dict[str, list[_Names]] = {}


class _ExpandSuiteFile(_SuiteFile):
    queries: list[_ExpandQuery] = []


class _SensesSuiteFile(_SuiteFile):
    queries: Annotated[list[_SensesQuery], Field(min_length=1)]


def _read_text(path: Path) -> str:
    """Return the text of a UTF-8 file, or of a UTF-16 file with a byte order mark."""
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB.")
    is_utf16 = data.startswith((codecs.BOM_LE, codecs.BOM_BE))
    try:
        return data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _parse_member_list(text: str) -> list[list[str]]:
    """Parse one member per line, with a tab or | between its names. Duplicate lines are one member."""
    members: dict[frozenset[str], list[str]] = {}
    for line in text.splitlines():
        names = [name.strip() for name in re.split(r"[\t|]", line) if name.strip()]
        if names:
            members.setdefault(frozenset(map(make_name_key, names)), names)
    return list(members.values())


def _parse_suite_file(path: Path) -> object:
    """Return a file's content as unvalidated JSON. A member list becomes one class, named after the file."""
    text = _read_text(path)
    suffix = path.suffix.lower()
    if suffix == ".json" or text.lstrip().startswith("{"):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not JSON: {error}.") from None
    if suffix == ".csv" and re.search('[,;"]', text):
        raise InputError(f"{path} has columns or quotes. Save it as tab-separated text, one member per line.")
    members = _parse_member_list(text)
    if not members:
        raise InputError(f"{path} is empty. Write one member on each line.")
    return {"classes": {path.stem: members}}


def _validate_suite_file(path: Path, content: object) -> _SuiteFile:
    """Validate parsed `content` against the schema of its task. `path` is for error messages."""
    if not isinstance(content, dict):
        raise InputError(f'{path} is not a suite: expected an object with "classes".')
    schema = _SensesSuiteFile if content.get("task") == "senses" else _ExpandSuiteFile
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"]))
        raise InputError(f"{path}, at {location}: {first_error['msg']}.") from None

"""The options of a build, declared once for the command line, the Python API and the job queue."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypedDict, get_type_hints

from ilk.errors import InvalidRequestError

if TYPE_CHECKING:
    from ilk.indexing.updates import IndexUpdate
    from ilk.readers import ReadContext

# Section titles in `ilk build --help`.
UPDATE_GROUP = "changing an index"
READER_GROUP = "reading"
MAX_QUOTED_NAME_LENGTH = 40  # an unknown option name is truncated to this in the error message


class OptionSpec(NamedTuple):
    """The type of an option in a queued job, and its entry in `--help`."""

    json_type: type
    metavar: str
    help: str
    group: str = ""  # an option without a group is a setting that the index stores


class BuildOptions(TypedDict, total=False):
    """The keyword options of `ilk.build`. Each key is also a flag of `ilk build`, with - for _."""

    language: Annotated[
        str | None,
        OptionSpec(
            str, "CODE", "en, ja, de, es, fr, it, nl, pt, ru or other (default: detected from the text)"
        ),
    ]
    terms: Annotated[
        str | os.PathLike[str] | Iterable[str],
        OptionSpec(list, "FILE", "names that must be terms: one per line, or a table with a name column"),
    ]
    topics: Annotated[
        int | None, OptionSpec(int, "N", "number of topics (default: 100, or fewer for a very small corpus)")
    ]
    spacy: Annotated[
        str | None, OptionSpec(str, "PIPELINE", "take tags and entities from this spaCy pipeline")
    ]
    add: Annotated[
        bool,
        OptionSpec(
            bool, "", "add the inputs to the index, replacing documents with the same id", UPDATE_GROUP
        ),
    ]
    remove: Annotated[str | Iterable[object], OptionSpec(list, "ID", "delete these documents", UPDATE_GROUP)]
    text_field: Annotated[
        str | Iterable[str], OptionSpec(list, "NAME", "a column that contains text; repeatable", READER_GROUP)
    ]
    id_field: Annotated[
        str | None, OptionSpec(str, "NAME", "the column with each document's id (default: id)", READER_GROUP)
    ]
    encoding: Annotated[
        str | None,
        OptionSpec(
            str, "NAME", "encoding of files that state none, such as cp1252 (default: UTF-8)", READER_GROUP
        ),
    ]
    format: Annotated[
        str | None,
        OptionSpec(
            str,
            "F",
            "json, csv, parquet, text, lines, markdown, html, mail, warc or wiki (default: detected)",
            READER_GROUP,
        ),
    ]
    skip_bad: Annotated[
        bool, OptionSpec(bool, "", "skip and count records that cannot be read", READER_GROUP)
    ]


BUILD_OPTIONS: dict[str, OptionSpec] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(BuildOptions, include_extras=True).items()
}


class BuildRequest(NamedTuple):
    """The parsed options of a build."""

    settings: dict[str, Any]  # stored in the index
    read_context: ReadContext
    update: IndexUpdate | None  # None for a full build


def validate_option_names(names: Iterable[str]) -> None:
    """Raise InvalidRequestError if one of `names` is not a build option."""
    for name in names:
        if name not in BUILD_OPTIONS:
            raise InvalidRequestError(
                f'A build has no option "{name[:MAX_QUOTED_NAME_LENGTH]}". '
                f"Its options are {', '.join(BUILD_OPTIONS)}."
            )


def load_user_terms(options: Mapping[str, Any]) -> list[str]:
    """Return the terms in `options["terms"]`, which is a file path or an iterable of terms."""
    from ilk.extraction.user_dictionary import MAX_USER_TERMS
    from ilk.readers.name_files import read_names

    terms = options.get("terms")
    if isinstance(terms, str | os.PathLike):
        return read_names(terms, MAX_USER_TERMS, options.get("encoding"))
    return _to_list(terms)


def parse_build_options(options: Mapping[str, Any], has_inputs: bool) -> BuildRequest:
    """Validate `options`, and split them into index settings, reader options and an update."""
    # Imported lazily, to keep `ilk --help` fast.
    from ilk.indexing.updates import IndexUpdate
    from ilk.readers import ReadContext

    validate_option_names(options)
    read_context = ReadContext(
        text_fields=_to_list(options.get("text_field")),
        id_field=options.get("id_field"),
        encoding=options.get("encoding"),
        format=options.get("format"),
        skip_bad=bool(options.get("skip_bad")),
    )
    removed_ids = [str(document_id) for document_id in _to_list(options.get("remove"))]
    update = IndexUpdate.from_options(has_inputs, bool(options.get("add")), removed_ids)
    settings = {name: options.get(name) for name, spec in BUILD_OPTIONS.items() if not spec.group}
    settings["terms"] = load_user_terms(options)
    return BuildRequest(settings, read_context, update)


def _to_list(value: Iterable[Any] | None) -> list[Any]:
    if value is None:
        return []
    return [value] if isinstance(value, str) else list(value)

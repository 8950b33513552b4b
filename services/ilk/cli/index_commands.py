"""`ilk build` and `ilk rollback`, and the build options that `ilk jobs build` shares."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ilk.api.build_options import (
    BUILD_OPTIONS,
    READER_GROUP,
    UPDATE_GROUP,
    OptionSpec,
    load_user_terms,
    parse_build_options,
)
from ilk.cli.command import Command
from ilk.cli.output import open_progress_bar, print_notice
from ilk.errors import InputError


def _get_argparse_keywords(name: str, spec: OptionSpec) -> dict[str, Any]:
    if spec.json_type is bool:
        return {"action": "store_true"}
    keywords: dict[str, Any] = {"metavar": spec.metavar}
    if name == "remove":
        keywords |= {"nargs": "+", "action": "extend"}
    elif spec.json_type is list and name != "terms":  # --terms takes one file, which holds the list
        keywords["action"] = "append"
    elif spec.json_type is int:
        keywords["type"] = int
    return keywords


def add_build_options(parser: ArgumentParser, inputs_help: str) -> None:
    """Add INPUT, --output, a flag for each of BUILD_OPTIONS, and --remove-file."""
    parser.add_argument("inputs", metavar="INPUT", nargs="*", help=inputs_help)
    parser.add_argument(
        "-o", "--output", metavar="INDEX", type=Path, required=True, help="the index directory"
    )
    groups = {title: parser.add_argument_group(title) for title in (UPDATE_GROUP, READER_GROUP)}
    for name, spec in BUILD_OPTIONS.items():
        group = groups[spec.group] if spec.group else parser
        group.add_argument(
            f"--{name.replace('_', '-')}", help=spec.help, **_get_argparse_keywords(name, spec)
        )
    groups[UPDATE_GROUP].add_argument(
        "--remove-file", metavar="FILE", type=Path, help="delete the documents whose ids a file lists"
    )


def _read_document_ids(path: Path) -> list[str]:
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    document_ids = [line.strip() for line in lines if line.strip()]
    if not document_ids:
        raise InputError(f"{path} holds no ids.")
    return document_ids


def collect_build_options(arguments: Namespace) -> dict[str, Any]:
    """Return the build options that were given, as JSON values. This reads the files of terms and ids."""
    values = vars(arguments)
    options = {name: values[name] for name in BUILD_OPTIONS if values[name] is not None}
    if arguments.terms is not None:
        options["terms"] = load_user_terms(options)
    if arguments.remove_file:
        options["remove"] = options.get("remove", []) + _read_document_ids(arguments.remove_file)
    return options


def _add_build_arguments(parser: ArgumentParser) -> None:
    add_build_options(
        parser,
        "files (JSON, CSV, Parquet, text, Markdown, mail, HTML, WARC, MediaWiki; compressed or not), "
        "directories, patterns or URLs; - is standard input",
    )
    parser.add_argument("--workers", metavar="N", type=int, help="processes to use (default: all cores)")


def _run_build(arguments: Namespace) -> None:
    from ilk.orchestrator.process_pool import tune_build_process

    tune_build_process()  # before the heavy imports, which then trigger fewer garbage collections
    from ilk.extraction.user_dictionary import describe_missing_terms
    from ilk.orchestrator.build_runner import build_index
    from ilk.readers import InputReader
    from ilk.readers.context import format_count

    start_time = time.perf_counter()
    has_inputs = bool(arguments.inputs)
    settings, read_context, update = parse_build_options(collect_build_options(arguments), has_inputs)
    reader = InputReader(arguments.inputs, read_context, arguments.output) if has_inputs else None
    documents = reader.read_documents() if reader else ()
    with open_progress_bar() as progress:
        version = build_index(documents, arguments.output, settings, arguments.workers, progress, update)

    notices = [read_context.format_summary(), *read_context.format_notices()] if has_inputs else []
    for notice in (*notices, *describe_missing_terms(version, settings["terms"])):
        print_notice(notice)
    metadata = version.metadata
    print_notice(
        f"Indexed {format_count(metadata['documents'], 'document')} ({metadata['language']}): "
        f"{metadata['sentences']:,} distinct sentences and {metadata['terms']:,} terms, "
        f"in {time.perf_counter() - start_time:.1f} s."
    )


def _add_rollback_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("index", metavar="INDEX", type=Path, help="the index directory")
    add("--to", metavar="VERSION", default="", help="default: the previous version")
    add("--list", action="store_true", help="only print the stored versions, the current one first")


def _run_rollback(arguments: Namespace) -> None:
    from ilk.storage.index_directory import IndexDirectory

    index = IndexDirectory(arguments.index.absolute())
    if arguments.list:
        version_names = dict.fromkeys([index.read_current_name(), *index.list_versions()])
        print(*version_names, sep="\n")
        return
    version = index.roll_back(arguments.to)
    document_count = version.metadata["documents"]
    print_notice(f"The current version is now {version.name}, with {document_count:,} documents.")


COMMANDS = [
    Command("build", "Index documents.", _add_build_arguments, _run_build),
    Command(
        "rollback",
        "Make an earlier version of an index the current one.",
        _add_rollback_arguments,
        _run_rollback,
    ),
]

"""A worker's checks of untrusted job input: paths against ILK_ROOTS, and the options of a build."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ilk.api.build_options import BUILD_OPTIONS, BuildRequest, parse_build_options, validate_option_names
from ilk.errors import InvalidRequestError
from ilk.rpc.errors import PermissionDeniedError
from ilk.rpc.settings import Settings

if TYPE_CHECKING:
    from ilk.readers import InputReader, ReadContext

MIN_SHARD_BYTES = 10_000  # each shard is a task, so this limits how many tasks a job can make of its input
_JSON_TYPE_NAMES = {str: "a string", int: "an integer", bool: "true or false", list: "an array of strings"}


def validate_path_access(path: Path, settings: Settings) -> None:
    """Raise unless `path`, with symbolic links resolved, is under ILK_ROOTS.

    The error does not reveal whether the path exists.
    """
    real_path = Path(os.path.realpath(path))
    if not any(real_path.is_relative_to(root.resolve()) for root in settings.roots):
        raise PermissionDeniedError(f"{path} is not under a directory in the worker's ILK_ROOTS.")


def open_permitted_inputs(
    paths: list[Path],
    settings: Settings,
    read_context: ReadContext | None = None,
    index_path: Path | None = None,
) -> InputReader:
    """Return a reader of `paths`. Each file is checked too, since a directory may hold symbolic links."""
    from ilk.readers import InputReader

    for path in paths:
        validate_path_access(path, settings)
    reader = InputReader(paths, read_context, index_path)
    for file in reader.files:
        validate_path_access(Path(file.display_name), settings)
    return reader


def _coerce_option(name: str, value: Any, json_type: type) -> Any:
    """Return `value` as `json_type`, or raise if it has another type."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # a protobuf Struct stores every number as a double
    elif json_type is list and isinstance(value, str):
        value = [value]  # a bare string could be interpreted as the name of a file to read
    has_non_string_item = isinstance(value, list) and not all(isinstance(item, str) for item in value)
    if type(value) is not json_type or has_non_string_item:
        raise InvalidRequestError(f"The option {name} must be {_JSON_TYPE_NAMES[json_type]}.")
    return value


def _validate_spacy_pipeline(pipeline: str, settings: Settings) -> None:
    """Restrict the name, because spaCy would load any directory or import any installed package."""
    from importlib.metadata import entry_points

    if pipeline in entry_points(group="spacy_models").names:
        return
    if not Path(pipeline).is_absolute():
        raise InvalidRequestError("spacy must be an installed pipeline, or an absolute path under ILK_ROOTS.")
    validate_path_access(Path(pipeline), settings)


def parse_job_options(json_options: dict[str, Any], has_inputs: bool, settings: Settings) -> BuildRequest:
    """Parse the options of a queued build: those of `ilk build`, and `shard_bytes`, the size of a task."""
    options = {name: value for name, value in json_options.items() if value is not None}
    shard_bytes = _coerce_option("shard_bytes", options.pop("shard_bytes", 0), int)  # 0 means the default
    if shard_bytes and shard_bytes < MIN_SHARD_BYTES:
        raise InvalidRequestError(f"shard_bytes must be at least {MIN_SHARD_BYTES:,}, but is {shard_bytes}.")
    validate_option_names(options)
    typed_options = {
        name: _coerce_option(name, value, BUILD_OPTIONS[name].json_type) for name, value in options.items()
    }
    if pipeline := typed_options.get("spacy"):
        _validate_spacy_pipeline(pipeline, settings)
    request = parse_build_options(typed_options, has_inputs)
    return request._replace(settings=request.settings | {"shard_bytes": shard_bytes})

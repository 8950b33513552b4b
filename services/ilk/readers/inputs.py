"""The entry point of the readers: stream the documents of all of a build's inputs."""

import os
from array import array
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from ilk.arrays import sort_unique
from ilk.errors import InputError, InvalidRequestError
from ilk.parsers.document import Document
from ilk.readers.context import ReadContext
from ilk.readers.files import InputFile, find_files, is_url
from ilk.readers.formats import (
    ARCHIVE_READERS,
    FORMAT_BY_SUFFIX,
    READERS,
    UNDETERMINED,
    detect_format_from_content,
    detect_format_from_name,
    get_suffix,
)
from ilk.readers.input_stream import BadFileError, DecompressionLimit, InputStream, report_file_errors
from ilk.readers.json_shapes import extract_wrapped_records
from ilk.readers.python_objects import OBJECTS_LABEL, is_data_frame, read_objects

_COLLECTION_SAMPLE_SIZE = 20  # elements that decide whether a collection holds paths or texts
_MAX_FILE_NAME_LENGTH = 999


class InputReader:
    """Reads the documents of files, directories, glob patterns and URLs.

    A document without an id gets one from its file's path, relative to the parent of `index_directory`.
    """

    def __init__(
        self,
        paths: Iterable[str | os.PathLike[str]],
        context: ReadContext | None = None,
        index_directory: Path | None = None,
    ) -> None:
        self.context = context or ReadContext()
        if self.context.format not in (None, *READERS):
            raise InvalidRequestError(
                f'The format must be one of {", ".join(READERS)}, not "{self.context.format}".'
            )
        base_directory = index_directory.resolve().parent if index_directory else Path.cwd()
        files = chain.from_iterable(find_files(path, base_directory, self.context) for path in paths)
        distinct_files = {file.name or file.display_name: file for file in files}
        self.files = list(self._filter_supported_files(distinct_files.values()))
        self._objects: Iterable[Any] = ()

    @classmethod
    def from_object(cls, source: Any, context: ReadContext, index_directory: Path) -> Self:
        """Return a reader for any input of the Python API.

        A single string or path refers to files. In a collection, paths refer to files and strings are texts.
        """
        if isinstance(source, str | os.PathLike):
            return cls([source], context, index_directory)
        if isinstance(source, Mapping):
            source = _convert_mapping_to_records(source)
        elif isinstance(source, bytes) or not (
            isinstance(source, Iterable) or hasattr(source, "__getitem__")
        ):
            raise InvalidRequestError("Give a path, or an iterable of paths, strings or dictionaries.")
        if not is_data_frame(source):
            elements = iter(source)
            sample = list(islice(elements, _COLLECTION_SAMPLE_SIZE))
            source = chain(sample, elements)
            if any(isinstance(element, os.PathLike) for element in sample):
                return cls(source, context, index_directory)
            if sample and all(map(_resembles_file_name, sample)):
                raise InvalidRequestError(
                    f'Strings in a collection are texts, but "{sample[0]}" looks like the name of a file. '
                    "To read files, give each as a pathlib.Path, or give one pattern."
                )
        reader = cls([], context, index_directory)
        reader._objects = source
        return reader

    def read_documents(self) -> Iterator[Document]:
        """Yield every document that has a text or a title, and update the statistics in `context`."""
        context = self.context
        id_hashes = array("q")  # 8 bytes per document, far less than a set of the ids
        file_documents = chain.from_iterable(map(self._read_file, self.files))
        for document in chain(self._read_objects(), file_documents):
            is_blank = not document.text or document.text.isspace()
            if is_blank and not document.title.strip():
                context.report_skipped("document", document.id, "with no text")
                continue
            id_hashes.append(hash(document.id))
            context.document_count += 1
            yield document
        notices = context.format_notices()
        if not id_hashes and (self.files or notices):
            raise InputError(" ".join(["The corpus is empty: its input holds no text.", *notices]))
        context.duplicate_id_count = len(id_hashes) - len(sort_unique(np.asarray(id_hashes)))

    def _read_objects(self) -> Iterator[Document]:
        try:
            yield from read_objects(self._objects, self.context)
        except BadFileError as error:
            raise InputError(f"{OBJECTS_LABEL}: {error}.") from None

    def _read_file(
        self, file: InputFile, archive_limit: DecompressionLimit | None = None
    ) -> Iterator[Document]:
        """Yield the documents of `file`. `archive_limit` is set if it is a member of an archive."""
        with report_file_errors(file, self.context), file.open() as raw_file:
            stream = InputStream(file, raw_file, self.context, archive_limit)
            format_name = self._select_format(stream)
            if not stream.head.strip():
                self.context.report_skipped("file", file.display_name, "with no content")
            elif format_name in READERS:
                self.context.file_counts_by_format[format_name] += 1
                yield from READERS[format_name](stream)
            elif format_name in ARCHIVE_READERS and not archive_limit:  # nested archives are not read
                members = ARCHIVE_READERS[format_name](stream)
                for member in self._filter_supported_files(members):
                    yield from self._read_file(member, stream.limit)
            else:
                self._report_unsupported_file(file)

    def _select_format(self, stream: InputStream) -> str | None:
        format_name = detect_format_from_name(stream.file.display_name)
        if self.context.format and format_name not in ARCHIVE_READERS:  # --format applies to the members
            return self.context.format
        return detect_format_from_content(stream) if format_name == UNDETERMINED else format_name

    def _filter_supported_files(self, files: Iterable[InputFile]) -> Iterator[InputFile]:
        for file in files:
            if self.context.format or detect_format_from_name(file.display_name):
                yield file
            else:
                self._report_unsupported_file(file)

    def _report_unsupported_file(self, file: InputFile) -> None:
        if file.is_explicit:
            raise InputError(
                f"{file.display_name} has no format that ilk reads. Save it as CSV or as text, or name "
                f"its format with --format: {', '.join(READERS)}."
            )
        self.context.report_skipped("file", file.display_name, "of a format that ilk does not read")


def _convert_mapping_to_records(mapping: Mapping[Any, Any]) -> Iterable[Any]:
    """Interpret `mapping` as a table by columns if it has a "text" column, or else as texts by id."""
    if "text" in mapping and (records := extract_wrapped_records(mapping)):
        return records
    return ({"id": document_id, "text": text} for document_id, text in mapping.items())


def _resembles_file_name(value: object) -> bool:
    if not isinstance(value, str) or not 0 < len(value) <= _MAX_FILE_NAME_LENGTH:
        return False
    return (
        is_url(value)
        or os.path.lexists(value)
        or (" " not in value and get_suffix(value) in FORMAT_BY_SUFFIX)
    )

"""Create a `Corpus` from an index directory, from input files, or from the URL of a server.

Most imports are lazy. A client of a server needs no NumPy, and a query on an index needs no build code,
which takes a second to import.
"""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, Unpack
from urllib.parse import unquote

import xxhash

from ilk.api.build_options import BuildOptions, parse_build_options
from ilk.api.corpus import Corpus
from ilk.errors import InvalidRequestError, SetupError
from ilk.rpc.service_registry import ORCHESTRATOR, ServiceSpec

if TYPE_CHECKING:
    from ilk.readers import InputReader

type PathLike = str | os.PathLike[str]
# Receives the label of the current stage, and the completed fraction if it is known.
type ProgressCallback = Callable[[str, float | None], None]


class Address(NamedTuple):
    """A parsed grpc://HOST:PORT/CORPUS URL. The scheme grpcs:// selects TLS."""

    server: str  # HOST:PORT, or several replicas separated by commas
    corpus: str
    tls: bool

    @classmethod
    def from_url(cls, url: str) -> Self:
        from ilk.rpc.access import parse_address

        scheme, _, location = url.rpartition("://")
        server, _, path = location.partition("/")
        for replica in server.split(","):
            parse_address(replica)  # raises if it is malformed
        return cls(server, corpus=unquote(path.strip("/")), tls=scheme.lower() == "grpcs")

    def create_client[Api](self, spec: ServiceSpec[Api]) -> Api:
        from ilk.rpc.client import create_channel, create_client
        from ilk.rpc.settings import load_settings

        settings = load_settings()
        channel = create_channel(self.server, settings, self.tls)
        return create_client(spec, channel, settings, peer_name=self.server)


def is_server_url(source: object) -> bool:
    return str(source).lower().startswith(("grpc://", "grpcs://"))


def _ignore_progress(stage_label: str, completed_fraction: float | None) -> None:
    pass


def open(source: PathLike, *, progress: ProgressCallback = _ignore_progress) -> Corpus:
    """Open an index, "grpc://HOST:PORT/CORPUS", or input files, which are indexed once and then cached."""
    if not isinstance(source, str | os.PathLike):
        raise InvalidRequestError(
            f"ilk.open takes one path or address, but source has the type {type(source).__name__}. "
            "Index other data with ilk.build."
        )
    if is_server_url(source):
        return _open_remote_corpus(str(source))
    from ilk.storage.index_directory import is_index_directory

    if is_index_directory(Path(source)):
        return _open_embedded_corpus(Path(source))
    return _open_embedded_corpus(ensure_cached_index(source, progress))


def build(
    inputs: PathLike | Iterable[Any] | None,
    index: PathLike,
    *,
    workers: int | None = None,
    progress: ProgressCallback = _ignore_progress,
    **options: Unpack[BuildOptions],
) -> Corpus:
    """Index `inputs` into the directory `index`, and open it. `options` are those of `ilk build`.

    `inputs` is a path, a glob pattern or a URL; an iterable of `Path`s, of strings or of dictionaries; a data
    frame or one of its columns; or None, to only `remove` documents. `terms` is a file path or an iterable of
    terms. Skipped input is logged as a warning. `progress` is called with the label of the current stage and
    the completed fraction, which may be None.
    """
    from ilk.extraction.user_dictionary import describe_missing_terms
    from ilk.orchestrator.build_runner import build_index
    from ilk.readers import InputReader

    index_directory = Path(index)
    request = parse_build_options(options, has_inputs=inputs is not None)
    reader = (
        None if inputs is None else InputReader.from_object(inputs, request.read_context, index_directory)
    )
    documents = () if reader is None else reader.read_documents()
    version = build_index(documents, index_directory, request.settings, workers, progress, request.update)
    request.read_context.log_report(*describe_missing_terms(version, request.settings["terms"]))
    return _open_embedded_corpus(index_directory)


def ensure_cached_index(
    source: PathLike,
    progress: ProgressCallback = _ignore_progress,
    cache_directory: Path | None = None,
    workers: int | None = None,
) -> Path:
    """Return the directory of the cached index of the files at `source`.

    The index is built if it is missing, or if the files, the index format or the analyzer have changed.
    """
    from filelock import FileLock

    from ilk.readers import InputReader, ReadContext
    from ilk.readers.files import is_url
    from ilk.storage.index_directory import IndexDirectory

    location = Path(str(source).partition("?")[0] if is_url(source) else os.path.abspath(source))  # noqa: PTH100
    # Passing `location` gives the document ids that an index next to the source would have.
    reader = InputReader([source], ReadContext(), location)
    fingerprint = _compute_source_fingerprint(reader)
    index_directory = _prepare_cache_entry(location, cache_directory)
    fingerprint_file = index_directory / "source-stamp"
    with FileLock(index_directory.parent / ".lock"):  # a concurrent caller waits for this build
        is_up_to_date = (
            IndexDirectory(index_directory).is_built()
            and fingerprint_file.exists()
            and fingerprint_file.read_text() == fingerprint
        )
        if not is_up_to_date:
            from ilk.orchestrator.build_runner import build_index

            build_index(reader.read_documents(), index_directory, {}, workers, progress)
            reader.context.log_report()
            fingerprint_file.write_text(fingerprint)
    return index_directory


def _compute_source_fingerprint(reader: InputReader) -> str:
    """Return a hash of the index format, the analyzer version and the state of the input files."""
    from ilk.languages import ANALYZER_VERSION
    from ilk.storage.index_version import INDEX_FORMAT

    if not all(file.fingerprint for file in reader.files):
        raise InvalidRequestError("A stream cannot be cached. Index it with `ilk build - -o INDEX`.")
    files = [(file.name, file.fingerprint) for file in reader.files]
    return xxhash.xxh3_128_hexdigest(json.dumps([INDEX_FORMAT, ANALYZER_VERSION, files]).encode())


def _prepare_cache_entry(location: Path, cache_directory: Path | None) -> Path:
    """Return the cache's index directory for the source at `location`, after creating its parent."""
    from platformdirs import user_cache_path

    cache_directory = cache_directory or Path(os.environ.get("ILK_CACHE") or user_cache_path("ilk"))
    entry_directory = cache_directory / xxhash.xxh3_64_hexdigest(os.fsencode(location))
    try:
        entry_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(
            f"The cache {cache_directory} cannot be written: {error.strerror}. "
            "Set ILK_CACHE to another directory."
        ) from None
    corpus_name = location.stem.strip("*?") or "corpus"
    return entry_directory / corpus_name


def _open_embedded_corpus(index_directory: Path) -> Corpus:
    """Return a corpus whose services run in this process."""
    from ilk.orchestrator.blas_threads import limit_blas_threads
    from ilk.orchestrator.internal_services import Services
    from ilk.orchestrator.service import OrchestratorService
    from ilk.rpc.dispatch import wrap_servicer
    from ilk.storage.catalog import Catalog

    catalog = Catalog([index_directory])
    catalog.open_version("")  # an unreadable index fails here, and not in the first query
    orchestrator = OrchestratorService(Services.from_catalog(catalog))
    return Corpus(wrap_servicer(ORCHESTRATOR, orchestrator, limit_blas_threads), catalog.resolve_name(""))


def _open_remote_corpus(url: str) -> Corpus:
    """Return a corpus on a server. One call is made now, so that a wrong address or name fails here."""
    from ilk.v1.terms_pb2 import LookUpTermsRequest

    address = Address.from_url(url)
    orchestrator = address.create_client(ORCHESTRATOR)
    response = orchestrator.LookUpTerms(LookUpTermsRequest(corpus=address.corpus))
    return Corpus(orchestrator, response.source.corpus)

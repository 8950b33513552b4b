"""Helpers that write a file and read it as the input of a build."""

from ilk.readers import InputReader, ReadContext


def read_file(path, content=None, **options):
    """Write `content` to `path` if it is given. Return the documents, and the notices joined by spaces."""
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    reader = InputReader([path], ReadContext(**options), path.with_name("index"))
    documents = list(reader.read_documents())
    return documents, " ".join(reader.context.format_notices())


def read_documents(path, content=None, **options):
    documents, _ = read_file(path, content, **options)
    return documents


def read_texts(path, content=None, **options):
    return [document.text for document in read_documents(path, content, **options)]

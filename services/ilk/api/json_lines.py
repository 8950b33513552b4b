"""The JSON Lines format of a batch: one request or reply on each line."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ilk.errors import IlkError, InvalidRequestError

MEBIBYTE = 1 << 20
MAX_LINE_BYTES = 8 * MEBIBYTE
TARGET_BATCH_BYTES = MEBIBYTE // 4  # small enough for one gRPC message


def decode_json_line(line: bytes) -> Any:
    """Return the JSON value in `line`, which may start with a byte order mark."""
    if len(line) > MAX_LINE_BYTES:
        raise InvalidRequestError(f"The line is longer than the limit of {MAX_LINE_BYTES // MEBIBYTE} MiB.")
    try:
        return json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InvalidRequestError(f"The line is not one whole JSON request in UTF-8: {error}.") from None


def encode_json(value: object) -> bytes:
    """Return `value` as UTF-8 JSON without a line break. A lone surrogate becomes "?"."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def build_error_reply(error: IlkError) -> dict[str, Any]:
    """Return the reply to a request that failed with `error`."""
    return {"error": {"code": error.code, "message": str(error)}}


def batch_lines(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Yield `lines` in batches. Each ends with the line that makes it reach TARGET_BATCH_BYTES."""
    batch: list[bytes] = []
    byte_count = 0
    for line in lines:
        batch.append(line)
        byte_count += len(line) + len(b"\n")
        if byte_count >= TARGET_BATCH_BYTES:
            yield batch
            batch = []
            byte_count = 0
    if batch:
        yield batch

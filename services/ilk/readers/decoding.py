"""Decode bytes to text with the algorithm of the WHATWG Encoding Standard. No encoding is ever guessed."""

import codecs
import io
from collections.abc import Iterable

import webencodings

# The standard reads ASCII as windows-1252 and "utf-16" as UTF-16LE, both of which accept nearly any bytes.
# UTF-8 includes ASCII, and "utf-16" without a byte order in its name relies on a byte order mark.
_LABELS_READ_AS_UTF8 = ("ascii", "us-ascii", "utf-16")
_PSEUDO_ENCODINGS = ("replacement", "x-user-defined")  # the standard defines these, but they give no text


class DecodingError(ValueError):
    """Bytes are not valid in their encoding. The message tells the user what to do."""


def decode_bytes(data: bytes, labels: Iterable[str | None], errors: str = "strict") -> tuple[str, str]:
    """Return (text, name of the Python codec that decoded it).

    The encoding is that of a byte order mark, or else the first known one in `labels`, or else UTF-8. It is
    the only one tried: invalid `data` raises DecodingError, unless `errors` is another error handler.
    """
    stated_encodings = filter(None, map(lookup_encoding, filter(None, labels)))
    stated_encoding = next(stated_encodings, webencodings.UTF8)
    try:
        text, encoding = webencodings.decode(data, stated_encoding, errors)
    except UnicodeError as error:
        raise DecodingError(
            f"the text is not valid in its encoding ({error}). Correct the charset that it declares, "
            "or if it declares none, name its encoding with --encoding"
        ) from None
    return text, encoding.codec_info.name


def lookup_encoding(label: str) -> webencodings.Encoding | None:
    """Return the encoding for a label of the web or the name of a Python codec, or None if it is unknown.

    A label means what it does in a browser: "iso-8859-1" is windows-1252, and "shift_jis" is cp932.
    """
    if label.lower() in _LABELS_READ_AS_UTF8:
        return webencodings.UTF8
    try:
        encoding = webencodings.lookup(label)
        if encoding and encoding.name not in _PSEUDO_ENCODINGS:
            return encoding
        io.TextIOWrapper(io.BytesIO(), label)  # rejects codecs that do not decode to text, such as "hex"
    except LookupError, ValueError:
        return None
    codec = codecs.lookup(label)
    # The standard has no UTF-32, and would take its byte order mark for that of UTF-16.
    return None if codec.name.startswith("utf-32") else webencodings.Encoding(label, codec)

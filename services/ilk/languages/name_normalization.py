"""Map all the ways of typing one name to one lookup key."""

import re
import unicodedata

import numpy as np
import xxhash

from ilk.arrays import HashArray
from ilk.languages.base import normalize_text

_LATIN_ACCENT = re.compile("(?<=[a-z])[\u0300-\u036f]+")
# A period between two digits is kept, so that 3.1 and 31 differ.
_SEPARATOR = re.compile(r"[\s_'/・=-]+|\.(?!\d)|(?<!\d)\.")
_MINUS_SIGN = re.compile(r"(?<=\w)-(?!\w)")  # a hyphen that ends a word: CD4-
_POSSESSIVE_SUFFIX = re.compile(r"['’]s$", re.IGNORECASE)


def normalize_name(name: str) -> str:
    """Return `name` in lowercase and normal width, without accents, spaces or joining punctuation."""
    if name.isascii():
        name = name.lower()
    else:
        decomposed = unicodedata.normalize("NFD", normalize_text(name).casefold())
        name = _LATIN_ACCENT.sub("", decomposed)
    without_spaces = name.replace(" ", "")
    return without_spaces if without_spaces.isalnum() else _SEPARATOR.sub("", name)


def count_minus_signs(name: str) -> int:
    """Return the number of minus signs in `name`. They distinguish names, but `normalize_name` drops them."""
    return len(_MINUS_SIGN.findall(name)) if "-" in name else 0


def has_matching_signs(typed_name: str, spelling: str) -> bool:
    """Return whether `typed_name` can refer to a `spelling` that has the same normalized name.

    Minus signs must agree. A user may omit a leading period or the apostrophe of a possessive, but one that
    is typed must be in the spelling: "McDonalds" is "McDonald's", but "Brazil's" is not "Brazils".
    """
    if typed_name.startswith(".") and not spelling.startswith("."):
        return False
    if _POSSESSIVE_SUFFIX.search(typed_name) and not _POSSESSIVE_SUFFIX.search(spelling):
        return False
    return count_minus_signs(typed_name) == count_minus_signs(spelling)


def hash_name(name: str) -> int:
    """Return the 64-bit hash of the normalized `name`."""
    return xxhash.xxh3_64_intdigest(normalize_name(name).encode(errors="replace"))


def hash_names(names: list[str]) -> HashArray:
    return np.fromiter(map(hash_name, names), np.uint64, len(names))

"""Tokenize text that separates its words with spaces. A chunk is the text between two spaces."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain, count

import numpy as np

from ilk.arrays import RaggedArray, lengths_to_offsets
from ilk.languages.base import ID_PLACEHOLDER, SENTENCE_BOUNDARY, TokenFlag, TokenizedText, normalize_text
from ilk.languages.name_patterns import (
    BRACKET_PREFIX,
    IDENTIFIER,
    LETTERS_WITH_MINUS,
    LOCANT_LIST,
    NAME_INFIX,
    SIGNED_NAME,
    is_code,
)

MAX_CHUNK_LENGTH = 64  # a longer chunk is encoded data; this also bounds the cost of each pattern
MAX_WORD_LENGTH = 40  # IDENTIFIER matches any longer word
MAX_TOKENS_PER_CHUNK = 14  # a chunk with more is ASCII art or encoded data
CHUNK_CACHE_SIZE = 1 << 18

_BOUNDARY_MARKER = "\ue000"  # a private-use character, which occurs in no word

_ADDRESS = re.compile(
    r"\w@[\w\[-]+[.!]?\w|://|^\W*www\.|^\W*[~.]?/\w+/|\w!\w+!\w|\w\\\w|^\[(?:email|phone)\]"
)
_ENGLISH_TOKEN = re.compile(
    rf"""{SIGNED_NAME} | {LETTERS_WITH_MINUS}
    | (?:[A-Z]\.){{2,}}(?:[A-Z]\b)? | (?:[A-Z]\.)+[A-Z]\b | e\.g\.? | i\.e\.?
    | (?:[A-Z]|St|Mr|Mrs|Ms|Dr|Mt|Ft|Jr|Sr|Prof|Inc|Ltd|Corp|Co|Bros|vs)\.(?![a-z\d])
    | [A-Z][A-Za-z]{{0,7}}/\d{{1,4}}\b(?!/) | [A-Z]{{1,3}}/[A-Z]{{1,2}}(?![\w+#/])     # OS/2, TCP/IP
    | \.NET\b | '[sS]\b
    | (?<!['‘`]) (?: [A-Z][a-z]+in'(?![\w']) | N'$ )                                # Dunkin'
    | (?!{LOCANT_LIST}) \d+(?:[,:]\d+)+
    | (?:{BRACKET_PREFIX})? [^\W_]+
        (?: {NAME_INFIX} [^\W_]* | (?: [-&_] | \.(?=[a-z\d]|NET\b) | '(?![sS]\b) ) [^\W_]+ )*
        (?: \+\+ | (?<=\b[A-Z])[#+] )?
    | [^\w\s*|>^~`=]""",
    re.VERBOSE,
)
# (base, suffix) patterns of a modifier whose base is a name. The less a base looks like a name, the fewer
# suffixes split it, so that "well-known" and "Sugar-free" stay whole.
_ADJECTIVAL_SUFFIX = "[a-z]{2,}(?:ed|ing|ible|ific)|like|style|born|only|made|built"
_SYMBOL_SUFFIX = "[a-z]{2,}(?:ive|ent|ant|able)|free|rich|poor|null|high|low|driven|bound|ready|aware"
_MODIFIER_PATTERNS = [
    re.compile(f"({base})-({suffix})")
    for base, suffix in [
        ("[A-Z].*", _ADJECTIVAL_SUFFIX),  # Unix-based
        (r".*(?:[^-][A-Z]|[A-Za-z]-?\d).*", f"{_ADJECTIVAL_SUFFIX}|{_SYMBOL_SUFFIX}"),  # JAK2-positive
        ("(?!self-|well-).{4,}", "induced|mediated|treated|deficient"),  # caffeine-induced
    ]
]
# The hyphen of "B- and T-cell" is no minus sign, and the quotation mark of "'East Berlin'" is no apostrophe.
_SUSPENDED_HYPHEN = re.compile(r"-(?=(?:, \S{1,20}-){0,4},? (?:and|or|and/or|to) \S{1,30}-[a-z]{2})")
_QUOTATION_BEFORE_APOSTROPHE = re.compile(r"((?<!\w)['‘`]\w[^'‘`]*(?:in|N))'(?!\w)")
NUMBER_PATTERN = re.compile(r"\d[\d.,:-]*(?:st|nd|rd|th|s)?")
_VERSION = re.compile(r"\d{1,4}(?:\.\d{1,2}){0,2}")
_YEAR = re.compile(r"1[5-9]\d\d|20\d\d")


def tokenize_spaced_text(
    sentences: list[str], split_chunk: Callable[[str], tuple[str, ...]], ambiguous_names: Iterable[str]
) -> TokenizedText:
    """Tokenize `sentences`. `split_chunk` runs once for each distinct chunk, and NumPy does the rest.

    `ambiguous_names` are capitalized function words that may also begin a name. Their lowercase forms
    are added to the vocabulary, so that truecasing can choose the function word.
    """
    text = f" {_BOUNDARY_MARKER} ".join(["", *map(_prepare_sentence, sentences), ""])
    chunks = _SUSPENDED_HYPHEN.sub(" -", text).split()

    id_by_chunk = make_id_table()
    chunk_ids = np.fromiter(map(id_by_chunk.__getitem__, chunks), np.int64, len(chunks))
    tokens_by_chunk = [
        (SENTENCE_BOUNDARY,) if chunk == _BOUNDARY_MARKER else split_chunk(chunk) for chunk in id_by_chunk
    ]

    id_by_token = make_id_table()
    flat_token_ids = np.fromiter(map(id_by_token.__getitem__, chain.from_iterable(tokens_by_chunk)), np.int32)
    token_counts = np.fromiter(map(len, tokens_by_chunk), np.int64)
    token_ids_by_chunk = RaggedArray(lengths_to_offsets(token_counts), flat_token_ids)
    token_ids, _ = token_ids_by_chunk.gather_rows(chunk_ids)

    lowercase_forms = [name.lower() for name in ambiguous_names if name in id_by_token]
    surface_forms = [*id_by_token, *(form for form in lowercase_forms if form not in id_by_token)]
    tags = [compute_word_shape(surface) for surface in surface_forms]
    return TokenizedText(token_ids, surface_forms, tags, normalized_forms=[""] * len(surface_forms))


def _prepare_sentence(sentence: str) -> str:
    """Return `sentence` normalized, with a space before punctuation that could pass for part of a name."""
    if sentence[-1:] == ".":  # "in C." does not end with an initial
        sentence = sentence[:-1] + " ."
    sentence = normalize_text(sentence).replace(_BOUNDARY_MARKER, "")
    if "'" in sentence and ("in'" in sentence or "N'" in sentence):
        return _QUOTATION_BEFORE_APOSTROPHE.sub(r"\1 '", sentence)
    return sentence


def make_id_table() -> dict[str, int]:
    """Return a dictionary that assigns the next id, from 0, to each new key that is looked up."""
    return defaultdict(count().__next__)


@lru_cache(maxsize=CHUNK_CACHE_SIZE)
def split_english_chunk(chunk: str) -> tuple[str, ...]:
    """Return the tokens of `chunk` by the rules of English."""
    return split_chunk_by_pattern(_ENGLISH_TOKEN, chunk, split_name_suffixes=True)


def split_chunk_by_pattern(
    token_pattern: re.Pattern[str], chunk: str, split_name_suffixes: bool = False
) -> tuple[str, ...]:
    """Return the matches of `token_pattern` in `chunk`, with ID_PLACEHOLDER for addresses and identifiers.

    Repeated punctuation gives one token. `split_name_suffixes` splits tokens such as "Unix-based".
    """
    if chunk.isalpha() and len(chunk) <= MAX_WORD_LENGTH:
        return (chunk,)
    if len(chunk) > MAX_CHUNK_LENGTH or _ADDRESS.search(chunk):
        return (ID_PLACEHOLDER,)
    tokens: list[str] = []
    for token in token_pattern.findall(chunk):
        if token.isalpha() and len(token) <= MAX_WORD_LENGTH:
            tokens.append(token)
        elif split_name_suffixes and (match := _match_modifier(token)):
            tokens += [ID_PLACEHOLDER if _is_identifier(match[1]) else match[1], "-", match[2]]
        elif _is_identifier(token):
            tokens.append(ID_PLACEHOLDER)
        elif not tokens or token != tokens[-1] or token.isalnum():
            tokens.append(token)
    return (ID_PLACEHOLDER,) if len(tokens) > MAX_TOKENS_PER_CHUNK else tuple(tokens)


def _match_modifier(token: str) -> re.Match[str] | None:
    """Return a match with the base and the suffix of `token` as its groups, if it is a name with a suffix."""
    if "-" not in token or not token[-1].islower():
        return None
    matches = (pattern.fullmatch(token) for pattern in _MODIFIER_PATTERNS)
    return next(filter(None, matches), None)


def _is_identifier(token: str) -> bool:
    return bool(IDENTIFIER.search(token)) and not is_code(token)


def compute_number_flags(number: str) -> int:
    """Return the flags of a numeric token."""
    if not _VERSION.fullmatch(number):
        return int(TokenFlag.NUMBER)
    flags = TokenFlag.NUMBER | TokenFlag.VERSION
    if _YEAR.fullmatch(number):
        flags |= TokenFlag.CALENDAR
    return int(flags)


def compute_word_shape(word: str) -> str:
    """Return the orthographic class of `word`, which is its tag if there is no part-of-speech tagger."""
    if word.isalpha():
        if word.islower():
            return "lower"
        if word.isupper():
            return "upper"
        return "title" if word.istitle() else "mixed"
    if NUMBER_PATTERN.fullmatch(word):
        return "number"
    if any(map(str.isdigit, word)):
        return "model"
    if not any(map(str.isalpha, word)):
        return "sign"
    if word.islower():
        return "lower"
    return "upper" if word.isupper() else "title"

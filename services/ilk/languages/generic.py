"""The analyzer for any language that separates words with spaces, configured by a `Grammar`."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property, lru_cache

from ilk.languages.base import (
    EMOJI_CHARACTERS,
    ID_PLACEHOLDER,
    SENTENCE_BOUNDARY,
    USER_TERM_TAG,
    TokenFlag,
    TokenizedText,
    build_flag_table,
    compute_user_term_flags,
    normalize_text,
)
from ilk.languages.grammars import GRAMMARS, SHARED_WORD_CLASSES
from ilk.languages.name_patterns import BRACKET_PREFIX, LOCANT_LIST, NAME_INFIX, SIGNED_NAME, is_word
from ilk.languages.sentence_splitting import split_into_sentences
from ilk.languages.tokenization import (
    CHUNK_CACHE_SIZE,
    NUMBER_PATTERN,
    compute_number_flags,
    split_chunk_by_pattern,
    tokenize_spaced_text,
)

# All lengths count characters.
MIN_STEM_LENGTH = 3  # what must remain of a word after an inflection suffix is removed
MAX_ORDINAL_LENGTH = 2  # "3. Oktober", or the number of a list item
MAX_UNLISTED_ABBREVIATION_LENGTH = 4  # applies only if the next word is lowercase
ABBREVIATION_LOOKBEHIND = 8  # longer than any abbreviation; bounds the search before a period

_COMBINING_MARK_CODE_POINTS = range(0x300, 0x2000)
# Group 1 is the first character of the next word.
_SENTENCE_END = re.compile(rf"""[.!?…।؟۔]["”“»')]?(?=[\s{EMOJI_CHARACTERS}]{{1,20}}+["“„«»(¿¡—–-]?\s?(\w))""")
_LAST_WORD = re.compile(r"[\w.]*$")
_NEVER_MATCHES = "(?!)"

# compute_flags runs for every distinct word, and int operations are much faster than IntFlag's.
_NAME = int(TokenFlag.NAME)
_COMMON = int(TokenFlag.COMMON)
_FUNCTION = int(TokenFlag.FUNCTION)
_PARTICLE = int(TokenFlag.PARTICLE)


class GenericLanguage:
    """Implements `Language` for each code in GRAMMARS."""

    is_cased = True

    def __init__(self, code: str) -> None:
        grammar = GRAMMARS[code]
        self.code = code
        self.generic_nouns = frozenset(grammar.generic_nouns.split())
        self._word_flags = build_flag_table(SHARED_WORD_CLASSES, grammar.word_classes)
        self._abbreviations = grammar.abbreviations.split()
        self._suffix_pairs = [pair.split(":") for pair in grammar.inflection_suffixes.split()]
        self._ambiguous_names = grammar.ambiguous_names.split()
        self._split_chunk_cached = lru_cache(CHUNK_CACHE_SIZE)(self._split_chunk)

    def split_sentences(self, text: str) -> list[str]:
        return split_into_sentences(text, self._find_sentence_ends)

    def tokenize(self, sentences: list[str]) -> TokenizedText:
        return tokenize_spaced_text(sentences, self._split_chunk_cached, self._ambiguous_names)

    def compute_flags(self, surface: str, tag: str) -> int:
        if tag == USER_TERM_TAG:
            return compute_user_term_flags(surface)
        flags = self._word_flags.get(surface, 0)
        if surface in (SENTENCE_BOUNDARY, ID_PLACEHOLDER) or flags & (_FUNCTION | _PARTICLE):
            return flags
        if NUMBER_PATTERN.fullmatch(surface):
            return compute_number_flags(surface)
        if not is_word(surface):
            return flags
        lowercase = surface.lower()
        if lowercase == surface:
            is_initial = surface[1:] == "."
            return flags if is_initial else flags | _COMMON
        lowercase_flags = self._word_flags.get(lowercase, 0)
        is_title_case = surface[1:] == lowercase[1:]
        if lowercase_flags & _FUNCTION and is_title_case and surface not in self._ambiguous_names:
            return flags | (lowercase_flags & ~_PARTICLE)
        # German capitalizes common nouns as well as names.
        if self.code == "de" and is_title_case and surface.isalpha():
            return flags | _NAME | _COMMON
        return flags | _NAME

    def join_tokens(self, surfaces: list[str]) -> str:
        return " ".join(surfaces).replace("' ", "'")

    def generate_singulars(self, name: str) -> list[str]:
        return [
            name.removesuffix(inflected_suffix) + base_suffix
            for inflected_suffix, base_suffix in self._suffix_pairs
            if name.endswith(inflected_suffix) and len(name) - len(inflected_suffix) >= MIN_STEM_LENGTH
        ]

    def generate_variants(self, name: str) -> list[str]:
        first_word, _, remainder = normalize_text(name).partition(" ")
        has_article = remainder and self._word_flags.get(first_word.lower(), 0) & TokenFlag.DETERMINER
        base = remainder if has_article else name
        inflected_forms = [
            base.removesuffix(base_suffix) + inflected_suffix
            for inflected_suffix, base_suffix in self._suffix_pairs
            if base.endswith(base_suffix) and len(base) - len(base_suffix) >= MIN_STEM_LENGTH
        ]
        return [name, base, *self.generate_singulars(base), *inflected_forms]

    @cached_property
    def _token_pattern(self) -> re.Pattern[str]:
        # Python's \w excludes combining marks, such as the vowels of Indic scripts, and the
        # zero-width non-joiner of Persian.
        characters = map(chr, _COMBINING_MARK_CODE_POINTS)
        marks = "".join(character for character in characters if unicodedata.category(character)[0] == "M")
        letters = rf"[^\W_](?:[^\W_]|[{marks}\u200c])*"
        elided_words = [word for word in self._word_flags if word.endswith("'") and len(word) > 1]
        elisions = "|".join(elided_words) or _NEVER_MATCHES
        abbreviations = "|".join(map(re.escape, self._abbreviations)) or _NEVER_MATCHES
        return re.compile(
            rf"""{SIGNED_NAME}
            | (?i:{elisions})(?=\w) | (?:{abbreviations})\.(?!\w) | (?:[^\W\d_]\.){{2,}} | [^\W\d_]\.(?!\w)
            | \.NET\b | (?!{LOCANT_LIST}) \d+(?:[,:]\d+)+ | [A-Z]{{1,3}}/(?:[A-Z]{{1,2}}|\d)(?![\w+#/])
            | (?:{BRACKET_PREFIX})? {letters}
                (?: {NAME_INFIX} [^\W_]* | (?: [-&_'] | \.(?=[a-z\d]) ) {letters} )*
                (?: \+\+ | (?<=\b[A-Z])[#+] )?
            | [^\w\s*|>^~`=]""",
            re.VERBOSE,
        )

    def _split_chunk(self, chunk: str) -> tuple[str, ...]:
        return split_chunk_by_pattern(self._token_pattern, chunk)

    def _find_sentence_ends(self, paragraph: str) -> Iterator[int]:
        for match in _SENTENCE_END.finditer(paragraph):
            if match[0][0] != "." or self._is_final_period(paragraph, match.start(), match[1]):
                yield match.end()

    def _is_final_period(self, paragraph: str, period_offset: int, next_letter: str) -> bool:
        """Return whether a period ends a sentence, and not an initial, an ordinal or an abbreviation."""
        search_start = max(period_offset - ABBREVIATION_LOOKBEHIND, 0)
        word = _LAST_WORD.search(paragraph, search_start, period_offset)[0]  # type: ignore[index]
        is_initial = len(word.rpartition(".")[2]) == 1 and word[-1].lower() != word[-1].upper()
        # German writes ordinals with a period. Other languages do so only to number list items.
        allows_ordinal = self.code == "de" or period_offset <= MAX_ORDINAL_LENGTH
        is_ordinal = allows_ordinal and word.isdecimal() and len(word) <= MAX_ORDINAL_LENGTH
        is_abbreviation = word in self._abbreviations or (
            next_letter.islower() and len(word) <= MAX_UNLISTED_ABBREVIATION_LENGTH
        )
        return not (is_initial or is_ordinal or is_abbreviation)

"""The interface of a language analyzer, and the types that all analyzers share."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from enum import IntFlag
from typing import NamedTuple, Protocol

from ilk.arrays import BoolArray, IntArray

SENTENCE_BOUNDARY = ""  # the surface form of token id 0, which precedes and follows every sentence
ID_PLACEHOLDER = "<id>"  # replaces any address, phone number or identifier
USER_TERM_TAG = "term"  # tags a user dictionary entry that would not be a term by its spelling
ENTITY_TYPE_SEPARATOR = "|"  # separates the part of speech from the entity type in a tag

# The body of a regular expression character class.
EMOJI_CHARACTERS = "\U0001f000-\U0001faff\ufe0f\u200d\u20e3✅✔✨❌❗❤⚠⚡⭐☺"
_EMOJI = re.compile(f"[{EMOJI_CHARACTERS}]")
_IGNORED_CHARACTERS = re.compile("[™®©\u00ad\u200b\ufeff\u200d]")


class TokenFlag(IntFlag):
    """The grammatical properties of a token. The bit values are stored in the index.

    A token with none of NAME, COMMON and PREDICATE serves only as context.
    """

    NAME = 1 << 0  # part of a proper name; consecutive NAME tokens form one name
    COMMON = 1 << 1  # may be a common noun or part of one
    PREDICATE = 1 << 2  # a verb or adjective: meaningful, but never a term
    NUMBER = 1 << 3
    VERSION = 1 << 4  # a number that can end a name: iPhone 14
    FUNCTION = 1 << 5  # a function word
    DETERMINER = 1 << 6
    NOUN_CUE = 1 << 7  # usually followed by a noun phrase
    VERB_CUE = 1 << 8  # usually followed by a verb
    COPULA = 1 << 9  # introduces a definition of the preceding term
    COMMA = 1 << 10
    CONJUNCTION = 1 << 11
    SLASH = 1 << 12
    LIST_FILLER = 1 << 13  # may occur between a list separator and the next item
    PARTICLE = 1 << 14  # always joins the parts of a name: van, de
    LINK = 1 << 15  # may join the parts of a name: of, 's
    HONORIFIC = 1 << 16  # precedes a name without being part of it
    CALENDAR = 1 << 17  # an adjacent number is a date
    CLAUSE_OPENER = 1 << 18  # capitalization of the next token does not indicate a name
    OPEN_BRACKET = 1 << 19
    CLOSE_BRACKET = 1 << 20
    FULL_STOP = 1 << 21
    POSSESSIVE = 1 << 22
    HYPERNYM_BEFORE = 1 << 23  # follows a hypernym and precedes its examples: such as
    HYPERNYM_AFTER = 1 << 24  # follows examples and precedes their hypernym: and other
    AFFIX = 1 << 25  # part of a compound, but not a term alone
    LEGAL_FORM = 1 << 26  # an optional suffix of a company name: Inc
    QUOTE = 1 << 27
    QUALIFIER = 1 << 28  # forms the name of a different entity: West Virginia
    APPOSITIVE = 1 << 29  # may occur between a hypernym and a name
    PROPER = 1 << 30  # listed in the analyzer's dictionary as a location or an organization


CONTENT_FLAGS = TokenFlag.NAME | TokenFlag.COMMON

# The classes of function words.
ARTICLE = TokenFlag.FUNCTION | TokenFlag.DETERMINER | TokenFlag.NOUN_CUE | TokenFlag.LIST_FILLER
BEFORE_NOUN = TokenFlag.FUNCTION | TokenFlag.NOUN_CUE  # prepositions, possessives and quantifiers
BEFORE_VERB = TokenFlag.FUNCTION | TokenFlag.VERB_CUE  # pronouns and modal verbs
COPULA = TokenFlag.FUNCTION | TokenFlag.COPULA
COORDINATOR = TokenFlag.FUNCTION | TokenFlag.CONJUNCTION
SUCH_AS = TokenFlag.FUNCTION | TokenFlag.HYPERNYM_BEFORE
AND_OTHER = TokenFlag.FUNCTION | TokenFlag.HYPERNYM_AFTER | TokenFlag.NOUN_CUE
ADDITIVE_ADVERB = TokenFlag.FUNCTION | TokenFlag.LIST_FILLER  # also, even


class TokenizedText(NamedTuple):
    """Sentences as token ids, with their vocabulary. The three lists are indexed by token id."""

    token_ids: IntArray  # has a 0 before and after every sentence
    surface_forms: list[str]
    tags: list[str]  # the part of speech, or the word shape if there is no tagger
    normalized_forms: list[str]  # equal for spellings of one dictionary entry; otherwise empty


class Language(Protocol):
    """An analyzer for one language."""

    code: str
    is_cased: bool  # whether names and the first word of a sentence are capitalized
    generic_nouns: frozenset[str]  # nouns that are too general to label a class

    def split_sentences(self, text: str) -> list[str]:
        """Return the sentences and lines of `text`, without line breaks or email quote prefixes."""

    def tokenize(self, sentences: list[str]) -> TokenizedText:
        """Return the token ids and the vocabulary of `sentences`."""

    def compute_flags(self, surface: str, tag: str) -> int:
        """Return the `TokenFlag` bits of the token with this surface form and tag."""

    def join_tokens(self, surfaces: list[str]) -> str:
        """Return the written form of a phrase."""

    def generate_singulars(self, name: str) -> list[str]:
        """Return the forms of which `name` may be the plural."""

    def generate_variants(self, name: str) -> list[str]:
        """Return `name`, then the other forms that a user may mean by it, most likely first."""


def has_any_flag(flags: IntArray, mask: TokenFlag) -> BoolArray:
    """Return whether each element of `flags` has at least one bit of `mask`."""
    return (flags & int(mask)) != 0


def build_flag_table(*word_classes: Mapping[TokenFlag, str]) -> dict[str, int]:
    """Return the flags of each word, from mappings of flags to space-separated words."""
    flags_by_word: dict[str, int] = defaultdict(int)
    for words_by_flags in word_classes:
        for flags, words in words_by_flags.items():
            for word in words.split():
                flags_by_word[word] |= int(flags)
    return dict(flags_by_word)


def compute_user_term_flags(surface: str) -> int:
    """Return the flags of a token that is tagged USER_TERM_TAG."""
    return int(TokenFlag.COMMON if surface.islower() else TokenFlag.NAME)


def normalize_text(text: str) -> str:
    """Return `text` in NFKC with ASCII apostrophes, and without emoji, trademark or zero-width signs."""
    if text.isascii():
        return text
    text = _IGNORED_CHARACTERS.sub("", text)
    text = _EMOJI.sub(" ", text)
    return unicodedata.normalize("NFKC", text).replace("’", "'")

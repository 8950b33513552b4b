"""The Japanese analyzer. It needs Sudachi, which the `ja` extra installs."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from ilk.errors import SetupError
from ilk.languages.base import (
    ID_PLACEHOLDER,
    SENTENCE_BOUNDARY,
    USER_TERM_TAG,
    TokenFlag,
    TokenizedText,
    build_flag_table,
    compute_user_term_flags,
    normalize_text,
)
from ilk.languages.name_patterns import is_word
from ilk.languages.sentence_splitting import split_long_sentences
from ilk.languages.tokenization import (
    NUMBER_PATTERN,
    compute_number_flags,
    compute_word_shape,
    make_id_table,
    split_english_chunk,
)

if TYPE_CHECKING:
    from sudachipy import Dictionary, Morpheme, Tokenizer

MAX_SUDACHI_INPUT_LENGTH = 4000  # in characters; Sudachi rejects long inputs

_SENTENCE = re.compile(r"[^。！？\n\r]+[。！？]*[」』）]?")
_KATAKANA = re.compile("[\u30a1-\u30fa\u30fc]+")

_WORD_CLASSES = {
    TokenFlag.COMMA: "、 ,",
    TokenFlag.CONJUNCTION: "と や か とか および 及び または 又は もしくは ならびに 並びに & vs VS",
    TokenFlag.SLASH: "/ ・",
    TokenFlag.LINK: "・ =",
    TokenFlag.LIST_FILLER: '「 」 『 』 " “ ” そして さん 氏',
    TokenFlag.QUOTE: '「 」 『 』 " “ ”',
    TokenFlag.OPEN_BRACKET: "( [ 【",
    TokenFlag.CLOSE_BRACKET: ") ] 】",
    TokenFlag.FULL_STOP: "。 ! ?",
    TokenFlag.COPULA: "は",
    TokenFlag.HYPERNYM_AFTER: "など 等",
    TokenFlag.NOUN_CUE | TokenFlag.APPOSITIVE: "の",
    TokenFlag.LEGAL_FORM: "社 株式会社",
}
_WORD_FLAGS = build_flag_table(_WORD_CLASSES)
# Nouns with only a grammatical function.
_FORMAL_NOUNS = {"こと", "もの", "ため", "よう", "ところ", "とき", "ほか", "さん", "氏", "等"}

# A tag is the first levels of Sudachi's part-of-speech hierarchy, joined by hyphens.
_TAG_LEVELS = 4
_NOUN = "名詞"
_PROPER_NOUN = "固有名詞"
_COMMON_NOUN = "普通名詞"
_PERSON_NAME = "人名"
_NUMERAL = "数詞"
_ADVERBIAL = "副詞可能"
_AUXILIARY_VERB = "助動詞"
_AFFIX_TAGS = ("接頭辞", "接尾辞-名詞的-一般")  # prefix, nominal suffix
_PREDICATE_TAGS = ("動詞-一般", "形容詞-一般", "形状詞-一般")  # verb, adjective, adjectival noun

type _Token = tuple[str, str, str]  # surface form, tag, normalized form


class Japanese:
    """Implements `Language` for Japanese."""

    code = "ja"
    is_cased = False
    generic_nouns = frozenset(["種類", "数", "一つ", "中", "他", "方"])

    def __init__(self) -> None:
        self._look_up_tag_cached = cache(self._look_up_tag)

    def split_sentences(self, text: str) -> list[str]:
        sentences = map(str.strip, _SENTENCE.findall(text))
        return split_long_sentences([sentence for sentence in sentences if sentence])

    def tokenize(self, sentences: list[str]) -> TokenizedText:
        """Each surface form gets the tag and the normalized form that it has most often."""
        id_by_surface = make_id_table()
        boundary_id = id_by_surface[SENTENCE_BOUNDARY]
        token_ids = [boundary_id]
        token_counts: Counter[_Token] = Counter()
        tokenizer = self._dictionary.tokenizer()  # threads may share a dictionary, but not a tokenizer
        for sentence in sentences:
            tokens = list(self._tokenize_sentence(tokenizer, normalize_text(sentence)))
            token_counts.update(tokens)
            token_ids += [id_by_surface[surface] for surface, _, _ in tokens]
            token_ids.append(boundary_id)

        analysis_by_surface: dict[str, tuple[str, str]] = {}
        for (surface, tag, normalized_form), _ in token_counts.most_common():
            analysis_by_surface.setdefault(surface, (tag, normalized_form))
        analyses = [analysis_by_surface.get(surface, ("", "")) for surface in id_by_surface]
        return TokenizedText(
            token_ids=np.array(token_ids, np.int32),
            surface_forms=list(id_by_surface),
            tags=[tag for tag, _ in analyses],
            normalized_forms=[normalized_form for _, normalized_form in analyses],
        )

    def compute_flags(self, surface: str, tag: str) -> int:
        if tag == USER_TERM_TAG:
            return compute_user_term_flags(surface)
        flags = TokenFlag(_WORD_FLAGS.get(surface, 0))
        is_closed_class = surface in _FORMAL_NOUNS or flags & ~TokenFlag.LEGAL_FORM
        if is_closed_class or surface in (SENTENCE_BOUNDARY, ID_PLACEHOLDER):
            return int(flags | TokenFlag.FUNCTION if surface.isalpha() else flags)
        if NUMBER_PATTERN.fullmatch(surface) or _NUMERAL in tag:
            return compute_number_flags(surface)
        if surface.isascii():
            return int(TokenFlag.NAME) if is_word(surface) else 0
        if _PROPER_NOUN in tag and _PERSON_NAME not in tag:
            flags |= TokenFlag.PROPER
        if _KATAKANA.fullmatch(surface) and tag.startswith(_NOUN):
            return int(flags | TokenFlag.NAME | TokenFlag.COMMON)
        if _PERSON_NAME in tag:
            return int(TokenFlag.NAME)
        if tag.startswith(_NOUN) and _ADVERBIAL not in tag and _AUXILIARY_VERB not in tag:
            return int(flags | TokenFlag.COMMON)
        if tag.startswith(_AFFIX_TAGS):
            return int(flags | TokenFlag.COMMON | TokenFlag.AFFIX)
        if tag.startswith(_PREDICATE_TAGS):
            return int(TokenFlag.PREDICATE)
        return int(TokenFlag.FUNCTION) if surface.isalpha() else 0

    def join_tokens(self, surfaces: list[str]) -> str:
        text = surfaces[0]
        for surface in surfaces[1:]:
            needs_space = text[-1].isascii() and surface[0].isascii()
            text += f" {surface}" if needs_space else surface
        return text

    def generate_singulars(self, name: str) -> list[str]:
        return []

    def generate_variants(self, name: str) -> list[str]:
        return [name, name.strip("「」『』")]

    @cached_property
    def _dictionary(self) -> Dictionary:
        if not (find_spec("sudachipy") and find_spec("sudachidict_core")):
            raise SetupError("Japanese needs Sudachi. Install ilk with its `ja` extra.")
        from sudachipy import Dictionary

        return Dictionary(dict="core")

    def _tokenize_sentence(self, tokenizer: Tokenizer, sentence: str) -> Iterator[_Token]:
        for start in range(0, len(sentence), MAX_SUDACHI_INPUT_LENGTH):
            ascii_run: list[Morpheme] = []
            for morpheme in tokenizer.tokenize(sentence[start : start + MAX_SUDACHI_INPUT_LENGTH]):
                surface = morpheme.surface()
                if surface.isascii() or surface != surface.strip():
                    ascii_run.append(morpheme)
                    continue
                if ascii_run:
                    yield from self._retokenize_as_english(ascii_run)
                    ascii_run = []
                yield self._convert_morpheme(morpheme, surface)
            yield from self._retokenize_as_english(ascii_run)

    def _retokenize_as_english(self, morphemes: list[Morpheme]) -> Iterator[_Token]:
        """Yield English tokens for consecutive morphemes, so that a name such as SH-01D stays whole."""
        morpheme_by_surface = {morpheme.surface(): morpheme for morpheme in morphemes}
        text = "".join(morpheme.surface() for morpheme in morphemes)
        for chunk in text.split():
            for surface in split_english_chunk(chunk):
                normalized_form = ""
                if surface in morpheme_by_surface:
                    _, _, normalized_form = self._convert_morpheme(morpheme_by_surface[surface], surface)
                yield surface, compute_word_shape(surface), normalized_form

    def _convert_morpheme(self, morpheme: Morpheme, surface: str) -> _Token:
        tag, is_proper_noun, is_common_noun = self._look_up_tag_cached(morpheme.part_of_speech_id())
        # Sudachi treats a parenthesized word as a pronunciation guide, and drops it when normalizing.
        if not (is_proper_noun or is_common_noun) or surface[-1] == ")":
            return surface, tag, ""
        if is_proper_noun:
            synonym_group_ids = morpheme.synonym_group_ids()
            if len(synonym_group_ids) == 1:
                return surface, tag, f"#{synonym_group_ids[0]}#"
        return surface, tag, morpheme.normalized_form()

    def _look_up_tag(self, part_of_speech_id: int) -> tuple[str, bool, bool]:
        """Return (tag, is_proper_noun, is_common_noun). A person's name counts as neither."""
        tag = "-".join(self._dictionary.pos_of(part_of_speech_id)[:_TAG_LEVELS])
        is_proper_noun = tag.startswith(f"{_NOUN}-{_PROPER_NOUN}") and _PERSON_NAME not in tag
        is_common_noun = tag.startswith(f"{_NOUN}-{_COMMON_NOUN}")
        return tag, is_proper_noun, is_common_noun

"""Detect the language of a corpus from a sample of its text."""

import logging
import re
from collections import Counter

from ilk.errors import InputError
from ilk.languages import english
from ilk.languages.base import TokenFlag, build_flag_table
from ilk.languages.grammars import GRAMMARS

logger = logging.getLogger(__name__)

# A longer sample is reduced to evenly spaced windows, which bounds the time. Both count characters.
MAX_SAMPLE_LENGTH = 400_000
SAMPLE_WINDOW_LENGTH = 1000

# Fractions of all letters.
MIN_KANA_FRACTION = 0.1
UNSPACED_ERROR_FRACTION = 0.5
UNSPACED_WARNING_FRACTION = 0.02
MAX_ENGLISH_NON_ASCII_FRACTION = 0.02

# Related languages share a few short words, but prose has many function words, and they are frequent.
MIN_DISTINCT_FUNCTION_WORDS = 3
MIN_FUNCTION_WORD_FRACTION = 0.12
# In a shorter sample, a few accented names would exceed MAX_ENGLISH_NON_ASCII_FRACTION.
MIN_NON_ENGLISH_WORD_COUNT = 20

UNSPACED_SCRIPT_RANGES = {
    "Chinese": "\u3400-\u9fff",
    "Thai": "\u0e00-\u0e7f",
    "Lao": "\u0e80-\u0eff",
    "Tibetan": "\u0f00-\u0fff",
    "Burmese": "\u1000-\u109f",
    "Khmer": "\u1780-\u17ff",
}
_KANA = re.compile("[\u3041-\u30ff]")
_WORD = re.compile(r"[^\W\d_]+")


def detect_language(sample: str, validate_script: bool = True) -> str:
    """Return a language code: Japanese by its kana, and other languages by their function words.

    Text with few function words, such as lists of names, is English unless it has many non-ASCII letters.
    With `validate_script`, a script that ilk cannot segment raises InputError or logs a warning.
    """
    text = _subsample_text(sample)
    words = _WORD.findall(text)
    letters = "".join(words)
    if len(_KANA.findall(text)) > MIN_KANA_FRACTION * len(letters):
        return "ja"
    if validate_script:
        _validate_script(text, len(letters))
    if code := _detect_by_function_words(words):
        return code
    non_ascii_count = len(letters) - len(letters.encode("ascii", "ignore"))
    has_non_english_letters = non_ascii_count > MAX_ENGLISH_NON_ASCII_FRACTION * len(letters)
    return "other" if has_non_english_letters and len(words) >= MIN_NON_ENGLISH_WORD_COUNT else "en"


def _subsample_text(text: str) -> str:
    stride = SAMPLE_WINDOW_LENGTH * (len(text) // MAX_SAMPLE_LENGTH + 1)
    return "".join(text[start : start + SAMPLE_WINDOW_LENGTH] for start in range(0, len(text), stride))


def _validate_script(text: str, letter_count: int) -> None:
    counts_by_script = {
        script: len(re.findall(f"[{character_range}]", text))
        for script, character_range in UNSPACED_SCRIPT_RANGES.items()
    }
    script, count = max(counts_by_script.items(), key=lambda item: item[1])
    problem = f"in {script} script, which has no spaces between words, and ilk cannot segment it"
    if count > UNSPACED_ERROR_FRACTION * letter_count:
        raise InputError(
            f"The text is {problem}. "
            "Insert spaces between its words with a segmenter, and pass --language other."
        )
    if count > UNSPACED_WARNING_FRACTION * letter_count:
        logger.warning(f"Some of the text is {problem}. Terms in that part will be missed.")


def _detect_by_function_words(words: list[str]) -> str | None:
    """Return the language whose function words are most frequent in `words`, or None if they are rare."""
    word_counts = Counter(words)
    flag_tables = {"en": english.WORD_FLAGS}
    flag_tables |= {code: build_flag_table(grammar.word_classes) for code, grammar in GRAMMARS.items()}
    counts_by_language = {
        code: [
            word_counts[word]
            for word, flags in flag_table.items()
            if flags & TokenFlag.FUNCTION and word in word_counts
        ]
        for code, flag_table in flag_tables.items()
    }
    code, counts = max(counts_by_language.items(), key=lambda item: sum(item[1]))
    if len(counts) < MIN_DISTINCT_FUNCTION_WORDS:
        return None
    count_without_most_frequent = sum(counts) - max(counts)
    return code if count_without_most_frequent >= MIN_FUNCTION_WORD_FRACTION * len(words) else None

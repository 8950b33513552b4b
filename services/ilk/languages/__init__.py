"""Text to sentences and tokens, with one analyzer for each supported language."""

import re
from functools import cache

from ilk.errors import InvalidRequestError
from ilk.languages.base import Language

# Increment this whenever the same documents would give different terms.
ANALYZER_VERSION = 3
_UNSPACED_LANGUAGE_CODES = ("zh", "th", "lo", "bo", "my", "km")


@cache
def load_language(code: str) -> Language:
    """Return the analyzer for a language code. A region subtag, as in "de-AT", is ignored."""
    primary_code = re.split("[-_]", code.lower())[0]
    if primary_code == "en":
        from ilk.languages.english import English

        return English()
    if primary_code == "ja":
        from ilk.languages.japanese import Japanese

        return Japanese()
    from ilk.languages.generic import GenericLanguage
    from ilk.languages.grammars import GRAMMARS

    if primary_code in GRAMMARS:
        return GenericLanguage(primary_code)
    if primary_code in _UNSPACED_LANGUAGE_CODES:
        raise InvalidRequestError(
            f'ilk cannot segment the script of "{code}". '
            "Insert spaces between its words with a segmenter, and pass --language other."
        )
    supported_codes = ", ".join(sorted({"en", "ja", *GRAMMARS} - {"other"}))
    raise InvalidRequestError(
        f'ilk has no analyzer for the language "{code}". '
        f"Use {supported_codes}, or other for any language that separates words with spaces."
    )


def detect_language(sample: str, validate_script: bool = True) -> str:
    """Return the language code of `sample`. See `detection.detect_language`."""
    # Imported lazily: detection loads every language's word lists, and a query needs only one.
    from ilk.languages import detection

    return detection.detect_language(sample, validate_script)

"""Convert between British and American spellings. A result is a candidate, and may not be a word."""

import re

# (left context, British letters, American letters, right context). The contexts are regular expressions,
# which keep the rules away from pairs such as poet and pet, or four and for.
_RULES = [
    (r"\b(?:h|[a-z]*[a-z]{2})", "aem", "em", r"(?:[ao]|i[acns]|\b)"),  # haemoglobin, anaemia
    (r"(?:\bp|[ao]p)", "aed", "ed", r"(?:i[ac]|o)"),  # paediatric
    (r"", "aesth", "esth", r""),
    (r"(?:\b[cf]|gyn)", "aec", "ec", r"(?:es|al|um|o)"),
    (r"(?:\bc|\bpal|\barch|\bmedi|\b)", "ae", "e", r"(?:sar|sium|o[a-z]|val|tiol)"),
    (r"(?:\b|[a-z]{2})", "oe", "e", r"(?:dem|soph|str[aoiu])"),
    (r"(?:rrh|pn)", "oe", "e", r"(?:a|ic)"),
    (r"\b[cf]", "oe", "e", r"(?:tal|tus|liac)"),
    (r"[aeiouy][a-z]{0,2}[bcdghilmnpv]", "our", "or", r"(?:s|ed|ing|al|ite|able|ful|less|hood|y)?s?\b"),
    (r"(?:[aeinsu]t|[ai]b)", "re", "er", r"s?\b"),  # centre, fibre
    (r"[a-z]{3}[iy]", "s", "z", r"(?:e[drs]?|ers|ing|ations?)\b"),  # organise, analyse
    (r"[a-z]{2}(?:al|ol|ag)|dial", "ogue", "og", r"s?\b"),
    (r"\b(?:def|off|lic|pret)en", "c", "s", r"es?\b"),
    (r"[a-z]{2}[aeiouy][a-z]{1,2}e|\b(?:lab|mod|fu|jew|lev)e", "ll", "l", r"(?:ed|ing|[eo]rs?)\b"),
    (r"sul", "ph", "f", r""),
    (r"\b(?:pro|kilo|milli)?gra", "mme", "m", r"s?\b"),
    (r"\balumin", "ium", "um", r"\b"),
    (r"\bgr", "ey", "ay", r"\b"),
    (r"\bs?m", "oul", "ol", r"[dt]"),
    (r"\bt", "y", "i", r"res?\b"),
]

type _Substitution = tuple[re.Pattern[str], str, str]  # the pattern, the letters it needs, the replacement


def _compile_rule(left: str, source: str, target: str, right: str) -> _Substitution:
    return re.compile(f"({left}){source}(?={right})"), source, rf"\g<1>{target}"


_TO_AMERICAN = [_compile_rule(left, british, american, right) for left, british, american, right in _RULES]
_TO_BRITISH = [_compile_rule(left, american, british, right) for left, british, american, right in _RULES]


def _apply_rules(name: str, substitutions: list[_Substitution]) -> list[str]:
    """Return the results of each rule alone and of all rules together, without `name` itself."""
    lowercase_name = name.lower()
    spellings = []
    combined_spelling = lowercase_name
    for pattern, letters, replacement in substitutions:
        if letters in lowercase_name and pattern.search(lowercase_name):
            spellings.append(pattern.sub(replacement, lowercase_name))
            combined_spelling = pattern.sub(replacement, combined_spelling)
    if not spellings:
        return []
    return [_copy_case(name, spelling) for spelling in dict.fromkeys([combined_spelling, *spellings])]


def _copy_case(name: str, spelling: str) -> str:
    """Return the lowercase `spelling` with each word in the case of the same word of `name`."""
    words = []
    for original_word, word in zip(name.split(" "), spelling.split(" "), strict=True):
        if original_word.lower() == word:
            words.append(original_word)
        elif original_word.isupper():
            words.append(word.upper())
        else:
            words.append(word.capitalize() if original_word[0].isupper() else word)
    return " ".join(words)


def generate_american_spellings(name: str) -> list[str]:
    """Return the possible American spellings of `name`, if it looks British."""
    return _apply_rules(name, _TO_AMERICAN)


def generate_british_spellings(name: str) -> list[str]:
    """Return the possible British spellings of `name`, if it looks American."""
    return _apply_rules(name, _TO_BRITISH)

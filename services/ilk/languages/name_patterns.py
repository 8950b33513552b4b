"""Patterns for the names that contain signs, digits or brackets, and are still one token.

The strings are fragments of verbose regular expressions, shared by the analyzers' token patterns.
"""

import re

# A position in a chemical name: 2, 4a, N or 3'.
_LOCANT = r"(?: \d{1,2}[a-z]? | [NOSnos] ) ['′]{0,2}"
_LAST_LOCANTS = rf"(?: ,{_LOCANT} )++ (?= -[^\W\d_] | -[(\[] | \([A-Z] )"
LOCANT_LIST = rf"{_LOCANT} {_LAST_LOCANTS}"

# Brackets that begin a name.
BRACKET_PREFIX = r"""(?<!\w) (?:
    \( (?: [-+−±] | \+/- | \d{0,2}[RSEZ] (?: ,\d{0,2}[RSEZ] )* ) \) - (?=[^\W_])    # (S)-ketamine
    | \( [A-Z][A-Za-z\d,]{1,11} \) (?=\d[A-Z])                                      # (NH4)2SO4
    | \[ \d{1,3}[A-Z][a-z]? \] -? (?=[^\W\d_])                                      # [3H]thymidine
)"""

# Punctuation that continues a name. It excludes item(s), f(x), Smith(1990) and Nations(UN).
NAME_INFIX = rf"""(?=[-,'′(\[]) (?:
    (?<=[A-Za-z]) \( (?: I{{1,3}} | IV | VI{{0,3}} | iii? | iv | vi ) \)            # iron(III)
    | (?<=\w) \( \d?[-+−] \)                                                        # Ca(2+)
    | \( [A-Za-z][A-Za-z\d,.]{{0,15}} \) (?= \d(?!\d\d) | [A-Z][a-z]?\d )           # Ca(OH)2
    | (?<=[Pp]oly) \( [\w-]+ \)                                                     # poly(A)
    | (?<=[a-z]{{2}}) [(\[] (?! e?s\) | \d+[)\]] ) [\w,'-]+ [)\]] (?=[a-z]{{5}})    # benzo[a]pyrene
    | (?<=[\dN]) - [(\[] [\w,'-]+ [)\]] (?= -?[a-z] | -\d )                         # 2-(methylamino)ethanol
    | (?: (?<=\b[\dNOSnos]) | (?<=\b\d[\da-z]) ) ['′]{{0,2}} {_LAST_LOCANTS}        # 2,4-dinitrophenol
    | (?<=\b\d) ['′] (?= -[^\W\d_] )                                                # 5'-nucleotidase
)"""

# A sign ends a name only where it cannot be an operator, a dash or a part of +/-.
_SIGN_END = r"(?= $ | [,.;:!?)\]\"”'] | /(?![-+−]) )"
_MARKER = r"[A-Za-z]{1,5} \d{1,3} [A-Za-z]{0,2} [-+−]"
_SIGNED_NAME = rf"""(?<!\w) (?=[^-+−]*+[-+−]) (?:
    [A-Za-z] [^\W_]*+ (?: -[^\W_]++ )*+ (?: \+ (?=-[A-Za-z]) | [+−] {_SIGN_END} )   # Na+, Disney+
    | {_MARKER} (?= (?:{_MARKER})*+ {_SIGN_END} )                                   # CD4-, CD4+CD25-
)"""
SIGNED_NAME = rf"{_SIGNED_NAME} | (?<!\w) [A-Z]\.[A-Z]{{2,3}} (?![\w.])"  # the second is E.ON
# Only for English. Other languages write a hyphen here to omit the end of a compound: EU- und US-Recht.
LETTERS_WITH_MINUS = rf"(?<!\w) (?!I-) (?: [A-Z]{{1,3}} | Cl | Br | Rh ) - {_SIGN_END}"

_CODE = re.compile(
    r"""[A-Za-z]{1,5} -? \d{6,8} [A-Za-z]{0,2}          # a catalog number: LY294002
    | (?: [A-Z][a-z]? \d{0,2} )++ (?<=.{8})             # a long formula, which resembles a key: C16H18N2O4S
    """,
    re.VERBOSE,
)
IDENTIFIER = re.compile(
    r"""\d{6}                                   # order and account numbers
    | \d{3}[-.]\d{3,4}(?!\w)(?<![A-Za-z].{8})   # phone numbers
    | [a-z]{2}\.[a-z][\w-]*\.[a-z]{2}           # host names
    | (?:\d+[A-Za-z]+-?){4}                     # hashes and keys
    | ^(?=.*\d)(?=.*[a-f])[0-9a-f-]{7,}$
    | ^(?!.*(?:,\w{1,2}'?-|[)\]])).{41}         # a long token, unless it has locants or brackets
    """,
    re.VERBOSE,
)
MAX_CODE_LENGTH = 24


def is_code(token: str) -> bool:
    """Return whether `token` may be a name or an opaque identifier. Only its corpus frequency can tell."""
    if token.isalpha() or len(token) > MAX_CODE_LENGTH:
        return False
    return bool(_CODE.fullmatch(token) and IDENTIFIER.search(token))


def is_word(token: str) -> bool:
    """Return whether `token` is a word or a number, and not punctuation or a placeholder."""
    return token[:1].isalnum() or token == ".NET" or (len(token) > 1 and token[0] in "([")

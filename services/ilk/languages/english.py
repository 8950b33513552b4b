"""The English analyzer. It uses rules and closed word classes, and needs no model."""

import re
from collections.abc import Iterator

from ilk.languages.base import (
    ADDITIVE_ADVERB,
    AND_OTHER,
    ARTICLE,
    BEFORE_NOUN,
    BEFORE_VERB,
    COORDINATOR,
    COPULA,
    EMOJI_CHARACTERS,
    ID_PLACEHOLDER,
    SENTENCE_BOUNDARY,
    SUCH_AS,
    USER_TERM_TAG,
    TokenFlag,
    TokenizedText,
    build_flag_table,
    compute_user_term_flags,
    normalize_text,
)
from ilk.languages.name_patterns import is_word
from ilk.languages.regional_spelling import generate_american_spellings, generate_british_spellings
from ilk.languages.sentence_splitting import split_into_sentences
from ilk.languages.tokenization import (
    NUMBER_PATTERN,
    compute_number_flags,
    split_english_chunk,
    tokenize_spaced_text,
)

_WORD_CLASSES = {
    ARTICLE: "a an the",
    BEFORE_NOUN | TokenFlag.DETERMINER: "my your his her its our their every another",
    BEFORE_NOUN: """of in on at by for from with without into onto about against between among through
        during over under across around behind beyond toward towards within upon via per near these those
        some any many several no each both few""",
    BEFORE_VERB: """to i you he she we they it who will would shall should can could may might must not
        cannot never do does did don't doesn't didn't can't won't couldn't wouldn't shouldn't i'll you'll
        we'll i'd you'd we'd they'd they'll i've you've we've they've please""",
    COPULA: "is are was were",
    COORDINATOR: "and or nor vs vs. versus",
    SUCH_AS: "such like including include includes especially e.g. e.g",
    AND_OTHER: "other",
    ADDITIVE_ADVERB: "also even",
    TokenFlag.FUNCTION: """be been being am has have had having me him us them this that there here what which
        whom whose when where why how whether if then than so as but because although though while until
        unless since before after above below up down out off again ever always often sometimes usually still
        already yet just only very too quite rather more most much less least all none either neither same own
        others first second third last next one two three four five six seven eight nine ten itself himself
        herself themselves myself yourself something anything nothing everything someone anyone everyone
        anybody somebody nobody everybody however therefore thus instead perhaps maybe now once well yes ok
        etc i.e. i.e along almost else isn't aren't wasn't weren't hasn't haven't hadn't i'm you're we're
        they're get gets got called known became become becomes used using made make makes said says mostly
        mainly really probably besides later recently finally meanwhile""",
    TokenFlag.PARTICLE: "de del della der den di da do dos du la le van von y al el bin ibn upon",
    TokenFlag.LINK: "of the for on & 's",
    TokenFlag.POSSESSIVE: "'s",
    TokenFlag.COMMA: ", ;",
    TokenFlag.SLASH: "/",
    TokenFlag.CONJUNCTION: "&",
    TokenFlag.CLAUSE_OPENER: "\" “ ‘ ' : ( [ - – — • . ! ? )",
    TokenFlag.LIST_FILLER: "\" “ ” '",
    TokenFlag.QUOTE: '" “ ”',
    TokenFlag.OPEN_BRACKET: "( [",
    TokenFlag.CLOSE_BRACKET: ") ]",
    TokenFlag.FULL_STOP: ". ! ?",
    TokenFlag.HONORIFIC: """Mr. Mrs. Ms. Dr. Prof. Mr Mrs Ms Dr Sir Dame President Presidents Senator Governor
        Professor Chancellor Minister Secretary Mayor Judge Congressman Reverend Emperor Pope""",
    TokenFlag.CALENDAR: """January February March April May June July August September October November
        December Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Monday Tuesday Wednesday Thursday Friday
        Saturday Sunday""",
    TokenFlag.LEGAL_FORM: "Inc Inc. Ltd Ltd. Corp Corp. Co Co. Corporation Company LLC PLC plc GmbH AG",
    TokenFlag.QUALIFIER: """North South East West Northern Southern Eastern Western Central New Old Upper
        Lower Great Greater Little Inner Outer""",
    TokenFlag.VERSION: "I",
}
WORD_FLAGS = build_flag_table(_WORD_CLASSES)
# Function words that begin a name when capitalized inside a sentence.
_AMBIGUOUS_NAMES = """May Will Down Who First Second Third Last Next
    One Two Three Four Five Six Seven Nine""".split()  # noqa: SIM905

# compute_flags runs for every distinct word, and int operations are much faster than IntFlag's.
_NAME = int(TokenFlag.NAME)
_COMMON = int(TokenFlag.COMMON)
_FUNCTION = int(TokenFlag.FUNCTION)
_PARTICLE = int(TokenFlag.PARTICLE)

# Final punctuation that follows no initial, abbreviation or list number; or any period that
# precedes a typical first word of a sentence.
_SENTENCE_END = re.compile(
    r"""(?: [.!?] (?<!\b[A-Z]\.) (?<!\b(?:St|Mr|Ms|Dr|Mt|Ft|Jr|Sr|vs|No|Co|ca)\.) (?<!\be\.g\.) (?<!\bi\.e\.)
            (?<!\b(?:Mrs|Gen|Rev|Sen|Gov)\.) (?<!\b(?:Prof|Bros)\.) (?<!^\d\.) (?<!^\d\d\.) ["”')]?
            (?= \s{1,9} ["“(]? [^\Wa-z] | \s\s | (?<=[a-z]{4}[.!?]) \s [a-z] | \s? [EMOJI]{1,9} \s [A-Z] )
        | \. (?= \s{1,9} (?:The|It|This|He|She|They|In|I|We|But|There|A)\s )
        )""".replace("EMOJI", EMOJI_CHARACTERS),
    re.VERBOSE,
)

# The spaces between tokens that the written form of a phrase lacks.
_SPACE_AT_PUNCTUATION = re.compile(r" (?:(?=(?:'s|[-/,.:;!?)\]])(?!\S))|(?<=(?<!\S)[-/(\[] ))")

MAX_ACRONYM_LENGTH = 4  # a longer name in capitals is probably an ordinary word
MIN_PLURAL_LENGTH = 4  # shorter words that end in -s are seldom plurals: gas, bus
# (the pattern of a plural suffix, the singular suffix). Few nouns change f to v, so they are listed.
_SINGULAR_RULES = [
    (re.compile(r"(?<!['s])s$"), ""),
    (re.compile(r"(?<=[^aeo])ies$"), "y"),
    (re.compile(r"(?:(?<=\w[^\W_][sxzo])|(?<=[cs]h)|(?<=x))es$"), ""),
    (re.compile(r"(?i:(?<=[ch]al|wol|loa|hoo)|(?<=el)|(?<=\blea)|(?<=thie|scar|dwar|whar|shea))ves$"), "f"),
    (re.compile(r"(?i:(?<=kni)|(?<=wi)|(?<=\bli))ves$"), "fe"),
    (re.compile(r"(?i:(?<=\w{3})|(?<=wo))men$"), "man"),
]
_LEADING_ARTICLE = re.compile(r"^(?:the|an?)[ _]", re.IGNORECASE)
_POSSESSIVE_SUFFIX = re.compile(r"'s?$", re.IGNORECASE)


def _generate_plurals(noun: str) -> list[str]:
    """Return the regular plurals of `noun`, or none if it is short or does not end in a letter."""
    if len(noun) + 1 < MIN_PLURAL_LENGTH or not noun[-1].isalpha():
        return []
    lowercase = noun.lower()
    if lowercase.endswith(("s", "x", "z", "ch", "sh", "o")):
        return [noun + "es"] if lowercase.endswith("s") else [noun + "es", noun + "s"]
    if lowercase.endswith("y") and lowercase[-2] not in "aeo":
        return [noun[:-1] + "ies", noun + "s"]
    return [noun + "s"]


def _find_sentence_ends(paragraph: str) -> Iterator[int]:
    return map(re.Match.end, _SENTENCE_END.finditer(paragraph))


class English:
    """Implements `Language` for English."""

    code = "en"
    is_cased = True
    generic_nouns = frozenset(
        ["thing", "type", "kind", "sort", "member", "name", "example", "lot", "use", "way"]
    )

    def split_sentences(self, text: str) -> list[str]:
        return split_into_sentences(text, _find_sentence_ends)

    def tokenize(self, sentences: list[str]) -> TokenizedText:
        return tokenize_spaced_text(sentences, split_english_chunk, _AMBIGUOUS_NAMES)

    def compute_flags(self, surface: str, tag: str) -> int:
        if tag == USER_TERM_TAG:
            return compute_user_term_flags(surface)
        flags = WORD_FLAGS.get(surface, 0)
        if surface in (SENTENCE_BOUNDARY, ID_PLACEHOLDER) or flags & (_FUNCTION | _PARTICLE):
            return flags
        if surface[0].isdigit() and NUMBER_PATTERN.fullmatch(surface):
            return compute_number_flags(surface)
        if not is_word(surface):
            return flags
        lowercase = surface.lower()
        is_numeric_name = surface[0].isdigit() and surface[-1] == "s"  # 76ers
        if lowercase == surface and not is_numeric_name:
            return flags | _COMMON
        lowercase_flags = WORD_FLAGS.get(lowercase, 0)
        is_capitalized_function_word = lowercase_flags & _FUNCTION and surface[1:] == lowercase[1:]
        if is_capitalized_function_word and surface not in _AMBIGUOUS_NAMES:
            return flags | (lowercase_flags & ~_PARTICLE)
        return flags | _NAME

    def join_tokens(self, surfaces: list[str]) -> str:
        return _SPACE_AT_PUNCTUATION.sub("", " ".join(surfaces))

    def generate_singulars(self, name: str) -> list[str]:
        if len(name) < MIN_PLURAL_LENGTH or name[-1] not in "sn":
            return []
        return [pattern.sub(suffix, name) for pattern, suffix in _SINGULAR_RULES if pattern.search(name)]

    def generate_variants(self, name: str) -> list[str]:
        without_article = _LEADING_ARTICLE.sub("", normalize_text(name))
        base = _POSSESSIVE_SUFFIX.sub("", without_article)
        # An acronym is not inflected in capitals: AIDS is not the plural of aid.
        is_acronym = base.isupper() and len(base) <= MAX_ACRONYM_LENGTH
        if is_acronym:
            return [name, without_article, base]
        singulars = [*self.generate_singulars(base), *self.generate_singulars(base.lower())]
        plurals = _generate_plurals(base) if base == without_article else []
        variants = list(dict.fromkeys([name, without_article, base, *singulars, *plurals]))
        regional_spellings = [
            spelling
            for variant in variants
            for spelling in (*generate_american_spellings(variant), *generate_british_spellings(variant))
        ]
        return variants + regional_spellings

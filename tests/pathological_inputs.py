"""Inputs that take quadratic time in a naive parser: one short pattern, repeated many times."""

from itertools import islice, product
from string import ascii_lowercase

from ilk.languages import load_language
from ilk.parsers.document import Document

# fmt: off
PATTERNS_BY_MARKUP = {
    "": [
        "a", "A ", "A.", ". ", " ", "> ", "\n", "a\n", "A, ", "(", '"', "1,", "a-", "é", "😀", "<b ", "&#1",
        "あ",
    ],
    "markdown": [
        "[", "[a](", "_", "* ", "- a\n", "a|b\n-|-\n", "|", "#", " ", "-\n", "`", "<a ", "a <!--", "> ",
    ],
    "html": [
        "<div>", "<b>", "<p><b>", "<table><td>", "<ul><li>a", "<select><option>a", "<a href='", "<!--", "<",
        "<a>a</a>", "</p>", "<script>",
    ],
    "wiki": [
        "{{", "[[", "[[File:", "<ref>", "<ref ", "=", " ", "{|", "[http://a ", "<!--", "|", "\n|", "<math>",
        "<", "{{a|", "<b ", "{{a|<b>}}</b>", "{|\n|-\n|",
    ],
    "list": ["a\n"],
}

# For term and list extraction. Each {} gets a new word, so that no sentence is dropped as a duplicate.
TERM_PATTERNS = [
    "A{} ", "A{}, ", "a{} and ", "A{} of ", "A{}\n", "a{} ", "A{} (", "A{}/B ", "A{} 7 ", "Big A{} is. ",
]
# fmt: on
WORD_LENGTH = 4


def repeat_pattern(pattern, length):
    """Return a text of about `length` characters. Unless `pattern` has a {}, it ends with the word "x"."""
    if "{}" not in pattern:
        return pattern * (length // len(pattern)) + "x"
    words = ("".join(letters) for letters in product(ascii_lowercase, repeat=WORD_LENGTH))
    repeat_count = length // len(pattern.format("a" * WORD_LENGTH))
    return "".join(map(pattern.format, islice(words, repeat_count)))


def tokenize_pattern(pattern, markup, length, language_code="en"):
    """Parse, split and tokenize a document that repeats `pattern`, and return its tokens."""
    language = load_language(language_code)
    parsed = Document("", repeat_pattern(pattern, length), markup=markup).parse()
    sentences = [sentence for line in parsed.lines for sentence in language.split_sentences(line)]
    return language.tokenize(sentences)

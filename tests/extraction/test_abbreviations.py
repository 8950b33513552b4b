"""The Schwartz-Hearst matcher."""

import pytest

from ilk.extraction.abbreviations import find_long_form_start


@pytest.mark.parametrize(
    ("short_form", "text", "expected"),
    [
        ("TCO", "we lowered the total cost of ownership", "total cost of ownership"),
        ("tco", "we lowered the total cost of ownership", "total cost of ownership"),
        ("AAA", "a new automatic antenna array", "automatic antenna array"),
        ("SSDs", "two solid-state drives", "solid-state drives"),
        ("PVC", "pipes of polyvinyl chloride", "polyvinyl chloride"),
        ("kHz", "forty kilohertz", "kilohertz"),
        ("IE8", "with Internet Explorer 8", "Internet Explorer 8"),
    ],
)
def test_long_form_is_found(short_form, text, expected):
    words = text.split()
    assert " ".join(words[find_long_form_start(short_form, words) :]) == expected


@pytest.mark.parametrize(
    ("short_form", "text"),
    [
        ("BBC", "a report by our correspondent"),
        ("ER", "the server"),  # the first character begins no word
        ("AL", "aluminum frames"),  # the last word contributes nothing
        ("Canada", "the Canadian province of Alberta"),
        ("USB", "the USB hub"),
        ("12", "1 or 2"),
    ],
)
def test_bracketed_word_is_not_a_definition(short_form, text):
    assert find_long_form_start(short_form, text.split()) is None

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilk.services.retrieval.evidence import locate_name


@pytest.mark.parametrize(
    ("text", "spellings", "expected"),
    [
        ("Affordable: a Ford.", ["Ford"], "Ford"),
        ("İstanbul’s ﬁrst Ｈｏｎｄａ shop", ["Honda"], "Ｈｏｎｄａ"),
        ("Then Lincoln spoke.", ["Abraham Lincoln"], "Lincoln"),
        ("GM, or General Motors", ["General Motors", "GM"], "General Motors"),
        ("新型のｿﾆｰ製品", ["ソニー"], "ｿﾆｰ"),
        ("Томск и Омск", ["Омск"], "Омск"),
        ("Size 7½", ["Size 71"], "Size 7½"),
        ("Nothing here", ["Ford"], ""),
    ],
)
def test_name_is_located_in_original_text(text, spellings, expected):
    start, end = locate_name(text, spellings)
    assert text[start:end] == expected


@given(st.text(max_size=30), st.text(max_size=30))
def test_offsets_are_correct_for_any_surrounding_text(prefix, suffix):
    text = f"{prefix} Zxqy {suffix}"
    start, end = locate_name(text, ["Zxqy"])
    assert text[start:end] == "Zxqy"

import pytest

import ilk
from ilk.errors import InvalidRequestError
from ilk.extraction.user_dictionary import tokenize_with_user_terms

TERMS = ["The Who", "salt and vinegar", "SKU-20931177", "4711", "Civic", "Turbo Widget", "Turbo Widget 2"]


def format_tokens(sentence, terms=TERMS, language="en"):
    """Return the tokens of `sentence`, joined by "|"."""
    text = tokenize_with_user_terms([sentence], {"language": language, "terms": terms})
    return "|".join(text.surface_forms[token_id] for token_id in text.token_ids if token_id)


@pytest.mark.parametrize(
    ("sentence", "expected_tokens"),
    [
        ("Salt  and Vinegar, please.", "salt and vinegar|,|please|."),
        ("The Who know the who and why", "The Who|know|the|who|and|why"),
        ("Order sku-20931177, not SKU-20931178", "Order|SKU-20931177|,|not|SKU-20931178"),
        ("İzmir's Turbo Widget 2 (turbo widget's heir)", "İzmir|'s|Turbo Widget 2|(|Turbo Widget|'s|heir|)"),
        (
            "Turbo Widgets, 47110, 4711@example.org, http://a.example/4711",
            "Turbo|Widgets|,|47110|,|<id>|<id>",
        ),
    ],
)
def test_user_term_is_one_token_unless_inside_a_word(sentence, expected_tokens):
    assert format_tokens(sentence) == expected_tokens


def test_user_term_is_one_token_in_japanese():
    assert format_tokens("映画は風の谷を見た", ["風の谷"], "ja").startswith("映画|は|風の谷|を")


def test_user_terms_are_indexed_and_missing_terms_are_reported(tmp_path, caplog):
    texts = [
        f"A {shop} has The Who, salt and vinegar, SKU-20931177, 4711, a Honda Civic, an Acme Turbo Widget."
        for shop in ("shop", "market", "harbour")
    ]
    expansion = ilk.build(texts, tmp_path / "index", terms=TERMS).expand(TERMS[0])
    snippets = {entity.name: entity.evidence[0] for entity in expansion.entities}
    mentions = {name: snippet.text[snippet.start : snippet.end] for name, snippet in snippets.items()}
    assert [mentions.get(term) for term in TERMS[1:-1]] == TERMS[1:-1]
    assert "lacks 1 of your terms: Turbo Widget 2" in caplog.text


def test_overlong_user_term_is_rejected(tmp_path):
    with pytest.raises(InvalidRequestError, match="200 characters"):
        ilk.build(["Some text"], tmp_path / "index", terms=["a" * 201])

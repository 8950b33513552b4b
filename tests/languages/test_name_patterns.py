import pytest

from ilk.languages import load_language
from ilk.languages.base import CONTENT_FLAGS
from tests.languages.test_languages import tokenize_sentence

NAMES = """CD19+ CD56- cd56- CD3− Mg2+ Na+ AB+ Paramount+ IL-7+ NO3- Zn(2+) CD3(+) E.ON copper(II) copper(ii)
    Al(OH)3 Fe2(SO4)3 (NH4)2SO4 Pb(Zr,Ti)O3 poly(A) benzo[a]pyrene 1,3-butadiene N,N-diethylaniline
    4,4'-bipyridine 2',3'-dideoxycytidine 5'-nucleotidase cis-1,2-dichloroethene (R)-limonene (-)-menthol
    [14C]glucose 2-(methylamino)ethanol tris(hydroxymethyl)aminomethane 1,25(OH)2D3 LY294002 BMS-354825
    2,2,6,6-tetramethyl-4-oxopiperidine-1-carboxylate rs1801133 C16H18N2O4S""".split()  # noqa: SIM905


@pytest.mark.parametrize("code", ["en", "de", "other"])
@pytest.mark.parametrize("name", NAMES)
def test_name_is_one_content_token(name, code):
    tokens = tokenize_sentence(f"{name} ({name}), {name}.", code)
    assert tokens == [name, "(", name, ")", ",", name, "."]
    assert load_language(code).compute_flags(name, "") & CONTENT_FLAGS


@pytest.mark.parametrize("name", ["Mg2+", "Al(OH)3", "1,3-butadiene", "E.ON"])
def test_name_is_one_token_in_japanese(name):
    assert tokenize_sentence(f"これは{name}です", "ja")[2] == name


@pytest.mark.parametrize(
    ("text", "expected_tokens"),
    [
        ("O- or AB- blood", "O- or AB- blood"),
        ("CD3+CD56- and ER+/PR-", "CD3+ CD56- and ER+ / PR-"),
        ("Mg2+-dependent", "Mg2+ - dependent"),
        ("BRCA1-negative p53-null mTOR-driven", "BRCA1 - negative p53 - null mTOR - driven"),
        ("caffeine-induced LY294002-treated", "caffeine - induced LY294002 - treated"),
        ("Huggin' Bakery, Salt N' Vinegar", "Huggin' Bakery , Salt N' Vinegar"),
    ],
)
def test_english_name_is_separated_from_its_context(text, expected_tokens):
    assert tokenize_sentence(text) == expected_tokens.split()


@pytest.mark.parametrize(
    ("text", "expected_tokens"),
    [
        ("pre- and post-war", "pre - and post-war"),
        ("A-, B- and C-type", "A - , B - and C-type"),
        ("MP3- or DVD-based", "MP3 - or DVD - based"),
        ("NASA-- I- well", "NASA - I - well"),
        ("Ctrl+Alt+Del x1+x2 18+ mean+/-SD", "Ctrl + Alt + Del x1 + x2 18 + mean + / - SD"),
        ("item(s) f(x) Smith(1990)", "item ( s ) f ( x ) Smith ( 1990 )"),
        ("Nations(UN) (re)build claim[12]", "Nations ( UN ) ( re ) build claim [ 12 ]"),
        ("1,000-year 1,2,3 10,500", "1,000 - year 1,2,3 10,500"),
        ("'Dublin' or 'East Berlin' now", "' Dublin ' or ' East Berlin ' now"),
        ("Martin's U.S.A. J.Smith", "Martin 's U.S.A. J. Smith"),
        ("well-known Sugar-free self-induced", "well-known Sugar-free self-induced"),
    ],
)
def test_prose_punctuation_is_not_part_of_a_name(text, expected_tokens):
    assert tokenize_sentence(text) == expected_tokens.split()


def test_german_suspended_hyphen_is_not_a_sign():
    assert tokenize_sentence("EU- und US-Recht", "de") == ["EU", "-", "und", "US-Recht"]


@pytest.mark.parametrize("code", ["en", "de"])
def test_single_letter_unit_is_a_content_word(code):
    assert load_language(code).compute_flags("m", "lower") & CONTENT_FLAGS


@pytest.mark.parametrize(
    "phrase", ["Tom & Kate's", "Unix-based system", "mg/kg", "Oh, Pioneers!", "CD56- cells", "Java (island)"]
)
def test_joined_tokens_give_the_written_phrase(phrase):
    assert load_language("en").join_tokens(tokenize_sentence(phrase)) == phrase

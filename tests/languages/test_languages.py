from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilk.errors import InputError, InvalidRequestError
from ilk.languages import detect_language, load_language
from ilk.languages.base import ID_PLACEHOLDER
from ilk.languages.sentence_splitting import MAX_SENTENCE_LENGTH


def tokenize_sentence(sentence, code="en"):
    text = load_language(code).tokenize([sentence])
    return [text.surface_forms[token_id] for token_id in text.token_ids if token_id]


@pytest.mark.parametrize(
    "word",
    [
        "C++",
        "C#",
        "OS/2",
        "TCP/IP",
        "MS-DOS",
        "Node.js",
        ".NET",
        "AT&T",
        "U.S.",
        "O'Brien",
        "SH-01D",
        "3.1",
        "76ers",
        "RTX4090",
        "EP-3301",
        "WH-1000XM4",
    ],
)
def test_technical_name_is_one_token(word):
    assert tokenize_sentence(f"We like ({word}), too") == ["We", "like", "(", word, ")", ",", "too"]


@pytest.mark.parametrize(
    "text",
    [
        "jo@example.org",
        "https://example.org/a?b=1",
        "ftp.example.org",
        "555-867-5309",
        "INV0048213377",
        "9f86d081884c7d65",
        "123e4567-e89b-12d3-a456-426614174000",
    ],
)
def test_address_or_identifier_becomes_a_placeholder(text):
    assert tokenize_sentence(f"See {text} now") == ["See", ID_PLACEHOLDER, "now"]


@pytest.mark.parametrize(
    ("text", "expected_tokens"),
    [
        ("GIF/TGA", ["GIF", "/", "TGA"]),
        ("C/C++", ["C", "/", "C++"]),
        ("Honda’s", ["Honda", "'s"]),
        ("Unix-based", ["Unix", "-", "based"]),
        ("Ｈｏｎｄａ™", ["Honda"]),
        ("_very_ *good*", ["very", "good"]),
        ("in C.", ["in", "C", "."]),
    ],
)
def test_english_tokenization(text, expected_tokens):
    assert tokenize_sentence(text) == expected_tokens


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Smith met John F. Kennedy in St. Louis.", "He left."],
        ["It is written in C.", "The rest is not!", '"Why?"', "Nobody knows."],
        ["Prices rose 3.5 percent, e.g. in the U.S. market."],
    ],
)
def test_english_sentence_splitting(sentences):
    assert load_language("en").split_sentences(" ".join(sentences)) == sentences


def test_hard_wraps_and_quote_prefixes_are_removed_but_short_lines_stay_separate():
    text = "> The best team of the whole season was surely the Detroit Red\n> Wings.\nHonda\nToyota"
    expected = ["The best team of the whole season was surely the Detroit Red Wings.", "Honda", "Toyota"]
    assert load_language("en").split_sentences(text) == expected


def test_japanese_tokenization_is_thread_safe():
    sentence = "新型の車を発表した" * 50
    expected = tokenize_sentence(sentence, "ja")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tokenize_sentence, [sentence] * 40, ["ja"] * 40)) == [expected] * 40


def test_japanese_keeps_latin_model_numbers_whole():
    assert tokenize_sentence("新型のSH-01Dを発表した。", "ja")[:4] == ["新型", "の", "SH-01D", "を"]


@pytest.mark.parametrize(
    ("text", "expected_code"),
    [
        ("Plain words", "en"),
        ("これはiPhoneです", "ja"),
        ("I ate 寿司 today", "en"),
        ("Los Angeles, El Paso, Rio de Janeiro, Le Mans, São Paulo", "en"),
        ("Wir sind mit dem Zug nach Köln gefahren und haben den Dom gesehen.", "de"),
        ("Fuimos en tren a Sevilla y vimos la catedral con los niños.", "es"),
        ("Nous sommes allés à Lyon et nous avons vu le musée avec les enfants.", "fr"),
        ("Siamo andati a Roma con il treno e abbiamo visto anche gli scavi.", "it"),
        ("We zijn met de trein naar Gent gegaan en hebben het kasteel gezien.", "nl"),
        ("Fomos de comboio ao Porto e vimos a ponte com os nossos filhos, mas não o rio.", "pt"),
        ("Мы поехали в Казань на поезде и увидели там кремль.", "ru"),
        ("Πήγαμε στην Αθήνα με το τρένο και είδαμε την Ακρόπολη. " * 3, "other"),
    ],
)
def test_language_detection(text, expected_code):
    assert detect_language(text) == expected_code


@pytest.mark.parametrize(
    ("text", "script"), [("我们坐火车去了北京。", "Chinese"), ("เราไปเชียงใหม่โดยรถไฟ", "Thai")]
)
def test_unspaced_script_raises_or_warns(text, script, caplog):
    with pytest.raises(InputError, match=f"{script} script.*cannot segment"):
        detect_language(text)
    assert detect_language(f"We went there by train, and it was on time. {text}") == "en"
    assert script in caplog.text


@pytest.mark.parametrize(
    ("code", "expected_message"), [("zh-CN", "cannot segment"), ("jp", "no analyzer.* ja,")]
)
def test_unsupported_language_is_rejected(code, expected_message):
    with pytest.raises(InvalidRequestError, match=expected_message):
        load_language(code)


@pytest.mark.parametrize(
    ("code", "sentences"),
    [
        (
            "de",
            ["Am 3. Oktober kam Dr. Öztürk, z.B. mit ca. 20 Gästen.", "„Über alles!“", "Ärger gab es nie."],
        ),
        ("es", ["El Sr. Núñez llegó.", "¿Qué quería?", "¡Nada!", "Él se fue."]),
        ("ru", ["А. С. Пушкин жил в г. Москве, т.е. не здесь.", "Это так.", "Он писал стихи."]),
        ("other", ["हम दिल्ली गए।", "वहाँ गर्मी थी।"]),
        ("en", ["It is a fine car!", "😀 We like it."]),
    ],
)
def test_language_specific_sentence_splitting(code, sentences):
    assert load_language(code).split_sentences(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("code", "text", "expected_tokens"),
    [
        ("de", "Online-marketing für Škoda", "Online-marketing für Škoda"),
        ("fr", "l'Italie et aujourd'hui", "l' Italie et aujourd'hui"),
        ("ru", "«Ростов-на-Дону», C++", "« Ростов-на-Дону » , C++"),
        ("other", "हिन्दी, दिल्ली।", "हिन्दी , दिल्ली ।"),
        ("en", "Honda🚗, Ford 👨‍🔧 and Fiat❤️", "Honda , Ford and Fiat"),
    ],
)
def test_language_specific_tokenization(code, text, expected_tokens):
    assert tokenize_sentence(text, code) == expected_tokens.split()


def test_overlong_sentence_is_split_at_spaces():
    text = " ".join(["Honda and Ford"] * 2000)
    sentences = load_language("en").split_sentences(text)
    assert " ".join(sentences) == text
    assert max(map(len, sentences)) <= MAX_SENTENCE_LENGTH < len(text)


@pytest.mark.parametrize("code", ["en", "ja", "de", "fr", "other"])
@given(st.text(st.one_of(st.characters(codec="utf-8"), st.sampled_from(" .\nAb!。の")), max_size=200))
def test_sentence_splitting_preserves_every_letter_in_order(code, text):
    text = text.replace(">", "")  # a quote prefix is removed together with the initials before it
    joined_sentences = "".join(load_language(code).split_sentences(text))
    assert list(filter(str.isalnum, joined_sentences)) == list(filter(str.isalnum, text))


@pytest.mark.parametrize("code", ["en", "ja", "de", "fr", "other"])
@given(st.text(st.one_of(st.characters(codec="utf-8"), st.sampled_from(" .\n>A's/。の")), max_size=200))
def test_tokenization_gives_one_boundary_per_sentence(code, text):
    language = load_language(code)
    sentences = language.split_sentences(text)
    tokenized = language.tokenize(sentences)
    assert (tokenized.token_ids == 0).sum() == len(sentences) + 1
    assert all(surface and surface == surface.strip() for surface in tokenized.surface_forms[1:])
    for surface, tag in zip(tokenized.surface_forms, tokenized.tags, strict=True):
        assert language.compute_flags(surface, tag) >= 0

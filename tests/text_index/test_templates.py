"""The two encodings that rest on `align_tokens`: sentence templates and token boundaries."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ilk.indexing.token_boundaries import decode_tokenization, encode_tokenization
from ilk.storage.array_store import StringArray
from ilk.text_index.templates import MAX_SEARCH_BYTES, align_tokens, decode_templates, encode_templates

OVERLONG_WORD = "x" * (MAX_SEARCH_BYTES + 1)
EDGE_CASES = ["a", "A", "an", "An a", "(", ".", " ", "", "\0", "é", "É", "車", "@", "`", OVERLONG_WORD]
fragments = st.sampled_from(EDGE_CASES) | st.text(st.characters(), max_size=3)


@st.composite
def tokenized_texts(draw):
    """Sentence texts, surface forms and token ids. A text usually spells its tokens, but need not."""
    forms = ["", *draw(st.lists(fragments, min_size=1, max_size=8))]
    # A token is its id, the separator before it, and optionally other text in place of its surface form.
    tokens = st.tuples(st.integers(1, len(forms) - 1), st.sampled_from(["", " "]), st.none() | fragments)
    texts = []
    token_ids = [0]
    for sentence in draw(st.lists(st.lists(tokens, max_size=6), max_size=4)):
        text = ""
        for token_id, separator, replacement in sentence:
            text += separator + (forms[token_id] if replacement is None else replacement)
            token_ids.append(token_id)
        texts.append(text)
        token_ids.append(0)
    return StringArray.from_strings(texts), StringArray.from_strings(forms), np.array(token_ids, np.int32)


@given(tokenized_texts(), st.randoms())
def test_text_round_trips_through_templates(tokenized_text, random):
    texts, surface_forms, token_ids = tokenized_text
    token_ids = token_ids[1:]
    forms = surface_forms.to_list()[1:]
    # A token's name may differ from its surface form, as that of an alias does.
    token_names = [random.choice([form, form, form.swapcase(), form[:-1], *forms]) for form in forms]
    names = StringArray.from_strings(["", *token_names])
    positions = align_tokens(texts.data, token_ids, surface_forms, ignore_initial_case=True)
    templates = encode_templates(texts.data, token_ids, positions, names)
    assert decode_templates(templates.tobytes(), token_ids, names) == texts.to_list()


@given(tokenized_texts())
def test_tokenization_round_trips_through_boundaries(tokenized_text):
    texts, surface_forms, token_ids = tokenized_text
    boundaries, residual_forms = encode_tokenization(texts.data, token_ids, surface_forms)
    decoded_ids, decoded_forms = decode_tokenization(boundaries, texts.to_list(), residual_forms)
    assert decoded_ids.tolist() == token_ids.tolist()
    assert decoded_forms == surface_forms.to_list()


def test_template_of_plain_prose_is_mostly_placeholders():
    text = StringArray.from_strings(["The cars, the car."]).data
    names = StringArray.from_strings(["", "the", "car", ",", "."])
    token_ids = np.array([1, 2, 3, 1, 2, 4, 0], np.int32)
    positions = align_tokens(text, token_ids, names, ignore_initial_case=True)
    assert encode_templates(text, token_ids, positions, names).tobytes() == b"\xf8\xf8s\xf8\xf8\xf8\xf8\0"


def test_boundaries_of_plain_prose_need_no_corrections():
    text = StringArray.from_strings(["The cars, the car."]).data
    surface_forms = StringArray.from_strings(["", "The", "cars", ",", "the", "car", "."])
    token_ids = np.array([0, 1, 2, 3, 4, 5, 6, 0], np.int32)
    boundaries, residual_forms = encode_tokenization(text, token_ids, surface_forms)
    assert not boundaries.boundary_corrections.any()
    assert not boundaries.start_corrections.any()
    assert len(boundaries.unaligned_index_deltas) == 0
    assert not any(residual_forms)

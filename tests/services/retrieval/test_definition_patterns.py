import pytest

from ilk.arrays import RaggedArray
from ilk.features.sparse_rows import decode_rows
from ilk.storage.index_directory import IndexDirectory
from ilk.text_index.lexicon import Lexicon

BACKGROUND_SENTENCES = [
    "We saw the capital of the state.",
    "They like a capital.",
    "We went to Juneau in May.",
]


@pytest.mark.parametrize(
    "sentence",
    [
        "Juneau is the capital of Alaska.",
        "We flew to Juneau, the capital of Alaska.",
        "We flew to Juneau (capital) today.",
        "The capital of Alaska is Juneau.",
        "We like the capital Juneau.",
    ],
)
def test_definition_pattern_extracts_hypernym(build_test_index, sentence):
    version = IndexDirectory(build_test_index([sentence, *BACKGROUND_SENTENCES])).open_version()
    lexicon = version.get_component(Lexicon)
    (term,) = lexicon.find_candidate_terms("Juneau")
    _, columns, offsets = decode_rows(*version.load_record("kinds.rows", RaggedArray))
    hypernyms = RaggedArray(offsets, columns).get_row(term)
    assert [lexicon.get_name(hypernym) for hypernym in hypernyms] == ["capital"]

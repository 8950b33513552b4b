import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import ilk
from ilk.errors import InputError
from ilk.orchestrator.build_runner import build_index
from ilk.orchestrator.expansion_loop import METHODS
from ilk.parsers.document import Document
from ilk.services.classes import list_merging
from ilk.storage.index_directory import IndexDirectory
from ilk.storage.sorted_runs import concatenate_slices
from tests.synthetic_corpus import CLASS_MEMBERS, generate_documents


def test_any_number_of_workers_gives_the_same_index(tmp_path):
    """A version is named by the hash of all its arrays, the topic models among them."""
    names = set()
    for workers in (1, 2):
        documents = (Document(**record) for record in generate_documents(300))
        names.add(build_index(documents, tmp_path / str(workers), {"shard_bytes": 25_000}, workers).name)
    assert len(names) == 1
    fruits = ilk.open(tmp_path / "2").expand(CLASS_MEMBERS["fruit"][:3], top=9)
    assert {entity.name for entity in fruits.entities} == set(CLASS_MEMBERS["fruit"][3:])


SMALL_BATCH_SIZES = {
    "storage.sorted_runs.MIN_KEYS_PER_RUN": 0,
    "storage.workspace.SUM_KEYS_PER_RANGE": 200,
    "storage.workspace.ROWS_PER_PARTITION": 100,
    "storage.global_ids.KEYS_PER_RANGE": 100,
    "extraction.span_detector.SHARDS_PER_PARTITION": 1,
    "extraction.alias_evidence.BATCH_SIZE": 3,
    "services.classes.list_merging.LISTS_PER_BATCH": 20,
    "services.classes.list_merging.ENTRIES_PER_BATCH": 50,
    "services.classes.cooccurrence.LIST_VISITS_PER_PARTITION": 100,
    "services.retrieval.lexical_features.NAMES_PER_BATCH": 30,
}


def test_smaller_batches_give_the_same_index_and_bound_what_a_step_holds(tmp_path, monkeypatch):
    """One site has most lists, and all of them share an item."""
    rng = random.Random(0)
    names = [*CLASS_MEMBERS["car"], *CLASS_MEMBERS["fruit"], "Out of the Blue"]
    documents = [Document(**record) for record in generate_documents(100)]
    for document_index in range(200):
        html = "<h2>Things</h2><ul><li>Honda<li>" + "<li>".join(rng.sample(names, rng.randint(1, 4)))
        documents.append(
            Document(
                f"page{document_index}", html, "", "html", rng.choice(["", "a.example", *["b.example"] * 5])
            )
        )
    rng.shuffle(documents)
    sizes = []

    def concatenate_and_record(runs, slices):
        values = concatenate_slices(runs, slices)
        sizes.append(len(values))
        return values

    monkeypatch.setattr(list_merging, "concatenate_slices", concatenate_and_record)
    default_version = build_index(documents, tmp_path / "whole", {"shard_bytes": 4000}, 1)
    assert max(sizes) >= len(default_version.load_array("raw.entries")) > 800
    sizes.clear()
    for name, size in SMALL_BATCH_SIZES.items():
        monkeypatch.setattr(f"ilk.{name}", size)
    assert build_index(documents, tmp_path / "ranges", {"shard_bytes": 4000}, 1).name == default_version.name
    assert max(sizes) < 200


def test_a_corpus_with_too_many_sentences_is_refused(build_test_index, monkeypatch):
    monkeypatch.setattr("ilk.extraction.duplicate_sentences.MAX_SENTENCE_COUNT", 2)
    build_test_index(["We like Honda cars a lot.", "We like Ford.", "We like Honda cars a lot."])
    with pytest.raises(InputError, match="up to 2 distinct sentences"):
        build_test_index(["We like Honda.", "We like Ford.", "We like Kia."])


def test_the_language_is_that_of_the_whole_input_though_workers_began_in_another(tmp_path):
    documents = [Document(**record) for record in generate_documents(6)]
    documents += [
        Document(
            str(document_index), f"私は{document_index}個のりんご、みかん、バナナなどの果物が好きです。" * 9
        )
        for document_index in range(12)
    ]
    serial, parallel = (
        build_index(documents, tmp_path / str(workers), {"shard_bytes": 1000}, workers) for workers in (1, 2)
    )
    assert (parallel.name, parallel.metadata["language"]) == (serial.name, "ja")


@pytest.mark.parametrize("texts", [[], [""], ["... !!! 123"], ["the of and"]])
def test_a_corpus_without_terms_is_an_error_and_leaves_nothing(build_test_index, tmp_path, texts):
    with pytest.raises(InputError, match="corpus is empty"):
        build_test_index(texts)
    assert not (tmp_path / "index-0").exists()


def test_a_shard_of_only_duplicate_sentences_builds(tmp_path):
    texts = ["We compared Honda, Ford and Toyota."] * 3 + ["?"]
    documents = (Document(str(document_index), text) for document_index, text in enumerate(texts))
    build_index(documents, tmp_path / "index", {"shard_bytes": 1}, 1)
    assert {"Ford", "Toyota"} <= {
        entity.name for entity in ilk.open(tmp_path / "index").expand("Honda").entities
    }


text_fragments = st.one_of(
    st.sampled_from(
        [
            "Ab",
            "Cd Ef",
            "gh",
            "the",
            "of",
            "and",
            "is a",
            ",",
            ".",
            "\n",
            "(",
            ")",
            '"',
            "7",
            "'s",
            "の",
            "東京",
        ]
    ),
    st.text(max_size=4),
)


@pytest.mark.parametrize("language", ["en", "ja"])
@settings(max_examples=8, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(text_fragments, max_size=40).map(" ".join), max_size=5))
def test_any_small_corpus_builds_and_answers_by_every_method(build_test_index, language, texts):
    index = build_test_index([*texts, "Honda", "Ford"], language=language)
    assert IndexDirectory(index).open_version().metadata["terms"] >= 2
    for method in METHODS:
        expansion = ilk.open(index).expand("Honda", negatives="Ford", method=method)
        assert all(0 <= entity.score <= 1 for entity in expansion.entities)

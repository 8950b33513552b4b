"""Skip-gram vectors (Mikolov et al. 2013) of an index's terms, trained by gensim."""

import tempfile
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from ilk.arrays import FloatArray, IntArray, normalize_l2
from ilk.storage.index_version import IndexVersion
from ilk.text_index.sentence_store import SentenceStore


def load_token_ids(version: IndexVersion) -> IntArray:
    """Return the token ids of all sentences, concatenated. Token 0 is the sentence boundary."""
    sentence_ids = np.arange(version.metadata["sentences"])
    return version.get_component(SentenceStore).get_token_ids(sentence_ids).values


def train_skipgram(version: IndexVersion, workers: int = 1) -> KeyedVectors:
    """Return vectors keyed by name, so that they stay valid after a rebuild that changes the term ids."""
    names = version.load_strings("symbol.names").to_list()
    # The training text has token ids as its words, one sentence a line, and no punctuation.
    token_texts = [
        f"{token_id} " if any(map(str.isalnum, name)) else "" for token_id, name in enumerate(names)
    ]
    token_texts[0] = "\n"
    # gensim's workers scale with the cores only when they read a file.
    with tempfile.NamedTemporaryFile("w") as text_file:
        text_file.writelines(map(token_texts.__getitem__, memoryview(load_token_ids(version))))
        text_file.flush()
        model = Word2Vec(
            corpus_file=text_file.name,
            sg=1,
            vector_size=100,
            window=5,
            epochs=5,
            min_count=3,
            workers=workers,
        )
    vectors_by_name = KeyedVectors(model.wv.vector_size)
    vectors_by_name.add_vectors(
        [names[int(token_id)] for token_id in model.wv.index_to_key], model.wv.vectors
    )
    return vectors_by_name


def load_or_train_skipgram(version: IndexVersion, cache_file: Path, workers: int = 1) -> KeyedVectors:
    if not cache_file.exists():
        temporary_file = cache_file.with_suffix(".pending")
        train_skipgram(version, workers).save(str(temporary_file), separately=[])
        temporary_file.replace(cache_file)
    return KeyedVectors.load(str(cache_file))


def compute_term_vectors(version: IndexVersion, skipgram: KeyedVectors) -> FloatArray:
    """Return a centered unit vector for each term, or zeros for a term that is too rare to have one."""
    term_count = len(version.load_array("term.counts"))
    names = version.load_strings("symbol.names").get_range(0, term_count)
    rows = np.array([skipgram.key_to_index.get(name, -1) for name in names])
    centered_vectors = skipgram.vectors[rows] - skipgram.vectors.mean(axis=0)
    return normalize_l2(centered_vectors) * (rows >= 0)[:, None]

"""Part-of-speech tags and entity types from a spaCy pipeline. The `spacy` extra installs spaCy."""

from collections import Counter
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ilk.errors import SetupError
from ilk.languages.base import ENTITY_TYPE_SEPARATOR, USER_TERM_TAG, TokenizedText

if TYPE_CHECKING:
    import spacy

MAX_TAGGED_TOKENS = 1000  # per sentence; the rest of a longer sentence is not tagged


@cache
def load_spacy_pipeline(name: str) -> spacy.Language:
    """Return the pipeline with this package name or directory path."""
    if not find_spec("spacy"):
        raise SetupError("--spacy needs spaCy. Install ilk with its `spacy` extra.")
    import spacy

    try:
        return spacy.load(name, disable=["parser", "lemmatizer"])
    except OSError:
        raise SetupError(
            f'spaCy cannot load the pipeline "{name}". Install it, or pass the path of its directory.'
        ) from None


def apply_spacy_tags(text: TokenizedText, pipeline_name: str | None) -> TokenizedText:
    """Return `text` with each word's most frequent spaCy tag, or unchanged if there is no pipeline."""
    if not pipeline_name:
        return text
    pipeline = load_spacy_pipeline(pipeline_name)
    from spacy.tokens import Doc

    boundaries = np.flatnonzero(text.token_ids == 0)
    sentences = [
        text.token_ids[start + 1 : end][:MAX_TAGGED_TOKENS].tolist() for start, end in pairwise(boundaries)
    ]
    documents = pipeline.pipe(
        Doc(pipeline.vocab, words=[text.surface_forms[token_id] for token_id in sentence])
        for sentence in sentences
    )
    tag_counts: Counter[tuple[int, str]] = Counter()
    for sentence, document in zip(sentences, documents, strict=True):
        for token_id, token in zip(sentence, document, strict=False):
            part_of_speech = token.pos_ or token.tag_ or text.tags[token_id]
            tag_counts[token_id, f"{part_of_speech}{ENTITY_TYPE_SEPARATOR}{token.ent_type_}"] += 1

    most_frequent_tags: dict[int, str] = {}
    for (token_id, tag), _ in tag_counts.most_common():
        most_frequent_tags.setdefault(token_id, tag)
    tags = [
        tag if tag == USER_TERM_TAG else most_frequent_tags.get(token_id, tag)
        for token_id, tag in enumerate(text.tags)
    ]
    return text._replace(tags=tags)

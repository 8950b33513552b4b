"""Find more of the same kind.

>>> corpus = ilk.open("posts/")  # doctest: +SKIP
>>> corpus.expand(["Honda", "Toyota"]).entities[0].name  # doctest: +SKIP
'Nissan'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ilk.errors import IlkError
from ilk.numba_cache import ensure_numba_cache

if TYPE_CHECKING:
    from ilk.api.corpus import Corpus
    from ilk.api.loading import build, open
    from ilk.api.results import Entity, Evidence, Expansion, Member, RawList, Sense, Senses

__all__ = [
    "Corpus",
    "Entity",
    "Evidence",
    "Expansion",
    "IlkError",
    "Member",
    "RawList",
    "Sense",
    "Senses",
    "build",
    "open",
]

ensure_numba_cache()

# Imported on first use, so that `ilk --help` does not wait for NumPy.
_MODULE_BY_NAME = {
    "Corpus": "corpus",
    "Entity": "results",
    "Evidence": "results",
    "Expansion": "results",
    "Member": "results",
    "RawList": "results",
    "Sense": "results",
    "Senses": "results",
    "build": "loading",
    "open": "loading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'ilk' has no attribute {name!r}")
    return getattr(import_module(f"ilk.api.{_MODULE_BY_NAME[name]}"), name)

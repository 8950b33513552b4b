"""Saved sets, and exports for other tools."""

from ilk.sets.exports import export
from ilk.sets.model import SavedSet
from ilk.sets.review import Review, review
from ilk.sets.set_file import SetFile

__all__ = ["Review", "SavedSet", "SetFile", "export", "review"]

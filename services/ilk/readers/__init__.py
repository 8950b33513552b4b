"""Readers that convert files, directories, URLs and Python objects to documents, one module per format."""

from ilk.readers.context import ReadContext
from ilk.readers.inputs import InputReader

__all__ = ["InputReader", "ReadContext"]

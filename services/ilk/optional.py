"""Checks for libraries that a plain `pip install` does not provide."""

from importlib.util import find_spec

from ilk.errors import SetupError


def require_gensim(purpose: str) -> None:
    """Raise SetupError, with `purpose` as the subject of its message, unless gensim is installed.

    This does not import gensim, which is slow. PyPI has no build of it for the supported Python versions.
    """
    if find_spec("gensim") is None:
        raise SetupError(
            f"{purpose} needs gensim. On Python 3.14, run `conda install -c conda-forge gensim`, "
            "or `make install` in a clone of ilk."
        )

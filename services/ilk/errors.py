"""The exceptions that ilk raises deliberately. A message says what happened and what to do next."""

from collections.abc import Sequence


class IlkError(Exception):
    """The base class of ilk's exceptions. `code` is the name of the matching gRPC status code."""

    code = "INTERNAL"


class InvalidRequestError(IlkError):
    """A request or an option is malformed, contradicts itself or exceeds a limit."""

    code = "INVALID_ARGUMENT"


class InputError(IlkError):
    """The files of a corpus cannot be read as documents."""

    code = "INVALID_ARGUMENT"


class NotFoundError(IlkError):
    """A term, an index or a version does not exist."""

    code = "NOT_FOUND"


class SetupError(IlkError):
    """A precondition is not met: something has to be installed, built or moved first."""

    code = "FAILED_PRECONDITION"


class CorruptIndexError(IlkError):
    """The files of an index differ from what the build wrote."""

    code = "DATA_LOSS"


def format_unknown_name(name: str, suggestions: Sequence[str]) -> str:
    """Return the message for a `name` that matches no term, with any spelling `suggestions`."""
    message = f'"{name}" is not a term of this corpus.'
    if not suggestions:
        return message
    alternatives = " or ".join(f'"{suggestion}"' for suggestion in suggestions)
    return f"{message} Did you mean {alternatives}?"

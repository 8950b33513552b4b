"""The `ilk` command. Command modules import anything heavy only when they run, to keep --help fast."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from errno import ENOSPC

from ilk.cli import (
    expand_commands,
    index_commands,
    job_commands,
    report_commands,
    review_commands,
    sense_commands,
    server_commands,
)
from ilk.errors import IlkError

COMMANDS = [
    *index_commands.COMMANDS,
    *expand_commands.COMMANDS,
    *sense_commands.COMMANDS,
    *report_commands.COMMANDS,
    *review_commands.COMMANDS,
    *server_commands.COMMANDS,
    *job_commands.COMMANDS,
]
# As a shell reports a process that a signal ended: 128 plus the signal's number.
EXIT_INTERRUPTED = 130
EXIT_BROKEN_PIPE = 141


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ilk", description="Find more of the same kind in your own documents."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        subparser = subparsers.add_parser(command.name, help=command.summary, description=command.summary)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def _format_error(error: Exception) -> str:
    """Return the message of `error` on one line."""
    # NumPy reports a partial write as "N requested and M written", without an errno.
    if isinstance(error, OSError) and (error.errno == ENOSPC or str(error).endswith(" written")):
        return "A file could not be written: the disk is full. Free some space, and run this again."
    return " ".join(str(error).split())


def main(argv: Sequence[str] | None = None) -> int:
    # The matrices here are small: threads only slow them, and would change the last digits of sums.
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its log lines are not JSON, and repeat our errors
    atexit.register(gc.freeze)  # or collecting Numba's objects at exit would add a tenth of a second
    arguments = _build_parser().parse_args(argv)
    try:
        exit_status = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python flushes again at exit
        return EXIT_BROKEN_PIPE
    except (IlkError, OSError) as error:
        print(f"ilk: {_format_error(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    return exit_status or 0

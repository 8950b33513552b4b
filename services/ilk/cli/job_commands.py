"""The arguments of `ilk jobs`. Its actions are in job_actions.py, which is slow to import."""

from argparse import ArgumentParser, Namespace

from ilk.cli.command import BATCH_HELP, Command
from ilk.cli.index_commands import add_build_options

_ACTION_SUMMARIES = {
    "submit": "queue a batch of expansions and senses, and print the job's id",
    "build": "queue a build, and print the job's id",
    "result": "print a batch's replies, one a line, in order",
    "status": "print a job's state and progress, as JSON",
    "list": "print the jobs, the newest first, as JSON lines",
    "cancel": "stop a job, and keep the replies that it has",
    "expire": "stop a job, and free its results",
}


def _add_jobs_arguments(parser: ArgumentParser) -> None:
    subparsers = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    for action, summary in _ACTION_SUMMARIES.items():
        subparser = subparsers.add_parser(action, help=summary, description=summary)
        add = subparser.add_argument
        match action:
            case "submit":
                add("source", metavar="SOURCE", help="an index, documents, or grpc://HOST:PORT/CORPUS")
                add("--batch", metavar="FILE", required=True, help=BATCH_HELP)
            case "build":
                add_build_options(subparser, "files and directories, as the workers see them")
            case "list":
                add("--count", metavar="N", type=int, default=100, help="default: 100")
            case _:
                add("id", metavar="ID")
        if action in ("submit", "build"):
            add("--key", default="", help="the job's id; the same job under the same key is queued once")
        if action in ("result", "status"):
            add("--wait", action="store_true", help="wait for the job to end")
        add("--server", metavar="grpc://HOST:PORT", help="call this server, and not Redis at ILK_REDIS_URL")


def _run_jobs(arguments: Namespace) -> int | None:
    from ilk.cli.job_actions import ACTIONS

    return ACTIONS[arguments.action](arguments)


COMMANDS = [
    Command(
        "jobs", "Submit batches and builds to the queue, and follow them.", _add_jobs_arguments, _run_jobs
    )
]

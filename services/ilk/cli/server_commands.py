"""`ilk serve`, `ilk worker` and `ilk health`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ilk.cli.command import Command
from ilk.errors import InvalidRequestError
from ilk.jobs import QUEUES
from ilk.rpc.service_registry import HOSTS

_METRICS_HELP = "the address for Prometheus to scrape (default: ILK_METRICS, or none)"


def _add_serve_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("indexes", metavar="INDEX", type=Path, nargs="*", help="a corpus is named after its index directory")
    add(
        "--folder",
        metavar="DIRECTORY",
        dest="parent_directories",
        type=Path,
        action="append",
        default=[],
        help="serve every index in this directory, also those built later",
    )
    add("--only", metavar="SERVICE", choices=HOSTS, help=f"one of {', '.join(HOSTS)} (default: all)")
    add("--listen", metavar="HOST:PORT", help="default: ILK_LISTEN, or 127.0.0.1:50051")
    add("--metrics", metavar="HOST:PORT", help=_METRICS_HELP)


def _run_serve(arguments: Namespace) -> None:
    from ilk.cli.server_process import run_server
    from ilk.rpc.settings import load_settings

    settings = load_settings(listen=arguments.listen, metrics=arguments.metrics)
    run_server(arguments.indexes, arguments.parent_directories, arguments.only, settings)


def _add_worker_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--queue", metavar="NAME", choices=QUEUES, action="append", help="queries or builds (default: both)")
    add("--concurrency", metavar="N", type=int, help="tasks to run at once (default: one for each core)")
    add("--metrics", metavar="HOST:PORT", help=_METRICS_HELP)


def _run_worker(arguments: Namespace) -> int:
    from joblib import cpu_count

    from ilk.jobs.worker import run_worker
    from ilk.rpc.settings import load_settings

    if arguments.concurrency is not None and arguments.concurrency < 1:
        raise InvalidRequestError("--concurrency must be at least 1.")
    settings = load_settings(metrics=arguments.metrics)
    return run_worker(arguments.queue or QUEUES, arguments.concurrency or cpu_count(), settings)


def _add_health_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("server", metavar="HOST:PORT", help="a gRPC address")


def _run_health(arguments: Namespace) -> None:
    from ilk.api.loading import Address
    from ilk.rpc.client import check_health, create_channel
    from ilk.rpc.settings import load_settings

    address = Address.from_url(arguments.server)
    check_health(create_channel(address.server, load_settings(), address.tls), address.server)
    print("SERVING")


COMMANDS = [
    Command(
        "serve",
        "Answer over gRPC, as one process or as one service of several.",
        _add_serve_arguments,
        _run_serve,
    ),
    Command("worker", "Run queued batches and builds.", _add_worker_arguments, _run_worker),
    Command(
        "health",
        "Ask a server whether it is serving. The exit status is 0 if it is.",
        _add_health_arguments,
        _run_health,
    ),
]

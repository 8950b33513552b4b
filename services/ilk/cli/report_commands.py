"""`ilk topics` and `ilk evaluate`: reports on a corpus's topic models, and on a method's accuracy."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ilk.cli.command import (
    Command,
    add_format_argument,
    add_source_argument,
    choose_output_format,
    open_corpus,
)
from ilk.cli.output import print_fields, print_notice, write_json

if TYPE_CHECKING:
    from ilk.evaluation import Report

MAX_SHOWN_ABSENT_MEMBERS = 5


def _add_topics_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_source_argument(parser)
    add("--model", choices=["lda", "um"], default="lda", help="LDA (default) or Unigram Mixtures")
    add("--words", metavar="N", type=int, default=10, help="words for each topic (default: 10)")
    add_format_argument(parser)


def _run_topics(arguments: Namespace) -> None:
    topics = open_corpus(arguments.source).topics(arguments.model, arguments.words)
    output_format = choose_output_format(arguments)
    if output_format == "json":
        write_json({"topics": [topic.to_dict() for topic in topics]})
        return
    rows = [
        (str(topic.number), f"{topic.share:.1%}", f"{topic.coherence:.2f}", ", ".join(topic.words))
        for topic in topics
    ]
    if output_format == "text":
        for row in rows:
            print_fields(*row)
    else:
        from ilk.cli.tables import print_rows

        print_rows(["topic", "share", "coherence", "words"], rows)


def _add_evaluate_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_source_argument(parser)
    add("file", metavar="FILE", type=Path, help="a text file with one member a line, or a suite in JSON")
    add("--mode", metavar="MODE", default="seeds", help="seeds (default), guided, review or reject")
    add("--method", metavar="M", default="fused", help="any method of `ilk expand` or `ilk senses`")
    add("--seeds", metavar="N", type=int, default=3, help="seeds to draw if FILE has no queries (default: 3)")
    add("--queries", metavar="N", type=int, default=5, help="queries to draw for each class (default: 5)")
    add_format_argument(parser)


def _tabulate_report(report: Report) -> list[list[str]]:
    """Return the headings, a row for each class, and a row of means."""
    metric_names = list(report.means)
    rows = [["class", *metric_names]]
    for class_name, metrics in [*report.by_class.items(), ("all", report.means)]:
        cells = [f"{metrics[name]:.3f}" if name in metrics else "" for name in metric_names]
        rows.append([class_name, *cells])
    return rows


def _run_evaluate(arguments: Namespace) -> None:
    from ilk.evaluation import Suite, evaluate

    suite = Suite.load(arguments.file)  # first, so that an invalid file does not wait for a build
    report = evaluate(
        open_corpus(arguments.source),
        suite,
        mode=arguments.mode,
        method=arguments.method,
        seeds=arguments.seeds,
        queries=arguments.queries,
    )
    if report.absent:
        names = ", ".join(report.absent[:MAX_SHOWN_ABSENT_MEMBERS])
        if len(report.absent) > MAX_SHOWN_ABSENT_MEMBERS:
            names += ", …"
        print_notice(f"Members that are not terms here count as missed ({len(report.absent):,}): {names}")
    for error in report.errors:
        print_notice(f"A query scored 0: {error}")

    output_format = choose_output_format(arguments)
    if output_format == "json":
        write_json(report.to_dict())
    elif output_format == "text":
        for row in _tabulate_report(report):
            print_fields(*row)
    else:
        from ilk.cli.tables import print_metrics

        headings, *rows = _tabulate_report(report)
        print_metrics(headings, rows)


COMMANDS = [
    Command(
        "topics",
        "Show each topic's characteristic words and its coherence.",
        _add_topics_arguments,
        _run_topics,
    ),
    Command(
        "evaluate", "Score a method against your own known answers.", _add_evaluate_arguments, _run_evaluate
    ),
]

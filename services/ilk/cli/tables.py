"""Results as tables for a terminal. Users' text is sanitized and wrapped in `Text`, so it is never markup."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from ilk.api.results import Entity, Evidence, Expansion, RawList, Senses
from ilk.cli.output import sanitize_text

if TYPE_CHECKING:
    from ilk.sets.entries import Entry
    from ilk.sets.review import Review

EVIDENCE_CONTEXT_LENGTH = 70  # characters shown on each side of a name
MAX_SHOWN_ALIASES = 3
MAX_SHOWN_ITEMS = 12  # of a raw list


def _format_text(text: str, style: str = "") -> Text:
    return Text(sanitize_text(text), style)


def _format_evidence(evidence: Evidence) -> Text:
    text = sanitize_text(evidence.text)
    window_start = max(evidence.start - EVIDENCE_CONTEXT_LENGTH, 0)
    window_end = evidence.end + EVIDENCE_CONTEXT_LENGTH
    return Text.assemble(
        "…" if window_start > 0 else "",
        text[window_start : evidence.start],
        (text[evidence.start : evidence.end], "bold"),
        text[evidence.end : window_end],
        "…" if window_end < len(text) else "",
        _format_text(f" [{evidence.document_id}]", "dim"),
    )


def _format_name(entity: Entity | Entry) -> Text:
    """Return the name, above the aliases that differ from it and each other by more than case."""
    aliases = {alias.lower(): alias for alias in entity.aliases if alias.lower() != entity.name.lower()}
    lines = [_format_text(entity.name, "bold")]
    if aliases:
        lines.append(_format_text(", ".join(list(aliases.values())[:MAX_SHOWN_ALIASES]), "dim"))
    return Text("\n").join(lines)


def _format_class(label: str, names: list[str]) -> Text:
    return Text.assemble(_format_text(f"{label or 'class'}: ", "bold"), _format_text(", ".join(names)))


def _format_items(raw_list: RawList) -> str:
    shown_items = ", ".join(raw_list.items[:MAX_SHOWN_ITEMS])
    hidden_count = len(raw_list.items) - MAX_SHOWN_ITEMS
    return f"{shown_items} and {hidden_count} more" if hidden_count > 0 else shown_items


def print_rows(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=box.HORIZONTALS)
    for row in rows:
        table.add_row(*map(_format_text, row))
    Console(highlight=False).print(table)


def print_metrics(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a row for each class, and under a rule the last row, which holds the means."""
    table = Table(box=box.HORIZONTALS, padding=0)
    for column_index, heading in enumerate(headings):
        table.add_column(
            heading.replace("_", "\n"), justify="right" if column_index else "left", overflow="fold"
        )
    *class_rows, mean_row = rows
    for row in class_rows:
        table.add_row(*map(_format_text, row))
    table.add_section()
    table.add_row(*map(_format_text, mean_row))
    Console(highlight=False).print(table)


def print_expansion(expansion: Expansion) -> None:
    console = Console(highlight=False)
    console.print(_format_class(expansion.label, expansion.seeds))
    if expansion.attributes:
        console.print(_format_text(f"attributes: {', '.join(expansion.attributes)}", "dim"))
    for topic in expansion.topics:
        console.print(_format_text(f"topic ({topic.role}): {', '.join(topic.words)}", "dim"))

    table = Table(box=box.HORIZONTALS)
    for heading in ("#", "entity", "score", "round", "evidence"):
        is_text = heading in ("entity", "evidence")
        table.add_column(heading, justify="left" if is_text else "right", overflow="fold")
    accepted_count = len(expansion.accepted)
    for rank, entity in enumerate(expansion.entities, 1):
        evidence = Text("\n").join(map(_format_evidence, entity.evidence))
        cells = (str(rank), _format_name(entity), f"{entity.score:.2f}", str(entity.round), evidence)
        table.add_row(*cells, style=None if entity.accepted else "dim", end_section=rank == accepted_count)
    console.print(table)

    for rival in expansion.rivals:
        console.print(Text.assemble("Rival ", _format_class(rival.label, rival.members), style="dim"))
    if accepted_count < len(expansion.entities):
        console.print(f"The class ends after {accepted_count} entities.")
    elif accepted_count:
        console.print("The class may go on: ask for more with --top.")
    else:
        console.print("Nothing is like these seeds.")


def print_review(review: Review) -> None:
    """Print the members of a saved set, with those that are new or gone since its last run."""
    console = Console(highlight=False)
    console.print(_format_class(review.label, review.saved_set.seeds))
    table = Table("", "member", "reason", Column("frequency", justify="right"), box=box.HORIZONTALS)
    new_names = set(review.new)
    for entry in review.entries:
        if entry.inside:
            change = Text("new" if entry.name in new_names else "", "green")
            reason = {"seed": "seed", "accept": "accepted"}.get(entry.verdict) or f"{entry.score:.2f}"
            table.add_row(change, _format_name(entry), reason, f"{entry.frequency:,}")
    for name in review.gone:
        table.add_row(Text("gone", "red"), _format_text(name, "dim"))
    console.print(table)


def print_senses(senses: Senses) -> None:
    console = Console(highlight=False)
    for sense_number, sense in enumerate(senses.classes, 1):
        title = _format_text(f"{sense_number}. {sense.label}", "bold")
        support = f"  lists: {sense.list_count:,}, domains: {sense.domain_count:,}"
        console.print(Text.assemble(title, (support, "dim")))
        lines = [_format_text(", ".join(member.name for member in sense.members))]
        for raw_list in sense.lists:
            lines.append(_format_text(f"[{raw_list.domain}] {_format_items(raw_list)}", "dim"))
        console.print(Padding(Text("\n").join(lines), (0, 0, 1, 3), expand=False))


def print_lists(raw_lists: Iterable[RawList]) -> None:
    rows = [
        (raw_list.pattern, raw_list.domain, raw_list.heading, _format_items(raw_list))
        for raw_list in raw_lists
    ]
    print_rows(["pattern", "domain", "heading", "items"], rows)

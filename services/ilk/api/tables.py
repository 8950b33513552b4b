"""Present results as a pandas data frame, or as an HTML table in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from ilk.errors import SetupError

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_NOTEBOOK_ROWS = 60  # the default of pandas's display.max_rows
# These CSS classes stop a notebook from rendering the text between two dollar signs as a formula.
_NO_MATH_CLASSES = "tex2jax_ignore mathjax_ignore"


def build_data_frame(label: str, results: Iterable[object], columns: Sequence[str]) -> DataFrame:
    """Return a row for each result, with the attributes named in `columns` and a "label" column."""
    try:
        from pandas import DataFrame
    except ImportError:
        raise SetupError("A data frame needs pandas: pip install pandas") from None
    return DataFrame(_extract_rows(results, columns), columns=list(columns)).assign(label=label)


def render_html_table(caption: str, results: Sequence[object], columns: Sequence[str]) -> str:
    """Return a table of the first MAX_NOTEBOOK_ROWS results, with the attributes named in `columns`."""
    header = _render_row("th", columns)
    body = "".join(_render_row("td", row) for row in _extract_rows(results[:MAX_NOTEBOOK_ROWS], columns))
    html = (
        f'<table class="{_NO_MATH_CLASSES}"><caption>{escape(caption)}</caption>'
        f"<thead>{header}</thead><tbody>{body}</tbody></table>"
    )
    omitted_count = len(results) - MAX_NOTEBOOK_ROWS
    if omitted_count > 0:
        html += f"<p>and {omitted_count:,} more</p>"
    return html


def _extract_rows(results: Iterable[object], columns: Sequence[str]) -> list[list[object]]:
    return [[getattr(result, column) for column in columns] for result in results]


def _render_row(cell_tag: str, values: Iterable[object]) -> str:
    cells = (f'<{cell_tag} style="text-align:left">{_render_value(value)}</{cell_tag}>' for value in values)
    return f"<tr>{''.join(cells)}</tr>"


def _render_value(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return "; ".join(map(_render_value, value))
    if isinstance(value, float):
        return f"{value:.2f}"
    if hasattr(value, "_repr_html_"):
        return str(value._repr_html_())
    return escape(str(value))

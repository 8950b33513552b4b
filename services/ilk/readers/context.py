"""The state that all readers share: the user's options, and the report of what was read and skipped."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ilk.errors import InputError, InvalidRequestError
from ilk.readers.decoding import lookup_encoding

MAX_RECORD_LENGTH = 20_000_000  # characters, including markup and escapes
EXCEEDS_RECORD_LIMIT = f"longer than the limit of {MAX_RECORD_LENGTH:,} characters"
MAX_NAME_LENGTH = 200  # characters of an imported list item, or of a name in a name file
MAX_NOTICE_EXAMPLES = 3
MAX_SUMMARY_COLUMNS = 6


def format_count(count: int, noun: str) -> str:
    """Return a phrase such as "1 file" or "2,000 files"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def format_truncated_list(
    items: Sequence[str], max_count: int, total_count: int | None = None, separator: str = ", "
) -> str:
    """Return a phrase such as "a, b, and 3 more". Pass `total_count` if `items` is already truncated."""
    if total_count is None:
        total_count = len(items)
    phrase = separator.join(items[:max_count])
    if total_count > max_count:
        phrase += f"{separator}and {total_count - max_count:,} more"
    return phrase


@dataclass
class ReadContext:
    """The options of one pass over the inputs, and the statistics that the readers collect during it."""

    text_fields: Sequence[str] = ()
    id_field: str | None = None
    encoding: str | None = None
    format: str | None = None
    skip_bad: bool = False
    suggest_skip_bad: bool = True  # false for commands that have no --skip-bad option

    def __post_init__(self) -> None:
        self.document_count = 0
        self.duplicate_id_count = 0
        self.file_counts_by_format: Counter[str] = Counter()
        self.text_columns: dict[str, None] = {}  # an ordered set
        # Both are keyed by (template, noun).
        self._notice_counts: Counter[tuple[str, str]] = Counter()
        self._notice_examples: dict[tuple[str, str], list[str]] = defaultdict(list)
        if self.encoding and lookup_encoding(self.encoding) is None:
            raise InvalidRequestError(
                f'There is no encoding "{self.encoding}" that ilk reads. '
                "Common ones are cp1252, utf-16, cp1251 and cp932."
            )

    def add_notice(self, template: str, noun: str, example: str) -> None:
        """Count one occurrence of a notice. The {} in `template` receives the total, as in "3 `noun`s"."""
        self._notice_counts[template, noun] += 1
        examples = self._notice_examples[template, noun]
        if len(examples) < MAX_NOTICE_EXAMPLES:
            examples.append(example)

    def report_skipped(self, noun: str, location: str, reason: str = "") -> None:
        """Count one skipped item, for a notice such as "Skipped 3 `noun`s `reason`: `location`; ..."."""
        self.add_notice(f"Skipped {{}} {reason}".rstrip(), noun, location)

    def report_bad_record(self, location: str, message: str) -> None:
        """Count a record that cannot be read if `skip_bad` is set, and raise InputError otherwise."""
        self._raise_unless_skipping("record", location, message)
        self.report_skipped("bad record", f"{location}: {message}")

    def report_bad_file(self, location: str, message: str) -> None:
        """Count a file that cannot be read further if `skip_bad` is set, and raise InputError otherwise."""
        self._raise_unless_skipping("file", location, message)
        self.add_notice("Skipped the rest of {}", "bad file", f"{location}: {message}")

    def _raise_unless_skipping(self, noun: str, location: str, message: str) -> None:
        if not self.skip_bad:
            advice = f" To skip such {noun}s, add --skip-bad to `ilk build`." if self.suggest_skip_bad else ""
            raise InputError(f"{location}: {message}.{advice}") from None

    def format_summary(self) -> str:
        """Return a sentence such as 'Read 2 documents from 1 csv file, with the text in "body".'"""
        summary = f"Read {format_count(self.document_count, 'document')}"
        if self.file_counts_by_format:
            counts = (
                format_count(count, f"{name} file") for name, count in self.file_counts_by_format.items()
            )
            summary += f" from {', '.join(counts)}"
        if self.text_columns:
            quoted_columns = [f'"{name}"' for name in self.text_columns]
            summary += f", with the text in {format_truncated_list(quoted_columns, MAX_SUMMARY_COLUMNS)}"
        return f"{summary}."

    def format_notices(self) -> list[str]:
        """Return one sentence, with a count and examples, for each type of notice."""
        notices = []
        for (template, noun), count in self._notice_counts.items():
            statement = template.format(format_count(count, noun))
            examples = format_truncated_list(
                self._notice_examples[template, noun], MAX_NOTICE_EXAMPLES, count, "; "
            )
            notices.append(f"{statement}: {examples}.")
        if self.duplicate_id_count:
            notices.append(
                f"Kept {format_count(self.duplicate_id_count, 'document')} with the id of an earlier one. "
                "To tell them apart, name another column with --id-field."
            )
        return notices

    def log_report(self, *extra_notices: str) -> None:
        """Log the summary, and each notice as a warning, which Python prints even without a log handler."""
        logger = logging.getLogger(__name__)
        logger.info(self.format_summary())
        for notice in (*self.format_notices(), *extra_notices):
            logger.warning("".join(character if character.isprintable() else " " for character in notice))

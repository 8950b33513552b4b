"""Export the members of a class in the formats of other tools."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from ilk.api.corpus import Corpus
from ilk.api.results import Expansion
from ilk.errors import InvalidRequestError
from ilk.sets.entries import CorpusTerm, build_entries
from ilk.sets.model import Member, SavedSet
from ilk.sets.review import Review
from ilk.sets.serialization import member_to_dict
from ilk.sets.term_lookup import look_up_terms

_FORMULA_PREFIX = re.compile(r"\s*[=+\-@＝＋－＠]")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_LATIN_WORDS = re.compile(r"[a-zà-öø-ɏ]+( [a-zà-öø-ɏ]+)*", re.IGNORECASE)
_SYNONYM_SYNTAX_CHARACTER = re.compile(r"[\\,=#]")

type _SpacyPattern = str | list[dict[str, str]]


def _replace_control_characters(text: str) -> str:
    return _CONTROL_CHARACTER.sub(" ", text)


def _join_json_lines(records: Iterable[Mapping[str, object]]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _format_text(label: str, members: list[Member]) -> str:
    return "".join(_replace_control_characters(member.name) + "\n" for member in members)


def _escape_csv_cell(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula, even when quoted."""
    cell = _replace_control_characters(text)
    return f"'{cell}" if _FORMULA_PREFIX.match(text) else cell


def _format_csv(label: str, members: list[Member]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(["label", "name", "aliases", "frequency", "case_matters"])
    for member in members:
        aliases = " | ".join(member.aliases)
        text_cells = [_escape_csv_cell(text) for text in (label, member.name, aliases)]
        writer.writerow([*text_cells, member.frequency, member.case_matters])
    return output.getvalue()


def _format_jsonl(label: str, members: list[Member]) -> str:
    return _join_json_lines({"label": label, **member_to_dict(member)} for member in members)


def _build_spacy_patterns(member: Member) -> list[_SpacyPattern]:
    """Return the EntityRuler patterns that match `member`.

    A phrase pattern is tokenized by the user's pipeline, so it works for any name, but is case-sensitive.
    A token pattern can ignore case, but is safe only for names that every tokenizer splits at spaces alone.
    Other case-insensitive names therefore get a phrase pattern for each common casing.
    """
    phrases = list(member.all_names)
    lowercase_names = []
    if not member.case_matters:
        for name in member.all_names:
            if _LATIN_WORDS.fullmatch(name):
                lowercase_names.append(name.lower())
            else:
                phrases += [name.lower(), name.upper(), name.title()]

    patterns: list[_SpacyPattern] = list(dict.fromkeys(phrases))
    for name in dict.fromkeys(lowercase_names):
        patterns.append([{"LOWER": word} for word in name.split()])
    return patterns


def _format_spacy(label: str, members: list[Member]) -> str:
    label_words = re.findall(r"\w+", label)
    entity_label = "_".join(label_words).upper() or "ENTITY"
    return _join_json_lines(
        {"label": entity_label, "pattern": pattern, "id": member.name, "frequency": member.frequency}
        for member in members
        for pattern in _build_spacy_patterns(member)
    )


def _select_distinct_names(member: Member) -> list[str]:
    """Return the name and the aliases of `member`, without case variants unless case matters."""
    name_by_key: dict[str, str] = {}
    for name in member.all_names:
        key = name if member.case_matters else name.lower()
        name_by_key.setdefault(key, name)
    return list(name_by_key.values())


def _escape_synonym(name: str) -> str:
    return _SYNONYM_SYNTAX_CHARACTER.sub(r"\\\g<0>", _replace_control_characters(name))


def _format_synonyms(label: str, members: list[Member]) -> str:
    """Format a Solr or Elasticsearch synonyms file, with a line for each member that has an alias."""
    lines = [f"# {_replace_control_characters(label)}".rstrip()]
    for member in members:
        names = _select_distinct_names(member)
        if len(names) > 1:
            case_note = ", case matters" if member.case_matters else ""
            lines.append(f"# frequency {member.frequency}{case_note}")
            lines.append(", ".join(map(_escape_synonym, names)))
    return "\n".join(lines) + "\n"


class ExportFormat(NamedTuple):
    format_members: Callable[[str, list[Member]], str]
    suffix: str
    file_encoding: str = "utf-8"


EXPORT_FORMATS = {
    "text": ExportFormat(_format_text, ".txt"),
    # Without a byte order mark, Excel decodes a file with the local code page.
    "csv": ExportFormat(_format_csv, ".csv", file_encoding="utf-8-sig"),
    "jsonl": ExportFormat(_format_jsonl, ".jsonl"),
    "spacy": ExportFormat(_format_spacy, ".patterns.jsonl"),
    "synonyms": ExportFormat(_format_synonyms, ".synonyms.txt"),
}


def _collect_expansion_members(expansion: Expansion, corpus: Corpus | None) -> list[Member]:
    """Return the seeds, followed by the accepted entities."""
    term_by_seed = look_up_terms(corpus, expansion.seeds) if corpus else {}
    terms = [
        term_by_seed.get(seed) or CorpusTerm([seed], frequency=0, case_matters=True)
        for seed in expansion.seeds
    ]
    terms += [CorpusTerm.from_entity(entity) for entity in expansion.accepted]
    return [entry.to_member() for entry in build_entries(terms, decisions=[])]


def export(
    result: Expansion | Review | SavedSet, format: str, *, label: str = "", corpus: Corpus | None = None
) -> str:
    """Return the members of `result`, seeds included, as "text", "csv", "jsonl", "spacy" or "synonyms".

    `label` overrides the label of `result`. An Expansion has only the names of its seeds: pass its `corpus`
    to add their aliases and frequencies.
    """
    if format not in EXPORT_FORMATS:
        format_names = ", ".join(EXPORT_FORMATS)
        raise InvalidRequestError(f'There is no format "{format}". The formats are {format_names}.')
    if isinstance(result, SavedSet) and result.stale:
        raise InvalidRequestError(
            "The set has changed since its members were saved. Run it first: ilk set FILE SOURCE --save"
        )
    members = _collect_expansion_members(result, corpus) if isinstance(result, Expansion) else result.members
    return EXPORT_FORMATS[format].format_members(label or result.label, members)

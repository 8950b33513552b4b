"""The operations of the review page on one corpus and one directory of sets, independent of HTTP."""

import re
from itertools import count, islice
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from ilk.api.corpus import Corpus
from ilk.api.json_lines import encode_json
from ilk.api.results import Evidence, Topic
from ilk.errors import IlkError, NotFoundError
from ilk.sets.entries import Entry
from ilk.sets.exports import EXPORT_FORMATS, export
from ilk.sets.model import SavedSet, normalize_names
from ilk.sets.review import Review, review
from ilk.sets.set_file import SET_FILE_SUFFIX, SetExistsError, SetFile
from ilk.sets.term_lookup import resolve_canonical_name
from ilk.v1.terms_pb2 import CompleteTermRequest
from ilk.web.changes import Change
from ilk.web.evidence import collect_evidence

MAX_COMPLETIONS = 8
MAX_DISPLAYED_LISTS = 100
MAX_FILE_STEM_LENGTH = 50  # In characters, each of which takes up to four bytes of a file name.

type JsonObject = dict[str, object]
SetName = Annotated[str, Field(alias="name")]


class FileDownload(NamedTuple):
    file_name: str
    content: bytes


class ReviewApi:
    """The handlers of the routes in `ilk.web.routes`.

    Each parameter is filled from the request's JSON key of the same name, or of its alias if it has one.
    """

    def __init__(self, corpus: Corpus, sets_directory: Path) -> None:
        self._corpus = corpus
        self._sets_directory = sets_directory
        # Holds only the latest review, so that requests for its evidence do not rank again.
        self._review_cache: dict[str, Review] = {}

    def list_sets(self) -> JsonObject:
        summaries = [_summarize_set(path) for path in self._find_set_paths().values()]
        return {"corpus": self._corpus.name, "sets": summaries}

    def complete_term(self, prefix: str) -> JsonObject:
        request = CompleteTermRequest(corpus=self._corpus.name, prefix=prefix, count=MAX_COMPLETIONS)
        response = self._corpus.orchestrator.CompleteTerm(request)
        return {"terms": [{"name": term.name, "frequency": term.frequency} for term in response.terms]}

    def resolve_term(
        self, name: str, context_names: Annotated[list[str], Field(alias="beside")]
    ) -> JsonObject:
        return {"name": resolve_canonical_name(self._corpus, name, context_names)}

    def create_set(self, seeds: list[str], label: str = "") -> JsonObject:
        """Expand `seeds` and save the result in a new file that is named after its label."""
        saved_set = SavedSet(normalize_names(seeds), label)
        result = review(self._corpus, saved_set)
        if result.problem:
            raise NotFoundError(result.problem)
        saved_set.label = result.label
        saved_set.members = result.members

        stem = _slugify(result.label or saved_set.seeds[0])
        for attempt in count(1):
            set_name = stem if attempt == 1 else f"{stem}-{attempt}"
            try:
                SetFile(self._sets_directory / f"{set_name}{SET_FILE_SUFFIX}").create(saved_set)
            except SetExistsError:
                continue
            break
        return {"name": set_name}

    def review_set(self, set_name: SetName, save: bool = False) -> JsonObject:
        result = self._get_set_file(set_name).run(self._corpus, save=save)
        self._review_cache = {set_name: result}
        return _review_to_dict(result)

    def apply_changes(self, set_name: SetName, changes: list[Change], rank: bool = True) -> JsonObject:
        """Save `changes`, then rank again if `rank` is true. The changes survive a failed ranking."""
        with self._get_set_file(set_name).editing() as saved_set:
            undo_records = [change.apply_to(saved_set) for change in changes]
        reply: JsonObject = {
            "undos": [None if record.is_empty else record.to_dict() for record in undo_records]
        }
        if rank:
            try:
                reply["view"] = self.review_set(set_name, save=True)
            except IlkError as error:
                reply["problem"] = f"Saved, but not ranked again. {error}"
        return reply

    def get_evidence(self, set_name: SetName, spellings: list[str]) -> JsonObject:
        """Return a list of evidence sentences for each of `spellings`, in the same order."""
        result = self._review_cache.get(set_name) or self._get_set_file(set_name).run(self._corpus)
        evidence_by_spelling = collect_evidence(self._corpus, result, spellings)
        evidence_lists = [evidence_by_spelling[spelling] for spelling in spellings]
        return {"evidence": [list(map(_evidence_to_dict, evidence)) for evidence in evidence_lists]}

    def export_set(self, set_name: SetName, format: str) -> FileDownload:
        result = self._get_set_file(set_name).run(self._corpus)
        text = export(result, format)
        export_format = EXPORT_FORMATS[format]
        return FileDownload(set_name + export_format.suffix, text.encode(export_format.file_encoding))

    def get_senses(self, term: str) -> JsonObject:
        return self._corpus.senses(term).to_dict()

    def search_lists(self, term: str, pattern: str = "", domain: str = "") -> JsonObject:
        """Return the first raw lists that contain `term`, and whether there are more."""
        fetch_count = MAX_DISPLAYED_LISTS + 1
        matches = self._corpus.lists(term, pattern=pattern, domain=domain, page_size=fetch_count)
        raw_lists = list(islice(matches, fetch_count))
        return {
            "lists": [raw_list.to_dict() for raw_list in raw_lists[:MAX_DISPLAYED_LISTS]],
            "more": len(raw_lists) > MAX_DISPLAYED_LISTS,
        }

    def export_lists(self, term: str, pattern: str = "", domain: str = "") -> FileDownload:
        raw_lists = self._corpus.lists(term, pattern=pattern, domain=domain)
        content = b"".join(encode_json(raw_list.to_dict()) + b"\n" for raw_list in raw_lists)
        return FileDownload(f"{_slugify(term)}.lists.jsonl", content)

    def _find_set_paths(self) -> dict[str, Path]:
        paths = sorted(self._sets_directory.glob(f"*{SET_FILE_SUFFIX}"))
        return {path.stem: path for path in paths if path.is_file()}

    def _get_set_file(self, set_name: str) -> SetFile:
        # The name is looked up and never joined to the directory, which prevents path traversal.
        path = self._find_set_paths().get(set_name)
        if path is None:
            raise NotFoundError(f'There is no set "{set_name}" in {self._sets_directory}.')
        return SetFile(path)


def _slugify(text: str) -> str:
    words = re.findall(r"\w+", text.lower())
    return "-".join(words)[:MAX_FILE_STEM_LENGTH] or "set"


def _summarize_set(path: Path) -> JsonObject:
    try:
        saved_set = SetFile(path).read()
    except (IlkError, OSError) as error:
        return {"name": path.stem, "problem": str(error)}
    return {
        "name": path.stem,
        "label": saved_set.label,
        "seeds": saved_set.seeds,
        "size": len(saved_set.members),
    }


def _review_to_dict(result: Review) -> JsonObject:
    """Return the `Review` type that static/api.js documents."""
    return {
        "label": result.label,
        "new": result.new,
        "gone": result.gone,
        "attributes": result.attributes,
        "odd_seeds": result.odd_seeds,
        "own_cut": result.default_cut,
        "problem": result.problem,
        "seeds": result.saved_set.seeds,
        "own_attributes": result.saved_set.attributes,
        "cut": result.saved_set.cut,
        "entries": [_entry_to_dict(entry) for entry in result.entries],
        "questions": [entry.spellings[0] for entry in result.questions],
        "rivals": [{"label": rival.label, "members": rival.members} for rival in result.rivals],
        "topics": [_topic_to_dict(topic) for topic in result.topics],
    }


def _entry_to_dict(entry: Entry) -> JsonObject:
    return {
        "name": entry.name,
        "spellings": entry.spellings,
        "verdict": entry.verdict,
        "score": entry.score,
        "inside": entry.inside,
        "frequency": entry.frequency,
        "case_matters": entry.case_matters,
    }


def _topic_to_dict(topic: Topic) -> JsonObject:
    return {
        "number": topic.number,
        "role": topic.role,
        "words": topic.words,
        "share": topic.share,
        "coherence": topic.coherence,
    }


def _evidence_to_dict(evidence: Evidence) -> JsonObject:
    return {
        "text": evidence.text,
        "document_id": evidence.document_id,
        "start": evidence.start,
        "end": evidence.end,
    }

"""The results that the methods of `Corpus` return.

The keys in each `to_dict` are the public JSON format of batch replies.
"""

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, Self

from ilk.api.tables import build_data_frame, render_html_table
from ilk.errors import InvalidRequestError
from ilk.v1 import common_pb2, expansion_pb2, senses_pb2

if TYPE_CHECKING:
    from pandas import DataFrame

SCORE_DECIMALS = 4
COHERENCE_DECIMALS = 3

_FRAME_COLUMNS = ("name", "aliases", "score", "accepted", "round", "frequency", "evidence", "case_matters")
_NOTEBOOK_COLUMNS = ("name", "aliases", "score", "accepted", "frequency", "evidence")


@dataclass(slots=True)
class Evidence:
    """A snippet of a document, in which `text[start:end]` is a mention of the entity."""

    text: str
    document_id: str
    start: int
    end: int

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "document_id": self.document_id, "start": self.start, "end": self.end}

    def _repr_html_(self) -> str:
        prefix = escape(self.text[: self.start])
        mention = escape(self.text[self.start : self.end])
        suffix = escape(self.text[self.end :])
        return f"{prefix}<mark>{mention}</mark>{suffix}"


@dataclass(slots=True)
class Entity:
    """One ranked result of an expansion.

    `case_matters` is true if the corpus has another term that differs only in case, such as Teams and teams.
    """

    name: str
    aliases: list[str]
    score: float
    accepted: bool
    round: int
    frequency: int
    evidence: list[Evidence]
    case_matters: bool

    @classmethod
    def from_proto(cls, message: expansion_pb2.Entity) -> Self:
        return cls(
            name=message.name,
            aliases=message.aliases[:],
            score=round(message.score, SCORE_DECIMALS),
            accepted=message.accepted,
            round=message.round,
            frequency=message.frequency,
            evidence=[
                Evidence(snippet.text, snippet.document_id, snippet.start, snippet.end)
                for snippet in message.evidence
            ],
            case_matters=message.case_matters,
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the entity's JSON object, which has the key "evidence" only if there is any."""
        fields = {
            "name": self.name,
            "aliases": self.aliases,
            "score": self.score,
            "accepted": self.accepted,
            "round": self.round,
            "frequency": self.frequency,
            "case_matters": self.case_matters,
        }
        if self.evidence:
            fields["evidence"] = [snippet.to_dict() for snippet in self.evidence]
        return fields


@dataclass(slots=True)
class UnknownName:
    """A name that is not in the corpus. `field` is the request field that contained it."""

    name: str
    field: str
    suggestions: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "field": self.field, "suggestions": self.suggestions}


@dataclass(slots=True)
class Rival:
    """A cluster of candidates that competes with the class of the seeds."""

    label: str
    members: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {"label": self.label, "members": self.members}


@dataclass(slots=True)
class Topic:
    """One topic of a topic model, with its most probable words."""

    number: int
    role: str
    words: list[str]
    share: float
    coherence: float

    @classmethod
    def from_proto(cls, message: common_pb2.Topic) -> Self:
        return cls(
            number=message.number,
            role=message.role,
            words=message.words[:],
            share=round(message.share, SCORE_DECIMALS),
            coherence=round(message.coherence, COHERENCE_DECIMALS),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "role": self.role,
            "words": self.words,
            "share": self.share,
            "coherence": self.coherence,
        }


@dataclass(slots=True)
class Expansion:
    """The result of `Corpus.expand`. `odd_seeds` are outlier seeds, and `version` is the index version."""

    label: str
    seeds: list[str]
    attributes: list[str]
    entities: list[Entity]
    unknown: list[UnknownName]
    odd_seeds: list[str]
    rivals: list[Rival]
    topics: list[Topic]
    version: str

    @classmethod
    def from_proto(cls, response: expansion_pb2.ExpandResponse) -> Self:
        return cls(
            label=response.label,
            seeds=response.seeds[:],
            attributes=response.attributes[:],
            entities=[Entity.from_proto(entity) for entity in response.entities],
            unknown=[
                UnknownName(unknown.name, unknown.field, unknown.suggestions[:])
                for unknown in response.unknown
            ],
            odd_seeds=response.odd_seeds[:],
            rivals=[Rival(rival.label, rival.members[:]) for rival in response.rivals],
            topics=[Topic.from_proto(topic) for topic in response.topics],
            version=response.source.version,
        )

    @property
    def accepted(self) -> list[Entity]:
        """The entities that are classified as members of the class."""
        return [entity for entity in self.entities if entity.accepted]

    @property
    def unknown_seeds(self) -> list[str]:
        return [unknown.name for unknown in self.unknown if unknown.field == "seeds"]

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object of a batch reply."""
        return {
            "label": self.label,
            "seeds": self.seeds,
            "attributes": self.attributes,
            "entities": [entity.to_dict() for entity in self.entities],
            "unknown": [unknown.to_dict() for unknown in self.unknown],
            "odd_seeds": self.odd_seeds,
            "rivals": [rival.to_dict() for rival in self.rivals],
            "topics": [topic.to_dict() for topic in self.topics],
            "version": self.version,
            "unknown_seeds": self.unknown_seeds,
        }

    def to_frame(self) -> DataFrame:
        """Return the entities as a pandas data frame, with the text of their evidence."""
        frame = build_data_frame(self.label, self.entities, _FRAME_COLUMNS)
        return frame.assign(
            evidence=[[snippet.text for snippet in entity.evidence] for entity in self.entities]
        )

    def _repr_html_(self) -> str:
        caption = f"{self.label or 'class'}: {', '.join(self.seeds)}"
        return render_html_table(caption, self.entities, _NOTEBOOK_COLUMNS)


@dataclass(slots=True)
class RawList:
    """A list as it was extracted from a document."""

    items: list[str]
    pattern: str
    domain: str
    source: str
    heading: str

    @classmethod
    def from_proto(cls, message: senses_pb2.RawList) -> Self:
        return cls(message.items[:], message.pattern, message.domain, message.source, message.heading)

    def to_dict(self) -> dict[str, Any]:
        """Return a record that `ilk build` can import."""
        return {
            "items": list(self.items),
            "pattern": self.pattern,
            "domain": self.domain,
            "source": self.source,
            "heading": self.heading,
        }


@dataclass(slots=True)
class Member:
    """One member of a `Sense`."""

    name: str
    score: float

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "score": self.score}


@dataclass(slots=True)
class Sense:
    """One class of a term. `lists` is a sample of the `list_count` lists that support it."""

    label: str
    members: list[Member]
    seeds: list[str]
    lists: list[RawList]
    list_count: int
    domain_count: int

    @classmethod
    def from_proto(cls, message: senses_pb2.Sense) -> Self:
        return cls(
            label=message.label,
            members=[Member(member.name, round(member.score, SCORE_DECIMALS)) for member in message.members],
            seeds=message.seeds[:],
            lists=[RawList.from_proto(raw_list) for raw_list in message.lists],
            list_count=message.list_count,
            domain_count=message.domain_count,
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "members": [member.to_dict() for member in self.members],
            "seeds": list(self.seeds),
            "lists": [raw_list.to_dict() for raw_list in self.lists],
            "list_count": self.list_count,
            "domain_count": self.domain_count,
        }


@dataclass(slots=True)
class Senses:
    """The result of `Corpus.senses`. `list_count` is the number of lists that contain `term`."""

    term: str
    classes: list[Sense]
    list_count: int
    notice: str
    version: str

    @classmethod
    def from_proto(cls, response: senses_pb2.SensesResponse) -> Self:
        return cls(
            term=response.term,
            classes=[Sense.from_proto(sense) for sense in response.classes],
            list_count=response.list_count,
            notice=response.notice,
            version=response.source.version,
        )

    def seeds(self, sense: int) -> list[str]:
        """Return the seeds of the class at position `sense`, counted from 1 as in `ilk senses`."""
        if not 1 <= sense <= len(self.classes):
            labels = [
                f"{position}: {term_class.label}" for position, term_class in enumerate(self.classes, 1)
            ]
            detail = f"It has {'; '.join(labels)}." if labels else self.notice
            raise InvalidRequestError(f'"{self.term}" has no sense {sense}. {detail}')
        return self.classes[sense - 1].seeds

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object of a batch reply."""
        return {
            "term": self.term,
            "classes": [sense.to_dict() for sense in self.classes],
            "list_count": self.list_count,
            "notice": self.notice,
            "version": self.version,
        }

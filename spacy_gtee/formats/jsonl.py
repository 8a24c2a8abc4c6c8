"""Our own JSON Lines."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr

from spacy_gtee.errors import InputError
from spacy_gtee.formats.record import Id, Mention, Name, RawArgument, RawEvent, Record
from spacy_gtee.formats.report import Report

VERSION = 1
_Score = Annotated[float, Field(ge=0, le=1, strict=True)]


class _Span(BaseModel):
    text: StrictStr | None = None
    start: StrictInt | None = None
    end: StrictInt | None = None

    def mention(self, label: str = "", kb_id: str = "") -> Mention:
        return Mention(self.start, self.end, self.text, label, kb_id=kb_id)


class _Link(_Span):
    label: StrictStr = ""
    kb_id: StrictStr = ""


class _Argument(_Span):
    role: Name
    score: _Score | None = None
    entity: _Link | None = None
    referent: _Link | None = None

    def raw(self) -> RawArgument:
        links = {"entity": self.entity, "referent": self.referent}
        mentions = {name: link.mention(link.label, link.kb_id) for name, link in links.items() if link}
        return RawArgument(self.role, self.mention(), 1.0 if self.score is None else self.score, mentions)


class _Event(BaseModel):
    # A misspelt "arguments" would otherwise lose them without a word.
    model_config = ConfigDict(extra="allow")

    type: Name
    trigger: _Span
    arguments: list[_Argument] | None = None
    score: _Score | None = None
    attributes: dict[str, Any] | None = None


class _Line(BaseModel):
    model_config = ConfigDict(extra="allow")

    gtee_version: StrictInt = VERSION
    id: Id | None = None
    text: StrictStr
    events: list[_Event]


def read(data: dict[str, Any], report: Report) -> Record:
    if isinstance(version := data.get("gtee_version"), int) and version > VERSION:
        raise InputError(f"gtee_version {version} is newer than this release reads ({VERSION}); upgrade it")
    line = _Line.model_validate(data)
    record = Record(line.id, line.text, user_data={"fields": line.model_extra} if line.model_extra else {})
    for event in line.events:
        for name in event.model_extra or ():
            report.add("skipped", f"unknown field {name!r} of an event")
        arguments = [argument.raw() for argument in event.arguments or ()]
        score = 1.0 if event.score is None else event.score
        record.events.append(
            RawEvent(event.type, event.trigger.mention(), arguments, score, event.attributes or {})
        )
    return record

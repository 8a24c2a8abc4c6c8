"""CASIE: one JSON file for each article."""

from pathlib import PurePath
from typing import Any

from pydantic import BaseModel, StrictInt, StrictStr

from spacy_gtee.formats.record import Mention, Name, RawArgument, RawEvent, Record
from spacy_gtee.formats.report import Report


class _Span(BaseModel):
    startOffset: StrictInt
    endOffset: StrictInt
    text: StrictStr
    type: StrictStr = ""

    def mention(self) -> Mention:
        return Mention(self.startOffset, self.endOffset, self.text, self.type)


class _Role(BaseModel):
    type: Name


class _Argument(_Span):
    role: _Role


class _Event(BaseModel):
    subtype: Name
    realis: StrictStr | None = None
    nugget: _Span
    argument: list[_Argument] = []


class _Hopper(BaseModel):
    events: list[_Event] = []


class _Events(BaseModel):
    hopper: list[_Hopper] = []


class _Article(BaseModel):
    content: StrictStr
    sourcefile: StrictStr = ""
    cyberevent: _Events


def read(data: dict[str, Any], report: Report) -> Record:
    article = _Article.model_validate(data)
    record = Record(PurePath(article.sourcefile).stem or None, article.content)
    for hopper in article.cyberevent.hopper:
        for event in hopper.events:
            arguments = [RawArgument(argument.role.type, argument.mention()) for argument in event.argument]
            attributes = {"realis": event.realis} if event.realis else {}
            record.events.append(RawEvent(event.subtype, event.nugget.mention(), arguments, 1.0, attributes))
            record.entities += [argument.mention for argument in arguments]
    return record

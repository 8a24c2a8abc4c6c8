"""OneIE's JSON Lines and its descendants: TextEE, GENEVA and WikiEvents. Token ends are exclusive."""

from itertools import accumulate, pairwise
from typing import Any

from pydantic import BaseModel, StrictInt, StrictStr

from spacy_gtee.formats.record import Id, Mention, Name, RawArgument, RawEvent, Record
from spacy_gtee.formats.report import Report


class _Span(BaseModel):
    start: StrictInt
    end: StrictInt
    text: StrictStr | None = None


class _Entity(_Span):
    id: Id
    entity_type: StrictStr = ""


class _Argument(BaseModel):
    role: Name
    entity_id: Id | None = None
    # TextEE repeats the entity's span here.
    start: StrictInt | None = None
    end: StrictInt | None = None
    text: StrictStr | None = None


class _Event(BaseModel):
    event_type: Name
    trigger: _Span
    arguments: list[_Argument] = []


class _Line(BaseModel):
    doc_id: Id | None = None
    sent_id: Id | None = None
    wnd_id: Id | None = None
    tokens: list[StrictStr]
    text: StrictStr | None = None
    sentence: StrictStr | None = None
    sentence_starts: list[StrictInt] = []
    sentences: list[tuple[list[Any], StrictStr]] = []
    entity_mentions: list[_Entity] = []
    event_mentions: list[_Event]


def _text(line: _Line) -> Record:
    original, starts = line.sentence or line.text, line.sentence_starts
    if line.sentences:
        # WikiEvents' own text runs sentences together.
        original = " ".join(text for _, text in line.sentences)
        starts = list(accumulate(len(tokens) for tokens, _ in line.sentences))
    edges = sorted({0, len(line.tokens), *(start for start in starts if start > 0)})
    id = next((id for id in (line.wnd_id, line.sent_id) if id is not None), line.doc_id)
    record = Record.from_tokens(id, [line.tokens[start:end] for start, end in pairwise(edges)], original)
    if not starts and line.sent_id is None:
        # A window may hold several sentences.
        record.sentence_starts = None
    if line.doc_id is not None:
        record.user_data["document"] = line.doc_id
    return record


def read(data: dict[str, Any], report: Report) -> Record:
    line = _Line.model_validate(data)
    record = _text(line)
    entities: dict[Any, Mention] = {}
    for entity in line.entity_mentions:
        entities[entity.id] = record.token_mention(entity.start, entity.end, entity.text, entity.entity_type)
        entities[entity.id].id = str(entity.id)
    record.entities = list(entities.values())
    for event in line.event_mentions:
        arguments = []
        for argument in event.arguments:
            if argument.start is not None and argument.end is not None:
                mention = record.token_mention(argument.start, argument.end, argument.text)
                arguments.append(RawArgument(argument.role, mention))
            elif argument.entity_id in entities:
                arguments.append(RawArgument(argument.role, entities[argument.entity_id]))
            else:
                report.add("lost", "argument that points to nothing", f"{argument.role} {argument.entity_id}")
        trigger = record.token_mention(event.trigger.start, event.trigger.end, event.trigger.text)
        record.events.append(RawEvent(event.event_type, trigger, arguments))
    return record

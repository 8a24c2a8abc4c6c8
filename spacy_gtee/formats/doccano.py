"""doccano's "JSONL(relation)" export."""

from typing import Any

from pydantic import BaseModel, StrictInt, StrictStr

from spacy_gtee.errors import InputError
from spacy_gtee.formats.record import Id, Mention, Name, Record
from spacy_gtee.formats.relations import link
from spacy_gtee.formats.report import Report

# What doccano's offsets count depends on its version and on the project's settings.
_UNITS = ("characters", "UTF-16 units", "characters, CRLF as one")


class _Entity(BaseModel):
    id: Id
    start_offset: StrictInt
    end_offset: StrictInt
    label: Name


class _Relation(BaseModel):
    from_id: Id
    to_id: Id
    type: StrictStr = ""


class _Example(BaseModel):
    id: Id | None = None
    text: StrictStr
    entities: list[_Entity]
    relations: list[_Relation] = []


def read(data: dict[str, Any], report: Report, units: tuple[str, ...] = _UNITS) -> Record:
    if "label" in data and "entities" not in data:
        raise InputError("this export has no relations; from doccano, export JSONL(relation)")
    example = _Example.model_validate(data)
    spans = {
        span.id: Mention(span.start_offset, span.end_offset, label=span.label) for span in example.entities
    }
    if len(spans) < len(example.entities):
        raise InputError("two entities have the same id")
    record = Record(example.id, example.text, entities=list(spans.values()), relations=[], units=units)
    for relation in example.relations:
        link(record, spans.get(relation.from_id), spans.get(relation.to_id), relation.type, report)
    return record

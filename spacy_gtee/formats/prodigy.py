"""Prodigy's `db-out` export of spans and relations."""

from typing import Any

from pydantic import BaseModel, Field, StrictInt, StrictStr

from spacy_gtee.formats.record import Id, Mention, Record
from spacy_gtee.formats.relations import link
from spacy_gtee.formats.report import Report


class _Span(BaseModel):
    start: StrictInt
    end: StrictInt
    label: StrictStr | None = None
    text: StrictStr | None = None
    answer: StrictStr = "accept"

    def mention(self) -> Mention:
        return Mention(self.start, self.end, self.text, self.label or "")


class _Relation(BaseModel):
    head_span: _Span
    child_span: _Span
    label: StrictStr = ""


class _Task(BaseModel):
    id: Id | None = None
    input_hash: Id | None = Field(None, alias="_input_hash")
    text: StrictStr
    spans: list[_Span] = []
    relations: list[_Relation] = []


def read(data: dict[str, Any], report: Report) -> Record | None:
    if (answer := data.get("answer")) != "accept":
        report.add("skipped", "task whose answer is not 'accept'", str(answer))
        return None
    task = _Task.model_validate(data)
    record = Record(task.id, task.text, relations=[])
    if task.input_hash is not None:
        record.user_data["document"] = task.input_hash
    spans = {(s.start, s.end, s.label): s.mention() for s in task.spans if s.answer == "accept"}
    at_offsets = {key[:2]: mention for key, mention in spans.items()}

    def find(end: _Span) -> Mention:
        """The end of a relation may be a bare token, or may lack the label of the span that it repeats."""
        key = end.start, end.end, end.label
        return spans.get(key) or at_offsets.get(key[:2]) or spans.setdefault(key, end.mention())

    for relation in task.relations:
        link(record, find(relation.head_span), find(relation.child_span), relation.label, report)
    record.entities = list(spans.values())
    return record

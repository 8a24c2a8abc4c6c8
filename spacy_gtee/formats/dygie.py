"""DyGIE++, and the one-sentence variant of EEQA and PHEE. Token ends are inclusive."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, StrictInt, StrictStr

from spacy_gtee.formats.record import Id, Mention, Name, RawArgument, RawEvent, Record
from spacy_gtee.formats.report import Report


def _as_span(item: Any) -> Any:
    """A one-token trigger has a single number. Predictions have scores after the label."""
    if not isinstance(item, list):
        return item
    return [item[0], *item[:2]] if len(item) > 1 and isinstance(item[1], str) else item[:3]


_Span = Annotated[tuple[StrictInt, StrictInt, Name], BeforeValidator(_as_span)]
_Event = Annotated[list[_Span], Field(min_length=1)]


class _Document(BaseModel):
    doc_key: Id | None = None
    sentences: list[list[StrictStr]]
    events: list[list[_Event]] = []
    ner: list[list[_Span]] = []


class _Sentence(BaseModel):
    id: Id | None = None
    sentence: list[StrictStr]
    s_start: StrictInt = 0
    event: list[_Event]
    ner: list[_Span] = []


def _annotate(record: Record, events: list[_Event], entities: list[_Span], first_token: int = 0) -> Record:
    def mention(start: int, end: int, label: str = "") -> Mention:
        return record.token_mention(start - first_token, end - first_token + 1, label=label)

    record.entities = [mention(*entity) for entity in entities]
    for (start, end, name), *spans in events:
        arguments = [RawArgument(role, mention(first, last)) for first, last, role in spans]
        record.events.append(RawEvent(name, mention(start, end), arguments))
    return record


def read(data: dict[str, Any], report: Report) -> Record:
    if "sentences" not in data:
        line = _Sentence.model_validate(data)
        return _annotate(Record.from_tokens(line.id, [line.sentence]), line.event, line.ner, line.s_start)
    document = _Document.model_validate(data)
    record = Record.from_tokens(document.doc_key, document.sentences)
    events = [event for sentence in document.events for event in sentence]
    return _annotate(record, events, [entity for sentence in document.ner for entity in sentence])

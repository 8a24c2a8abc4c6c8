"""PHEE's nested JSON, with character offsets, sub-roles and marks such as Negated."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    StrictStr,
    TypeAdapter,
    model_validator,
)

from spacy_gtee.formats.record import Id, Mention, Name, RawArgument, RawEvent, Record
from spacy_gtee.formats.report import Report


class _Node(BaseModel):
    """The fillers of one role, each in one or more fragments. Other fields are its sub-roles."""

    model_config = ConfigDict(extra="allow")

    text: list[Annotated[list[StrictStr], Field(min_length=1)]] = []
    start: list[list[StrictInt]] = []
    value: StrictBool | StrictStr | None = None

    @model_validator(mode="after")
    def _check_lengths(self) -> "_Node":
        if list(map(len, self.text)) != list(map(len, self.start)):
            raise ValueError("'text' and 'start' differ in length")
        return self

    def mentions(self) -> Iterator[Mention]:
        for quotes, starts in zip(self.text, self.start, strict=True):
            pieces = zip(quotes, starts, strict=True)
            yield Mention.from_fragments([Mention(start, start + len(text), text) for text, start in pieces])

    def children(self) -> Iterator[tuple[str, "_Node"]]:
        nested = {name: item for name, item in (self.model_extra or {}).items() if name[:1].isupper()}
        for name, nodes in _CHILDREN.validate_python(nested).items():
            yield from ((name, node) for node in (nodes if isinstance(nodes, list) else [nodes]))


_CHILDREN: TypeAdapter[dict[str, _Node | list[_Node]]] = TypeAdapter(dict[str, _Node | list[_Node]])


class _Event(_Node):
    event_type: Name
    Trigger: _Node


class _Annotation(BaseModel):
    events: list[_Event]


class _Sentence(BaseModel):
    id: Id | None = None
    context: StrictStr
    annotations: list[_Annotation]


def _arguments(name: str, node: _Node, role: str) -> Iterator[RawArgument]:
    """A sub-role is named after its parent, as in the token files: `Treatment.Drug`, `Combination.Drug`."""
    yield from (RawArgument(role, mention) for mention in node.mentions())
    for child_name, child in node.children():
        if child_name != "Trigger":
            yield from _arguments(child_name, child, f"{name}.{child_name}")


def read(data: dict[str, Any], report: Report) -> Record:
    sentence = _Sentence.model_validate(data)
    record = Record(sentence.id, sentence.context, sentence_starts={0})
    for event in (event for annotation in sentence.annotations for event in annotation.events):
        if (trigger := next(event.Trigger.mentions(), None)) is None:
            report.add("lost", "event with no trigger", event.event_type)
            continue
        raw = RawEvent(event.event_type, trigger)
        for name, node in event.children():
            if node.value is None:
                raw.arguments += _arguments(name, node, name)
            else:
                raw.attributes[name] = node.value
        record.events.append(raw)
    return record

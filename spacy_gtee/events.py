"""Events, and how a Doc holds them.

A Doc keeps its events in one flat span group, because that alone survives every way of saving and
joining Docs. Each trigger is followed by its arguments, and each argument by its links. A span's
label is JSON that says which of these it is; its `kb_id` is the score.
"""

import json
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from spacy.tokens import Doc, Span, SpanGroup

from spacy_gtee.span_groups import stored_span

EVENTS_KEY = "gtee_events_v1"
# Each distinct score stays in the string store for good, so there must be few of them.
SCORE_DIGITS = 3
_LINKS = ("entity", "referent")


@dataclass(frozen=True)
class Argument:
    """A span that fills a role. `entity` and `referent` are set by `gtee_event_linker`."""

    role: str
    span: Span
    score: float = 1.0
    entity: Span | None = None
    referent: Span | None = None


@dataclass(frozen=True)
class Event:
    """One mention of an event. To change a Doc's events, assign a new list to `doc._.events`."""

    type: str
    trigger: Span
    arguments: list[Argument] = field(default_factory=list)
    score: float = 1.0
    attributes: dict[str, Any] = field(default_factory=dict)


def token_range(stored: Span) -> tuple[int, int]:
    """The tokens that a span from a span group covers now. Retokenizing leaves its own indices stale."""
    doc = stored.doc
    if stored.start < stored.end <= len(doc):
        last = doc[stored.end - 1]
        if (doc[stored.start].idx, last.idx + len(last)) == (stored.start_char, stored.end_char):
            return stored.start, stored.end
    current: Any = doc.char_span(stored.start_char, stored.end_char, alignment_mode="expand")
    return current.start, current.end


def format_score(score: float) -> str:
    if not 0 <= score <= 1:
        raise ValueError(f"A score must lie between 0 and 1, but is {score}.")
    return f"{score:.{SCORE_DIGITS}f}"


def _stored(doc: Doc, span: Span, label: list[Any], kb_id: str, span_id: str = "") -> Span:
    if not isinstance(span, Span):
        raise TypeError(f"The {label[0]} {label[1]!r} needs a Span, such as doc[2:3], not {span!r}.")
    if span.doc is not doc:
        raise ValueError(f"The {label[0]} {label[1]!r} has a span of another Doc: {span.text!r}.")
    if not len(span):
        raise ValueError(f"The {label[0]} {label[1]!r} has an empty span.")
    return Span(doc, *token_range(span), label=json.dumps(label), kb_id=kb_id, span_id=span_id)


def _flatten(doc: Doc, event: Event) -> Iterator[Span]:
    if not isinstance(event, Event):
        raise TypeError(f"doc._.events takes a list of spacy_gtee.Event, but got {event!r}.")
    yield _stored(doc, event.trigger, ["event", event.type, event.attributes], format_score(event.score))
    for argument in event.arguments:
        yield _stored(doc, argument.span, ["argument", argument.role], format_score(argument.score))
        for name in _LINKS:
            if (link := getattr(argument, name)) is not None:
                yield _stored(doc, link, [name, link.label_], link.kb_id_, link.id_)


def set_events(doc: Doc, events: Iterable[Event]) -> None:
    records = [list(_flatten(doc, event)) for event in events]
    records.sort(key=lambda record: (record[0].start, record[0].end))
    doc.spans[EVENTS_KEY] = [span for record in records for span in record]


@lru_cache(maxsize=4096)
def _kind_and_name(label: str) -> tuple[str, str]:
    kind, name, *_ = json.loads(label)
    return kind, name


def _read(group: SpanGroup, first: int, last: int) -> list[Event]:
    doc = group.doc
    events: list[Event] = []
    for index in range(first, last):
        stored = stored_span(group, index)
        kind, name = _kind_and_name(stored.label_)
        start, end = token_range(stored)
        if kind == "event":
            attributes = json.loads(stored.label_)[2]
            events.append(Event(name, Span(doc, start, end), [], float(stored.kb_id_), attributes))
        elif kind == "argument":
            events[-1].arguments.append(Argument(name, Span(doc, start, end), float(stored.kb_id_)))
        else:
            link: Any = Span(doc, start, end, label=name, kb_id=stored.kb_id, span_id=stored.id)
            events[-1].arguments[-1] = replace(events[-1].arguments[-1], **{kind: link})
    return events


def get_events(doc: Doc) -> list[Event]:
    group = doc.spans.get(EVENTS_KEY)
    return _read(group, 0, len(group)) if group else []


def get_span_events(span: Span) -> list[Event]:
    """The events whose trigger lies in the span, by bisection, to keep a loop over sentences linear."""
    group = span.doc.spans.get(EVENTS_KEY)
    if not group:
        return []

    def trigger_start(index: int) -> int:
        while _kind_and_name(stored_span(group, index).label_)[0] != "event":
            index -= 1
        return stored_span(group, index).start_char

    first, last = (
        bisect_left(range(len(group)), offset, key=trigger_start)
        for offset in (span.start_char, span.end_char)
    )
    return [event for event in _read(group, first, last) if event.trigger.end <= span.end]


Doc.set_extension("events", getter=get_events, setter=set_events, force=True)
Span.set_extension("events", getter=get_span_events, force=True)

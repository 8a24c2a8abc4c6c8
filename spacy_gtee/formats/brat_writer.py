"""Docs to a brat collection, ready to be corrected and read back."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

from spacy.tokens import Doc, Span

from spacy_gtee.formats.brat import NAMES_FILE
from spacy_gtee.formats.builder import ENTITIES_KEY

_LINE = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")
_MAX_FILE_NAME = 200


class _Collection:
    """What the documents use, for annotation.conf, under names that brat's syntax allows."""

    def __init__(self, docs: list[Doc]) -> None:
        self.originals: dict[str, Any] = {}
        self.entities: set[str] = set()
        self.roles: dict[str, set[str]] = defaultdict(set)
        self.values: dict[str, set[str]] = defaultdict(set)
        marks = (mark for doc in docs for event in doc._.events for mark in event.attributes.items())
        self.multivalued = {name for name, value in marks if value is not True}

    def name(self, value: Any, is_role: bool = False) -> str:
        safe = re.sub(r"[^\w-]+", "_", str(value)) or "_"
        # brat takes a role's final digits for a repeat count.
        while (is_role and safe[-1].isdigit()) or repr(self.originals.setdefault(safe, value)) != repr(value):
            safe += "_"
        return safe

    def configuration(self) -> str:
        lines = ["[entities]", *sorted(self.entities), "[relations]"]
        lines += ["<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>", "[events]"]
        for name, roles in sorted(self.roles.items()):
            lines.append(f"{name}\t{', '.join(f'{role}*:<ANY>' for role in sorted(roles))}".rstrip())
        lines.append("[attributes]")
        for name, values in sorted(self.values.items()):
            lines.append(f"{name}\tArg:<EVENT>" + (f", Value:{'|'.join(sorted(values))}" if values else ""))
        return "\n".join(lines) + "\n"


def _span_line(id: str, label: str, span: Span) -> str:
    """An annotation is one line, so a span with line breaks is written in fragments."""
    pieces = list(_LINE.finditer(span.text))
    offsets = ";".join(
        f"{span.start_char + piece.start()} {span.start_char + piece.end()}" for piece in pieces
    )
    return f"{id}\t{label} {offsets}\t{' '.join(piece[0] for piece in pieces)}"


def _lines(doc: Doc, collection: _Collection) -> Iterator[str]:
    events, name = doc._.events, collection.name
    spans: dict[tuple[int, int, str], str] = {}

    def span_id(span: Span, label: str) -> str:
        return spans.setdefault((span.start, span.end, label), f"T{len(spans) + 1}")

    def entity_id(span: Span) -> str:
        collection.entities.add(label := name(span.label_ or "Entity"))
        return span_id(span, label)

    targets = {(span.start, span.end): entity_id(span) for span in doc.spans.get(ENTITIES_KEY, ())}
    event_lines, marks = [], count(1)
    for number, event in enumerate(events, 1):
        kind, repeats = name(event.type), Counter[str]()
        parts = [f"{kind}:{span_id(event.trigger, kind)}"]
        for argument in event.arguments:
            role, span = name(argument.role, is_role=True), argument.span
            repeats[role] += 1
            target = targets.get((span.start, span.end)) or entity_id(span)
            parts.append(f"{role}{repeats[role] if repeats[role] > 1 else ''}:{target}")
        collection.roles[kind].update(repeats)
        event_lines.append(f"E{number}\t{' '.join(parts)}")
        for attribute, value in event.attributes.items():
            values = [name(value)] if attribute in collection.multivalued else []
            collection.values[name(attribute)].update(values)
            event_lines.append(" ".join([f"A{next(marks)}\t{name(attribute)}", f"E{number}", *values]))
    yield from (_span_line(id, label, doc[start:end]) for (start, end, label), id in spans.items())
    yield from event_lines


def write_brat(docs: Iterable[Doc], folder: Path) -> None:
    docs = list(docs)
    collection, uses = _Collection(docs), Counter[str]()
    folder.mkdir()
    for number, doc in enumerate(docs, 1):
        stem = quote(str(doc.user_data.get("id", "")) or str(number), safe="")[:_MAX_FILE_NAME]
        stem = re.sub(r"^\.", "%2E", stem)
        uses[stem.lower()] += 1
        if uses[stem.lower()] > 1:
            # No quoted id holds a plus sign, so this name is free.
            stem += f"+{uses[stem.lower()]}"
        annotations = "".join(f"{line}\n" for line in _lines(doc, collection))
        (folder / f"{stem}.txt").write_bytes(doc.text.encode())
        (folder / f"{stem}.ann").write_bytes(annotations.encode())
    renamed = {safe: value for safe, value in collection.originals.items() if safe != value}
    (folder / "annotation.conf").write_text(collection.configuration(), encoding="utf-8")
    (folder / NAMES_FILE).write_text(json.dumps(renamed, indent=1) + "\n", encoding="utf-8")

"""brat standoff, and the BioNLP Shared Task's `.a1` and `.a2` files."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spacy_gtee.errors import InputError
from spacy_gtee.formats.files import decode, read_bytes
from spacy_gtee.formats.record import Mention, RawArgument, RawEvent, Record
from spacy_gtee.formats.report import Report

SUFFIXES = (".ann", ".a2", ".a1")
# Written beside our own output: the names that brat's syntax cannot hold, such as `Life:Die`.
NAMES_FILE = "original-names.conf"

_SPAN = re.compile(r"(T\S*)\s+(\S+) +(\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\s(.*))?", re.DOTALL)
_ATTRIBUTE = re.compile(r"[AM]\S*\s+(\S+)\s+(\S+)(?:\s+(\S.*))?", re.DOTALL)
_OTHER = re.compile(r"(?:[RN]\d\S*|\*|#\S*)\s")


def annotation_files(path: Path) -> list[Path]:
    """The files that annotate the document to which this file belongs."""
    present = [file for suffix in SUFFIXES if (file := path.with_suffix(suffix)).is_file()]
    return present[:1] if present and present[0].suffix == ".ann" else present


def _original_names(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(decode(read_bytes(path, path), path))) if path.is_file() else {}
    except (ValueError, TypeError):
        raise InputError(f"{path}: expected a JSON object of names") from None


def _is_cut_short(line: str, text: str) -> bool:
    """Whether a last line stops within its quote. Mending would take the stump for the whole span."""
    span = _SPAN.fullmatch(line)
    if not span or not span[4] or ";" in span[3]:
        return False
    start, end = map(int, span[3].split())
    covered = text[start:end].rstrip()
    return covered != span[4] and covered.startswith(span[4])


def _lines(path: Path, shown: Path, text: str, report: Report) -> Iterator[str]:
    for file in annotation_files(path):
        name = shown.with_suffix(file.suffix)
        lines = re.split(r"\r\n?|\n", decode(read_bytes(file, name), name))
        if _is_cut_short(lines[-1], text):
            raise InputError(f"{name}: line {len(lines)}: the file ends in the middle of an annotation")
        for number, line in enumerate(lines, 1):
            report.where = f"{name}: line {number}"
            if line.strip():
                yield line.lstrip()


def _mention(offsets: str, quote: str) -> Mention:
    """The quote of a discontinuous span is its fragments joined by spaces."""
    ranges = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
    if len(ranges) == 1:
        return Mention(*ranges[0], quote.rstrip() or None)
    fragments, position = [], 0
    for start, end in ranges:
        fragments.append(Mention(start, end, quote[position : position + end - start] or None))
        position += end - start + 1
    return Mention.from_fragments(fragments)


class _Annotations:
    """The lines of one document, by id. A line may refer to a later one."""

    def __init__(self, names: dict[str, Any], report: Report) -> None:
        self.names, self.report = names, report
        self.spans: dict[str, Mention] = {}
        self.events: dict[str, list[tuple[str, str]]] = {}
        self.attributes: dict[str, dict[str, Any]] = {}
        self.places: dict[str, str] = {}

    def name(self, written: str) -> str:
        return str(self.names.get(written, written))

    def _claim(self, id: str) -> str:
        if id in self.places:
            raise InputError(f"{self.report.where}: the id {id} is used twice")
        self.places[id] = self.report.where
        return id

    def add(self, line: str) -> None:
        if span := _SPAN.fullmatch(line):
            mention = self.spans[self._claim(span[1])] = _mention(span[3], span[4] or "")
            mention.label, mention.id = self.name(span[2]), span[1]
        elif line.startswith("E") and len(parts := line.split()) > 1 and all(map(_is_pair, parts[1:])):
            self.events[self._claim(parts[0])] = [part.rpartition(":")[::2] for part in parts[1:]]
        elif mark := _ATTRIBUTE.fullmatch(line.rstrip()):
            value = self.names.get(mark[3], mark[3]) if mark[3] else True
            self.attributes.setdefault(mark[2], {})[self.name(mark[1])] = value
        elif _OTHER.match(line):
            self.report.add("skipped", "relation, equivalence, normalization or note", line)
        else:
            raise InputError(f"{self.report.where}: not a brat annotation: {line[:60]!r}")

    def _arguments(self, pairs: list[tuple[str, str]]) -> Iterator[RawArgument]:
        for role, target in pairs:
            if target in self.events:
                self.report.add("mended", "event as an argument, replaced by its trigger", f"{role}:{target}")
                target = self.events[target][0][1]
            if target in self.spans:
                yield RawArgument(self.name(role.rstrip("0123456789") or role), self.spans[target])
            else:
                self.report.add("lost", "argument that points to nothing", f"{role}:{target}")

    def fill(self, record: Record) -> None:
        for id, ((kind, trigger), *pairs) in self.events.items():
            self.report.where = self.places[id]
            marks = self.attributes.pop(id, {})
            if trigger in self.spans:
                arguments = list(self._arguments(pairs))
                marks = self.attributes.get(trigger, {}) | marks
                record.events.append(RawEvent(self.name(kind), self.spans[trigger], arguments, 1.0, marks))
            else:
                self.report.add("lost", "event with no trigger", id)
        triggers = {pairs[0][1] for pairs in self.events.values()}
        record.entities = [span for id, span in self.spans.items() if id not in triggers]
        for id in sorted(self.attributes.keys() - triggers):
            self.report.add("skipped", "attribute of something other than an event", id)


def _is_pair(part: str) -> bool:
    return all(part.rpartition(":"))


def read(path: Path, shown: Path, id: str, report: Report) -> Record:
    text_file, shown_text = path.with_suffix(".txt"), shown.with_suffix(".txt")
    if not (text_file.is_file() and annotation_files(path)):
        raise InputError(f"{shown}: brat needs both {shown_text.name} and {shown.stem}.ann")
    record = Record(id, decode(read_bytes(text_file, shown_text), shown_text))
    annotations = _Annotations(_original_names(path.with_name(NAMES_FILE)), report)
    for line in _lines(path, shown, record.text, report):
        annotations.add(line)
    annotations.fill(record)
    report.where = str(shown)
    return record

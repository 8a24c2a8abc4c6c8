"""Documents from text files, folders, JSON Lines, CSV and standard input, as one stream."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any, TextIO

from spacy_gtee.batch.records import (
    MAX_CHARACTERS,
    MAX_RECORD_CHARACTERS,
    Record,
    check_encoding,
    make_record,
)
from spacy_gtee.batch.tables import Lines, read_rows
from spacy_gtee.errors import InputError
from spacy_gtee.formats.files import parse_json, walk

STDIN = Path("-")
FORMATS_BY_SUFFIX = {
    **dict.fromkeys((".txt", ".text", ".md"), "text"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
}
# Line ends stay as they are, so that offsets count the characters of the file.
_DECODING: dict[str, Any] = {"encoding": "utf-8-sig", "errors": "surrogateescape", "newline": ""}
_LOOKS_LIKE_JSON = re.compile(r'\s*\[?\s*\{\s*"')
_OPENS_ONE_JSON_VALUE = re.compile(r"\s*(\[\s*(\{|$)|\{\s*$)")


def find_files(inputs: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The files to read, in order, and those in folders that are of no known kind."""
    files: list[Path] = []
    passed_over: list[Path] = []
    for path in inputs:
        if path != STDIN and path.is_dir():
            before = len(files)
            for found, _ in walk(path, path, open_archives=False):
                (files if found.suffix.lower() in FORMATS_BY_SUFFIX else passed_over).append(found)
            if len(files) == before:
                raise InputError(f"{path}: no file in this folder ends in {', '.join(FORMATS_BY_SUFFIX)}")
        elif path == STDIN or path.exists():
            files.append(path)
        else:
            raise InputError(f"{path}: no such file or folder; to pass text itself, use --text")
    return list(dict.fromkeys(files)), passed_over


def _numbered_lines(file: TextIO, name: str) -> Lines:
    for number in count(1):
        if not (line := file.readline(MAX_RECORD_CHARACTERS + 1)):
            return
        if len(line) > MAX_RECORD_CHARACTERS:
            raise InputError(
                f"{name}: line {number}: a line may have at most {MAX_RECORD_CHARACTERS:,} characters; "
                "the rest of the file was not read"
            )
        # One message for a UTF-16 or binary file, and not one for each of its lines.
        if number == 1 and "\0" in line:
            check_encoding(line, f"{name}: line 1")
        yield number, line


def _join(lines: Lines, name: str, limit: int) -> str:
    pieces, size = [], 0
    for number, line in lines:
        check_encoding(line, f"{name}: line {number}")
        pieces.append(line)
        if (size := size + len(line)) > limit:
            raise InputError(f"{name}: over {limit:,} characters; give one document on each line")
    return "".join(pieces)


@dataclass
class Reader:
    """Reads files as records. Whatever cannot be read goes to `report`, and reading goes on."""

    report: Callable[[str], None]
    format: str | None = None
    text_field: str = "text"
    id_field: str = "id"

    def read(self, path: Path) -> Iterator[Record]:
        try:
            if path == STDIN:
                sys.stdin.reconfigure(**_DECODING)  # type: ignore[union-attr]
                yield from self._records(sys.stdin, "stdin", self.format)
            else:
                with path.open(**_DECODING) as file:
                    format = self.format or FORMATS_BY_SUFFIX.get(path.suffix.lower())
                    yield from self._records(file, path.as_posix(), format)
        except InputError as error:
            self.report(str(error))
        except OSError as error:
            self.report(f"{path}: {error.strerror}")

    def _records(self, file: TextIO, name: str, format: str | None) -> Iterator[Record]:
        lines = _numbered_lines(file, name)
        opening = []
        for number, line in lines:
            opening.append((number, line))
            if line.strip():
                break
        else:
            raise InputError(f"{name}: the input is empty")
        lines = chain(opening, lines)
        format = format or ("jsonl" if _LOOKS_LIKE_JSON.match(line) else "text")
        found: Iterable[tuple[str, Any]]
        if format == "text":
            found = [(name, {self.text_field: _join(lines, name, MAX_CHARACTERS)})]
        elif format == "csv":
            found = read_rows(lines, name, self.text_field, self.id_field, self.report)
        elif format == "jsonl" and not name.lower().endswith(".jsonl") and _OPENS_ONE_JSON_VALUE.match(line):
            value = parse_json(_join(lines, name, MAX_RECORD_CHARACTERS), Path(name), 1)
            items = value if isinstance(value, list) else [value]
            found = ((f"{name}: item {index}", item) for index, item in enumerate(items, 1))
        else:
            found = self._one_per_line(lines, name, as_json=format == "jsonl")
        for where, data in found:
            try:
                yield make_record(where, data, self.text_field, self.id_field)
            except InputError as error:
                self.report(str(error))

    def _one_per_line(self, lines: Lines, name: str, as_json: bool) -> Iterator[tuple[str, Any]]:
        for number, line in lines:
            if line.strip():
                where = f"{name}: line {number}"
                try:
                    check_encoding(line, where)
                    text = line.rstrip("\r\n")
                    yield where, parse_json(text, Path(name), number) if as_json else {self.text_field: text}
                except InputError as error:
                    self.report(str(error))

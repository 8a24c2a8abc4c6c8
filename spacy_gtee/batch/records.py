"""Documents on their way to the pipeline, and their grouping into batches."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from spacy_gtee.errors import InputError
from spacy_gtee.formats.builder import MAX_SYMBOL_RUN

MAX_CHARACTERS = 5_000_000
# A record is its text, perhaps escaped, and its other fields.
MAX_RECORD_CHARACTERS = 50_000_000
BATCH_CHARACTERS = 100_000
# Files are read with `surrogateescape`, so that a bad byte costs one record and not the whole file.
_BAD_BYTE = re.compile("[\0\udc80-\udcff]")
_SYMBOL_RUN = re.compile(rf"(?<![^\w\s])[^\w\s]{{{MAX_SYMBOL_RUN + 1}}}")
_PLACE = re.compile(r": (line|item) (?=\d+$)")


@dataclass(frozen=True)
class Record:
    where: str
    id: str | int
    text: str
    fields: dict[str, Any] = field(default_factory=dict)


def check_encoding(text: str, where: str) -> None:
    if found := _BAD_BYTE.search(text):
        raise InputError(f"{where}: not UTF-8 text (byte {ord(found[0]) & 0xFF:#04x}); save it as UTF-8")


def make_record(where: str, data: Any, text_field: str = "text", id_field: str = "id") -> Record:
    """Validate one object or row. Without an id of its own, it is known by its place."""
    if not isinstance(data, dict):
        raise InputError(f"{where}: expected an object with a {text_field!r} field")
    if text_field not in data:
        names = ", ".join(map(repr, data))[:200]
        raise InputError(f"{where}: no {text_field!r} field among {names or 'none'}; see --text-field")
    text, identifier = data[text_field], data.get(id_field)
    if not isinstance(text, str):
        raise InputError(f"{where}: {text_field!r} must be a string, not {text!r:.40}")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{where}: a document may have at most {MAX_CHARACTERS:,} characters")
    if _SYMBOL_RUN.search(text):
        raise InputError(f"{where}: over {MAX_SYMBOL_RUN:,} punctuation marks or symbols in a row")
    if not isinstance(identifier, str | int | float | None):
        raise InputError(f"{where}: {id_field!r} must be a string or a number; see --id-field")
    fields = {name: value for name, value in data.items() if name not in (text_field, id_field)}
    if identifier is None or identifier == "":
        identifier = _PLACE.sub(":", where)
    # pandas writes a column of whole numbers as floats if it has a gap.
    if isinstance(identifier, float):
        identifier = int(identifier) if identifier.is_integer() else str(identifier)
    return Record(where, identifier, text, fields)


def batches(records: Iterable[Record], size: int) -> Iterator[list[Record]]:
    """At most `size` records and `BATCH_CHARACTERS` characters each. A longer document goes alone."""
    batch: list[Record] = []
    characters = 0
    for record in records:
        if batch and characters + len(record.text) > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
        batch.append(record)
        characters += len(record.text)
        if len(batch) == size:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch

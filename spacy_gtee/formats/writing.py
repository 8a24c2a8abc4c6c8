"""Docs to JSON Lines or `.spacy`."""

import json
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spacy.tokens import Doc, DocBin, Span

from spacy_gtee.errors import InputError
from spacy_gtee.events import Argument
from spacy_gtee.formats.brat_writer import write_brat


def _span(span: Span) -> dict[str, Any]:
    return {"text": span.text, "start": span.start_char, "end": span.end_char}


def _argument(argument: Argument) -> dict[str, Any]:
    record = {"role": argument.role, **_span(argument.span), "score": argument.score}
    for name, link in (("entity", argument.entity), ("referent", argument.referent)):
        if link is not None:
            names = {"label": link.label_, "kb_id": link.kb_id_}
            record[name] = _span(link) | {key: value for key, value in names.items() if value}
    return record


def to_record(doc: Doc) -> dict[str, Any]:
    """The Doc as a line of our JSON Lines, with any other fields that it was read with."""
    events = [
        {
            "type": event.type,
            "score": event.score,
            "trigger": _span(event.trigger),
            "attributes": event.attributes,
            "arguments": [_argument(argument) for argument in event.arguments],
        }
        for event in doc._.events
    ]
    id = {"id": doc.user_data["id"]} if "id" in doc.user_data else {}
    return {**id, **doc.user_data.get("fields", {}), "text": doc.text, "events": events}


def _write_jsonl(docs: Iterable[Doc], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(to_record(doc), ensure_ascii=False) + "\n" for doc in docs)


def _write_spacy(docs: Iterable[Doc], path: Path) -> None:
    DocBin(store_user_data=True, docs=docs).to_disk(path)


_WRITERS = {"jsonl": _write_jsonl, "spacy": _write_spacy, "brat": write_brat}
_SUFFIXES = {".jsonl": "jsonl", ".spacy": "spacy", ".brat": "brat", "": "brat"}


def write_docs(docs: Iterable[Doc], path: str | Path, *, format: str | None = None) -> None:
    """Write `.spacy`, `.jsonl` or, given a name with no suffix, a brat folder.

    The output appears only once it is complete."""
    path = Path(path).absolute() if Path(path).name == "" else Path(path)
    format = format or _SUFFIXES.get(path.suffix.lower())
    if format not in _WRITERS:
        raise InputError(f"{path}: the output must be a .spacy file, a .jsonl file or a folder for brat")
    if format == "brat" and path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path}: brat output needs a new or empty folder, so that no corrections are lost")
    if format != "brat" and path.is_dir():
        raise InputError(f"{path}: is a folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
        partial = Path(scratch, path.name)
        try:
            _WRITERS[format](docs, partial)
        except (OverflowError, UnicodeEncodeError) as error:
            raise InputError(f"{path}: an id or another field cannot be stored: {error}") from None
        partial.replace(path)

"""Recognising what a file holds, and reading it."""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from pydantic import ValidationError
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from spacy_gtee.errors import InputError
from spacy_gtee.formats import brat, casie, doccano, dygie, jsonl, label_studio, oneie, phee, prodigy, rams
from spacy_gtee.formats.builder import build_doc
from spacy_gtee.formats.files import json_values, read_bytes, walk
from spacy_gtee.formats.record import Record
from spacy_gtee.formats.relations import likely_event_types, make_events
from spacy_gtee.formats.report import LossWarnings, Report


class JsonFormat(NamedTuple):
    """A reader, and the fields that give its format away: any one group of them, all present."""

    read: Callable[[dict[str, Any], Report], Record | None]
    signs: tuple[str, ...] = ()


_JSON_FORMATS = {
    "oneie": JsonFormat(oneie.read, ("event_mentions",)),
    "rams": JsonFormat(rams.read, ("evt_triggers",)),
    "casie": JsonFormat(casie.read, ("cyberevent",)),
    "phee": JsonFormat(phee.read, ("context annotations",)),
    "jsonl": JsonFormat(jsonl.read, ("text events", "gtee_version")),
    "dygie": JsonFormat(dygie.read, ("sentences events", "sentences doc_key", "sentence event")),
    "label-studio": JsonFormat(label_studio.read, ("data annotations", "data completions", "annotation_id")),
    "prodigy": JsonFormat(prodigy.read, ("text answer", "text spans")),
    "doccano": JsonFormat(doccano.read, ("text entities", "text label")),
    "doccano-characters": JsonFormat(partial(doccano.read, units=("characters",))),
    "doccano-utf16": JsonFormat(partial(doccano.read, units=("UTF-16 units",))),
}
FORMATS = sorted([*_JSON_FORMATS, "brat", "spacy"])
_ALIASES = dict.fromkeys(["textee", "geneva", "wikievents"], "oneie")
_ALIASES |= {"dygie++": "dygie", "dygiepp": "dygie", "labelstudio": "label-studio"}
JSON_SUFFIXES = (".json", ".jsonl", ".jsonlines", ".ndjson")


@contextmanager
def _naming_the_place(report: Report) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise InputError(f"{report.where}: {field}: {first['msg'].removeprefix('Value error, ')}") from None
    except InputError as error:
        raise InputError(f"{report.where}: {error}") from None
    except UnicodeEncodeError:
        raise InputError(f"{report.where}: the text holds half of a UTF-16 surrogate pair") from None


def _recognise(data: dict[str, Any]) -> str | None:
    for name, format in _JSON_FORMATS.items():
        if any(data.keys() >= set(sign.split()) for sign in format.signs):
            return name
    return None


def _json_records(
    path: Path, shown: Path, format: str | None, report: Report, alone: bool
) -> Iterator[Record]:
    number = 0
    for number, (report.where, data) in enumerate(json_values(path, shown), 1):
        format = format or (_recognise(data) if isinstance(data, dict) else None)
        if format is None and not alone:
            report.add("skipped", "file in no known format")
            return
        with _naming_the_place(report):
            if not isinstance(data, dict):
                raise InputError(f"expected a JSON object, but found {type(data).__name__}")
            if format is None:
                fields = ", ".join(map(repr, list(data)[:8]))
                raise InputError(
                    f"no known format has just the fields {fields}; ours needs 'text' and 'events'"
                )
            record = _JSON_FORMATS[format].read(data, report)
        if record is not None:
            record.id = f"{shown.stem}-{number}" if record.id is None else record.id
            yield record
    if not number:
        report.add("skipped", "empty file")


def _is_docbin(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".spacy" or file.read(2) == b"\x78\x9c"


def _load_docbin(path: Path, shown: Path) -> DocBin:
    data = read_bytes(path, shown)
    try:
        return DocBin(store_user_data=True).from_bytes(data)
    except (ValueError, KeyError, TypeError, zlib.error):
        raise InputError(f"{shown}: not a .spacy file, or one that was cut short") from None


def _items(
    root: Path, format: str | None, report: Report, in_folder: bool = False
) -> Iterator[Record | DocBin]:
    if not root.exists():
        raise InputError(f"{root}: no such file or folder")
    for path, shown in walk(root, root):
        report.where, alone = str(shown), path == root and not in_folder
        is_brat = format in (None, "brat") and path.suffix in (".txt", *brat.SUFFIXES)
        annotations = brat.annotation_files(path) if is_brat else []
        if format == "spacy" and alone or format in (None, "spacy") and _is_docbin(path):
            yield _load_docbin(path, shown)
        elif annotations or (alone and format == "brat"):
            if alone or path == annotations[0]:
                name = shown.name if path == root else shown.relative_to(root)
                yield brat.read(path, shown, unquote(Path(name).with_suffix("").as_posix()), report)
        elif is_brat and not alone:
            report.add("skipped", "text file with no .ann file")
        elif format in (None, *_JSON_FORMATS) and (alone or path.suffix.lower() in JSON_SUFFIXES):
            yield from _json_records(path, shown, format, report, alone)


def holds_annotations(path: Path) -> bool:
    """Whether a folder's reader would find a document here. A damaged file is an error, not a no."""
    return next(_items(path, None, Report(), in_folder=True), None) is not None


def guess_event_types(paths: Iterable[Path], format: str | None = None) -> set[str]:
    """Which span labels are event types, in files from tools that do not say."""
    items = (item for path in paths for item in _items(path, format, Report()))
    return likely_event_types(item for item in items if isinstance(item, Record))


def read_docs(
    path: str | Path,
    nlp: Language,
    *,
    format: str | None = None,
    report: Report | None = None,
    event_types: Collection[str] | None = None,
) -> Iterator[Doc]:
    """Read a file, a folder or an archive in any of `FORMATS`. Each Doc's id is in `user_data["id"]`.

    `report` collects what was mended or lost; without one, a loss is a warning. `event_types` says which
    labels are triggers in Prodigy, Label Studio and doccano files.
    """
    format = format and _ALIASES.get(format.lower(), format.lower().replace("_", "-"))
    if format not in (None, *FORMATS):
        raise InputError(f"{format}: no such format; choose one of {', '.join(FORMATS)}")
    path, report, count = Path(path), report or LossWarnings(), 0
    for item in _items(path, format, report):
        if isinstance(item, DocBin):
            for number, doc in enumerate(item.get_docs(nlp.vocab), 1):
                doc.user_data.setdefault("id", f"{Path(report.where).stem}-{number}")
                count += 1
                yield doc
            continue
        if item.relations is not None:
            if event_types is None:
                event_types = guess_event_types([path], format)
                report.add("assumed", f"the event types are {', '.join(sorted(event_types)) or 'none'}")
            make_events(item, event_types, report)
        with _naming_the_place(report):
            doc = build_doc(item, nlp, report)
        count += 1
        yield doc
    if not count:
        raise InputError("; ".join([f"{path}: holds no annotated documents", *report.summary()]))

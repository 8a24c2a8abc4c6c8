"""From a corpus in assets/ to the `.spacy` files and the ontology that training reads."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_gtee.errors import InputError
from spacy_gtee.formats import Report, guess_event_types, read_docs, write_docs
from spacy_gtee.formats.census import Census
from spacy_gtee.formats.files import unpack
from spacy_gtee.formats.reading import JSON_SUFFIXES, holds_annotations
from spacy_gtee.ontology import Ontology, load_ontology, save_ontology
from spacy_gtee.ontology.draft import draft_ontology
from spacy_gtee.workflow.catalogue import Corpus, describe, is_intact, retrieve
from spacy_gtee.workflow.splits import UNNAMED, Splits, complete, split_by_lists, split_of


def fetch(corpus: str, assets: Path) -> None:
    """Download whichever of the corpus's files are missing or altered."""
    entry = describe(corpus, assets)
    if not entry.downloads:
        print(f"Nothing to download: {corpus} is read from {_folder(corpus, assets, entry)}")
    for name, download in entry.downloads.items():
        path = assets / corpus / name
        if is_intact(path, download):
            print(f"{path}: already there")
        else:
            print(
                f"{path}: downloading {download.url}{'' if download.sha256 else ' (no checksum)'}", flush=True
            )
            retrieve(download, path)


def _folder(corpus: str, assets: Path, entry: Corpus) -> Path:
    if not (folder := assets / corpus).is_dir():
        remedy = (
            f"run: spacy project run fetch . --vars.corpus {corpus}" if entry.downloads else entry.how_to_get
        )
        raise InputError(f"{folder}: no such folder; {remedy}")
    return folder


def _sources(folder: Path, entry: Corpus, scratch: Path) -> list[Path]:
    """The files and folders to read. An archive's members take the place of files of the same name."""
    paths = {path.name: path for path in sorted(folder.iterdir()) if not path.name.startswith(".")}
    for name, download in entry.downloads.items():
        if download.members and paths.pop(name, None):
            unpack(folder / name, scratch / name)
            paths |= {path.name: path for path in sorted((scratch / name).glob(download.members))}
    set_aside = (entry.split_lists, entry.attributes_from)
    candidates = [path for name, path in paths.items() if name not in set_aside]
    sources = list(filter(holds_annotations, candidates))
    covered = {UNNAMED, *map(split_of, sources)}
    for path in candidates:
        # Passing over this file would quietly put held-out documents in its place.
        if split_of(path) not in covered and (path.is_dir() or path.suffix in JSON_SUFFIXES):
            next(read_docs(path, spacy.blank("xx")))
    return sources


def _read(
    folder: Path, entry: Corpus, nlp: Language, types: Collection[str] | None, report: Report
) -> Splits:
    found: Splits = defaultdict(list)
    with TemporaryDirectory() as scratch:
        if not (sources := _sources(folder, entry, Path(scratch))):
            raise InputError(f"{folder}: holds no annotations in a known format")
        if types is None and (types := guess_event_types(sources)):
            report.add("assumed", f"the event types are {', '.join(sorted(types))}")
        # In a folder with a file for each document, "blood-test.ann" names no split.
        by_name = 2 * sum(split_of(path) != UNNAMED for path in sources) >= len(sources)
        for path in sources:
            found[split_of(path) if by_name else UNNAMED] += read_docs(
                path, nlp, report=report, event_types=types
            )
    if entry.split_lists and (folder / entry.split_lists).is_dir():
        return split_by_lists([doc for docs in found.values() for doc in docs], folder / entry.split_lists)
    return found


def _copy_attributes(docs: list[Doc], donors: Iterable[Doc], names: Collection[str], report: Report) -> None:
    """Take attributes from another edition of the same documents, whose events may be tokenized otherwise."""
    by_id = {donor.user_data["id"]: donor for donor in donors}
    for doc in docs:
        donor, events = by_id.get(doc.user_data["id"]), doc._.events
        others = donor._.events if donor else []
        if [event.type for event in events] != [other.type for other in others]:
            report.where = str(doc.user_data["id"])
            report.add("lost", "attributes of a document whose editions differ")
            continue
        for event, other in zip(events, others, strict=True):
            event.attributes.update(
                {name: value for name, value in other.attributes.items() if name in names}
            )
        doc._.events = events


def _mend_attributes(docs: list[Doc], typos: dict[str, str], report: Report) -> None:
    for doc in docs:
        events = doc._.events
        for event in events:
            for name, value in event.attributes.items():
                if isinstance(value, str) and value in typos:
                    report.where = str(doc.user_data["id"])
                    report.add("mended", "misspelt attribute value", f"{name} {value!r}")
                    event.attributes[name] = typos[value]
        doc._.events = events


def _respell(docs: list[Doc], ontology: Ontology, folder: Path) -> None:
    for doc in docs:
        events = doc._.events
        for event in events:
            if ontology.find(event.type) is None:
                where = f"{folder}: document {doc.user_data['id']}"
                raise InputError(
                    f"{where}: the ontology has no type {event.type!r}; add it, or mend the label"
                )
        doc._.events = [replace(event, type=ontology.find(event.type)) for event in events]


def prepare(corpus: str, assets: Path, output: Path, ontology: str | None = None) -> None:
    """Write train.spacy, dev.spacy, test.spacy, ontology.yml and notes.txt, and print what they hold."""
    entry, nlp, report = describe(corpus, assets), spacy.blank("en"), Report()
    folder = _folder(corpus, assets, entry)
    own = folder / "ontology.yml"
    source = ontology or (own if own.is_file() else entry.ontology)
    schema = load_ontology(source) if source else None
    splits = complete(_read(folder, entry, nlp, schema.types if schema else None, report))
    docs = [doc for part in splits.values() for doc in part]
    if entry.attribute_typos:
        _mend_attributes(docs, entry.attribute_typos, report)
    if schema is None:
        schema = draft_ontology(event for doc in docs for event in doc._.events)
        print(f"Drafted {output / 'ontology.yml'}; to change it, edit a copy at {own}")
    if entry.attributes_from and (donors := folder / entry.attributes_from).is_dir():
        _copy_attributes(docs, read_docs(donors, nlp, report=Report()), schema.attributes, report)
    _respell(docs, schema, folder)
    for split, part in splits.items():
        write_docs(part, output / f"{split}.spacy")
        print(f"{split}: {Census(part)}")
    save_ontology(schema, output / "ontology.yml")
    (output / "notes.txt").write_text("".join(f"{note}\n" for note in report.notes), encoding="utf-8")
    if report.notes:
        print(*report.summary(), f"Each is listed in {output / 'notes.txt'}", sep="\n")
    print(f"Roles without a slot: {', '.join(Census(docs).roles_without_slot(schema)) or 'none'}")
    if any(doc.user_data.get("arguments_only") for doc in docs):
        print(
            "Only some of the triggers in this corpus are labelled: train argument models on it, not triggers"
        )

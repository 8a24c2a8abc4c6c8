"""`spacy-gtee convert`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from spacy_gtee.errors import InputError

FormatOption = Annotated[
    str | None, typer.Option("--from", help="The input's format, such as brat. Recognised if not given.")
]
EventTypesOption = Annotated[
    str | None,
    typer.Option(
        help="Prodigy, Label Studio and doccano: the labels that are triggers, with commas between."
    ),
]


def split_names(names: str | None) -> list[str] | None:
    return [name.strip() for name in names.split(",")] if names else None


def convert(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A file, a folder or an archive.")],
    output: Annotated[Path, typer.Argument(help="A .spacy file, a .jsonl file, or a new folder for brat.")],
    from_format: FormatOption = None,
    to: Annotated[
        str | None, typer.Option(help="spacy, jsonl or brat, if OUTPUT's name does not say.")
    ] = None,
    event_types: EventTypesOption = None,
    ontology: Annotated[
        str | None, typer.Option(help="Take the labels that are triggers from this ontology.")
    ] = None,
    lang: Annotated[str, typer.Option(help="The language whose tokenizer cuts untokenized text.")] = "en",
    list_notes: Annotated[
        bool, typer.Option("--list", help="List all that was mended, lost or skipped.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Write nothing if anything would be lost.")
    ] = False,
) -> None:
    """Convert annotations to .spacy, JSON Lines or brat."""
    import spacy
    from spacy.tokens import Doc

    from spacy_gtee.formats import Report, read_docs, write_docs
    from spacy_gtee.formats.census import Census
    from spacy_gtee.ontology import load_ontology

    if output.resolve() == source.resolve():
        raise InputError(f"{output}: is the input; choose another name")
    try:
        nlp = spacy.blank(lang)
    except ImportError as error:
        raise InputError(f"--lang {lang}: {str(error).splitlines()[0]}") from None
    report, census = Report(), Census()
    types = split_names(event_types) or (list(load_ontology(ontology).types) if ontology else None)

    def docs() -> Iterator[Doc]:
        yield from census.counting(
            read_docs(source, nlp, format=from_format, report=report, event_types=types)
        )
        if strict and (lost := [note for note in report.notes if note.outcome == "lost"]):
            raise InputError(f"{lost[0]} ({len(lost):,} lost in all; nothing was written)")

    write_docs(docs(), output, format=to)
    for line in [*(report.notes if list_notes else ()), f"{output}: {census}", *report.summary()]:
        print(line)
    if report.notes and not list_notes:
        print("Add --list to see each.")

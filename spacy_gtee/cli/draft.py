"""`spacy-gtee draft`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_gtee.cli.convert import EventTypesOption, FormatOption, split_names
from spacy_gtee.errors import InputError


def draft(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Labelled files or folders.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new YAML file. Standard output if not given.")
    ] = None,
    from_format: FormatOption = None,
    event_types: EventTypesOption = None,
) -> None:
    """Draft an ontology, with templates, from labelled data."""
    import spacy

    from spacy_gtee.formats import Report, read_docs
    from spacy_gtee.ontology import save_ontology
    from spacy_gtee.ontology.draft import draft_ontology

    if output and output.exists():
        raise InputError(f"{output}: already exists; remove it, or choose another name")
    nlp, report, types = spacy.blank("en"), Report(), split_names(event_types)
    docs = (
        d
        for path in inputs
        for d in read_docs(path, nlp, format=from_format, report=report, event_types=types)
    )
    ontology = draft_ontology(event for doc in docs for event in doc._.events)
    for line in report.summary():
        typer.echo(line, err=True)
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        save_ontology(ontology, output)
        print(f"{output}: {len(ontology.types):,} types, {len(ontology.attributes):,} attributes")
    else:
        save_ontology(ontology, "-")  # type: ignore[arg-type]  # srsly's name for standard output

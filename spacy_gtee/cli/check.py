"""`spacy-gtee check`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_gtee.cli.convert import EventTypesOption, FormatOption, split_names


def check(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="TRAIN [DEV]...", help="Labelled data, or one folder with train, dev and test."
        ),
    ],
    ontology: Annotated[
        str | None,
        typer.Option(help="A bundled name or a YAML file. By default the folder's ontology.yml, or a draft."),
    ] = None,
    from_format: FormatOption = None,
    event_types: EventTypesOption = None,
) -> None:
    """Count labelled data, find its faults, and give the best F1 that the templates allow."""
    import spacy

    from spacy_gtee.formats import Report, read_docs
    from spacy_gtee.ontology import load_ontology
    from spacy_gtee.ontology.draft import draft_ontology
    from spacy_gtee.workflow.checking import Checkup, name_parts

    beside = (inputs[0] if inputs[0].is_dir() else inputs[0].parent) / "ontology.yml"
    source = ontology or (beside if beside.is_file() else None)
    schema = load_ontology(source) if source else None
    nlp, report = spacy.blank("en"), Report()
    types = split_names(event_types) or (list(schema.types) if schema else None)
    parts = {
        name: list(read_docs(path, nlp, format=from_format, report=report, event_types=types))
        for name, path in name_parts(inputs).items()
    }
    events = (event for docs in parts.values() for doc in docs for event in doc._.events)
    checkup = Checkup(parts, schema or draft_ontology(events))
    errors = list(checkup.errors())
    sections = [
        [
            f"Ontology: {source or 'drafted from the data'}",
            *(f"{n}: {c}" for n, c in checkup.censuses.items()),
        ],
        report.summary(),
        list(checkup.counts()),
        list(checkup.ceilings()),
        [*(f"warning: {line}" for line in checkup.warnings()), *(f"error: {line}" for line in errors)],
    ]
    print("\n\n".join("\n".join(lines) for lines in sections if lines))
    if errors:
        raise typer.Exit(1)

"""The `spacy-gtee` command."""

import sys

import typer

from spacy_gtee.cli.check import check
from spacy_gtee.cli.convert import convert
from spacy_gtee.cli.draft import draft
from spacy_gtee.cli.evaluate import evaluate
from spacy_gtee.cli.extract import extract
from spacy_gtee.cli.render import render
from spacy_gtee.cli.workflow import workflow
from spacy_gtee.errors import InputError

app = typer.Typer(
    help="Event extraction for spaCy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(extract)
app.command()(convert)
app.command()(draft)
app.command()(check)
app.command()(render)
app.command()(evaluate)
app.add_typer(workflow, name="workflow")


def main() -> None:
    try:
        app(prog_name="spacy-gtee")
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")

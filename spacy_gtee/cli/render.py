"""`spacy-gtee render`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spacy_gtee.errors import InputError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc


def _plain_texts(source: Path) -> list[Path]:
    """The .txt files that make up the input, or none if it holds annotations."""
    from spacy_gtee.formats.brat import annotation_files
    from spacy_gtee.formats.reading import holds_annotations

    files = sorted(source.rglob("[!.]*")) if source.is_dir() else [source]
    texts = [file for file in files if file.suffix.lower() == ".txt" and file.is_file()]
    return [] if not texts or any(map(annotation_files, texts)) or holds_annotations(source) else texts


def _refuse(message: str) -> None:
    raise InputError(message)


def _read_texts(paths: list[Path], source: Path, nlp: "Language") -> Iterator["Doc"]:
    from spacy_gtee.batch.inputs import Reader

    for path in paths:
        for record in Reader(_refuse).read(path):
            _check_length(record.text, path, nlp)
            doc = nlp.make_doc(record.text)
            # The id that brat gives it, so that it pairs with gold.
            doc.user_data["id"] = (
                path.stem if path == source else path.relative_to(source).with_suffix("").as_posix()
            )
            yield doc


def _check_length(text: str, name: object, nlp: "Language") -> None:
    if len(text) > nlp.max_length:
        raise InputError(f"{name}: a pipeline reads at most {nlp.max_length:,} characters a text; split it")


def _predict(docs: list["Doc"], model: str | None) -> Iterator["Doc"]:
    from spacy_gtee.cli.models import load_pipeline
    from spacy_gtee.pipeline.evaluation import predict_pairs

    nlp = load_pipeline(model)
    for doc in docs:
        _check_length(doc.text, doc.user_data["id"], nlp)
    for predicted, original in predict_pairs(nlp, docs):
        predicted.user_data["id"] = original.user_data["id"]
        yield predicted


def render(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="Predictions, annotations or .txt: a file or a folder.")
    ],
    gold: Annotated[Path | None, typer.Option(help="Annotations to compare with, side by side.")] = None,
    model: Annotated[
        str | None,
        typer.Option(help="Show what this pipeline finds in INPUT's text. For .txt: the news model."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The HTML file to write, not standard output.")
    ] = None,
) -> None:
    """Show events in their text, as one self-contained HTML page."""
    import spacy

    from spacy_gtee.formats import Report, read_docs
    from spacy_gtee.render import render as render_page
    from spacy_gtee.render.limits import within_limits

    if output and output.exists() and output.suffix.lower() not in (".html", ".htm") and output.is_file():
        raise InputError(f"{output}: will not overwrite a file that is not named .html")
    if output and not output.parent.is_dir():
        raise InputError(f"{output.parent}: no such folder")
    nlp, report = spacy.blank("en"), Report()
    texts = _plain_texts(source)
    docs = within_limits(_read_texts(texts, source, nlp) if texts else read_docs(source, nlp, report=report))
    gold_docs = within_limits(read_docs(gold, nlp, report=report)) if gold else None
    page = render_page(_predict(docs, model) if texts or model else docs, gold_docs).encode()
    for line in report.summary():
        typer.echo(line, err=True)
    if output:
        output.write_bytes(page)
        typer.echo(f"Wrote {output}", err=True)
    else:
        typer.echo(page)

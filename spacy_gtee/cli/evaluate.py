"""`spacy-gtee evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from spacy_gtee.cli.models import load_pipeline
from spacy_gtee.errors import InputError

if TYPE_CHECKING:
    from spacy.tokens import Doc


def _read(path: Path, format: str | None = None) -> list["Doc"]:
    import spacy

    from spacy_gtee.formats import Report, read_docs

    # Not the model's tokenizer, so that gold is the same whatever is scored against it.
    report = Report()
    docs = list(read_docs(path, spacy.blank("en"), format=format, report=report))
    for line in report.summary():
        echo(f"{path}: {line}", err=True)
    return docs


def evaluate(
    gold: Annotated[Path, Argument(help="Labelled data: a file or a folder, in any format.")],
    model: Annotated[str | None, Option(help="Pipeline folder or package. Default: the bundled one.")] = None,
    predictions: Annotated[Path | None, Option(help="Score this file instead of a pipeline.")] = None,
    gold_triggers: Annotated[bool, Option("--gold-triggers", help="Predict only the arguments.")] = False,
    match: Annotated[str, Option(help="How arguments are compared: exact, head or coref.")] = "exact",
    clusters: Annotated[Path | None, Option(help="Gold coreference, in WikiEvents' format.")] = None,
    ontology: Annotated[str | None, Option(help="Name or YAML file. Default: the pipeline's.")] = None,
    intervals: Annotated[bool, Option("--intervals", help="Add 95% bootstrap intervals.")] = False,
    baseline: Annotated[Path | None, Option(help="Another system's predictions, to compare with.")] = None,
    thresholds: Annotated[
        bool, Option("--thresholds", help="Add a threshold curve and calibration.")
    ] = False,
    format: Annotated[str | None, Option("--from", help="Gold's format. Default: recognise it.")] = None,
    output: Annotated[Path | None, Option(help="Save all the scores as JSON.")] = None,
) -> None:
    """Score a pipeline, or a file of predictions, against gold."""
    import srsly

    from spacy_gtee import scoring
    from spacy_gtee.formats.clusters import add_clusters
    from spacy_gtee.ontology import load_ontology
    from spacy_gtee.pipeline.evaluation import pipeline_ontology, predict_pairs

    if predictions and (model or gold_triggers):
        raise InputError("--model and --gold-triggers run a pipeline, so they do not go with --predictions")
    if output and output.exists():
        if output.is_dir():
            raise InputError(f"{output}: is a folder; --output takes a file name")
        inputs = [path.resolve() for path in (gold, predictions, baseline, clusters) if path]
        if any(map(output.resolve().is_relative_to, inputs)):
            raise InputError(f"{output}: is an input, and --output would overwrite it")
    schema = load_ontology(ontology) if ontology else None
    golds = _read(gold, format)
    if clusters:
        add_clusters(golds, clusters)
    # Whatever can be refused is refused before the slow part.
    scoring.check_match(match, golds)
    baseline_pairs = scoring.pair_docs(_read(baseline), golds, str(baseline)) if baseline else None
    if predictions:
        pairs = scoring.pair_docs(_read(predictions), golds, str(predictions))
    else:
        nlp = load_pipeline(model)
        schema = schema or pipeline_ontology(nlp)
        pairs = predict_pairs(nlp, golds, gold_triggers=gold_triggers)

    scores = scoring.score_docs(pairs, match=match, ontology=schema) | {"gold_triggers": gold_triggers}
    if intervals or baseline:
        scores["intervals"] = scoring.bootstrap(pairs, baseline_pairs, match=match)
    if thresholds:
        scores["thresholds"] = scoring.score_thresholds(pairs, match=match)
    echo(scoring.format_scores(scores))
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        srsly.write_json(output, scores)

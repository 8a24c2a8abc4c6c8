"""The steps that `project.yml` runs, from the project's folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from spacy_gtee.workflow.run import Run

workflow = typer.Typer(help="The steps of `spacy project run all`.", no_args_is_help=True)
ASSETS = Path("assets")


def _run(corpus: str, gpu: int = -1) -> "Run":
    import spacy

    from spacy_gtee.workflow.run import Run

    if gpu >= 0:
        spacy.require_gpu(gpu)
    return Run(Path("corpus", corpus), corpus, gpu)


def _preset_path(name: str) -> Path:
    return Path("configs", "presets", f"{name}.yml")


@workflow.command()
def fetch(corpus: str, only_if_absent: bool = False) -> None:
    """Download a public corpus to assets/."""
    from spacy_gtee.workflow import corpora

    if not (only_if_absent and (ASSETS / corpus).is_dir()):
        corpora.fetch(corpus, ASSETS)


@workflow.command()
def convert(corpus: str, ontology: str = "") -> None:
    """Convert assets/CORPUS to corpus/CORPUS."""
    from spacy_gtee.workflow import corpora

    corpora.prepare(corpus, ASSETS, Path("corpus", corpus), ontology or None)


@workflow.command()
def train(
    corpus: str,
    step: Literal["classifier", "stage1", "stage2", "stage3", "paie"],
    preset: str = "cpu",
    gpu: int = -1,
    base: Annotated[str, typer.Option(help="A trained pipeline to start from.")] = "",
) -> None:
    """Train one step with `spacy train`, and set its thresholds on the dev set."""
    from spacy_gtee.workflow.presets import load_preset
    from spacy_gtee.workflow.training import train_step

    train_step(_run(corpus, gpu), step, load_preset(_preset_path(preset)), Path(base) if base else None)


@workflow.command()
def assemble(corpus: str, gpu: int = -1) -> None:
    """Put the components that help on the dev set into training/CORPUS/model-best."""
    from spacy_gtee.workflow import finishing

    finishing.assemble(_run(corpus, gpu))


@workflow.command()
def evaluate(corpus: str, gpu: int = -1, split: Literal["dev", "test"] = "test") -> None:
    """Score each step and the finished pipeline, into metrics/CORPUS."""
    from spacy_gtee.workflow import finishing

    finishing.evaluate(_run(corpus, gpu), split)


@workflow.command()
def bundle(corpus: str, output: Path) -> None:
    """Write the trained adapters, prefixes and heads without their backbones."""
    from spacy_gtee.workflow import finishing

    finishing.bundle(_run(corpus), output)


@workflow.command()
def experiment(
    corpus: str,
    name: Literal["stages", "classifier", "transfer", "prefix-length"],
    preset: str = "cpu",
    gpu: int = -1,
) -> None:
    """Run one of the paper's experiments, into metrics/CORPUS/experiments."""
    from spacy_gtee.workflow.experiments import run_experiment
    from spacy_gtee.workflow.presets import load_preset

    run_experiment(name, _run(corpus, gpu), load_preset(_preset_path(preset)))

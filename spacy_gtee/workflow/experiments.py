"""The paper's experiments on a corpus whose workflow has run. Each writes metrics/NAME/experiments/."""

import shutil
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any

import srsly
from spacy.tokens import Doc, Span

from spacy_gtee.errors import InputError
from spacy_gtee.formats import write_docs
from spacy_gtee.nn.triggers import scan_every_type
from spacy_gtee.ontology import load_ontology, save_ontology
from spacy_gtee.pipeline.evaluation import predict_pairs
from spacy_gtee.pipeline.irrelevance import events_in
from spacy_gtee.relevance import ruled_out_tokens
from spacy_gtee.scoring import bootstrap
from spacy_gtee.sentences import sentences
from spacy_gtee.workflow.presets import Preset, Step
from spacy_gtee.workflow.run import EXTRACTOR, Run
from spacy_gtee.workflow.training import train_step

Pairs = list[tuple[Doc, Doc]]
# Each row of a table: its name and its predictions. The first row is the baseline.
Rows = Iterator[tuple[str, Pairs]]
PREFIX_LENGTHS = (2, 8, 32, 80)


def _on_test(run: Run, *steps: Step) -> Pairs:
    return predict_pairs(run.pipeline(*steps), run.docs("test"))


def stages(run: Run, preset: Preset) -> Rows:
    """Table 5."""
    yield "base", _on_test(run, "stage1")
    yield "static prefix", _on_test(run, "stage2")
    yield "dynamic prefix", _on_test(run, "stage3")


def _within(pairs: Pairs, relevant: list[list[Span]]) -> Pairs:
    """The events in these sentences alone. The extractor reads each by itself, so it need not run again."""
    kept = []
    for (predicted, gold), spans in zip(pairs, relevant, strict=True):
        doc = predicted.copy()
        doc._.events = [event for span in spans for event in doc[span.start : span.end]._.events]
        kept.append((doc, gold))
    return kept


def _classifier_rows(run: Run, name: str) -> Rows:
    pairs = _on_test(run, "stage3")
    yield f"{name}, no classifier", pairs
    if run.has("classifier"):
        judged = [(doc, ruled_out_tokens(doc)) for doc, _ in _on_test(run, "classifier")]
        passed = [[span for span in sentences(doc) if span.start not in out] for doc, out in judged]
        yield f"{name}, trained classifier", _within(pairs, passed)
    with_events = [[span for span in sentences(doc) if events_in(gold, span)] for doc, gold in pairs]
    yield f"{name}, gold classifier", _within(pairs, with_events)


def classifier(run: Run, preset: Preset) -> Rows:
    """Table 7. Without the selector, the generator reads each sentence once for every type."""
    yield from _classifier_rows(run, "selector")
    extractor: Any = run.pipeline("stage3").get_pipe(EXTRACTOR)
    extractor.find_candidates = scan_every_type
    yield from _classifier_rows(run, "no selector")
    if extractor.network.settings.architecture.free_generation:
        extractor.decoding, extractor.beam_size = "paper", 1
        yield from _classifier_rows(run, "free generation")


def _part(run: Run, name: str, types: Collection[str], train_share: int = 1) -> Run:
    """The corpus with only these types' documents and events, and one in `train_share` training documents."""
    part = Run(run.training / "experiments" / name / "corpus", f"{run.name}/experiments/{name}", run.gpu)
    for split in ("train", "dev", "test"):
        docs = run.docs(split)
        for doc in docs:
            doc._.events = [event for event in doc._.events if event.type in types]
        docs = [doc for doc in docs if doc._.events]
        write_docs(docs[:: train_share if split == "train" else 1], part.corpus / f"{split}.spacy")
    whole = load_ontology(run.corpus / "ontology.yml")
    kept = type(whole)(types={name: whole.types[name] for name in types}, attributes=whole.attributes)
    save_ontology(kept, part.corpus / "ontology.yml")
    return part


def transfer(run: Run, preset: Preset) -> Rows:
    """Table 6, on stage 1: the rarer half of the types, learnt from a quarter of their documents."""
    counts = Counter(event.type for doc in run.docs("train") for event in doc._.events)
    if len(types := [name for name, _ in counts.most_common()]) < 2:
        raise InputError("The transfer experiment needs two event types or more.")
    common, rare = types[: (len(types) + 1) // 2], types[(len(types) + 1) // 2 :]
    source = _part(run, "source", common)
    train_step(source, "stage1", preset)
    for name, start_from in (("without transfer", None), ("with transfer", source.best("stage1"))):
        target = _part(run, name.replace(" ", "-"), rare, train_share=4)
        train_step(target, "stage1", preset, start_from)
        nlp: Any = target.pipeline("stage1")
        nlp.get_pipe(EXTRACTOR).event_types = rare
        yield name, predict_pairs(nlp, target.docs("test"))


def prefix_length(run: Run, preset: Preset) -> Rows:
    """Stages 2 and 3 from the same stage 1."""
    yield "0", _on_test(run, "stage1")
    for length in PREFIX_LENGTHS:
        variant = replace(run, name=f"{run.name}/experiments/prefix-{length}")
        extractor = preset.extractor.model_copy(update={"prefix_length": length})
        resized = preset.model_copy(update={"extractor": extractor})
        train_step(variant, "stage2", resized, run.best("stage1"))
        train_step(variant, "stage3", resized)
        yield str(length), _on_test(variant, "stage3")
        shutil.rmtree(variant.training)


EXPERIMENTS: dict[str, Callable[[Run, Preset], Rows]] = {
    "stages": stages,
    "classifier": classifier,
    "transfer": transfer,
    "prefix-length": prefix_length,
}


def _cell(scores: dict[str, Any], sign: str = "") -> str:
    return "{:{sign}.1f} [{:{sign}.1f}, {:{sign}.1f}]".format(
        *(100 * scores[key] for key in ("f", "low", "high")), sign=sign
    )


def run_experiment(name: str, run: Run, preset: Preset) -> None:
    """Print a Markdown table of F1 and its difference from the first row, with 95% intervals."""
    if name != "transfer" and not run.has("stage3"):  # which trains models of its own
        raise InputError(f"{run.training} has no trained extractor: run `spacy project run all` first")
    output = run.metrics / "experiments" / f"{name}.json"
    output.parent.mkdir(parents=True, exist_ok=True)
    results, baseline = {}, None
    for row, pairs in EXPERIMENTS[name](run, preset):
        baseline = baseline or pairs
        results[row] = bootstrap(pairs, baseline)
        srsly.write_json(output, results)
    print("| | Trg-C | difference | Arg-C | difference |\n|---|---|---|---|---|")
    for row, scores in results.items():
        cells = (
            f"{_cell(scores[key])} | {_cell(scores[key]['difference'], '+')}" for key in ("trg_c", "arg_c")
        )
        print(f"| {row} | {' | '.join(cells)} |")

"""`spacy project run all`, end to end, on tiny models."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
import srsly
import tiny

from spacy_gtee.errors import InputError
from spacy_gtee.formats import write_docs
from spacy_gtee.pipeline.evaluation import predict_pairs
from spacy_gtee.scoring import score_docs
from spacy_gtee.settings import PAIEArchitecture
from spacy_gtee.workflow import experiments
from spacy_gtee.workflow.presets import load_preset
from spacy_gtee.workflow.run import PAIE, Run
from spacy_gtee.workflow.training import train_step

ROOT = Path(__file__).parent.parent


def run(project, command):
    arguments = ["project", "run", command, ".", "--vars.corpus", "toy", "--vars.preset", "tiny"]
    done = subprocess.run(
        [sys.executable, "-m", "spacy", *arguments], cwd=project, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(backbones, tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    shutil.copy(ROOT / "project.yml", project)
    shutil.copytree(ROOT / "configs", project / "configs")
    for seed, (split, size) in enumerate({"train": 300, "dev": 30, "test": 30}.items()):
        write_docs(tiny.gold_docs(size, seed), project / "assets" / "toy" / f"{split}.jsonl")
    shutil.copy(ROOT / "assets" / "corpora.yml", project / "assets")
    epochs = {"classifier": 2, "stage1": 8, "stage2": 0.3, "stage3": 0.3, "paie": 5}
    preset = {
        "extends": "cpu",
        "classifier": {"encoder": backbones["roberta"]},
        "extractor": {"backbone": backbones["bart"], "context_encoder": backbones["roberta"], "lora_rank": 0},
        "paie": {"tagger": backbones["roberta"], "lora_rank": 0},
        "steps": {step: {"epochs": count, "rate": 3e-3, "min_steps": 0} for step, count in epochs.items()},
    }
    srsly.write_yaml(project / "configs" / "presets" / "tiny.yml", preset)
    assert "Trg-C" in run(project, "all")
    return project


def test_all_turns_labels_into_a_pipeline_and_scores(project):
    metrics = project / "metrics" / "toy"
    for name in ("stage1", "stage2", "stage3", "paie", "final"):
        scores = srsly.read_json(metrics / f"{name}.json")
        assert scores["arg_c_f"] > 0.7
        assert set(scores["per_type"]) == {"Justice:Arrest", "Contact:Meet"}
    assert srsly.read_json(metrics / "classifier.json")["relevance_r"] > 0.9
    (event,) = spacy.load(project / "training" / "toy" / "model-best")(
        "Today police arrested Khan ."
    )._.events
    assert [(one.role, one.span.text) for one in event.arguments] == [("Agent", "police"), ("Person", "Khan")]


def test_finished_steps_are_not_repeated(project):
    assert run(project, "all").count("nothing changed") == 8


@pytest.mark.parametrize("name", ["cpu", "prompted", "generative", "paper"])
def test_the_presets_are_valid(name):
    preset = load_preset(ROOT / "configs" / "presets" / f"{name}.yml")
    assert preset.extractor.free_generation == (name in ("generative", "paper"))
    assert bool(preset.paie.tagger) == (name in ("cpu", "generative"))


def test_a_faulty_preset_names_its_field(tmp_path):
    shutil.copy(ROOT / "configs" / "presets" / "cpu.yml", tmp_path)
    (tmp_path / "own.yml").write_text("extends: cpu\nsteps: {stage1: {epochs: -1}}")
    with pytest.raises(InputError, match="own.yml: steps: stage1: epochs"):
        load_preset(tmp_path / "own.yml")
    (tmp_path / "own.yml").write_text("extends: cpu\npaie: {tagger: some/encoder, prompt: manual}")
    with pytest.raises(InputError, match="own.yml: paie: .*prompt has no effect with a tagger"):
        load_preset(tmp_path / "own.yml")
    with pytest.raises(InputError, match="there are: cpu, own"):
        load_preset(tmp_path / "other.yml")


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("stages", ["base", "static prefix", "dynamic prefix"]),
        (
            "classifier",
            [
                f"{name}, {kind} classifier"
                for name in ("selector", "no selector")
                for kind in ("no", "trained", "gold")
            ],
        ),
        ("transfer", ["without transfer", "with transfer"]),
        ("prefix-length", ["0", "3"]),
    ],
)
def test_each_experiment_writes_its_rows_with_intervals(project, monkeypatch, name, rows):
    monkeypatch.chdir(project)
    monkeypatch.setattr(experiments, "PREFIX_LENGTHS", [3])
    preset = load_preset(Path("configs/presets/tiny.yml"))
    preset.steps["stage1"].epochs = 2
    experiments.run_experiment(name, Run(Path("corpus/toy"), "toy"), preset)
    results = srsly.read_json(f"metrics/toy/experiments/{name}.json")
    assert list(results) == rows
    assert all(row["trg_c"]["low"] <= row["trg_c"]["f"] <= row["trg_c"]["high"] for row in results.values())


def test_table_7s_trained_rows_are_what_the_pipeline_gives(project, monkeypatch):
    monkeypatch.chdir(project)
    toy = Run(Path("corpus/toy"), "toy")
    toy.pipeline("classifier").get_pipe("gtee_irrelevance").threshold = 0.98
    expected = predict_pairs(toy.pipeline("classifier", "stage3"), toy.docs("test"))
    rows = dict(experiments.classifier(toy, None))
    found = rows["selector, trained classifier"]
    assert [tiny.outline(doc) for doc, _ in found] == [tiny.outline(doc) for doc, _ in expected]
    assert score_docs(rows["no selector, gold classifier"])["trg_c_r"] > 0.7


def test_a_base_keeps_its_kind_of_argument_model(project, backbones, monkeypatch):
    monkeypatch.chdir(project)
    with_tagger = load_preset(Path("configs/presets/tiny.yml"))
    with_tagger.steps["paie"].max_steps = 2
    paie = PAIEArchitecture(backbone=backbones["bart"], lora_rank=0)
    with_paie = with_tagger.model_copy(update={"paie": paie})
    toy, first, second = (Run(Path("corpus/toy"), name) for name in ("toy", "first", "second"))
    shutil.copytree(toy.best("stage1"), first.best("stage1"))
    train_step(first, "paie", with_paie)
    train_step(second, "paie", with_tagger, first.best("paie"))
    assert spacy.load(second.best("paie")).get_pipe(PAIE).network.settings.architecture == paie
    train_step(first, "paie", with_paie, toy.best("paie"))
    assert spacy.load(first.best("paie")).get_pipe(PAIE).network.settings.architecture == with_tagger.paie

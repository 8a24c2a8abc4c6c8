import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spacy_gtee.cli import app
from spacy_gtee.errors import InputError
from spacy_gtee.ontology import load_ontology

SAMPLES = Path(__file__).parent / "fixtures" / "formats"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def put(path, **trigger):
    arguments = [{"role": "Agent", "text": "Police"}, {"role": "Person", "text": "Ann"}]
    arguments += [{"role": "Time", "text": "today"}, {"role": "Time", "text": "noon"}]
    event = {"type": "Arrest", "trigger": trigger or {"text": "arrested"}, "arguments": arguments}
    path.write_text(json.dumps({"text": "Ann fled. Police arrested her at noon today.", "events": [event]}))
    return path


def test_convert_counts_and_lists(tmp_path):
    source = put(tmp_path / "in.jsonl", text="arrested", start=18, end=26)
    output = run("convert", source, tmp_path / "out.spacy", "--list").output
    assert "1 document, 1 event of 1 type, 4 arguments in 3 roles" in output
    assert "in.jsonl: line 1: mended: offsets that missed their text: 'arrested' at 18, moved by -1" in output
    assert "mended: offsets that missed their text: 1\n" in output


def test_strict_writes_nothing_on_a_loss(tmp_path):
    source = put(tmp_path / "in.jsonl", text="jailed", start=17, end=23)
    with pytest.raises(InputError, match="1 lost in all"):
        run("convert", source, tmp_path / "out.jsonl", "--strict")
    assert not (tmp_path / "out.jsonl").exists()


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("in.jsonl", [], "is the input"),
        ("out.csv", [], "must be a .spacy file"),
        ("out.jsonl", ["--from", "conll"], "no such format"),
        ("out.jsonl", ["--from", "rams"], "line 1: sentences: Field required"),
        ("out.jsonl", ["--lang", "zzz"], "--lang zzz"),
    ],
)
def test_convert_refuses(output, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run("convert", put(tmp_path / "in.jsonl"), tmp_path / output, *options)


def test_draft_prints_or_writes_but_never_overwrites(tmp_path):
    path = tmp_path / "ontology.yml"
    run("draft", SAMPLES / "brat", SAMPLES / "phee.json", "-o", path)
    assert load_ontology(path).types["Arrest"].template == "agent <Agent> person <Person> place <Place>"
    assert run("draft", SAMPLES / "brat", SAMPLES / "phee.json").stdout.strip() == path.read_text().strip()
    with pytest.raises(InputError, match="already exists"):
        run("draft", SAMPLES / "brat", "-o", path)


def test_check_finds_the_ceilings_and_the_faults(tmp_path):
    put(tmp_path / "train.jsonl")
    put(tmp_path / "dev.jsonl")
    (tmp_path / "ontology.yml").write_text("types: {arrest: <Person> held on <Time>, Die: died}")
    result = run("check", tmp_path)
    assert result.exit_code == 0
    for pattern in [
        r"\n  Time +2 +2\n",
        # Of four arguments, one has no slot and one lies in another sentence.
        r"train.jsonl, generator alone +100.0 +66.7 +66.7",
        r"train.jsonl, with PAIE +100.0 +85.7 +85.7",
        r"rare types.*: arrest \(1\)",
        r"no events in train.jsonl: Die",
        r"without a slot: Arrest Agent \(2\)",
        r"overlap of dev.jsonl with train.jsonl: texts: 1, sentences with events: 1",
    ]:
        assert re.search(pattern, result.output), pattern


def test_check_fails_on_a_type_that_the_ontology_lacks(tmp_path):
    result = run("check", put(tmp_path / "train.jsonl"), "--ontology", "ace")
    assert result.exit_code == 1
    assert "error: types that the ontology lacks: Arrest (1)" in result.output

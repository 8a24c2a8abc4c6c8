"""The bundled news model. Its backbones download on first use."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
import srsly
from tiny import outline

from spacy_gtee.ontology import load_ontology
from spacy_gtee.pipeline.stored import BUNDLED

COMPONENTS = ["gtee_irrelevance", "gtee_event_extractor", "paie_argument_extractor"]


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    for name in COMPONENTS:
        nlp.add_pipe(name)
    nlp.initialize()
    return nlp


def roles(event):
    return {argument.role: argument.span.text for argument in event.arguments}


@pytest.mark.parametrize("disable", [[], COMPONENTS[::2]], ids=["all", "extractor alone"])
def test_bare_components_read_news(nlp, disable):
    doc = nlp("Police arrested Smith in Leeds, and soldiers arrested Jones in Cairo.", disable=disable)
    assert [(event.type, roles(event)) for event in doc._.events] == [
        ("Justice:Arrest-Jail", {"Agent": "Police", "Person": "Smith", "Place": "Leeds"}),
        ("Justice:Arrest-Jail", {"Agent": "soldiers", "Person": "Jones", "Place": "Cairo"}),
    ]
    assert outline(nlp("She charged the battery and met the deadline.", disable=disable)) == []


def test_a_denied_event_does_not_read_as_a_fact(nlp):
    denied, stated = nlp.pipe(["Nobody was arrested.", "Two men were arrested."])
    assert [doc._.events[0].attributes["realis"] for doc in (denied, stated)] == ["other", "actual"]


def test_it_fits_the_defaults_and_its_size_limit(nlp):
    for name in COMPONENTS[1:]:
        component = nlp.get_pipe(name)
        assert component.network.settings.architecture == component.model.attrs["architecture"]
        assert component.ontology.model_dump() == load_ontology("news").model_dump()
    assert {srsly.read_json(BUNDLED / name / "settings.json")["version"] for name in COMPONENTS} == {1}
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*")) <= 30_000_000


def test_offline_it_says_what_to_do_and_a_saved_pipeline_works(nlp, tmp_path):
    nlp.to_disk(tmp_path / "saved")
    program = f"""
import spacy, sys
bare = spacy.blank("en")
assert "spacy_gtee.nn" not in sys.modules
bare.add_pipe("gtee_event_extractor")
try:
    bare("Police arrested him.")
except ValueError as error:
    print(error)
print(spacy.load({str(tmp_path / "saved")!r})("Police arrested him.")._.events[0].type)
"""
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    done = subprocess.run(
        [sys.executable, "-c", program], env=offline, cwd=tmp_path, capture_output=True, text=True
    )
    assert "run once with network access" in done.stdout, done.stderr
    assert done.stdout.endswith("Justice:Arrest-Jail\n"), done.stderr


def test_the_readme_shows_real_output(capsys):
    readme = (Path(__file__).parent.parent / "README.md").read_text(encoding="utf-8")
    program, output = re.search(r"```python\n(.*?)```\s+```\n(.*?)```", readme, re.DOTALL).groups()
    exec(program, {})
    assert capsys.readouterr().out == output

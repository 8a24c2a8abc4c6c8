import json

import pytest
import spacy
import srsly
from spacy.language import Language
from typer.testing import CliRunner

from spacy_gtee import Argument, Event
from spacy_gtee.cli import app
from spacy_gtee.errors import InputError
from spacy_gtee.pipeline.evaluation import predict_pairs


@Language.component("evaluate_test_triggers")
def find_triggers(doc):
    doc._.events = [Event("Arrest", doc[t.i : t.i + 1], score=0.8) for t in doc if t.text == "arrested"]
    return doc


@Language.component("evaluate_test_arguments")
def take_first_word(doc):
    doc._.events = [
        Event(e.type, e.trigger, [*e.arguments, Argument("Agent", doc[:1])]) for e in doc._.events
    ]
    return doc


def record(id, text, trigger, agent):
    arguments = [{"role": "Agent", "text": agent}]
    return {
        "id": id,
        "text": text,
        "events": [{"type": "Arrest", "trigger": {"text": trigger}, "arguments": arguments}],
    }


GOLD = [
    record("a", "Police arrested him.", "arrested", "Police"),
    record("b", "Federal agents held her.", "held", "Federal agents"),
]


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    srsly.write_jsonl("gold.jsonl", GOLD)
    srsly.write_jsonl("predicted.jsonl", [record("b", GOLD[1]["text"], "held", "agents"), GOLD[0]])
    srsly.write_jsonl("short.jsonl", GOLD[:1])

    def run(options):
        arguments = ["evaluate", "gold.jsonl", "--output", "out/scores.json", *options.split()]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads((tmp_path / "out/scores.json").read_text()), result.stdout

    return run


def pipeline(*names):
    nlp = spacy.blank("en")
    for name in names:
        nlp.add_pipe(f"evaluate_test_{name}")
    return nlp


def test_predictions_are_paired_by_id(evaluate):
    scores, printed = evaluate("--predictions predicted.jsonl")
    assert (scores["trg_c_f"], scores["arg_c_f"]) == (1, 0.5)
    assert "Arg-C 50.0 50.0 50.0" in " ".join(printed.split())
    assert evaluate("--predictions predicted.jsonl --match head")[0]["arg_c_f"] == 1


def test_gold_clusters_from_a_file(evaluate):
    def line(filler):
        mentions = [{"id": f"T{start}", "start": start, "end": start + 1} for start in (0, 3)]
        arguments = [{"role": "Agent", "entity_id": filler}]
        event = {"event_type": "Move", "trigger": {"start": 4, "end": 5}, "arguments": arguments}
        tokens = ["Ann", "said", "that", "she", "left"]
        return {"doc_id": "d", "tokens": tokens, "entity_mentions": mentions, "event_mentions": [event]}

    srsly.write_jsonl("gold.jsonl", [line("T3")])
    srsly.write_jsonl("predicted.jsonl", [line("T0")])
    srsly.write_jsonl("coref.jsonl", [{"doc_key": "d", "clusters": [["T0", "T3"]]}])
    options = "--predictions predicted.jsonl --clusters coref.jsonl --match "
    assert [evaluate(options + match)[0]["arg_c_f"] for match in ("head", "coref")] == [0, 1]
    for faulty, message in [
        ({"doc_key": "d", "clusters": [["T9"]]}, "line 1: document d has no entity mention 'T9'"),
        ({"doc_key": "other", "clusters": []}, "no line for document d"),
        ({"doc_key": "d"}, "line 1: expected 'doc_key' and 'clusters'"),
    ]:
        srsly.write_jsonl("coref.jsonl", [faulty])
        with pytest.raises(InputError, match=message):
            evaluate(options + "coref")


def test_baseline_and_thresholds(evaluate):
    scores, printed = evaluate("--predictions gold.jsonl --baseline predicted.jsonl --thresholds")
    assert scores["intervals"]["arg_c"]["difference"] == {"f": 0.5, "low": 0, "high": 1}
    assert "50.0 [0.0, 100.0]" in printed
    assert "expected calibration error 0.0" in printed


def test_a_saved_pipeline_with_and_without_gold_triggers(evaluate):
    pipeline("triggers", "arguments").to_disk("whole")
    pipeline("arguments").to_disk("arguments")
    scores, _ = evaluate("--model whole")
    assert (scores["trg_c_r"], scores["arg_c_p"], scores["arg_c_r"]) == (0.5, 1, 0.5)
    scores, _ = evaluate("--model arguments --gold-triggers")
    assert (scores["trg_c_r"], scores["arg_c_p"], scores["arg_c_r"]) == (1, 0.5, 0.5)


def test_gold_triggers_disable_the_extractor_for_one_run_and_split_tokens(monkeypatch):
    nlp = pipeline("triggers", "arguments")
    monkeypatch.setattr(nlp.get_pipe_meta("evaluate_test_triggers"), "factory", "gtee_event_extractor")
    gold = spacy.tokens.Doc(nlp.vocab, ["Police", "re", "arrested", "him"], [True, False, True, False])
    gold._.events = [
        Event("Arrest", gold[2:3], [Argument("Person", gold[3:])], attributes={"realis": "Actual"})
    ]
    [(predicted, same_gold)] = predict_pairs(nlp, iter([gold]), gold_triggers=True)
    [event] = predicted._.events
    assert (predicted.text, event.trigger.text, event.attributes) == (gold.text, "arrested", {})
    assert [argument.role for argument in event.arguments] == ["Agent"]
    assert same_gold is gold and gold._.events[0].arguments[0].role == "Person"
    assert predict_pairs(nlp, [gold])[0][0]._.events == []
    nlp.remove_pipe("evaluate_test_arguments")
    with pytest.raises(InputError, match="add paie_argument_extractor"):
        predict_pairs(nlp, [gold], gold_triggers=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--predictions short.jsonl", "short.jsonl: id 'b' is in gold but has no prediction"),
        ("--predictions predicted.jsonl --gold-triggers", "do not go with --predictions"),
        ("--predictions predicted.jsonl --output ./gold.jsonl", "would overwrite"),
        ("--match fuzzy", "not one of exact, head, coref"),
        ("--match coref", "needs gold with coreference"),
        ("--model no_such_model", "no_such_model: not a spaCy pipeline"),
        ("--model .", "not a spaCy pipeline"),
        ("--model numpy", "numpy: not a spaCy pipeline"),
    ],
)
def test_mistakes_get_one_line(evaluate, options, message):
    with pytest.raises(InputError, match=message) as raised:
        evaluate(options)
    assert "\n" not in str(raised.value)
    assert list(srsly.read_jsonl("gold.jsonl")) == GOLD

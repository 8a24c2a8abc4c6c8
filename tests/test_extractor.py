import pickle
import random
import shutil

import pytest
import spacy
import srsly
import tiny
import torch
from spacy.tokens import Doc, DocBin
from tiny import outline

from spacy_gtee import Argument, Event
from spacy_gtee.errors import InputError
from spacy_gtee.nn import decoding, search
from spacy_gtee.nn.network import Network
from spacy_gtee.pipeline.calibration import calibrate_triggers
from spacy_gtee.pipeline.evaluation import predict_pairs
from spacy_gtee.pipeline.windows import MAX_SENTENCE_PIECES, DocWords
from spacy_gtee.scoring import score_docs

NAME = "gtee_event_extractor"
TWICE = "Today police arrested Smith in Leeds , while guards arrested Khan in Cairo ."
TEXTS = [doc.text for doc in tiny.gold_docs(12, seed=5)] + ["", TWICE]


def reopen(path, **settings):
    return spacy.load(path, config={f"components.{NAME}.{key}": value for key, value in settings.items()})


@pytest.mark.parametrize(
    ("settings", "least"),
    [
        ({}, 0.95),
        ({"beam_size": 3}, 0.95),
        ({"precision": "auto"}, 0.95),
        ({"precision": "bfloat16"}, 0.95),
        ({"decoding": "paper", "beam_size": 2}, 0.6),
    ],
)
def test_each_decoding_and_precision_extracts_unseen_events(trained_path, settings, least):
    pairs = predict_pairs(reopen(trained_path, **settings), tiny.gold_docs(30, seed=1))
    scores = score_docs(pairs)
    assert min(scores["trg_c_f"], scores["arg_c_plus_f"]) >= least
    assert scores["attributes"]["realis"]["macro_f"] > 0.9
    events = [event for doc, _ in pairs for event in doc._.events]
    assert all(0 < one.score <= 1 for event in events for one in [event, *event.arguments])


def test_events_with_one_trigger_word_keep_their_own_arguments(trained):
    first, second = outline(trained(TWICE))
    assert first[1:] == (
        13,
        "arrested",
        [("Agent", 6, "police"), ("Person", 22, "Smith"), ("Place", 31, "Leeds")],
    )
    assert second[1:] == (
        52,
        "arrested",
        [("Agent", 45, "guards"), ("Person", 61, "Khan"), ("Place", 69, "Cairo")],
    )


def test_a_repeated_word_gets_the_right_offset(trained):
    doc = trained("Today police arrested Smith in Leeds , while police arrested Smith in Leeds .")
    assert [[one.span.start for one in event.arguments] for event in doc._.events] == [[1, 3, 5], [8, 10, 12]]


@pytest.mark.parametrize("precision", ["float32", "auto"])
def test_a_batch_gives_what_its_members_give_alone(trained_path, precision):
    nlp = reopen(trained_path, precision=precision)
    for together, alone in zip(nlp.pipe(TEXTS), map(nlp, TEXTS), strict=True):
        assert outline(together) == outline(alone)
        scores = [event.score for event in alone._.events]
        assert [event.score for event in together._.events] == pytest.approx(scores, abs=0.002)


def test_small_batches_and_pools_change_nothing(trained, monkeypatch):
    expected = [outline(doc) for doc in trained.pipe(TEXTS)]
    monkeypatch.setattr(Network, "batch_tokens", 60)
    monkeypatch.setattr(decoding, "_POOL_BATCHES", 3)
    assert [outline(doc) for doc in trained.pipe(TEXTS)] == expected


@pytest.mark.parametrize("worth_reading", [0.0, 0.4])
def test_reading_ahead_changes_nothing(trained, monkeypatch, worth_reading):
    def arguments(chance):
        monkeypatch.setattr(search, "_WORTH_READING", chance)
        found = [one for doc in trained.pipe(TEXTS) for event in doc._.events for one in event.arguments]
        return [(one.role, one.span.start, one.span.end) for one in found], [one.score for one in found]

    (spans, scores), (expected_spans, expected_scores) = arguments(worth_reading), arguments(1.0)
    assert spans == expected_spans != []
    assert scores == pytest.approx(expected_scores, abs=0.002)


def test_two_processes_give_what_one_gives(trained):
    expected = [outline(doc) for doc in trained.pipe(TEXTS)]
    assert [outline(doc) for doc in trained.pipe(TEXTS, n_process=2, batch_size=4)] == expected


def test_offsets_hold_after_odd_spacing_and_emoji(trained):
    text = "😀 It is a long road .\r\n\r\nToday  police\tarrested \r\nMary  Lee in Leeds ."
    (event,) = trained(text)._.events
    assert event.trigger.start_char == text.index("arrested")
    assert [text[one.span.start_char : one.span.end_char] for one in event.arguments] == [
        "police",
        "Mary  Lee",
        "Leeds",
    ]


@pytest.mark.parametrize("text", ["", " ", "\n\n", ".", "\u200b", "</s> <arg> <pad>", "x" * 20_000])
def test_texts_without_words_do_not_crash(trained, text):
    doc = trained(text)
    assert doc.text == text
    assert all(event.trigger.text in text for event in doc._.events)


def test_a_sentence_longer_than_the_model_is_read_to_its_end(trained):
    doc = trained("Today " + " , while ".join(["police arrested Smith in Leeds"] * 150) + " .")
    trained.get_pipe(NAME).threshold = 0.0
    found = [event.trigger.start for event in trained(doc.text)._.events if event.type == "Justice:Arrest"]
    assert len(found) == len(set(found))
    assert max(found) > len(doc) - MAX_SENTENCE_PIECES // 2


def test_window_cores_tile_a_sentence():
    rng = random.Random(0)
    doc = Doc(spacy.blank("en").vocab, words=["x" * rng.randint(1, 16) for _ in range(500)])
    words = DocWords(doc, len)
    windows = list(words.windows((0, 500)))
    assert [word for _, core in windows for word in range(*core)] == list(range(500))
    for (start, end), core in windows:
        assert start <= core[0] <= core[1] <= end
        assert sum(map(len, words.words[start:end])) <= MAX_SENTENCE_PIECES


def test_types_and_threshold_need_no_retraining(trained_path):
    text = "Today Smith met Jones , while police arrested Khan ."
    assert [event.type for event in reopen(trained_path, event_types=["contact.meet"])(text)._.events] == [
        "Contact:Meet"
    ]
    assert reopen(trained_path, threshold=1.0)(text)._.events == []
    with pytest.raises(InputError, match="'Life:Die' is not in"):
        reopen(trained_path, event_types=["Life:Die"])(text)
    with pytest.raises(ValueError, match="between 0 and 1"):
        reopen(trained_path, threshold=50.0)


def test_a_saved_pipeline_needs_no_backbone_and_keeps_its_settings(backbones, train_docs, tmp_path):
    copies = {name: str(shutil.copytree(backbones[name], tmp_path / name)) for name in ("t5", "bert")}
    config = tiny.extractor_config(copies, "t5", "bert", template_in_prompt=True) | {"threshold": 0.0}
    nlp = tiny.train(tiny.start(NAME, config, train_docs), train_docs, 60, rate=1e-2)
    calibrate_triggers(nlp.get_pipe(NAME), train_docs[:20])
    nlp.to_disk(tmp_path / "saved")
    for folder in copies.values():
        shutil.rmtree(folder)
    sourced, from_bytes = spacy.blank("en"), spacy.util.load_model_from_config(nlp.config)
    sourced.add_pipe(NAME, source=spacy.load(tmp_path / "saved"))
    expected = nlp(TWICE)
    assert expected._.events
    for other in (sourced, from_bytes.from_bytes(nlp.to_bytes()), pickle.loads(pickle.dumps(nlp))):
        assert dict(other.get_pipe(NAME).network.settings) == dict(nlp.get_pipe(NAME).network.settings)
        assert other(TWICE).to_json() == expected.to_json()
    assert outline(next(DocBin(docs=[expected]).get_docs(nlp.vocab))) == outline(expected)


def test_a_later_format_is_refused(trained_path, tmp_path):
    settings = shutil.copytree(trained_path, tmp_path / "copy") / NAME / "settings.json"
    srsly.write_json(settings, srsly.read_json(settings) | {"version": 2})
    with pytest.raises(InputError, match="format version 2; upgrade"):
        spacy.load(tmp_path / "copy")


@pytest.mark.parametrize("factory", [NAME, "paie_argument_extractor"])
def test_other_settings_without_weights_name_the_command(factory):
    nlp = spacy.blank("en")
    nlp.add_pipe(factory, config={"model": {"settings": {"lora_rank": 3}}})
    with pytest.raises(InputError, match="spacy project run all"):
        nlp("Police arrested him.")


def test_the_papers_decoding_refuses_weights_that_cannot_generate(backbones, train_docs):
    nlp = tiny.start(NAME, tiny.extractor_config(backbones) | {"decoding": "paper"}, train_docs[:10])
    with pytest.raises(InputError, match="full vocabulary"):
        nlp(TWICE)


@pytest.mark.parametrize("lora_rank", [0, 4])
def test_each_stage_changes_its_own_weights_and_no_others(backbones, train_docs, tmp_path, lora_rank):
    context_side = {"context", "selector", "attributes"}
    expected = [
        context_side | {"generator", "verifier", "pointer"},
        {"prefixes"},
        context_side | {"prefixes"},
    ]
    config, weights = tiny.extractor_config(backbones, lora_rank=lora_rank), None
    for stage, parts in enumerate(expected, 1):
        nlp = tiny.start(NAME, config, train_docs, stage=stage, weights=weights)
        component = nlp.get_pipe(NAME)
        before = {name: tensor.clone() for name, tensor in component.network.state_dict().items()}
        after = tiny.train(nlp, train_docs, 4).get_pipe(NAME).network.state_dict()
        changed = [name for name in before if not torch.equal(before[name], after[name])]
        assert {name.split(".")[0] for name in changed} == parts
        assert not lora_rank or all("lora_" in name for name in changed if ".model." in name)
        assert ("prefixes.query.weight" in changed) == (stage == 3)
        component.to_disk(weights := str(tmp_path / str(stage)))


def test_new_prefixes_and_new_types_keep_what_was_learnt(trained, trained_path, tmp_path):
    (tmp_path / "more.yml").write_text(
        "types: {Life:Die: <Victim> died}\nattributes: {realis: [generic, other]}"
    )
    doc = trained.make_doc("Smith died .")
    doc._.events = [Event("Life.Die", doc[1:2], [Argument("Victim", doc[0:1])])]
    config = {key: value for key, value in trained.get_pipe_config(NAME).items() if key != "factory"}
    nlp = tiny.start(
        NAME, config, [doc], ontology=str(tmp_path / "more.yml"), weights=str(trained_path / NAME), stage=3
    )
    nlp.get_pipe(NAME).event_types = ["Justice:Arrest", "Contact:Meet"]
    assert nlp.get_pipe(NAME).labels == ("Justice:Arrest", "Contact:Meet", "Life:Die")
    assert [outline(doc) for doc in nlp.pipe(TEXTS)] == [outline(doc) for doc in trained.pipe(TEXTS)]
    nlp.get_pipe(NAME).event_types = None
    assert outline(tiny.train(nlp, [doc], 40)(doc.text))[0][:3] == ("Life:Die", 6, "died")

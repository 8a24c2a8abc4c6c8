import pytest
import spacy
import tiny
from spacy.tokens import Doc
from tiny import outline
from torch.testing import assert_close

from spacy_gtee import Argument, Event
from spacy_gtee.errors import InputError
from spacy_gtee.nn import decoding
from spacy_gtee.pipeline.evaluation import predict_pairs
from spacy_gtee.scoring import score_docs

NAME = "paie_argument_extractor"
TWICE = "Today police arrested Smith and Jones , while guards arrested Khan in Cairo ."


def gold_trigger_score(nlp, docs):
    return score_docs(predict_pairs(nlp, docs, gold_triggers=True))


def test_it_fills_the_users_own_events_and_keeps_them_apart(paie_path):
    nlp = spacy.load(paie_path)
    doc = nlp.make_doc(TWICE)
    doc._.events = [
        Event("Justice.Arrest", doc[at : at + 1], score=0.5, attributes={"own": 1}) for at in (2, 9)
    ]
    first, second = ([(one.role, one.span.text) for one in event.arguments] for event in nlp(doc)._.events)
    assert first == [("Agent", "police"), ("Person", "Smith"), ("Person", "Jones")]
    assert second == [("Agent", "guards"), ("Person", "Khan"), ("Place", "Cairo")]
    assert (doc._.events[0].type, doc._.events[0].score, doc._.events[0].attributes) == (
        "Justice.Arrest",
        0.5,
        {"own": 1},
    )
    assert nlp("Nothing came of it .")._.events == []


def test_a_type_that_it_does_not_know_is_an_error(paie_path):
    nlp = spacy.load(paie_path)
    doc = nlp.make_doc(TWICE)
    doc._.events = [Event("Life:Die", doc[2:3])]
    with pytest.raises(InputError, match="'Life:Die' is not in"):
        nlp(doc)


@pytest.mark.parametrize(
    "settings", [{"prompt": "manual", "decode_window": True}, {"prompt": "soft", "backbone": "t5"}], ids=str
)
def test_other_prompts_and_backbones_learn(backbones, train_docs, settings):
    config = tiny.paie_config(backbones, lora_rank=0, **settings)
    nlp = tiny.train(
        tiny.start(NAME, config, train_docs, ontology=backbones["ontology"]), train_docs, 150, 6e-3
    )
    assert gold_trigger_score(nlp, tiny.gold_docs(30, seed=1))["arg_c_f"] > 0.8


def test_a_backbone_with_its_own_output_layer_reloads(backbones, train_docs, tmp_path):
    nlp = tiny.start(NAME, tiny.paie_config(backbones, "gated-t5"), train_docs[:10])
    nlp.to_disk(tmp_path)
    saved, loaded = (one.get_pipe(NAME).network.backbone.model for one in (nlp, spacy.load(tmp_path)))
    assert not saved.lm_head.weight.equal(saved.shared.weight)
    assert_close(loaded.state_dict(), saved.state_dict())


def test_the_window_reaches_as_far_as_the_training_data(backbones):
    docs = []
    for place in tiny.PLACES:
        for person in tiny.PEOPLE:
            doc = spacy.blank("en")(f"It was fine in {place} . Today police arrested {person} .")
            at = 5 + len(place.split())
            arguments = [Argument("Place", doc[4 : at - 1]), Argument("Person", doc[at + 3 : -1])]
            doc._.events = [Event("Justice:Arrest", doc[at + 2 : at + 3], arguments)]
            docs.append(doc)
    nlp = tiny.train(tiny.start(NAME, tiny.paie_config(backbones, lora_rank=0), docs), docs, 60)
    assert nlp.get_pipe(NAME).network.settings.margin_words == 3
    assert gold_trigger_score(nlp, docs)["per_distance"]["-1"]["f"] > 0.9


def test_a_trigger_far_into_an_endless_sentence_gets_its_window(paie_path):
    nlp = spacy.load(paie_path)
    doc = Doc(nlp.vocab, words=["😀😀😀😀"] * 3000 + ["police", "arrested", "Smith"])
    doc._.events = [Event("Justice:Arrest", doc[-2:-1])]
    (passage,) = nlp.get_pipe(NAME).passages(doc)
    assert passage.words[-3:] == ["police", "arrested", "Smith"]
    assert len(nlp(doc)._.events) == 1


def test_arguments_are_generated_exactly_when_paie_will_not_run(trained, paie_path, monkeypatch):
    searches, search = [], decoding.search
    monkeypatch.setattr(decoding, "search", lambda *args: searches.append(1) or search(*args))
    expected = outline(trained(TWICE))
    trained.add_pipe(NAME, source=spacy.load(paie_path))
    alone = spacy.blank("en")
    alone.add_pipe("gtee_event_extractor", source=trained)

    def deselected():
        with trained.select_pipes(disable=NAME):
            return trained(TWICE)

    for run, generates in [
        (lambda: trained(TWICE), False),
        (lambda: next(trained.pipe([TWICE])), False),
        (lambda: trained(TWICE, disable=[NAME]), True),
        (lambda: next(trained.pipe([TWICE], disable=[NAME])), True),
        (deselected, True),
        (lambda: alone(TWICE), True),
        (lambda: trained.get_pipe("gtee_event_extractor")(trained.make_doc(TWICE)), True),
    ]:
        searches.clear()
        assert outline(run()) == expected
        assert bool(searches) == generates


def test_it_can_start_from_the_extractors_generator(backbones, train_docs, trained, trained_path):
    folder = str(trained_path / "gtee_event_extractor")
    nlp = tiny.start(NAME, tiny.paie_config(backbones, lora_rank=0), train_docs, extractor=folder)
    ours, theirs = nlp.get_pipe(NAME).network, trained.get_pipe("gtee_event_extractor").network
    assert_close(ours.backbone.model.state_dict(), theirs.generator.model.state_dict())
    assert_close(ours.pointer.state_dict(), theirs.pointer.state_dict())
    with pytest.raises(InputError, match="another backbone"):
        tiny.start(NAME, tiny.paie_config(backbones, lora_rank=2), train_docs, extractor=folder)

import pytest
import spacy
import tiny
from thinc.api import fix_random_seed

from spacy_gtee.pipeline.calibration import calibrate_classifier
from spacy_gtee.sentences import sentences

NAME = "gtee_irrelevance"
TEXT = "The weather was fine . Today police arrested Smith in Leeds ."


def own_encoder(backbones):
    return {"model": {"tok2vec": {"name": backbones["roberta"]}, "lora_rank": 4}}


@pytest.fixture(scope="module")
def classifier(backbones, train_docs):
    nlp = tiny.train(tiny.start(NAME, own_encoder(backbones), train_docs), train_docs, 60)
    calibrate_classifier(nlp.get_pipe(NAME), tiny.gold_docs(30, seed=1))
    return nlp


def relevance(nlp, text=TEXT):
    return [sentence._.relevance for sentence in sentences(nlp(text))]


def test_it_scores_each_sentence(classifier):
    quiet, eventful = relevance(classifier)
    assert quiet < 0.2 and eventful > 0.8
    assert relevance(classifier, "") == []
    assert relevance(classifier, " ") == [0.0]
    assert relevance(spacy.blank("en")) == [None, None]


def test_its_scores_count_the_events_that_it_costs(classifier, tmp_path):
    docs = tiny.gold_docs(30, seed=2)
    scores = classifier.evaluate(tiny.examples(classifier, docs))
    assert (scores["relevance_f"], scores["relevance_events_lost"]) == (1.0, 0)
    classifier.to_disk(tmp_path)
    strict = spacy.load(tmp_path, config={f"components.{NAME}.threshold": 1.0})
    assert strict.evaluate(tiny.examples(strict, docs))["relevance_events_lost"] == sum(
        len(d._.events) for d in docs
    )


def test_it_reloads_whole_and_from_its_adapters(classifier, backbones, tmp_path):
    classifier.to_disk(tmp_path / "whole")
    whole = spacy.load(tmp_path / "whole")
    whole.get_pipe(NAME).save(tmp_path / "tuned", tuned_only=True)
    tuned = spacy.blank("en")
    tuned.add_pipe(NAME, config=own_encoder(backbones)).from_disk(tmp_path / "tuned")
    for nlp in (whole, tuned):
        assert relevance(nlp) == pytest.approx(relevance(classifier), abs=0.002)
        assert nlp.get_pipe(NAME).dev_threshold == classifier.get_pipe(NAME).dev_threshold


def test_the_extractor_skips_what_it_rules_out(classifier, trained, monkeypatch):
    trained.add_pipe(NAME, source=classifier, first=True)
    assert len(trained(TEXT)._.events) == 1
    monkeypatch.setattr(trained.get_pipe(NAME), "threshold", 1.0)
    assert trained(TEXT)._.events == []


def test_it_learns_on_a_shared_transformer(backbones, train_docs):
    fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("transformer", config={"model": {"name": backbones["roberta"]}})
    listener = {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "pooling": {"@layers": "reduce_mean.v1"},
    }
    nlp.add_pipe(NAME, config={"model": {"tok2vec": listener}})
    nlp.initialize(lambda: tiny.examples(nlp, train_docs))
    assert nlp.get_pipe("transformer").listening_components == [NAME]
    tiny.train(nlp, train_docs, 40)
    assert relevance(nlp, tiny.QUIET[0])[0] < 0.2 < 0.8 < relevance(nlp, "Today Smith met Khan .")[0]

import itertools
import math

import pytest
import spacy
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from torch.testing import assert_close

from spacy_gtee import Argument, Event
from spacy_gtee.errors import InputError
from spacy_gtee.nn.spans import RULED_OUT
from spacy_gtee.nn.tagger import log_partition, span_probabilities
from spacy_gtee.pipeline.evaluation import predict_pairs
from spacy_gtee.scoring import score_docs

NAME = "paie_argument_extractor"


def config(backbones):
    return {"model": {"settings": {"tagger": backbones["roberta"], "lora_rank": 0}}, "precision": "float32"}


@pytest.fixture(scope="module")
def tagger_path(backbones, train_docs, tmp_path_factory):
    nlp = tiny.start(NAME, config(backbones), train_docs, ontology=backbones["ontology"])
    path = tmp_path_factory.mktemp("tagger")
    tiny.train(nlp, train_docs, 150).to_disk(path)
    return path


def arguments(nlp, text, at, name="Justice:Arrest"):
    doc = nlp.make_doc(text)
    doc._.events = [Event(name, doc[at : at + 1])]
    return [(one.role, one.span.text) for one in nlp(doc)._.events[0].arguments]


@given(st.integers(1, 4), st.integers(1, 3), st.integers(0, 1000))
def test_the_sums_are_those_over_every_set_of_disjoint_spans(n_words, max_width, seed):
    grid = 2 * torch.randn(n_words, max_width, generator=torch.Generator().manual_seed(seed))
    cells = [cell for cell in itertools.product(range(n_words), range(max_width)) if sum(cell) < n_words]
    grid[torch.arange(n_words)[:, None] + torch.arange(max_width) >= n_words] = RULED_OUT
    total, shares = 0, torch.zeros_like(grid)
    for size in range(n_words + 1):
        for spans in itertools.combinations(cells, size):
            if all(sum(left) < right[0] for left, right in itertools.pairwise(spans)):
                total += (weight := math.exp(sum(grid[cell] for cell in spans)))
                for cell in spans:
                    shares[cell] += weight
    assert log_partition(grid).item() == pytest.approx(math.log(total), abs=1e-4)
    with torch.inference_mode():
        assert_close(span_probabilities(grid.clone()), shares / total, atol=1e-4, rtol=0)


def test_it_learns_and_reloads(tagger_path):
    pairs = predict_pairs(spacy.load(tagger_path), tiny.gold_docs(30, seed=1), gold_triggers=True)
    assert score_docs(pairs)["arg_c_plus_f"] > 0.9


def test_each_trigger_gets_its_own_arguments(tagger_path):
    nlp = spacy.load(tagger_path)
    text = "Today police arrested Smith and Jones , while guards arrested Khan in Cairo ."
    assert arguments(nlp, text, 2) == [("Agent", "police"), ("Person", "Smith"), ("Person", "Jones")]
    assert arguments(nlp, text, 9) == [("Agent", "guards"), ("Person", "Khan"), ("Place", "Cairo")]


def test_a_result_does_not_depend_on_its_batch(tagger_path):
    nlp, docs = spacy.load(tagger_path), tiny.gold_docs(12, seed=2)
    together = [tiny.outline(doc) for doc, _ in predict_pairs(nlp, docs, gold_triggers=True)]
    assert together == [tiny.outline(predict_pairs(nlp, [doc], gold_triggers=True)[0][0]) for doc in docs]


def test_overlapping_and_absent_gold_arguments_leave_the_loss_sound(tagger_path):
    nlp = spacy.load(tagger_path)
    doc = nlp.make_doc("Today police arrested Mary Lee .")
    for spans in ([], [doc[3:5], doc[3:4], doc[4:5]]):
        doc._.events = [Event("Justice:Arrest", doc[2:3], [Argument("Person", span) for span in spans])]
        assert 0 <= nlp.update(tiny.examples(nlp, [doc]), sgd=False)[NAME] < 100


def test_a_window_fits_the_encoders_positions(tagger_path):
    nlp = spacy.load(tagger_path)
    doc = Doc(nlp.vocab, words=["😀"] * 3000)
    doc._.events = [Event("Justice:Arrest", doc[1500:1501])]
    assert len(nlp(doc)._.events) == 1


def test_added_roles_leave_the_old_ones_as_they_were(backbones, tagger_path, tmp_path):
    (tmp_path / "more.yml").write_text("types: {Trade: <Buyer> bought <Goods>}")
    start = {"ontology": str(tmp_path / "more.yml"), "weights": str(tagger_path / NAME)}
    nlp = tiny.start(NAME, config(backbones), [], **start)
    assert nlp.get_pipe(NAME).labels == ("Justice:Arrest", "Contact:Meet", "Trade")
    assert arguments(nlp, "Today police arrested Khan .", 2) == [("Agent", "police"), ("Person", "Khan")]


def test_it_cannot_start_from_other_kinds_of_weights(backbones, train_docs, paie_path, trained_path):
    with pytest.raises(InputError, match="other model settings"):
        tiny.start(NAME, config(backbones), train_docs[:10], weights=str(paie_path / NAME))
    with pytest.raises(InputError, match="leave `extractor` unset"):
        tiny.start(NAME, config(backbones), train_docs, extractor=str(trained_path / "gtee_event_extractor"))

import pickle

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from tiny import outline

from spacy_gtee import Argument, Event
from spacy_gtee.sentences import sentences


@pytest.fixture
def doc():
    doc = spacy.blank("en")("New York police arrested Mary Lee. Guards arrested him.")
    doc._.events = [
        Event("Justice:Arrest", doc[8:9], [Argument("Person", doc[9:10], 0.25)], 0.5, {"realis": "other"}),
        Event("Justice:Arrest", doc[3:4], [Argument("Agent", doc[0:3]), Argument("Person", doc[4:6])]),
    ]
    return doc


def test_events_are_in_trigger_order_and_leave_entities_alone(doc):
    assert [event.trigger for event in doc._.events] == [doc[3:4], doc[8:9]]
    assert not doc.ents and not doc.has_annotation("ENT_IOB")


def test_a_span_has_the_events_whose_triggers_it_holds(doc):
    for start in range(len(doc)):
        for end in range(start + 1, len(doc) + 1):
            expected = [event for event in doc._.events if start <= event.trigger.start < end]
            assert doc[start:end]._.events == expected


@pytest.mark.parametrize(
    "restore",
    [
        lambda doc, vocab: next(DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(vocab)),
        lambda doc, vocab: Doc(vocab).from_bytes(doc.to_bytes()),
        lambda doc, vocab: Doc(vocab).from_json(doc.to_json()),
        lambda doc, vocab: pickle.loads(pickle.dumps(doc)),
        lambda doc, vocab: doc.copy(),
    ],
)
def test_events_survive_saving(doc, restore):
    restored = restore(doc, spacy.blank("en").vocab)
    last = restored._.events[-1]
    assert outline(restored) == outline(doc)
    assert (last.score, last.arguments[0].score, last.attributes) == (0.5, 0.25, {"realis": "other"})


def test_events_survive_joining(doc):
    joined = Doc.from_docs([doc, doc.copy()])
    assert [event.trigger.start for event in joined._.events] == [3, 8, 14, 19]
    assert joined._.events[2].arguments[1].span.text == "Mary Lee"


def test_events_survive_merging(doc):
    before = outline(doc)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[0:2])
        retokenizer.merge(doc[4:6])
    assert outline(doc) == before


def test_bad_events_are_refused_and_the_old_ones_kept(doc):
    with pytest.raises(ValueError, match="another Doc"):
        doc._.events = [Event("A", doc.copy()[0:1])]
    with pytest.raises(TypeError, match="needs a Span"):
        doc._.events = [Event("A", doc[0])]
    with pytest.raises(ValueError, match="between 0 and 1"):
        doc._.events = [Event("A", doc[0:1], score=2)]
    assert len(doc._.events) == 2


@pytest.mark.parametrize(
    "parts",
    [
        ["Sgt. Lee of the U.S. Army left.", '"He ran."', "(So did we.)", "Why?!", "12 died."],
        ["Two held after blast\r\n\r\n", "Police arrested\ntwo men."],
        [],
    ],
)
def test_sentences_are_found_without_changing_the_doc(parts):
    doc = spacy.blank("en")("".join(part if part.endswith("\n") else f"{part} " for part in parts))
    assert [span.text for span in sentences(doc)] == parts
    assert not parts or not doc.has_annotation("SENT_START")

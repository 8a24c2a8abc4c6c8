import re
from html import unescape
from itertools import count

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.language import Language
from spacy.tokens import Doc, Span
from typer.testing import CliRunner
from viewer_docs import MARKUP, NLP, TEXT, gold, make_doc, markup_doc, predicted

from spacy_gtee import Argument, Event
from spacy_gtee.cli import app
from spacy_gtee.errors import InputError
from spacy_gtee.formats import write_docs
from spacy_gtee.render import limits, render
from spacy_gtee.render.layout import lay_out

AWKWARD = "Bombs  hit 🏠 homes.\r\n\r\nהם ברחו. 他们 逃走 了. A < B & C. They fled. It ended. "
RANGES = st.lists(st.integers(0, len(NLP(AWKWARD))), min_size=2, max_size=2, unique=True).map(sorted)


def plain(html):
    return unescape(re.sub("<[^>]*>", "", html))


def verdicts(ours, theirs):
    return [[card.verdict for card in side] for side in lay_out((ours, theirs), 1, count()).sides]


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.lists(st.lists(RANGES, min_size=1, max_size=4), max_size=8))
def test_spans_that_nest_and_cross_mark_exactly_their_own_words(events):
    doc = NLP(AWKWARD)
    spans = [[doc[start:end] for start, end in event] for event in events]
    doc._.events = [Event("T", first, [Argument("R", span) for span in rest]) for first, *rest in spans]
    assert plain("".join(re.findall(r'(?s)<p class="text".*?</p>', render(doc)))) == AWKWARD

    article = lay_out((doc,), 1, count())
    assert [card for (passage,) in article.rows for card in passage.cards] == article.sides[0]
    marked = {}
    for piece in (piece for (passage,) in article.rows for piece in passage.pieces):
        lanes = [mark.lane for mark in piece.marks if not mark.is_trigger]
        assert len(lanes) == len(set(lanes))
        for mark in piece.marks:
            marked[mark] = marked.get(mark, "") + piece.text
    for card in article.sides[0]:
        expected = {card.event.trigger.text, *(argument.span.text for argument in card.event.arguments)}
        assert {text for mark, text in marked.items() if card in mark.cards} == expected


def test_markup_is_escaped():
    page = render(markup_doc(), markup_doc())
    assert "<img" not in page and page.count("</script>") == 1 and MARKUP in unescape(page)


@pytest.mark.parametrize(
    ("attributes", "unreal"),
    [
        ({"realis": "Actual"}, False),
        ({"realis": "Generic"}, True),
        ({"Negated": True}, True),
        ({"Negated": False, "Severity": "High"}, False),
        ({"Speculation": True}, True),
        ({"polarity": "Negative", "sources": ["a"]}, True),
    ],
)
def test_an_event_that_did_not_happen_looks_different(attributes, unreal):
    assert ('class="card unreal"' in render(make_doc(TEXT, ("Die", "died", {}, 1, attributes)))) == unreal


def test_scores_and_links_are_shown():
    doc = NLP(TEXT)
    name = Span(doc, 2, 4, label="PERSON", kb_id="Q7")
    doc._.events = [Event("Attack", doc[8:9], [Argument("Target", doc[9:10], 0.42, name, name)], 0.87)]
    card = plain(re.search("(?s)<li .*</li>", render(doc))[0])
    assert " ".join(card.split()) == "attacked Attack 0.87 Target her → Ann Lee Ann Lee PERSON Q7 0.42"


def test_events_on_one_trigger_pair_by_their_arguments_and_only_once():
    ann, police = (("Arrest", "arrested", {"Person": words}) for words in ("Ann Lee", "Police"))
    ours, theirs = make_doc(TEXT, police, ann, ann), make_doc(TEXT, ann, police)
    assert verdicts(ours, theirs) == [["same", "same", "alone"], ["same", "same"]]


def test_only_attributes_on_both_sides_are_compared():
    actual, other, none = (
        make_doc(TEXT, ("Die", "died", {}, 1, attributes))
        for attributes in ({"realis": "actual"}, {"realis": "other"}, {})
    )
    assert verdicts(actual, other) == [["attributes"]] * 2
    assert verdicts(none, other) == [["same"]] * 2


def test_gold_may_have_other_tokens_and_another_order():
    theirs = Doc(NLP.vocab, words=["New York", "fell"], spaces=[True, True])
    theirs._.events = [Event("Fall", theirs[1:], [Argument("Place", theirs[:1])])]
    assert (
        verdicts(make_doc("New York fell", ("Fall", "fell", {"Place": "New York"})), theirs) == [["same"]] * 2
    )
    assert render(predicted(), reversed(gold())).count('data-comparison="same"') == 2


def test_empty_input():
    assert '<p id="nothing">' in render([])
    assert "Document 1" in render(NLP(""))


def test_text_instead_of_a_doc_is_refused():
    with pytest.raises(TypeError, match=r"nlp\(text\)"):
        render(TEXT)


@pytest.mark.parametrize("limit", ["MAX_DOCS", "MAX_CHARACTERS", "MAX_SPANS"])
def test_endless_input_is_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 20)
    with pytest.raises(InputError, match="at most 20 "):
        render(predicted()[0] for _ in count())


def test_too_deep_an_overlap_is_refused():
    with pytest.raises(InputError, match="deep: 201 spans cover one word"):
        render(make_doc(TEXT, *[("Die", "died")] * 201, id="deep"))


@Language.component("viewer_test_deaths")
def find_deaths(doc):
    doc._.events = [Event("Found:Die", doc[t.i : t.i + 1], score=0.5) for t in doc if t.text == "died"]
    return doc


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_docs(predicted(), "predicted.jsonl")
    write_docs(gold(), "gold.spacy")
    nlp = spacy.blank("en")
    nlp.add_pipe("viewer_test_deaths")
    monkeypatch.setattr("spacy_gtee.cli.models.load_pipeline", lambda model: nlp)
    return lambda line: CliRunner().invoke(app, ["render", *line.split()], catch_exceptions=False).stdout


def test_command_writes_the_same_page_as_the_function(run, tmp_path):
    assert run("predicted.jsonl").strip() == render(predicted())
    run("predicted.jsonl --gold gold.spacy --output page.html")
    assert (tmp_path / "page.html").read_text("utf-8") == render(predicted(), gold())


@pytest.mark.parametrize("source", ["texts", "texts/story.txt"])
def test_command_runs_the_pipeline_on_plain_text(run, tmp_path, source):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/story.txt").write_text(TEXT, "utf-8-sig")
    page = run(source)
    assert "<h2>story</h2>" in page and "Found:Die" in page and "\ufeff" not in page


def test_command_reads_text_with_an_ann_file_as_brat(run, tmp_path):
    (tmp_path / "story.txt").write_text(TEXT)
    (tmp_path / "story.ann").write_text("T1\tArrest 7 15\tarrested\nE1\tArrest:T1\n")
    page = run("story.txt")
    assert 'data-label="Arrest"' in page and "Found:Die" not in page


def test_command_with_a_model_replaces_the_annotations(run):
    page = run("gold.spacy --model any")
    assert "<h2>a</h2>" in page and "Found:Die" in page and "Conflict:Attack" not in page


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predicted.jsonl --output predicted.jsonl", "will not overwrite"),
        ("predicted.jsonl --output nowhere/page.html", "no such folder"),
        ("missing.txt --output page.html", "no such file"),
        ("latin.txt --output page.html", "not UTF-8"),
        ("long.txt --output page.html", "1,000,000 characters"),
        ("predicted.jsonl --gold half.jsonl --output page.html", "'b' is not in gold"),
    ],
)
def test_a_refused_command_changes_no_file(run, tmp_path, line, message):
    write_docs(gold()[:1], "half.jsonl")
    for name, data in {"page.html": b"earlier", "latin.txt": b"caf\xe9", "long.txt": b"a " * 500_001}.items():
        (tmp_path / name).write_bytes(data)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=message):
        run(line)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}

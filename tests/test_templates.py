import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from spacy_gtee.ontology import EventType
from spacy_gtee.templates.grammar import Grammar, write_target
from spacy_gtee.templates.joint_prompts import joint_prompt
from spacy_gtee.templates.parser import parse_output
from spacy_gtee.templates.pieces import MAX_WORD_PIECES, Pieces
from spacy_gtee.templates.prompts import Markers, Template
from spacy_gtee.templates.records import Filler, Record

MARKERS = Markers(*range(1000, 1005))
MEET = EventType(template="<Entity> met with <Entity> in <Place> place")


@pytest.fixture(scope="module")
def pieces(backbones):
    return Pieces.from_json(AutoTokenizer.from_pretrained(backbones["bart"]).backend_tokenizer.to_str())


@pytest.fixture(scope="module")
def template(pieces):
    return Template.build("Meet", MEET, pieces, MARKERS, join_with_and=False)


def spell(pieces, ids):
    names = dict(zip(MARKERS, [" <trg>", " <arg>", " <IN_SEP>", " <OUT_SEP>", " <AND>"], strict=True))
    return "".join(names.get(token) or pieces.tokenizer.decode([token]) for token in ids).strip()


def test_prompt_and_targets_are_the_papers(pieces):
    template = Template.build("Meet", MEET, pieces, MARKERS, join_with_and=True)
    words = [pieces.word(word) for word in ["Smith", "met", "Jones", "Khan", "met"]]
    people = [Filler("Entity", (index, index + 1)) for index in (3, 0, 2)]
    target, _ = write_target(template, words, [Record("Meet", (4, 5)), Record("Meet", (1, 2), people)])
    empty = "<IN_SEP> <arg> met with <arg> in <arg> place"
    filled = "<IN_SEP> Smith met with Jones and Khan in <arg> place"
    assert spell(pieces, template.prompt) == f"Event type is Meet. Trigger <trg> {empty}"
    assert spell(pieces, target) == f"Trigger met {filled} <OUT_SEP> Trigger met {empty}"
    assert spell(pieces, write_target(template, words, [])[0]) == "Trigger <trg>"


spans = st.tuples(st.integers(0, 5), st.integers(1, 3)).map(lambda pair: (pair[0], sum(pair)))
fillers = st.sets(st.builds(Filler, st.sampled_from(["Entity", "Place"]), spans, st.just(1.0)), max_size=5)


@given(
    # Words that repeat, that the template also has, and that look like markers.
    st.lists(st.sampled_from(["met", "in", "place", "and", "<arg>", "</s>", "😀"]), min_size=8, max_size=8),
    st.dictionaries(spans, fillers, min_size=1, max_size=3),
)
def test_gold_events_survive_target_and_grammar(pieces, template, words, gold):
    words = [pieces.word(word) for word in words]
    target, choices = write_target(
        template, words, [Record("Meet", key, list(some)) for key, some in gold.items()]
    )
    grammar = Grammar(template, words, sorted(gold))
    written, cursor = grammar.start()
    found = {trigger: set() for trigger in gold}
    for choice in choices:
        assert choice.position == len(written) - 1
        if choice.span:
            assert cursor.previous is None or choice.span > cursor.previous
            found[grammar.triggers[cursor.event]].add(Filler(template.slots[cursor.slot], choice.span))
        ids, cursor = grammar.advance(cursor, choice.span)
        written = written + ids
    assert (found, written, cursor) == (gold, target, None)


def parse(pieces, template, text, output):
    names = {"<arg>": [MARKERS.arg], "|": [MARKERS.in_sep], "||": [MARKERS.out_sep], "<trg>": [MARKERS.trg]}
    ids = [token for word in output.split() for token in names.get(word) or pieces.word(word)]
    records = parse_output(template, [pieces.word(word) for word in text.split()], ids, [0.0] * len(ids))
    return [(record.trigger[0], [(one.role, one.span[0]) for one in record.fillers]) for record in records]


def test_the_papers_parser_places_repeated_words(pieces, template):
    record = "Trigger met | Smith met with <arg> in <arg> place"
    found = parse(
        pieces, template, "Smith met Khan , later Smith met Jones", f"{record} || {record} || {record}"
    )
    assert found == [(1, [("Entity", 0)]), (6, [("Entity", 5)])]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Trigger <trg>", []),
        ("Trigger saw | Smith met with Khan in <arg> place", []),
        ("Trigger met | Smith Khan", [(1, [])]),
        ("Trigger met | Garcia met with Khan in <arg> place", [(1, [("Entity", 2)])]),
        ("", []),
    ],
)
def test_the_papers_parser_keeps_only_what_is_in_the_text(pieces, template, output, expected):
    assert parse(pieces, template, "Smith met Khan", output) == expected


def test_every_word_has_pieces_and_none_is_special(pieces):
    assert pieces.closing[0] not in pieces.word("</s>")
    assert len(pieces.word("x" * 5000)) == MAX_WORD_PIECES
    assert pieces.word("\ud800")


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("manual", "Meet : Entity met with Entity ( and Entity ) in Place place"),
        ("concatenated", "Meet : Entity ( Entity Entity ) Place"),
        (
            "soft",
            "Meet : <trg> Entity <arg> ( <trg> Entity <arg> <trg> Entity <arg> ) <IN_SEP> Place <OUT_SEP>",
        ),
    ],
)
def test_joint_prompts_come_from_the_template(pieces, style, expected):
    prompt = joint_prompt(
        "Meet", MEET, style, {"Entity": 3}, pieces, {"Entity": MARKERS[:2], "Place": MARKERS[2:4]}
    )
    assert spell(pieces, prompt.ids) == expected
    assert [spell(pieces, prompt.ids[start:end]) for start, end in prompt.slots] == prompt.roles
    assert prompt.roles == ["Entity"] * 3 + ["Place"]

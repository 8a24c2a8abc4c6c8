import json
import shutil
from pathlib import Path

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_gtee.errors import InputError
from spacy_gtee.formats import ENTITIES_KEY, Report, builder, files, read_docs, to_record, write_docs

SAMPLES = Path(__file__).parent / "fixtures" / "formats"
JSON_SAMPLES = sorted(path.name for path in SAMPLES.glob("*.json*"))
ARREST = [("Arrest", "arrested", [("Agent", "Police"), ("Person", "Zoë"), ("Place", "São Paulo")])]
NLP = spacy.blank("en")


def read(path, **options):
    report = Report()
    return list(read_docs(path, NLP, report=report, **options)), report


def events(doc):
    return [(e.type, e.trigger.text, [(a.role, a.span.text) for a in e.arguments]) for e in doc._.events]


def outcomes(report):
    return [note.outcome for note in report.notes]


def sample(name):
    return json.loads((SAMPLES / name).read_bytes())


def line(text, /, **trigger):
    return {"text": text, "events": [{"type": "X", "trigger": trigger}]}


@pytest.fixture
def save(tmp_path):
    def save(*records):
        path = tmp_path / "in.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return save


@pytest.fixture
def brat(tmp_path):
    def brat(text, **annotations):
        for suffix, content in {"txt": text, **annotations}.items():
            (tmp_path / f"a.{suffix}").write_bytes(content.encode())
        return tmp_path

    return brat


@pytest.mark.parametrize("name", [*JSON_SAMPLES, "brat", "brat/a.ann", "brat/a.txt"])
def test_every_format_gives_the_same_event(name):
    [doc], report = read(SAMPLES / name)
    assert events(doc) == ARREST
    assert doc._.events[0].arguments[1].span.start == 5
    assert doc.user_data["id"] == "a"
    assert not {"lost", "mended"} & set(outcomes(report))


@pytest.mark.parametrize("name", JSON_SAMPLES)
def test_bom_crlf_and_blank_lines_change_nothing(name, tmp_path):
    path = tmp_path / "export"
    path.write_bytes(b"\xef\xbb\xbf\r\n" + (SAMPLES / name).read_bytes().replace(b"\n", b"\r\n \r\n"))
    assert list(map(to_record, read(path)[0])) == list(map(to_record, read(SAMPLES / name)[0]))


@pytest.mark.parametrize("name", JSON_SAMPLES)
def test_a_truncated_file_names_its_line(name, tmp_path):
    (tmp_path / name).write_bytes((SAMPLES / name).read_bytes().rstrip()[:-3])
    with pytest.raises(InputError, match=rf"{name}: line \d+: not valid JSON"):
        read(tmp_path / name)


def damaged(value):
    """Copies of a JSON value, each with one part replaced or missing."""
    yield from (None, -1, 10**6, "", [], {})
    if isinstance(value, dict):
        for key, item in value.items():
            yield {other: kept for other, kept in value.items() if other != key}
            yield from (value | {key: wrong} for wrong in damaged(item))
    elif isinstance(value, list):
        for index, item in enumerate(value[:5]):
            yield from ([*value[:index], wrong, *value[index + 1 :]] for wrong in damaged(item))


@pytest.mark.parametrize("name", JSON_SAMPLES)
def test_a_wrong_value_anywhere_gives_one_line_or_a_doc(name, save):
    data = (
        sample(name) if name == "casie.json" else json.loads((SAMPLES / name).read_bytes().splitlines()[-1])
    )
    messages = []
    for record in damaged(data):
        try:
            read(path := save(record))
        except InputError as error:
            messages.append(str(error))
    assert len(messages) > 20
    assert all(message.startswith(str(path)) and "\n" not in message for message in messages)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (line("a b a", text="a"), "line 2: 'a' occurs 2 times"),
        (line("a b a", text="c"), "line 2: 'c' is not in the text"),
        (line("a b a", start=4, end=9), "line 2: offsets 4 to 9"),
        (line("a b a", start="0", end=1), "line 2: events.0.trigger.start: "),
        (line("a \ud83d", text="a"), "line 2: .*(surrogate|unicode)"),
        (line("a" + "!?" * 501, text="a"), "line 2: .* symbols in a row"),
        ({"text": "unlabelled"}, "line 2: events: Field required"),
        ({"gtee_version": 2}, "line 2: gtee_version 2 is newer"),
    ],
)
def test_bad_records(record, message, save):
    with pytest.raises(InputError, match=message):
        read(save(line("fine", text="fine"), record))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b"", "holds no annotated documents"),
        ("a.jsonl", '{"text": "a"}'.encode("utf-16"), "line 1: not UTF-8"),
        ("a.json", b"[" * 100_000, "too deeply nested"),
        ("a.json", b'{"name": 1}', "no known format"),
        ("a.json", b'[{"text": "a", "label": [], "annotation_id": 1}]', "JSON-MIN"),
        ("a.jsonl", b'{"text": "a", "label": []}', "has no relations"),
        ("a.spacy", b"x\x9c", "not a .spacy file"),
        ("a.zip", b"PK", "cannot be unpacked"),
        ("a.ann", b"T1\tX 0 1\ta", "needs both a.txt and a.ann"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("module", "limit"),
    [(files, "MAX_BYTES"), (files, "MAX_ARCHIVE_BYTES"), (builder, "MAX_CHARACTERS"), (builder, "MAX_SPANS")],
)
def test_limits(module, limit, monkeypatch, tmp_path):
    archive = shutil.make_archive(tmp_path / "all", "gztar", SAMPLES)
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(InputError, match="at most 3 "):
        read(archive)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_of_mixed_formats(kind, tmp_path):
    docs, _ = read(shutil.make_archive(tmp_path / "all", kind, SAMPLES))
    assert list(map(events, docs)) == [ARREST] * (len(JSON_SAMPLES) + 1)


def test_sentences_spacing_entities_and_attributes_are_kept():
    [doc], _ = read(SAMPLES / "wikievents.jsonl")
    assert [sentence.text for sentence in doc.sents] == ["Zoë left.", "Police arrested Zoë in São Paulo."]
    assert [span.label_ for span in doc.spans[ENTITIES_KEY]] == ["ORG", "PER", "GPE"]
    assert not doc.ents
    realis = {"realis": "Actual"}
    for name, expected in {"casie": realis, "label_studio": realis, "phee": {"Negated": True}}.items():
        assert read(SAMPLES / f"{name}.json")[0][0]._.events[0].attributes == expected


def test_phee_sub_roles_and_fragments(save):
    def node(*pieces, **children):
        return {"text": [list(pieces[::2])], "start": [list(pieces[1::2])], **children}

    combination = [{"event_type": "Combination", "Trigger": node("and", 14), "Drug": node("B", 18)}]
    treatment = node("A", 12, "B", 18, Drug=node("A", 12), Combination=combination)
    event = {"event_type": "X", "Trigger": node("from", 7), "Treatment": treatment}
    [doc], report = read(save({"context": "A rash from A and B", "annotations": [{"events": [event]}]}))
    assert events(doc)[0][2] == [("Treatment", "A and B"), ("Treatment.Drug", "A"), ("Combination.Drug", "B")]
    assert outcomes(report) == ["mended"]


@pytest.mark.parametrize(
    ("text", "trigger", "start"),
    [
        ("they hit and then, later on, hit", {"text": "hit", "start": 28, "end": 31}, 29),
        ("😀😀😀 x x", {"text": "x", "start": 7, "end": 8}, 4),
        ("was shot\r\ndead", {"text": "shot dead", "start": 4, "end": 13}, 4),
        ("Zoe\u0308 left", {"text": "Zoë", "start": 0, "end": 3}, 0),
        ("a hit here", {"text": " hit ", "start": 1, "end": 6}, 2),
        ("it was hit", {"text": "hit.", "start": 8, "end": 12}, 7),
        ("a counterattack", {"start": 9, "end": 15}, 9),
    ],
)
def test_mending(text, trigger, start, save):
    [doc], report = read(save(line(text, **trigger)))
    assert (doc.text, doc._.events[0].trigger.start_char) == (text, start)
    assert outcomes(report) == ["mended"]


def test_an_ambiguous_match_is_lost_aloud(save):
    path = save(line("hit and hit", text="hit", start=4, end=7))
    [doc], report = read(path)
    assert (events(doc), outcomes(report)) == ([], ["lost"])
    with pytest.warns(UserWarning, match="line 1: lost: event"):
        list(read_docs(path, NLP))


def test_text_alone_means_the_whole_word(save):
    [doc], _ = read(save(line("the man he saw", text="he")))
    assert doc._.events[0].trigger.start_char == 8


@pytest.mark.parametrize("shift", [2, 3])
def test_doccano_offsets_in_either_unit(shift, save):
    record = sample("doccano.jsonl")
    record["text"] = "😀 " + record["text"]
    for entity in record["entities"]:
        entity["start_offset"] += shift
        entity["end_offset"] += shift
    assert events(read(save(record))[0][0]) == ARREST


def test_doccano_offsets_that_fit_both_units_need_the_option(save):
    entity = {"id": 1, "start_offset": 4, "end_offset": 6, "label": "Life.Die"}
    path = save({"text": "😀他们死亡了吗", "entities": [entity]})
    with pytest.raises(InputError, match="--from doccano-utf16"):
        read(path)
    assert events(read(path, format="doccano-utf16")[0][0]) == [("Life.Die", "死亡", [])]
    assert events(read(path, format="doccano-characters")[0][0]) == [("Life.Die", "亡了", [])]


def test_event_types_are_guessed_over_the_whole_file_or_given(save):
    record = sample("doccano.jsonl")
    bare = record | {"relations": [{"from_id": 2, "to_id": 1, "type": "works for"}]}
    assert events(read(save(bare, record))[0][0]) == [("Arrest", "arrested", [])]
    assert events(read(save(bare), event_types=["per"])[0][0]) == [("PER", "Zoë", [("works for", "Police")])]


def test_brat_nesting_numbered_roles_fragments_and_marks(brat):
    folder = brat(
        "A and B do not bind, which turns C off",
        a1="T1\tProtein 0 1\tA\nT2\tProtein 6 7\tB\n",
        a2="E2\tStop:T4 Cause:E1 Theme:T9\nT3\tBind 15 19\tbind\nT4\tStop 27 32;35 38\tturns off\n"
        "E1\tBind:T3 Theme:T1 Theme2:T2 \nM1\tNegation E1\nA1\tConfidence E2 High\n*\tEquiv T1 T2\n",
    )
    [doc], report = read(folder)
    assert events(doc) == [
        ("Bind", "bind", [("Theme", "A"), ("Theme", "B")]),
        ("Stop", "turns C off", [("Cause", "bind")]),
    ]
    assert [event.attributes for event in doc._.events] == [{"Negation": True}, {"Confidence": "High"}]
    assert sorted(outcomes(report)) == ["lost", "mended", "mended", "skipped"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("start", [12, 16])
def test_brat_line_ends_counted_either_way(newline, start, brat):
    folder = brat(f"go{newline}" * 4 + "go", ann=f"T1\tX {start} {start + 2}\tgo{newline}E1\tX:T1{newline}")
    [doc], _ = read(folder)
    # 12 in a CRLF text is also the start of the fourth "go", and offsets that fit are never moved.
    assert doc._.events[0].trigger.start == (6 if (newline, start) == ("\r\n", 12) else 8)


@pytest.mark.parametrize("last", ["T2\tX 0", "E1\tX:T1 Agent:", "T1\tX 0 2\tgo", "T2\tX 3 7\tho"])
def test_a_bad_brat_line_is_named(last, brat):
    with pytest.raises(InputError, match=r"a\.ann: line 2: "):
        read(brat("go home", ann=f"T1\tX 0 2\tgo\n{last}"))


def test_brat_lines_that_end_in_cr(brat):
    assert events(read(brat("go", ann="T1\tX 0 2\tgo\rE1\tX:T1\r"))[0][0]) == [("X", "go", [])]


@st.composite
def records(draw):
    text = draw(st.text("ab é死😀\n\r\t\u2028.", min_size=1, max_size=30).filter(str.strip))
    solid = st.sampled_from([index for index, char in enumerate(text) if not char.isspace()])
    names = st.sampled_from(["Life:Die", "Life_Die", "Arg1", "Arg", "a b", "死", "True"])

    def span():
        start, last = sorted([draw(solid), draw(solid)])
        return {"text": text[start : last + 1], "start": start, "end": last + 1, "score": 1.0}

    def event():
        trigger = span()
        return {
            "type": draw(names),
            "score": trigger.pop("score"),
            "trigger": trigger,
            "attributes": draw(st.dictionaries(names, st.booleans() | names | st.integers(0, 2), max_size=2)),
            "arguments": [{"role": role, **span()} for role in draw(st.lists(names, max_size=3))],
        }

    found = [event() for _ in range(draw(st.integers(0, 3)))]
    found.sort(key=lambda event: (event["trigger"]["start"], event["trigger"]["end"]))
    return {"id": draw(st.sampled_from(["a.b", "../x", ".é 1"])), "text": text, "events": found}


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(record=records())
def test_each_output_reads_back_the_same(record, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trip")
    path = folder / "in.jsonl"
    path.write_text(json.dumps(record))
    for name in ("out.spacy", "brat", "out.jsonl"):
        write_docs(read(path)[0], path := folder / name)
        assert json.dumps(list(map(to_record, read(path)[0]))) == json.dumps([record])


def test_scores_links_and_other_fields_survive(save, tmp_path):
    record = sample("jsonl.jsonl") | {"url": "x"}
    record["events"][0]["arguments"][1] |= {
        "score": 0.25,
        "referent": {"text": "Zoë", "start": 0, "end": 3, "label": "PER"},
    }
    write_docs(read(save(record))[0], tmp_path / "out.spacy")
    written = to_record(read(tmp_path / "out.spacy")[0][0])
    assert written["url"] == "x"
    assert written["events"][0]["arguments"][1] == record["events"][0]["arguments"][1]


def test_brat_output_keeps_documents_that_share_an_id(tmp_path):
    write_docs(read(SAMPLES)[0], tmp_path / "out")
    assert list(map(events, read(tmp_path / "out")[0])) == [ARREST] * (len(JSON_SAMPLES) + 1)
    assert (
        "Arrest\tAgent*:<ANY>, Person*:<ANY>, Place*:<ANY>" in (tmp_path / "out/annotation.conf").read_text()
    )
    with pytest.raises(InputError, match="new or empty folder"):
        write_docs([], tmp_path / "out")


def test_a_failed_write_leaves_the_earlier_output(save, tmp_path):
    output = tmp_path / "out.jsonl"
    output.write_text("earlier")
    with pytest.raises(InputError):
        write_docs(read_docs(save(line("a", text="a"), line("a", text="b")), NLP), output)
    assert output.read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"in.jsonl", "out.jsonl"}

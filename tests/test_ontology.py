import pytest
import spacy

from spacy_gtee import Argument, Event
from spacy_gtee.errors import InputError
from spacy_gtee.ontology import load_ontology, loading, save_ontology
from spacy_gtee.ontology.draft import draft_ontology

DOC = spacy.blank("en")("word")


def event(kind, *roles, **attributes):
    return Event(kind, DOC[:], [Argument(role, DOC[:]) for role in roles], attributes=attributes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "expected a mapping"),
        ("types: [", "mine.yml: "),
        ("types: {}", "types: .*at least 1"),
        ("typs: {A: a}", "types: Field required"),
        ("version: 2\ntypes: {A: a}", "version: "),
        ("types: {A: <X died}", "types: A: template: a '<' or '>' has no partner"),
        ("types: {A: <> died}", "types: A: template: a slot is empty"),
        ("types: {A: <X> <Y> met}", "types: A: template: put at least one word between <X> and <Y>"),
        ("types: {A: {template: 3}}", "types: A: template: "),
        ("types: {A: {template: a, roles: []}}", "types: A: roles: "),
        ("types:\n  A: a\n  A: b", "duplicate key"),
        ("types: {Life.Die: a, 'life:die': b}", "two spellings of one type"),
        ("types: {A: a}\nattributes: {realis: [actual]}", "attributes: realis: list two or more"),
        ("types: {A: a}\nattributes: {level: [1, 2]}", "attributes: level: 0: "),
        ("types: {A: a <X>}\ntemplate_suffix: <Time>", "types: A: template: put at least one word"),
        ("extends: mine.yml", "extends itself"),
        ("extends: absent", "absent: no such ontology"),
    ],
)
def test_a_mistake_gets_one_line(content, message, tmp_path):
    (tmp_path / "mine.yml").write_text(content)
    with pytest.raises(InputError, match=message) as caught:
        load_ontology(tmp_path / "mine.yml")
    assert "\n" not in str(caught.value)


def test_the_size_limit(monkeypatch):
    monkeypatch.setattr(loading, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="at most 10 bytes"):
        load_ontology("ace")


def test_extends_adds_replaces_and_suffixes(tmp_path):
    (tmp_path / "base.yml").write_text("types: {A: <X> a, B: <X> b}\nattributes: {sure: [false, true]}")
    content = "\ufeffextends: base.yml\r\ntemplate_suffix: on <Time>\r\ntypes: {B: <Y> b, C: c}"
    (tmp_path / "mine.yml").write_bytes(content.encode())
    ontology = load_ontology(tmp_path / "mine.yml")
    roles = {name: kind.roles for name, kind in ontology.types.items()}
    assert roles == {"A": ["X", "Time"], "B": ["Y", "Time"], "C": ["Time"]}
    assert ontology.attribute_value("sure", {}) is False


def test_a_draft_merges_spellings_and_puts_words_before_slots():
    events = [event("Life.Die", "TimeOfDeath", "Victim"), event("Life:Die", "Victim"), event("Life:Die")]
    ontology = draft_ontology([*events, event("Heavy_rain")])
    assert {name: kind.template for name, kind in ontology.types.items()} == {
        "Heavy_rain": "heavy rain",
        "Life:Die": "victim <Victim> time of death <TimeOfDeath>",
    }


def test_a_draft_declares_only_categorical_attributes():
    events = [event("A", Negated=True, realis="ab"[n < 3], note=str(n), n=n % 2, same="x") for n in range(20)]
    assert draft_ontology(events).attributes == {"Negated": [False, True], "realis": ["a", "b"]}


def test_a_large_draft_with_awkward_names_survives_saving(tmp_path):
    names = ["yes", "1", "life.die.n/a", "死", "a: b", *(f"Type_{n}" for n in range(110))]
    ontology = draft_ontology(event(name, "Co-theme", "-", "Entity_1", "#1") for name in names)
    save_ontology(ontology, tmp_path / "draft.yml")
    assert len(ontology.types) == 115
    assert load_ontology(tmp_path / "draft.yml").model_dump() == ontology.model_dump()


@pytest.mark.parametrize(
    ("events", "message"), [([], "no events"), ([event("A", "x>y")], "A: the role 'x>y'")]
)
def test_data_that_gives_no_draft(events, message):
    with pytest.raises(InputError, match=message):
        draft_ontology(events)

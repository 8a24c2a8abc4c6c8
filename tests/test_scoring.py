import json
import random

import pytest
import spacy
from spacy.tokens import Doc

from spacy_gtee import Argument, Event
from spacy_gtee.errors import InputError
from spacy_gtee.heads import head_word
from spacy_gtee.ontology import parse_ontology
from spacy_gtee.scoring import (
    best_threshold,
    bootstrap,
    format_scores,
    pair_docs,
    score_docs,
    score_thresholds,
)

NLP = spacy.blank("en")
TEXT = "Ann Lee fled. Police arrested the old mayor of Rome and jailed her. Bob watched."


def span(doc, words):
    start = doc.text.index(words)
    return doc.char_span(start, start + len(words))


def make(*events, text=TEXT, doc=None, id=None):
    """An event is (type, trigger, [(role, words, score?)], score?, attributes?)."""
    doc = NLP(text) if doc is None else doc
    doc._.events = [
        Event(kind, span(doc, trigger), [Argument(r, span(doc, w), *s) for r, w, *s in arguments], *rest)
        for kind, trigger, arguments, *rest in events
    ]
    doc.user_data["id"] = id
    return doc


def arrest(*arguments):
    return make(("Arrest", "arrested", arguments))


def counts(row):
    return row["correct"], row["predicted"], row["gold"]


def test_each_metric_asks_for_one_thing_more():
    gold = make(
        ("Arrest", "arrested", [("Agent", "Police"), ("Person", "mayor"), ("Place", "Rome")]),
        ("Arrest", "jailed", [("Person", "her")]),
        ("Move", "fled", [("Person", "Ann Lee")]),
    )
    predicted = make(
        ("Arrest", "arrested", [("Agent", "Police"), ("Person", "her"), ("Agent", "Rome")]),
        ("Die", "fled", [("Person", "Ann Lee")]),
    )
    scores = score_docs([(predicted, gold)])
    assert {name: counts(row) for name, row in scores["per_metric"].items()} == {
        "trg_i": (2, 2, 3),
        "trg_c": (1, 2, 3),
        "arg_i": (3, 4, 5),
        "arg_c": (2, 4, 5),
        "arg_c_plus": (1, 4, 5),
    }
    assert (scores["arg_c_p"], scores["arg_c_r"], scores["arg_c_f"]) == pytest.approx((2 / 4, 2 / 5, 4 / 9))
    assert counts(scores["per_type"]["Die"]["trg_c"]) == (0, 1, 0)
    assert counts(scores["per_type"]["Arrest"]["arg_c"]) == (2, 3, 4)
    assert counts(scores["per_role"]["Agent"]) == (1, 2, 1)
    assert json.loads(json.dumps(scores)) == scores
    assert "Arg-C 50.0 40.0 44.4 2 4 5" in " ".join(format_scores(scores).split())


def test_repeats_count_once_in_a_document_and_never_match_another_document():
    twice = make(*[("Arrest", "arrested", [("Agent", "Police")])] * 2)
    scores = score_docs([(twice, arrest(("Agent", "Police"))), (twice, make()), (make(), twice)])
    assert counts(scores["per_metric"]["arg_c_plus"]) == (1, 2, 2)


def test_tokens_and_type_spellings_may_differ():
    words = ["Police", "arr", "ested", "him"]
    gold = make(("Life.Die", "arrested", [("A", "him")]), text="Police arrested him")
    predicted = make(("life:die", "arrested", [("A", "him")]), doc=Doc(NLP.vocab, words, [1, 0, 1, 1]))
    assert score_docs([(predicted, gold)])["arg_c_plus_f"] == 1
    assert list(score_docs([(predicted, gold)])["per_type"]) == ["Life.Die"]
    ontology = parse_ontology({"types": {"Life:Die": "<A> died"}})
    assert list(score_docs([(predicted, gold)], ontology=ontology)["per_type"]) == ["Life:Die"]


@pytest.mark.parametrize("pairs", [[], [(NLP(""), NLP(""))]])
def test_nothing_scores_zero(pairs):
    scores = score_docs(pairs) | {"thresholds": score_thresholds(pairs)}
    assert scores["trg_c_f"] == scores["arg_c_p"] == 0
    assert "Trg-C" in format_scores(scores)


@pytest.mark.parametrize(
    ("text", "head"),
    [
        ("the old mayor of Rome", "mayor"),
        ("in Mexico", "Mexico"),
        ("Ann Lee, who fled", "Lee"),
        ("over-the-counter drugs", "drugs"),
        ('"the bank\'s"', "bank"),
        ("of", "of"),
    ],
)
def test_head_by_rule(text, head):
    assert head_word(NLP(text)[:]).text == head


@pytest.mark.parametrize(
    ("words", "accepted_by"),
    [
        ("the old mayor of Rome", ["exact", "head", "coref"]),
        ("old mayor", ["head", "coref"]),
        ("her", ["coref"]),
        ("Lee", ["coref"]),
        ("Rome", []),
        ("Bob", []),
    ],
)
def test_looser_matches(words, accepted_by):
    gold = arrest(("Person", "the old mayor of Rome"))
    gold.spans["coref_clusters_1"] = [span(gold, each) for each in ("Ann Lee", "mayor", "her")]
    pairs = [(arrest(("Person", words)), gold)]
    assert [m for m in ("exact", "head", "coref") if score_docs(pairs, match=m)["arg_c_f"]] == accepted_by


def test_a_gold_referent_serves_as_a_cluster_and_none_is_an_error():
    gold = arrest(("Person", "her"))
    pairs = [(arrest(("Person", "Ann Lee")), gold)]
    with pytest.raises(InputError, match="needs gold with coreference"):
        score_docs(pairs, match="coref")
    linked = Argument("Person", span(gold, "her"), referent=span(gold, "Ann Lee"))
    gold._.events = [Event("Arrest", span(gold, "arrested"), [linked])]
    assert score_docs(pairs, match="coref")["arg_c_f"] == 1


def test_breakdown_by_distance_and_fillers():
    gold = arrest(("Person", "Ann Lee"), ("Person", "mayor"), ("Agent", "Police"))
    scores = score_docs([(arrest(("Person", "Ann Lee"), ("Agent", "Bob")), gold)])
    by_distance = {name: counts(row) for name, row in scores["per_distance"].items()}
    assert by_distance == {"-1": (1, 1, 1), "0": (0, 0, 2), "1": (0, 1, 0)}
    assert {name: counts(row) for name, row in scores["per_fillers"].items()} == {
        "1": (0, 1, 1),
        "2": (1, 1, 2),
    }


@pytest.mark.parametrize("declared", [True, False])
def test_attributes_are_scored_on_correct_triggers(declared):
    def labelled(*attributes, last_type):
        types, triggers = ["A", "A", "A", last_type], ["fled", "arrested", "jailed", "watched"]
        return make(*zip(types, triggers, [[]] * 4, [1.0] * 4, attributes, strict=True))

    actual, other = {"realis": "Actual"}, {"realis": "Other"}
    gold = labelled(actual, actual, other | {"Negated": True}, other, last_type="A")
    predicted = labelled(actual, other, other | {"Negated": True}, actual, last_type="B")
    attributes = {"realis": ["Actual", "Other"], "Negated": [False, True]}
    ontology = parse_ontology({"types": {"A": "it"}, "attributes": attributes}) if declared else None
    scores = score_docs([(predicted, gold)], ontology=ontology)
    realis, negated = scores["attributes"]["realis"], scores["attributes"]["Negated"]
    assert (realis["events"], realis["majority"]) == (3, "Actual")
    assert (realis["macro_f"], realis["majority_macro_f"]) == pytest.approx((2 / 3, 0.4))
    assert (negated["events"], negated["macro_f"], negated["majority"]) == (3, 1, "False")
    assert "macro F1 66.7; always Actual: 40.0" in format_scores(scores)


def test_best_threshold_lies_between_scores():
    assert best_threshold([(0.9, True), (0.7, True), (0.3, False)], 2) == pytest.approx(0.5)
    assert best_threshold([(0.9, True), (0.4, True)], 2) == pytest.approx(0.2)
    assert best_threshold([], 3) == best_threshold([(0.9, False)], 0) == 0.5


@pytest.mark.parametrize("seed", range(10))
def test_best_threshold_equals_a_search_of_every_cut(seed):
    rng = random.Random(seed)
    scored = [(score, rng.random() < score) for score in (round(rng.random(), 1) for _ in range(40))]

    def f1(cut):
        kept = [is_correct for score, is_correct in scored if score >= cut]
        return 2 * sum(kept) / (len(kept) + 40)

    assert f1(best_threshold(iter(scored), 40)) == max(f1(score) for score, _ in scored)


def test_curve_and_calibration():
    gold = arrest(("Agent", "Police"), ("Place", "Rome"))
    predicted = arrest(("Agent", "Police", 1.0), ("Agent", "Bob", 0.9), ("Place", "Rome", 0.3))
    result = score_thresholds([(predicted, gold)])["arg_c"]
    assert [counts(result["curve"][step]) for step in (3, 4)] == [(2, 3, 2), (1, 2, 2)]
    assert result["best"]["threshold"] == pytest.approx(0.15)
    assert [(row["low"], row["precision"]) for row in result["calibration"]] == [(0.3, 1), (0.9, 0.5)]
    assert result["ece"] == pytest.approx((0.7 + 2 * 0.45) / 3)


def test_bootstrap_is_seeded_paired_and_as_wide_as_theory_says():
    gold, wrong = arrest(), make(("Arrest", "fled", []))
    better, worse = ([(gold if n < correct else wrong, gold) for n in range(100)] for correct in (58, 50))
    result = bootstrap(iter(better), iter(worse))["trg_c"]
    assert result == bootstrap(better, worse)["trg_c"]
    # A proportion of one half in 100 trials has a standard error of 0.05.
    assert result["baseline"] == pytest.approx({"f": 0.5, "low": 0.402, "high": 0.598}, abs=0.015)
    assert result["low"] < result["baseline"]["high"]
    assert 0 < result["difference"]["low"] < result["difference"]["f"] == pytest.approx(0.08)
    with pytest.raises(InputError, match="same gold documents"):
        bootstrap(better, worse[1:])


def docs(ids, texts):
    return [make(text=text, id=None if id == "-" else id) for id, text in zip(ids, texts, strict=True)]


@pytest.mark.parametrize(("ids", "texts"), [("21", "ba"), ("--", "ab"), ("xy", "ab"), ([2, 1], "ba")])
def test_pairing_by_id_else_by_order(ids, texts):
    pairs = pair_docs(docs(ids, texts), docs("12", "ab"))
    assert [predicted.text + gold.text for predicted, gold in pairs] == ["aa", "bb"]


@pytest.mark.parametrize(
    ("ids", "texts", "message"),
    [
        ("1", "a", "id '2' is in gold but has no prediction"),
        ("123", "abc", "id '3' is not in gold"),
        ("122", "abb", "id '2' occurs more than once"),
        ("-", "a", "1 documents for gold's 2"),
        ("--", "ac", "document 2: the text differs from gold at character 0: 'c', not 'b'"),
    ],
)
def test_pairing_names_a_mismatch(ids, texts, message):
    with pytest.raises(InputError, match=message):
        pair_docs(docs(ids, texts), docs("12", "ab"))

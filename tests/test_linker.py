import re
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin, Span, Token

from spacy_gtee import Argument, Event
from spacy_gtee.errors import InputError

LINKER = "gtee_event_linker"
TEXT = "It grew fast. Acme Steel Corp hired Ann Lee in New York. Then the company fired her."
CLUSTERS = [["It", "Acme Steel Corp", "the company"], ["Ann Lee", "her"]]
ARGUMENTS = ["the company", "her", "Ann Lee", "New York"]
LINKS = [(None, "Acme Steel Corp"), (None, "Ann Lee"), ("Ann Lee", "Ann Lee"), ("New York", None)]


def span(doc, words, label=""):
    return doc.char_span(*re.search(rf"\b{re.escape(words)}\b", doc.text).span(), label=label)


def annotate(doc, arguments, clusters=(), entities=()):
    doc._.events = [Event("Any", doc[:1], [Argument("Role", span(doc, words), 0.5) for words in arguments])]
    for number, cluster in enumerate(clusters, 1):
        doc.spans[f"coref_clusters_{number}"] = [span(doc, words) for words in cluster]
    if entities:
        doc.ents = [span(doc, words, "NAME") for words in entities]
    return doc


def links(doc):
    return [(a.entity and a.entity.text, a.referent and a.referent.text) for a in doc._.events[0].arguments]


@pytest.fixture
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe(LINKER)
    return nlp


@pytest.fixture(scope="module")
def english():
    return pytest.importorskip("en_core_web_sm", reason="run .ci/install-model").load()


@pytest.fixture
def extensions():
    """Registers the coreference packages' extensions for one test."""
    wanted = [(Doc, "coref_clusters"), (Doc, "coref_chains"), (Token, "coref_chains")]
    added = [(kind, name) for kind, name in wanted if not kind.has_extension(name)]
    for kind, name in added:
        kind.set_extension(name, default=None)
    yield
    for kind, name in added:
        kind.remove_extension(name)


def span_groups(doc, clusters):
    doc.spans.update({f"coref_clusters_{n}": cluster for n, cluster in enumerate(clusters, 1)})


def head_groups(doc, clusters):
    doc.spans.update({f"coref_head_clusters_{n}": [m[-1:] for m in c] for n, c in enumerate(clusters, 1)})


def fastcoref(doc, clusters):
    doc._.coref_clusters = [[None, *((m.start_char, m.end_char) for m in c)] for c in clusters] + [[None]]


def spacy_coref(doc, clusters):
    doc._.coref_clusters = clusters


def like_coreferee(doc, clusters):
    for token in doc:
        token._.coref_chains = []
    doc._.coref_chains = [[SimpleNamespace(token_indexes=[m[-1].i]) for m in c] for c in clusters]


def coreferee(doc, clusters):
    model = pytest.importorskip("coreferee.data_model")
    for owner in [doc, *doc]:
        owner._.coref_chains = model.ChainHolder()
    doc._.coref_chains.chains = [model.Chain([model.Mention(m[-1]) for m in c], 0) for c in clusters]


@pytest.mark.parametrize("merge", [None, "before", "after"])
@pytest.mark.parametrize("parsed", [False, True])
@pytest.mark.parametrize(
    "write", [span_groups, head_groups, fastcoref, spacy_coref, like_coreferee, coreferee]
)
def test_every_source_gives_the_same_links(request, nlp, extensions, write, parsed, merge):
    if parsed:
        doc = annotate(request.getfixturevalue("english")(TEXT), ARGUMENTS)
    else:
        doc = annotate(nlp.make_doc(TEXT), ARGUMENTS, entities=["Acme Steel Corp", "Ann Lee", "New York"])
    write(doc, [[span(doc, words) for words in cluster] for cluster in CLUSTERS])
    if merge:
        nlp.add_pipe("merge_entities", **{merge: LINKER})
    entities = [(entity.text, entity.label_) for entity in doc.ents]
    assert links(nlp(doc)) == LINKS
    assert [(entity.text, entity.label_) for entity in doc.ents] == entities
    assert [(a.span.text, a.score) for a in doc._.events[0].arguments] == [(a, 0.5) for a in ARGUMENTS]
    assert doc._.events[0].arguments[-1].entity == doc.ents[-1]


@pytest.mark.parametrize("parsed", [False, True])
@pytest.mark.parametrize(
    ("argument", "entity"),
    [
        ("President Barack Obama", "Barack Obama"),
        ("Obama", "Barack Obama"),
        ("in Texas", "Texas"),
        ("Google engineers", None),
        ("Mexico", None),
        ("Ann and Bob", None),
        ("Johnson and Johnson", "Johnson and Johnson"),
    ],
)
def test_an_argument_must_name_its_entity(request, nlp, parsed, argument, entity):
    text = (
        "President Barack Obama met Google engineers in Texas. Ann and Bob crossed the Gulf of Mexico. "
        "Johnson and Johnson paid."
    )
    entities = ["Barack Obama", "Google", "Texas", "Ann", "Bob", "Gulf of Mexico", "Johnson and Johnson"]
    doc = (request.getfixturevalue("english") if parsed else nlp.make_doc)(text)
    assert links(nlp(annotate(doc, [argument], entities=entities))) == [(entity, None)]


@pytest.mark.parametrize(
    ("cluster", "referent"),
    [
        (["He", "the tall young suspect", "Lee", "Sam Lee"], "Sam Lee"),
        (["He", "the tall young suspect", "Lee"], "Lee"),
        (["He", "the tall young suspect"], "the tall young suspect"),
        (["He", "him"], "He"),
        (["the country", "US"], "US"),
        (["Officers", "FBI"], "FBI"),
        (["seventeen", "men"], "men"),
    ],
)
def test_a_name_before_a_noun_before_a_pronoun(nlp, cluster, referent):
    text = (
        "He left the country. Officers saw the tall young suspect, so Lee ran. "
        "The FBI got him: Sam Lee, of the US. Of the men, seventeen fled."
    )
    assert links(nlp(annotate(nlp.make_doc(text), cluster[:1], [cluster]))) == [(None, referent)]


def test_a_group_and_its_member_keep_their_own_clusters(nlp):
    doc = nlp.make_doc("We saw young Ann and Bob. They waved, and he left.")
    annotate(doc, ["Bob", "young Ann and Bob", "They"], [["Ann and Bob", "They"]])
    assert [referent for _, referent in links(nlp(doc))] == [None, "Ann and Bob", "Ann and Bob"]


def test_coreferee_s_mention_of_two_people(nlp, english, extensions):
    model = pytest.importorskip("coreferee.data_model")
    doc = annotate(english("Ann Lee and Bob Ray met. They left."), ["They", "Bob Ray"])
    doc[1]._.coref_chains, doc._.coref_chains = model.ChainHolder(), model.ChainHolder()
    doc[1]._.coref_chains.temp_dependent_siblings = [doc[4]]
    doc._.coref_chains.chains = [model.Chain([model.Mention(doc[1], True), model.Mention(doc[7])], 0)]
    assert links(nlp(doc)) == [(None, "Ann Lee and Bob Ray"), ("Bob Ray", None)]


def test_links_and_the_pipeline_survive_saving(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    doc = annotate(nlp.make_doc(TEXT), ["Ann Lee"], CLUSTERS)
    doc.ents = [Span(doc, 8, 10, "PERSON", kb_id="Q1")]
    [doc] = spacy.load(tmp_path).pipe([doc])
    [restored] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(spacy.blank("en").vocab)
    assert links(restored) == [("Ann Lee", "Ann Lee")]
    entity = restored._.events[0].arguments[0].entity
    assert (entity.label_, entity.kb_id_) == ("PERSON", "Q1")


def test_stale_chains_are_refused(nlp, extensions):
    doc = annotate(nlp.make_doc(TEXT), ["her"])
    doc._.coref_chains = [[SimpleNamespace(token_indexes=[3], pretty_representation="Lee(3)")]]
    with pytest.raises(InputError, match="retokenize before coreferee"):
        nlp(doc)


@Language.component("linker_test_coref")
def no_clusters(doc):
    return doc


@pytest.mark.parametrize(
    ("later", "expectation"),
    [
        ("entity_ruler", pytest.warns(UserWarning, match="after='entity_ruler'")),
        ("linker_test_coref", pytest.warns(UserWarning, match="after='linker_test_coref'")),
        ("sentencizer", nullcontext()),
    ],
)
@pytest.mark.filterwarnings("ignore:.*W036", "error:gtee_event_linker")
def test_it_warns_when_it_misses_a_later_component(nlp, later, expectation):
    nlp.add_pipe(later)
    with expectation:
        assert links(nlp(annotate(nlp.make_doc(TEXT), ["her"]))) == [(None, None)]


def test_it_refuses_to_run_before_the_extractor(nlp, monkeypatch):
    with pytest.warns(UserWarning, match="before anything has set doc._.events"):
        assert nlp(TEXT)._.events == []
    nlp.add_pipe("linker_test_coref", name="extractor")
    monkeypatch.setattr(nlp.get_pipe_meta("extractor"), "factory", "gtee_event_extractor")
    with pytest.raises(InputError, match="runs before extractor.*after='extractor'"):
        nlp(TEXT)
    assert "doc._.events" in nlp.analyze_pipes()["problems"][LINKER]


def test_the_example_in_the_docs(english, capsys):
    page = (Path(__file__).parents[1] / "docs" / "linking.md").read_text(encoding="utf-8")
    code, output = re.search(r"```python\n(.*?)```\s+```text\n(.*?)```", page, re.DOTALL).groups()
    exec(code, {})
    assert capsys.readouterr().out == output

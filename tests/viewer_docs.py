"""Documents for the viewer's tests."""

import spacy
from spacy.tokens import Span

from spacy_gtee import Argument, Event

NLP = spacy.blank("en")
TEXT = "Police arrested Ann Lee in Oslo after gunmen attacked her. Nobody died."
MARKUP = "<img src=x onerror=\"document.title='run'\"></script>&amp;{{7*7}}"


def make_doc(text, *events, id=None):
    """Each event is (type, trigger, {role: words}, score, attributes), the last three optional."""
    doc = NLP(text)

    def find(words):
        return doc.char_span(text.index(words), text.index(words) + len(words))

    def event(type, trigger, roles=(), *rest):
        return Event(type, find(trigger), [Argument(r, find(w)) for r, w in dict(roles).items()], *rest)

    doc._.events = [event(*each) for each in events]
    if id:
        doc.user_data["id"] = id
    return doc


def predicted():
    return [
        make_doc(
            TEXT,
            ("Justice:Arrest", "arrested", {"Agent": "Police", "Person": "Ann Lee", "Place": "Oslo"}, 0.9),
            ("Conflict:Attack", "attacked", {"Attacker": "Police", "Place": "Oslo"}, 0.6),
            ("Life:Die", "died", {}, 0.3, {"realis": "other"}),
            id="a",
        ),
        make_doc("They met and married.", ("Life:Marry", "met", {}, 0.8), id="b"),
    ]


def gold():
    return [
        make_doc(
            TEXT,
            ("Justice.Arrest", "arrested", {"Agent": "Police", "Person": "Ann Lee", "Place": "Oslo"}),
            ("Conflict:Attack", "attacked", {"Attacker": "gunmen", "Place": "Oslo"}),
            id="a",
        ),
        make_doc("They met and married.", ("Contact:Meet", "met"), ("Life:Marry", "married"), id="b"),
    ]


def markup_doc():
    """Markup in every place that takes a user's text."""
    doc = make_doc(MARKUP, id=MARKUP)
    link = Span(doc, 0, len(doc), label=MARKUP, kb_id=MARKUP)
    doc._.events = [Event(MARKUP, doc[:], [Argument(MARKUP, doc[1:], 1, link, link)], 1, {MARKUP: MARKUP})]
    return doc

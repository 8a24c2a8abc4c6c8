"""When two argument spans count as the same. Only the gold Doc decides, so all systems are judged alike."""

from collections.abc import Callable, Hashable
from functools import cache

from spacy.tokens import Doc, Span

from spacy_gtee.coreference import read_clusters
from spacy_gtee.errors import InputError
from spacy_gtee.events import get_events
from spacy_gtee.heads import head_word

MATCHES = ("exact", "head", "coref")
Offsets = tuple[int, int]


def offsets(span: Span) -> Offsets:
    return span.start_char, span.end_char


def gold_clusters(gold: Doc) -> list[list[Span]]:
    """The Doc's clusters, and each argument with its referent, which is all that JSON Lines keeps of them."""
    arguments = (argument for event in get_events(gold) for argument in event.arguments)
    return read_clusters(gold) + [[each.referent, each.span] for each in arguments if each.referent]


def span_identity(gold: Doc, match: str) -> Callable[[Offsets], Hashable]:
    """A function that gives equal values for the spans that match each other."""
    if match not in MATCHES:
        raise InputError(f"match: {match!r} is not one of {', '.join(MATCHES)}")
    if match == "exact":
        return lambda span: span

    @cache
    def head(span: Offsets) -> Hashable:
        tokens = gold.char_span(*span, alignment_mode="expand")
        return head_word(tokens).i if tokens else span

    if match == "head":
        return head
    # `Ann and Bob` and `Bob` share a head but not a cluster, so a mention's own offsets come first.
    by_offsets: dict[Offsets, Hashable] = {}
    by_head: dict[Hashable, Hashable] = {}
    for number, cluster in enumerate(gold_clusters(gold)):
        mentions = [offsets(mention) for mention in cluster]
        name = next((by_offsets[each] for each in mentions if each in by_offsets), f"cluster {number}")
        for mention in mentions:
            by_offsets.setdefault(mention, name)
    for mention in sorted(by_offsets, key=lambda span: span[1] - span[0]):
        by_head.setdefault(head(mention), by_offsets[mention])
    return lambda span: by_offsets.get(span) or by_head.get(head(span), head(span))

"""When two argument spans count as the same. Only the gold Doc decides, so all systems are judged alike."""

from collections.abc import Callable, Hashable
from functools import cache

from spacy.tokens import Doc, Span

from spacy_gtee.coreference import ClusterIndex, read_clusters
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


def check_match(match: str, golds: list[Doc]) -> None:
    if match not in MATCHES:
        raise InputError(f"match: {match!r} is not one of {', '.join(MATCHES)}")
    # It would give the figures of head matching under another name.
    if match == "coref" and not any(map(gold_clusters, golds)):
        raise InputError("match: 'coref' needs gold with coreference clusters or referents; try 'head'")


def span_identity(gold: Doc, match: str) -> Callable[[Offsets], Hashable]:
    """A function that gives equal values for the spans that match each other."""
    if match == "exact":
        return lambda span: span
    clusters = ClusterIndex(gold_clusters(gold) if match == "coref" else [])

    @cache
    def identity(span: Offsets) -> Hashable:
        if not (tokens := gold.char_span(*span, alignment_mode="expand")):
            return span
        cluster = clusters.find(tokens)
        return ("head", head_word(tokens).i) if cluster is None else ("cluster", cluster)

    return identity

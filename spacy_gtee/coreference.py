"""Coreference clusters, read from whatever another package left on the Doc. None of them is imported."""

import re
from collections.abc import Iterator
from typing import Any

from spacy.tokens import Doc, Span

from spacy_gtee.events import token_range

_GROUP_KEY = re.compile(r"coref_(head_)?clusters_\d+")


def _current(doc: Doc, mention: Any) -> Span | None:
    """A mention given as a Span or as character offsets, on today's tokens."""
    if isinstance(mention, Span):
        return doc[slice(*token_range(mention))] if mention.start_char < mention.end_char else None
    if mention is None or None in mention:
        return None
    start, end = mention
    return doc.char_span(start, end, alignment_mode="expand") or None


def _from_span_groups(doc: Doc) -> list[Any]:
    """spacy-experimental leaves clusters of single head words until its span resolver has run."""
    matches = [match for key in doc.spans if (match := _GROUP_KEY.fullmatch(key))]
    return [doc.spans[match[0]] for match in [match for match in matches if not match[1]] or matches]


def _from_chains(doc: Doc) -> Iterator[list[Span]]:
    """coreferee gives head words only, and several of them for a mention such as `Ann and Bob`."""
    for chain in getattr(doc._, "coref_chains", None) or []:
        heads = [mention.token_indexes for mention in chain]
        yield [doc[min(indexes) : max(indexes) + 1] for indexes in heads]


def read_clusters(doc: Doc) -> list[list[Span]]:
    """Each cluster's mentions, in the order of the text."""
    found = [*_from_span_groups(doc), *(getattr(doc._, "coref_clusters", None) or []), *_from_chains(doc)]
    clusters = ([span for mention in cluster if (span := _current(doc, mention))] for cluster in found)
    return [sorted(cluster, key=lambda span: (span.start, span.end)) for cluster in clusters if cluster]

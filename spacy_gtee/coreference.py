"""Coreference clusters, read from whatever another package left on the Doc. None of them is imported."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from spacy.tokens import Doc, Span, Token

from spacy_gtee.errors import InputError
from spacy_gtee.events import token_range
from spacy_gtee.heads import head_word, is_coordinated
from spacy_gtee.span_groups import stored_span

_GROUP_KEY = re.compile(r"coref_(head_)?clusters_\d+")
Cluster = list[Span]


def entities_by_token(doc: Doc) -> dict[int, Span]:
    return {index: entity for entity in doc.ents for index in range(entity.start, entity.end)}


def _extension(doc: Doc, name: str) -> Any:
    """A saved Doc keeps the value even where the package that registers the extension is absent."""
    key: Any = ("._.", name, None, None)
    return getattr(doc._, name, None) or doc.user_data.get(key) or []


def _group(doc: Doc, key: str) -> list[Span]:
    return [stored_span(doc.spans[key], index) for index in range(len(doc.spans[key]))]


def _spans(doc: Doc, mentions: Any) -> Iterator[Span]:
    """Mentions given as Spans or as character offsets, on the tokens that the Doc has now."""
    for mention in mentions:
        if isinstance(mention, Span):
            if mention.start_char < mention.end_char:
                yield doc[slice(*token_range(mention))]
        elif mention is not None and None not in mention:
            start, end = mention
            if span := doc.char_span(start, end, alignment_mode="expand"):
                yield span


def _phrase(heads: list[Token], entities: dict[int, Span]) -> Span:
    """The mention that head words stand for: `Smith` gives `John Smith`, and `firm` gives `the firm`."""
    first, last = min(heads), max(heads)
    # With no parse, merging tokens leaves `left_edge` stale.
    edge = first.left_edge if first.dep else first
    start = entities[first.i].start if first.i in entities else edge.i
    return first.doc[start : entities[last.i].end if last.i in entities else last.i + 1]


def _chain_heads(doc: Doc) -> Iterator[list[list[Token]]]:
    """The head words of each mention of each coreferee chain. `Ann and Bob` has two."""
    if not (chains := _extension(doc, "coref_chains")):
        return
    # Its token indexes go stale when tokens are merged. But it also left a value on every token,
    # and spaCy files those by character offset.
    keys: Any = (
        key for key in doc.user_data if isinstance(key, tuple) and key[:2] == ("._.", "coref_chains")
    )
    starts = sorted(key[2] for key in keys if key[2] is not None)

    def head(mention: Any, index: int) -> Token:
        if len(starts) > len(doc):
            return doc[bisect_right(doc, starts[index], key=lambda token: token.idx) - 1]
        words = getattr(mention, "pretty_representation", None)
        if index >= len(doc) or (words and f"({index})" in words and f"{doc[index]}({index})" not in words):
            raise InputError("doc._.coref_chains is for other tokens: retokenize before coreferee runs")
        return doc[index]

    for chain in chains:
        yield [[head(mention, index) for index in mention.token_indexes] for mention in chain]


def read_clusters(doc: Doc) -> list[Cluster]:
    """The mentions of each cluster, from spacy-experimental, fastcoref, spacy-coref or coreferee."""
    keys = [match for key in doc.spans if (match := _GROUP_KEY.fullmatch(key))]
    whole = [_group(doc, key[0]) for key in keys if not key[1]]
    clusters = [list(_spans(doc, mentions)) for mentions in [*whole, *_extension(doc, "coref_clusters")]]
    by_heads = list(_chain_heads(doc))
    if not whole:
        # All that spacy-experimental leaves without its span resolver.
        by_heads += [[list(span) for span in _spans(doc, _group(doc, key[0]))] for key in keys]
    entities = entities_by_token(doc) if by_heads else {}
    clusters += [[_phrase(heads, entities) for heads in chain] for chain in by_heads]
    return [cluster for cluster in clusters if cluster]


def _head_key(span: Span) -> tuple[int, bool]:
    # `Ann and Bob` shares its head with one of the two, but not its cluster.
    return head_word(span).i, is_coordinated(span)


class ClusterIndex:
    """Finds a span's cluster: by a mention with the same tokens, else by the shortest with the same head."""

    def __init__(self, clusters: list[Cluster]) -> None:
        self.clusters: list[Cluster] = []
        self._by_tokens: dict[tuple[int, int], int] = {}
        for cluster in clusters:
            keys = [(mention.start, mention.end) for mention in cluster]
            # Two sources may describe one cluster: a mention that is known already joins them.
            number = next(
                (self._by_tokens[key] for key in keys if key in self._by_tokens), len(self.clusters)
            )
            if number == len(self.clusters):
                self.clusters.append([])
            self.clusters[number] += cluster
            for key in keys:
                self._by_tokens.setdefault(key, number)
        mentions = [(mention, number) for number, cluster in enumerate(self.clusters) for mention in cluster]
        mentions.sort(key=lambda pair: -len(pair[0]))
        self._by_head = {_head_key(mention): number for mention, number in mentions}

    def find(self, span: Span) -> int | None:
        """The cluster's place in `clusters`."""
        number = self._by_tokens.get((span.start, span.end))
        return self._by_head.get(_head_key(span)) if number is None else number

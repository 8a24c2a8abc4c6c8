"""What to know about labelled data before training on it."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from spacy.tokens import Doc

from spacy_gtee.formats.census import Census
from spacy_gtee.formats.reading import holds_annotations
from spacy_gtee.ontology import Ontology
from spacy_gtee.scoring import score_docs
from spacy_gtee.sentences import sentences
from spacy_gtee.workflow.splits import SPLITS, UNNAMED, Splits, split_of

RARE = 10
_SHOWN = 12
_METRICS = {"Trg-C": "trg_c_f", "Arg-C": "arg_c_f", "Arg-C+": "arg_c_plus_f"}


def name_parts(paths: list[Path]) -> dict[str, Path]:
    """The parts to compare, training data first. One folder stands for the splits that it holds."""
    if len(paths) == 1 and paths[0].is_dir():
        inside = [path for path in sorted(paths[0].iterdir()) if holds_annotations(path)]
        if inside and UNNAMED not in map(split_of, inside):
            paths = sorted(inside, key=lambda path: SPLITS.index(split_of(path)))
    names = [path.name or str(path) for path in paths]
    return dict(zip(names if len(set(names)) == len(names) else map(str, paths), paths, strict=True))


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_SHOWN]) + (f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else "")


def _table(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()


def reachable(doc: Doc, ontology: Ontology, across_sentences: bool) -> Doc:
    """The Doc with just those events and arguments that a faultless model could give."""
    edges = [sentence.start for sentence in sentences(doc)] + [len(doc)]
    copy = Doc(doc.vocab, [token.text for token in doc], [bool(token.whitespace_) for token in doc])
    events = []
    for event in doc._.events:
        if (name := ontology.find(event.type)) is not None:
            index = bisect_right(edges, event.trigger.start)
            first, last = (0, len(doc)) if across_sentences else edges[index - 1 : index + 1]
            arguments = [
                replace(argument, span=copy[span.start : span.end], entity=None, referent=None)
                for argument in event.arguments
                if argument.role in ontology.types[name].roles
                and first <= (span := argument.span).start
                and span.end <= last
            ]
            events.append(
                replace(event, trigger=copy[event.trigger.start : event.trigger.end], arguments=arguments)
            )
    copy._.events = events
    return copy


def _wording(text: str) -> str:
    return "".join(text.split()).casefold()


class Checkup:
    """Findings on the parts of a corpus. The first part is taken as the training data."""

    def __init__(self, parts: Splits, ontology: Ontology) -> None:
        self.parts, self.ontology = parts, ontology
        self.censuses = {name: Census(docs) for name, docs in parts.items()}
        self.whole = Census(doc for docs in parts.values() for doc in docs)

    def _counts_by_spelling(self, census: Census) -> Counter[tuple[str, ...]]:
        counts: Counter[tuple[str, ...]] = Counter()
        for name, count in census.types.items():
            counts[(self.ontology.find(name) or name,)] += count
        for (name, role), count in census.roles.items():
            counts[self.ontology.find(name) or name, role] += count
        return counts

    def counts(self) -> Iterator[str]:
        columns = list(map(self._counts_by_spelling, self.censuses.values()))
        rows = [
            [f"  {key[1]}" if key[1:] else key[0], *(f"{column[key]:,}" for column in columns)]
            for key in sorted(self._counts_by_spelling(self.whole))
        ]
        return _table([["Type and role", *self.parts], *rows])

    def ceilings(self) -> Iterator[str]:
        rows = [["Best F1 that the templates allow", *_METRICS]]
        for name, docs in self.parts.items():
            for model, across in (("generator alone", False), ("with PAIE", True)):
                scores = score_docs((reachable(doc, self.ontology, across), doc) for doc in docs)
                rows.append([f"{name}, {model}", *(f"{100 * scores[key]:.1f}" for key in _METRICS.values())])
        return _table(rows)

    def errors(self) -> Iterator[str]:
        if unknown := [
            f"{name} ({n:,})" for name, n in self.whole.types.items() if not self.ontology.find(name)
        ]:
            yield f"types that the ontology lacks: {_listed(unknown)}"
        yield from (f"{name} holds no events" for name, census in self.censuses.items() if not census.types)

    def _overlaps(self) -> Iterator[str]:
        keys = {
            name: {
                "texts": [_wording(doc.text) for doc in docs],
                "sentences with events": [
                    _wording(s.text) for doc in docs for s in sentences(doc) if s._.events
                ],
                "parts of documents": [
                    doc.user_data["document"] for doc in docs if "document" in doc.user_data
                ],
            }
            for name, docs in self.parts.items()
        }
        for first, second in combinations(keys, 2):
            seen = {unit: set(found) for unit, found in keys[first].items()}
            shared = {unit: sum(key in seen[unit] for key in found) for unit, found in keys[second].items()}
            if any(shared.values()):
                amounts = ", ".join(f"{unit}: {count:,}" for unit, count in shared.items() if count)
                yield f"overlap of {second} with {first}: {amounts}"

    def warnings(self) -> Iterator[str]:
        name, train = next(iter(self.parts.items()))
        counts = self._counts_by_spelling(self.censuses[name])
        if rare := [f"{kind} ({counts[kind,]})" for kind in self.ontology.types if 0 < counts[kind,] < RARE]:
            yield f"rare types, with fewer than {RARE} events in {name}: {_listed(rare)}"
        if absent := [kind for kind in self.ontology.types if not counts[kind,]]:
            yield f"types with no events in {name}: {_listed(absent)}"
        if slotless := self.whole.roles_without_slot(self.ontology):
            yield f"roles without a slot: {_listed(slotless)}"
        undeclared = Counter(
            f"{attribute}={value}"
            for docs in self.parts.values()
            for doc in docs
            for event in doc._.events
            for attribute, value in event.attributes.items()
            if value not in self.ontology.attributes.get(attribute, ())
        )
        if undeclared:
            values = [f"{value} ({count:,})" for value, count in undeclared.most_common()]
            yield f"attribute values that the ontology does not declare: {_listed(values)}"
        yield from self._overlaps()
        if any(doc.user_data.get("arguments_only") for doc in train):
            yield f"only some triggers in {name} are labelled: train argument models on it, not triggers"
        elif all(sentence._.events for doc in train for sentence in sentences(doc)):
            yield f"every sentence in {name} has an event, so it cannot train an irrelevance classifier"

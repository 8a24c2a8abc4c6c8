"""`paie_argument_extractor`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from spacy_gtee.errors import InputError
from spacy_gtee.events import Event, get_events
from spacy_gtee.nn.arguments import ArgumentNetwork
from spacy_gtee.nn.network import covering
from spacy_gtee.nn.paie import PAIE
from spacy_gtee.nn.tagger import Tagger
from spacy_gtee.ontology import Ontology
from spacy_gtee.pipeline.component import EventComponent
from spacy_gtee.pipeline.windows import DocWords, spell_type
from spacy_gtee.templates.records import Passage, Record


class ArgumentExtractor(EventComponent):
    factory = "paie_argument_extractor"

    def __init__(
        self, vocab: Vocab, model: Model, name: str, *, threshold: float | None, precision: str
    ) -> None:
        super().__init__(vocab, model, name, precision=precision)
        self.threshold = threshold

    def network_type(self, architecture: dict[str, Any]) -> type[ArgumentNetwork]:
        return Tagger if architecture.get("tagger") else PAIE

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        ontology: str | None = None,
        weights: str | None = None,
        extractor: str | None = None,
    ) -> None:
        """Start from the PAIE saved in the folder `weights`, or else from the extractor in `extractor`."""
        if extractor and self.model.attrs["architecture"].tagger:
            raise InputError("A tagger cannot start from an extractor's generator: leave `extractor` unset.")
        if self.start_network(get_examples, ontology, weights) and extractor and not weights:
            self.network.learn_from(Path(extractor))

    def measure(self, docs: list[DocWords], ontology: Ontology, earlier: Any) -> dict[str, Any]:
        counts: dict[tuple[str, str], list[int]] = defaultdict(list)
        overhangs = []
        for doc in docs:
            for record in doc.records(ontology):
                first, last = doc.sentence_of(record.trigger)
                overhangs += [max(first - start, end - last, 0) for _, (start, end), _ in record.fillers]
                for role, count in Counter(filler.role for filler in record.fillers).items():
                    counts[record.type, role].append(count)
        slots = {name: dict(roles) for name, roles in earlier.slot_counts.items()} if earlier else {}
        for (name, role), values in counts.items():
            roles = slots.setdefault(name, {})
            roles[role] = covering(values, 0.995, roles.get(role, 1))
        reach = self.model.attrs["architecture"].reach
        return {
            "slot_counts": slots,
            "margin_words": covering(overhangs, reach, earlier.margin_words if earlier else 0),
        }

    def _window(self, words: DocWords, record: Record) -> tuple[Passage, int]:
        """The record's passage, and where in the Doc's words it starts."""
        settings, max_pieces = self.network.settings, self.network.max_window_pieces
        start, end = words.window_around(
            record.trigger, settings.margin_words, settings.architecture.window_words, max_pieces
        )
        first, last = words.sentence_of(record.trigger)
        return replace(words.passage((start, end), [record]), sentence=(first - start, last - start)), start

    def _has_slots(self, record: Record) -> bool:
        return bool(self.ontology.types[record.type].roles) and record.trigger[0] < record.trigger[1]

    def passages(self, doc: Doc) -> list[Passage]:
        words = DocWords(doc, self.network.piece_count)
        return [
            self._window(words, record)[0]
            for record in words.records(self.ontology)
            if self._has_slots(record)
        ]

    def predict(self, docs: Iterable[Doc]) -> list[list[Event]]:
        network = self.network
        events: list[list[Event]] = []
        passages, places = [], []
        for doc in docs:
            events.append([replace(event, arguments=[]) for event in get_events(doc)])
            if not events[-1]:
                continue
            words = DocWords(doc, network.piece_count)
            for event in events[-1]:
                record = Record(spell_type(self.ontology, event.type), words.range_of(event.trigger))
                if self._has_slots(record):
                    passage, offset = self._window(words, record)
                    passages.append(passage)
                    places.append((event, words, offset))
        with network.predicting(self.precision):
            found = network.fill(
                passages, network.settings.argument_threshold if self.threshold is None else self.threshold
            )
        for (event, words, offset), fillers in zip(places, found, strict=True):
            event.arguments.extend(words.arguments(fillers, offset))
        return events

"""`gtee_event_extractor`."""

import inspect
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from spacy_gtee.errors import InputError
from spacy_gtee.events import Event
from spacy_gtee.nn import decoding
from spacy_gtee.nn.gtee import GTEE, Stage
from spacy_gtee.nn.network import covering
from spacy_gtee.nn.triggers import CandidateFinder, find_candidates
from spacy_gtee.ontology import Ontology
from spacy_gtee.pipeline.component import EventComponent
from spacy_gtee.pipeline.paie import ArgumentExtractor
from spacy_gtee.pipeline.windows import DocWords, spell_type
from spacy_gtee.relevance import ruled_out_tokens
from spacy_gtee.templates.grammar import write_target
from spacy_gtee.templates.records import Passage, Record


class EventExtractor(EventComponent):
    factory = "gtee_event_extractor"

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        event_types: Sequence[str] | None,
        threshold: float | None,
        decoding: str,
        beam_size: int | None,
        precision: str,
    ) -> None:
        super().__init__(vocab, model, name, precision=precision)
        if beam_size is not None and beam_size < 1:
            raise InputError(f"beam_size must be 1 or more, but is {beam_size}.")
        self._event_types = event_types
        self.threshold, self.decoding, self.beam_size = threshold, decoding, beam_size
        self.find_candidates: CandidateFinder = find_candidates

    def network_type(self, architecture: dict[str, Any]) -> type[GTEE]:
        return GTEE

    @property
    def event_types(self) -> list[str]:
        """The types to extract. None selects all of them."""
        names = self.ontology.types if self._event_types is None else self._event_types
        return list(dict.fromkeys(spell_type(self.ontology, name) for name in names))

    @event_types.setter
    def event_types(self, names: Sequence[str] | None) -> None:
        self._event_types = None if names is None else [spell_type(self.ontology, name) for name in names]

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        ontology: str | None = None,
        weights: str | None = None,
        stage: Stage = 1,
    ) -> None:
        """`weights` is the folder of an earlier stage's component, or of one to which types are added."""
        if stage > 1 and not weights:
            raise InputError(
                f"Stage {stage} starts from stage {stage - 1}: give its component's folder as `weights`."
            )
        docs = self.start_network(get_examples, ontology, weights, stage=stage)
        if docs and self.network.settings.architecture.free_generation:
            lengths = [self._longest_target(passage) for doc in docs for passage in self.passages(doc)]
            settings = self.network.settings
            settings.max_output_tokens = max(settings.max_output_tokens, *(length + 10 for length in lengths))

    def _longest_target(self, passage: Passage) -> int:
        network, lengths = self.network, [0]
        for name in {record.type for record in passage.records}:
            records = [record for record in passage.records if record.type == name]
            template = network.templates[network.type_index[name]]
            lengths.append(len(write_target(template, network.word_pieces(passage), records)[0]))
        return max(lengths)

    def measure(self, docs: list[DocWords], ontology: Ontology, earlier: Any) -> dict[str, Any]:
        widths = (record.trigger[1] - record.trigger[0] for doc in docs for record in doc.records(ontology))
        return {"max_trigger_words": covering(widths, 0.997, earlier.max_trigger_words if earlier else 2)}

    def passages(self, doc: Doc) -> list[Passage]:
        words = DocWords(doc, self.network.piece_count)
        records = sorted(words.records(self.ontology), key=lambda record: record.trigger)
        starts = [record.trigger[0] for record in records]
        return [
            words.passage((start, end), records[bisect_left(starts, start) : bisect_left(starts, end)])
            for sentence in words.sentences
            for (start, end), _ in words.windows(sentence)
        ]

    def _paie_follows(self) -> bool:
        """Whether the call that is running this component will run PAIE after it.

        spaCy tells a component neither its pipeline nor what is disabled, and one component can be in
        several pipelines, so the answer is read from the caller. When in doubt it is no.
        """
        frame = inspect.currentframe()
        while frame and frame.f_code not in (Language.__call__.__code__, Language.pipe.__code__):
            frame = frame.f_back
        if frame is None:
            return False
        nlp, disabled = frame.f_locals["self"], frame.f_locals["disable"]
        running = [component for name, component in nlp.pipeline if name not in disabled]
        later = running[running.index(self) :] if self in running else []
        return any(isinstance(component, ArgumentExtractor) for component in later)

    def _extract(self, passages: list[Passage]) -> list[list[Record]]:
        network = self.network
        types = [network.type_index[name] for name in self.event_types]
        with network.predicting(self.precision):
            if self.decoding == "constrained":
                arguments = not self._paie_follows()
                return decoding.extract(
                    network,
                    passages,
                    types,
                    self.threshold,
                    self.beam_size or 1,
                    arguments,
                    self.find_candidates,
                )
        if not network.settings.architecture.free_generation:
            raise InputError(
                'decoding = "paper" needs weights trained over the full vocabulary, and these are not. '
                "Train with `spacy project run all . --vars.preset generative` (or `paper`)."
            )
        if self.precision == "int8":
            raise InputError('decoding = "paper" runs in float32 or bfloat16, not in int8.')
        from spacy_gtee.nn import paper  # registers an attention function with transformers

        with network.predicting("float32"):
            dtype = torch.bfloat16 if self.precision == "bfloat16" else torch.float32
            model = network.generator.derived(
                f"plain {dtype}", lambda: paper.plain_model(network.generator, dtype)
            )
            return paper.extract(
                network, model, passages, types, self.threshold or 0, self.beam_size or paper.BEAM_SIZE
            )

    def predict(self, docs: Iterable[Doc]) -> list[list[Event]]:
        events: list[list[Event]] = []
        passages, places = [], []
        for doc in docs:
            events.append([])
            words, ruled_out = DocWords(doc, self.network.piece_count), ruled_out_tokens(doc)
            for sentence in words.sentences:
                if not ruled_out.issuperset(words.tokens[slice(*sentence)]):
                    for window, core in words.windows(sentence):
                        passages.append(words.passage(window, []))
                        places.append((events[-1], words, window[0], range(*core)))
        for (found, words, offset, owned), records in zip(places, self._extract(passages), strict=True):
            records.sort(key=lambda record: record.type)  # so that two types on one trigger keep one order
            found += (
                words.event(record, offset) for record in records if offset + record.trigger[0] in owned
            )
        return events

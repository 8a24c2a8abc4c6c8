"""`gtee_irrelevance` (section 3.5 of the paper)."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import srsly
from safetensors.torch import load_file, save_file
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from spacy_gtee.nn.backbone import from_hub
from spacy_gtee.nn.lora import add_lora, fold_adapters, is_adapter
from spacy_gtee.nn.network import FORMAT_VERSION, SETTINGS_FILE, read_settings
from spacy_gtee.nn.packing import length_batches
from spacy_gtee.pipeline.classifier_model import Batch
from spacy_gtee.pipeline.stored import BUNDLED, StoredComponent
from spacy_gtee.pipeline.windows import DocWords
from spacy_gtee.relevance import ruled_out_tokens, set_relevance
from spacy_gtee.scoring.counts import prf
from spacy_gtee.sentences import sentences

_BATCH_TOKENS = 500
# The start of a word is enough, and a whole URL could crowd the rest of its sentence out of the encoder.
_WORD_CHARACTERS = 32
_WHOLE_FILE, _HEAD_FILE, _ADAPTERS_FILE = "model", "head", "adapters.safetensors"


def events_in(gold: Doc, sentence: Span) -> int:
    """How many of the gold Doc's triggers start in a sentence, which may be another Doc's."""
    span = gold.char_span(sentence.start_char, sentence.end_char, alignment_mode="expand")
    return len(span._.events) if span else 0


def _parts(doc: Doc) -> Iterator[tuple[int, Span]]:
    """Each sentence's index and its windows, which are short enough that no encoder cuts them."""
    words = DocWords(doc, lambda word: 1 + len(word[:_WORD_CHARACTERS].encode(errors="replace")) // 2)
    for index, sentence in enumerate(sentences(doc)):
        if (edges := words.range_of(sentence))[0] < edges[1]:
            yield from ((index, words.span_of(window)) for window, _ in words.windows(edges))


def _copy_words(span: Span) -> Doc:
    return Doc(span.vocab, words=[token.text[:_WORD_CHARACTERS] for token in span if not token.is_space])


class IrrelevanceClassifier(StoredComponent):
    factory = "gtee_irrelevance"

    def __init__(self, vocab: Vocab, model: Model, name: str, *, threshold: float | None) -> None:
        super().__init__(vocab, model, name)
        self.threshold = threshold
        self.dev_threshold: float | None = None
        self._adapters: dict[str, Any] = {}

    @property
    def _encoder(self) -> Any:
        """The component's own spacy-transformers model; None when it listens to a shared one."""
        return next((node for node in self.model.walk() if node.name == "transformer"), None)

    @property
    def _architecture(self) -> dict[str, Any]:
        return {"encoder": self._encoder and self._encoder.attrs["name"], **self.model.attrs}

    @property
    def has_weights(self) -> bool:
        return self.dev_threshold is not None

    @property
    def fits_bundled(self) -> bool:
        return self._architecture == read_settings(BUNDLED / self.factory)["architecture"]

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        # A bare `nlp.initialize()` leaves the bundled model in place.
        if any(example.reference._.events for example in get_examples()) or not self.fits_bundled:
            self._start_model()
            self.dev_threshold = 0.1

    def _start_model(self) -> None:
        sample = Doc(self.vocab, words=["Police", "came"])
        from_hub(self._architecture["encoder"], lambda **_: self.model.initialize(X=([sample], [sample[:]])))
        if self._encoder and not self._adapter_weights():
            add_lora(self._encoder.transformer, self.model.attrs["lora_rank"])
            # spacy-transformers can only reload a plain model.
            self._encoder.transformer.register_state_dict_post_hook(fold_adapters)

    def _adapter_weights(self) -> dict[str, Any]:
        named = self._encoder.transformer.named_parameters() if self._encoder else []
        return {name: weight for name, weight in named if is_adapter(name)}

    def save(self, path: Path, *, tuned_only: bool = False) -> None:
        path.mkdir(parents=True, exist_ok=True)
        settings = {
            "version": FORMAT_VERSION,
            "architecture": self._architecture,
            "threshold": self.dev_threshold,
        }
        srsly.write_json(path / SETTINGS_FILE, settings)
        if adapters := self._adapter_weights() or self._adapters:
            save_file(
                {name: weight.detach().cpu().half() for name, weight in adapters.items()},
                path / _ADAPTERS_FILE,
            )
        model, name = (self.model.layers[1], _HEAD_FILE) if tuned_only else (self.model, _WHOLE_FILE)
        model.to_disk(path / name)

    def load(self, path: Path) -> None:
        threshold = read_settings(path)["threshold"]
        self._adapters = load_file(path / _ADAPTERS_FILE) if (path / _ADAPTERS_FILE).exists() else {}
        if (path / _HEAD_FILE).exists():
            self._start_model()
            self._encoder.transformer.load_state_dict(self._adapters, strict=False)
            self.model.layers[1].from_disk(path / _HEAD_FILE)
        else:
            self.model.from_disk(path / _WHOLE_FILE)
        self.dev_threshold = threshold

    def _batches(self, docs: list[Doc], spans: list[Span]) -> Iterator[tuple[list[int], Batch]]:
        if not self._encoder:
            yield from [(list(range(len(spans))), (docs, spans))] if spans else []
            return
        # The encoder pads all that it is given to one length, so it gets sentences of like length.
        for indices in length_batches([len(span) for span in spans], _BATCH_TOKENS):
            copies = [_copy_words(spans[index]) for index in indices]
            yield indices, (copies, [copy[:] for copy in copies])

    def predict(self, docs: Iterable[Doc]) -> list[list[float]]:
        """For each sentence, the probability that it has an event."""
        self.require_weights()
        docs = list(docs)
        scores = [[0.0] * len(sentences(doc)) for doc in docs]
        parts = [
            (row, index, span) for row, doc in zip(scores, docs, strict=True) for index, span in _parts(doc)
        ]
        for indices, batch in self._batches(docs, [span for *_, span in parts]):
            for part, score in zip(
                indices, self.model.ops.sigmoid(self.model.predict(batch))[:, 0].tolist(), strict=True
            ):
                row, index, _ = parts[part]
                row[index] = max(row[index], score)
        return scores

    def set_annotations(self, docs: Iterable[Doc], scores: Sequence[list[float]]) -> None:
        threshold = self.dev_threshold if self.threshold is None else self.threshold
        for doc, doc_scores in zip(docs, scores, strict=True):
            set_relevance(doc, zip(sentences(doc), doc_scores, strict=True), threshold or 0.0)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        self.require_weights()
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        parts = [(example.reference, span) for example in examples for _, span in _parts(example.predicted)]
        set_dropout_rate(self.model, drop)
        for indices, batch in self._batches(
            [example.predicted for example in examples], [span for _, span in parts]
        ):
            logits, backprop = self.model.begin_update(batch)
            truths = self.model.ops.asarray2f([[float(events_in(*parts[index]) > 0)] for index in indices])
            errors = self.model.ops.sigmoid(logits) - truths
            backprop(errors / len(parts))
            losses[self.name] += float((errors**2).sum()) / len(parts)
        if sgd:
            self.finish_update(sgd)
        return losses

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """P, R and F1 at keeping the sentences with events, and the gold events in those ruled out."""
        outcomes = []
        for example in examples:
            ruled_out = ruled_out_tokens(example.predicted)
            outcomes += [
                (sentence.start not in ruled_out, events_in(example.reference, sentence))
                for sentence in sentences(example.predicted)
            ]
        kept = [count for is_kept, count in outcomes if is_kept]
        scores = prf(sum(map(bool, kept)), len(kept), sum(count > 0 for _, count in outcomes))
        n_events = sum(count for _, count in outcomes)
        return {f"relevance_{part}": scores[part] for part in "prf"} | {
            "relevance_events": n_events,
            "relevance_events_lost": n_events - sum(kept),
            "relevance_skipped": 1 - len(kept) / max(len(outcomes), 1),
        }

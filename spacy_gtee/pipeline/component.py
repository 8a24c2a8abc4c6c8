"""What the extractor and PAIE share as spaCy components."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from spacy_gtee.errors import InputError
from spacy_gtee.events import Event, set_events
from spacy_gtee.nn.network import Network, argument_limit, read_settings
from spacy_gtee.ontology import Ontology, load_ontology, parse_ontology
from spacy_gtee.ontology.draft import draft_ontology
from spacy_gtee.pipeline.stored import StoredComponent
from spacy_gtee.pipeline.windows import DocWords
from spacy_gtee.scoring import score_docs
from spacy_gtee.templates.records import Passage


def _extended(earlier: Ontology, added: Ontology) -> Ontology:
    """Both ontologies' types and attribute values. A type in both takes the newer template."""
    types = earlier.types | {earlier.find(name) or name: kind for name, kind in added.types.items()}
    attributes = earlier.attributes | {
        name: list(dict.fromkeys([*earlier.attributes.get(name, []), *values]))
        for name, values in added.attributes.items()
    }
    return parse_ontology({"types": types, "attributes": attributes})


class EventComponent(StoredComponent):
    def __init__(self, vocab: Vocab, model: Model, name: str, *, precision: str) -> None:
        super().__init__(vocab, model, name)
        self.precision = precision

    def network_type(self, architecture: dict[str, Any]) -> type[Network]:
        raise NotImplementedError

    def passages(self, doc: Doc) -> list[Passage]:
        """A gold Doc as training material."""
        raise NotImplementedError

    def measure(self, docs: list[DocWords], ontology: Ontology, earlier: Any) -> dict[str, Any]:
        """The settings that come from the training data. They never fall below the `earlier` settings."""
        raise NotImplementedError

    @property
    def has_weights(self) -> bool:
        return self.model.shims[0].network is not None

    @property
    def fits_bundled(self) -> bool:
        architecture = self.model.attrs["architecture"]
        return architecture == type(architecture)()

    @property
    def network(self) -> Any:
        self.require_weights()
        return self.model.shims[0].network

    @property
    def ontology(self) -> Ontology:
        return self.network.settings.ontology

    @property
    def labels(self) -> tuple[str, ...]:
        # spaCy asks for labels while it builds a pipeline, which must not load the bundled model.
        return tuple(self.ontology.types) if self.has_weights else ()

    def _stored_network(self, path: Path) -> Network:
        return self.network_type(read_settings(path)["architecture"]).load(path)

    def load(self, path: Path) -> None:
        self.model.shims[0].hold(self._stored_network(path))

    def save(self, path: Path, *, tuned_only: bool = False) -> None:
        self.network.save(path, tuned_only=tuned_only)

    def start_network(
        self,
        get_examples: Callable[[], Iterable[Example]],
        ontology: str | None,
        weights: str | None,
        **settings: Any,
    ) -> list[Doc]:
        """Make a network for the examples, and return their gold Docs."""
        docs = [example.reference for example in get_examples()]
        events = [event for doc in docs for event in doc._.events]
        if not (events or ontology or weights):
            if not self.fits_bundled:
                raise InputError(
                    f"{self.name}: the training examples have no events, and no ontology is given."
                )
            return []  # a bare `nlp.initialize()` leaves the bundled model in place
        earlier = self._stored_network(Path(weights)) if weights else None
        types = load_ontology(ontology) if ontology else None
        if earlier is not None:
            types = _extended(earlier.settings.ontology, types) if types else earlier.settings.ontology
        types = types or draft_ontology(events)
        words = [DocWords(doc) for doc in docs]
        limit = argument_limit(record for doc in words for record in doc.records(types))
        before = earlier.settings if earlier is not None else None
        values = (dict(before) if before else {}) | self.measure(words, types, before) | settings
        values |= {
            "architecture": self.model.attrs["architecture"],
            "ontology": types,
            "max_argument_words": max(limit, before.max_argument_words if before else 0),
        }
        network_type = self.network_type(dict(values["architecture"]))
        network = network_type(network_type.settings_type(**values))
        if earlier is not None:
            network.inherit(earlier)
        self.model.shims[0].hold(network.eval())
        return docs

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if passages := [passage for example in examples for passage in self.passages(example.reference)]:
            set_dropout_rate(self.model, drop)
            loss, backprop = self.model.begin_update(passages)
            backprop(None)
            losses[self.name] += loss
            if sgd:
                self.finish_update(sgd)
        return losses

    def set_annotations(self, docs: Iterable[Doc], events: Sequence[list[Event]]) -> None:
        for doc, doc_events in zip(docs, events, strict=True):
            set_events(doc, doc_events)

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        return score_docs(
            ((example.predicted, example.reference) for example in examples), ontology=self.ontology
        )

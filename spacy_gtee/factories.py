"""What spaCy finds through our entry points.

spaCy imports this module at every start, so each function imports what it needs when it is called.
"""

from pathlib import Path
from typing import Any, Literal

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model

Precision = Literal["auto", "float32", "bfloat16", "int8"]

_EVENT_SCORES = {
    f"{name}_{part}": None for name in ("trg_i", "trg_c", "arg_i", "arg_c", "arg_c_plus") for part in "prf"
}
_CLASSIFIER_MODEL = {
    "@architectures": "spacy-gtee.SentenceClassifier.v1",
    "tok2vec": {
        "@architectures": "spacy-transformers.Tok2VecTransformer.v3",
        "name": "sentence-transformers/all-MiniLM-L6-v2",
        "get_spans": {"@span_getters": "spacy-transformers.doc_spans.v1"},
        "pooling": {"@layers": "reduce_mean.v1"},
        "tokenizer_config": {},
    },
}


@Language.factory(
    "gtee_irrelevance",
    assigns=["span._.relevance"],
    default_config={"model": _CLASSIFIER_MODEL, "threshold": None},
    default_score_weights={
        "relevance_f": 1.0,
        "relevance_p": 0.0,
        "relevance_r": 0.0,
        "relevance_events_lost": None,
    },
)
def make_irrelevance(nlp: Language, name: str, model: Model, threshold: float | None) -> Any:
    from spacy_gtee.pipeline.irrelevance import IrrelevanceClassifier

    return IrrelevanceClassifier(nlp.vocab, model, name, threshold=threshold)


@Language.factory(
    "gtee_event_extractor",
    assigns=["doc._.events"],
    default_config={
        "model": {"@architectures": "spacy-gtee.GTEE.v1"},
        "event_types": None,
        "threshold": None,
        "decoding": "constrained",
        "beam_size": None,
        "precision": "auto",
    },
    default_score_weights={**_EVENT_SCORES, "trg_c_f": 0.5, "arg_c_f": 0.5},
)
def make_extractor(
    nlp: Language,
    name: str,
    model: Model,
    event_types: list[str] | None,
    threshold: float | None,
    decoding: Literal["constrained", "paper"],
    beam_size: int | None,
    precision: Precision,
) -> Any:
    from spacy_gtee.pipeline.extractor import EventExtractor

    return EventExtractor(
        nlp.vocab,
        model,
        name,
        event_types=event_types,
        threshold=threshold,
        decoding=decoding,
        beam_size=beam_size,
        precision=precision,
    )


@Language.factory(
    "paie_argument_extractor",
    requires=["doc._.events"],
    assigns=["doc._.events"],
    default_config={
        "model": {"@architectures": "spacy-gtee.PAIE.v1"},
        "threshold": None,
        "precision": "auto",
    },
    default_score_weights={**_EVENT_SCORES, "arg_c_f": 1.0},
)
def make_paie(nlp: Language, name: str, model: Model, threshold: float | None, precision: Precision) -> Any:
    from spacy_gtee.pipeline.paie import ArgumentExtractor

    return ArgumentExtractor(nlp.vocab, model, name, threshold=threshold, precision=precision)


@Language.factory("gtee_event_linker", requires=["doc._.events", "doc.ents"], assigns=["doc._.events"])
def make_linker(nlp: Language, name: str) -> Any:
    from spacy_gtee.pipeline.linker import EventLinker

    return EventLinker(nlp, name)


@registry.architectures("spacy-gtee.GTEE.v1")
def build_gtee(settings: dict[str, Any] = {}) -> Model:  # noqa: B006
    from spacy_gtee.pipeline.bridge import network_model
    from spacy_gtee.settings import GTEEArchitecture

    return network_model(GTEEArchitecture(**settings))


@registry.architectures("spacy-gtee.PAIE.v1")
def build_paie(settings: dict[str, Any] = {}) -> Model:  # noqa: B006
    from spacy_gtee.pipeline.bridge import network_model
    from spacy_gtee.settings import PAIEArchitecture

    return network_model(PAIEArchitecture(**settings))


@registry.architectures("spacy-gtee.SentenceClassifier.v1")
def build_sentence_classifier(tok2vec: Model, hidden_width: int = 64, lora_rank: int = 16) -> Model:
    from spacy_gtee.pipeline.classifier_model import sentence_classifier

    return sentence_classifier(tok2vec, hidden_width, lora_rank)


@registry.readers("spacy-gtee.Corpus.v1")
def make_corpus(
    path: Path | None,
    split: bool = False,
    context_words: int = 0,
    gold_triggers: bool = False,
    max_words: int = 0,
) -> Any:
    from spacy_gtee.pipeline.corpus import EventCorpus

    return EventCorpus(path and Path(path), split, context_words, gold_triggers, max_words)

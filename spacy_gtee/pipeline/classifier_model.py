"""The irrelevance classifier's model: an MLP on each span's pooled token vectors."""

from collections.abc import Callable
from typing import Any

from spacy.tokens import Doc, Span
from thinc.api import Linear, Model, Relu, chain, concatenate, list2ragged, reduce_max, reduce_mean

Batch = tuple[list[Doc], list[Span]]


def _forward(model: Model, batch: Batch, is_train: bool) -> tuple[Any, Callable]:
    docs, spans = batch
    encoder, head = model.layers
    vectors, backprop_encoder = encoder(docs, is_train)
    index_of = {id(doc): index for index, doc in enumerate(docs)}
    logits, backprop_head = head(
        [vectors[index_of[id(span.doc)]][span.start : span.end] for span in spans], is_train
    )

    def backprop(d_logits: Any) -> None:
        d_vectors = [model.ops.alloc2f(*array.shape) for array in vectors]
        for span, d_span in zip(spans, backprop_head(d_logits), strict=True):
            d_vectors[index_of[id(span.doc)]][span.start : span.end] += d_span
        backprop_encoder(d_vectors)

    return logits, backprop


def _initialize(model: Model, X: Batch, Y: Any = None) -> None:
    encoder, head = model.layers
    encoder.initialize(X=X[0])
    head.initialize(X=encoder.predict(X[0]))


def sentence_classifier(tok2vec: Model, hidden_width: int, lora_rank: int) -> Model:
    """Tokens are pooled, since a shared transformer has no first token for each sentence."""
    pooling: Model = concatenate(reduce_mean(), reduce_max())
    head: Model = chain(list2ragged(), pooling, Relu(hidden_width, normalize=True), Linear(1))
    attrs = {"hidden_width": hidden_width, "lora_rank": lora_rank}
    return Model("gtee_sentence_classifier", _forward, init=_initialize, layers=[tok2vec, head], attrs=attrs)

"""A pretrained model with its tokenizer, its adapters and our added tokens."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.initialization import no_init_weights
from transformers.utils import logging

from spacy_gtee.errors import InputError
from spacy_gtee.nn import families
from spacy_gtee.nn.linear import (
    adapted_int8_linear,
    frozen_linear,
    has_int8,
    resolve_precision,
    trainable_linear,
)
from spacy_gtee.nn.lora import add_lora, is_adapter
from spacy_gtee.nn.packing import Packing
from spacy_gtee.nn.stack import Memory, Prefix, Stack
from spacy_gtee.templates.pieces import Pieces, Source


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers warns of every unused weight, and we leave the top decoder layers unused on purpose."""
    verbosity, had_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bar:
            logging.enable_progress_bar()


def from_hub(name: str, load: Callable[..., Any]) -> Any:
    """Call `load(local_files_only=…)`, on the cache first so that a warm start waits for no network."""
    for local_files_only in (True, False):
        try:
            with _quiet():
                return load(local_files_only=local_files_only)
        except OSError as error:
            cause = error
    raise InputError(
        f"The pretrained model {name!r} is not in the Hugging Face cache and could not be downloaded. "
        "Check the name and run once with network access; or, on a machine that has it, save the pipeline "
        "with nlp.to_disk(path), and open that here with spacy.load(path)."
    ) from cause


class Words(NamedTuple):
    """The state of each word's first and last piece, `[rows, words, width]`."""

    firsts: Tensor
    lasts: Tensor
    real: Tensor  # [rows, words]

    def select(self, rows: Tensor | list[int]) -> "Words":
        return Words(self.firsts[rows], self.lasts[rows], self.real[rows])


class Encoded(NamedTuple):
    states: Tensor  # [tokens, width]
    packing: Packing
    sources: Sequence[Source]

    def words(self) -> Words:
        layout = Packing([len(source.firsts) for source in self.sources], self.packing.device)
        # Backbones' states differ in size by a factor of ten or more; the heads should not have to care.
        states = normalized(self.states)
        firsts = self.packing.pick(states, [source.firsts for source in self.sources])
        lasts = self.packing.pick(states, [source.lasts for source in self.sources])
        return Words(layout.pad(firsts), layout.pad(lasts), layout.real)

    def row(self, row: int) -> tuple[Source, Tensor]:
        source = self.sources[row]
        return source, self.states.narrow(0, int(self.packing.starts[row]), len(source.ids))

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[Source, Tensor]]) -> "Encoded":
        states = torch.cat([states for _, states in rows])
        sources = [source for source, _ in rows]
        return cls(states, Packing([len(source.ids) for source in sources], states.device), sources)


def normalized(states: Tensor) -> Tensor:
    return F.layer_norm(states.float(), states.shape[-1:])


class Backbone(nn.Module):
    """If the folder `stored` exists it has the config and tokenizer, and the caller loads the weights."""

    def __init__(
        self,
        name: str,
        stored: Path | None,
        *,
        seq2seq: bool,
        lora_rank: int,
        decoder_layers: int | None = None,
        marker_words: Sequence[str] = (),
    ) -> None:
        super().__init__()
        auto_model = AutoModelForSeq2SeqLM if seq2seq else AutoModel
        self.seq2seq, self.has_lora = seq2seq, bool(lora_rank)
        if stored and stored.is_dir():
            self.tokenizer_json = (stored / "tokenizer.json").read_text(encoding="utf-8")
            with no_init_weights():
                self.model = auto_model.from_config(AutoConfig.from_pretrained(stored), dtype=torch.float32)
            self.model.tie_weights()
        else:
            config = from_hub(name, partial(AutoConfig.from_pretrained, name))
            if config.model_type not in (known := families.SEQ2SEQ if seq2seq else families.ENCODERS):
                raise InputError(f"{name!r} is a {config.model_type} model; use one of {', '.join(known)}.")
            if decoder_layers:
                field = "decoder_layers" if config.model_type == "bart" else "num_decoder_layers"
                setattr(config, field, min(decoder_layers, getattr(config, field)))
            self.tokenizer_json = from_hub(
                name, partial(AutoTokenizer.from_pretrained, name)
            ).backend_tokenizer.to_str()
            self.model = from_hub(
                name, partial(auto_model.from_pretrained, name, config=config, dtype=torch.float32)
            )
        if not seq2seq:
            self.model.pooler = None
        add_lora(self.model, lora_rank)
        self.pieces = Pieces.from_json(self.tokenizer_json)
        table = self.model.get_input_embeddings().weight.detach()
        self.first_marker, self.width = table.shape
        self.markers = nn.Parameter(table[[self.pieces.word(word)[-1] for word in marker_words]].clone())
        self._derived: dict[str, Any] = {}
        self.precision, self.dropout = "float32", 0.0

    def save_description(self, path: Path) -> None:
        path.mkdir(exist_ok=True)
        config = self.model.config.to_dict() | {"_name_or_path": ""}
        (path / "config.json").write_text(json.dumps(config, indent=1), encoding="utf-8")
        (path / "tokenizer.json").write_text(self.tokenizer_json, encoding="utf-8")

    def tuned_parameters(self) -> list[nn.Parameter]:
        named = self.model.named_parameters()
        return [self.markers, *(weight for name, weight in named if is_adapter(name) or not self.has_lora)]

    def derived(self, key: str, build: Callable[[], Any]) -> Any:
        """Something made from the weights, kept until they change or move."""
        if key not in self._derived:
            self._derived[key] = build()
        return self._derived[key]

    def forget_copies(self) -> None:
        self._derived = {}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_derived": {}}

    @property
    def trains_in_int8(self) -> bool:
        return self.has_lora and has_int8(self.markers.device)

    def _stack(self, half: Any) -> Stack:
        """On the live layers in training, else on frozen copies."""
        mode = "training" if self.training else resolve_precision(self.precision, self.markers.device)
        live = adapted_int8_linear if self.trains_in_int8 else trainable_linear
        linear = live if self.training else partial(frozen_linear, precision=mode)
        build = (families.SEQ2SEQ | families.ENCODERS)[self.model.config.model_type]
        stack = self.derived(f"{id(half)} {mode}", partial(build, half, linear))
        stack.dropout = self.dropout if self.training else 0.0
        return stack

    @property
    def encoder(self) -> Stack:
        return self._stack(self.model.get_encoder() if self.seq2seq else self.model)

    @property
    def decoder(self) -> Stack:
        return self._stack(self.model.get_decoder())

    @property
    def layer_counts(self) -> list[int]:
        """Of the encoder and the decoder."""
        halves = self.model.get_encoder(), self.model.get_decoder()
        return [len(half.layers if hasattr(half, "layers") else half.block) for half in halves]

    @property
    def max_tokens(self) -> int:
        return getattr(self.model.config, "max_position_embeddings", 1024)

    @property
    def decoder_start(self) -> list[int]:
        return [self.model.config.decoder_start_token_id, *self.pieces.opening]

    def _vectors(self, ids: Tensor) -> Tensor:
        vectors = F.embedding(ids.clamp_max(self.first_marker - 1), self.model.get_input_embeddings().weight)
        if not len(self.markers):
            return vectors
        markers = F.embedding((ids - self.first_marker).clamp_min(0), self.markers)
        return torch.where(ids[:, None] >= self.first_marker, markers, vectors)

    def encode(self, sources: Sequence[Source], prefix: Prefix | None = None) -> Encoded:
        packing = Packing([len(source.ids) for source in sources], self.markers.device)
        vectors = self._vectors(packing.join([source.ids for source in sources]))
        return Encoded(self.encoder.encode(vectors, packing, prefix), packing, sources)

    def remember(self, encoded: Encoded, prefix: Prefix | None = None) -> Memory:
        return self.decoder.remember(encoded.states, encoded.packing, prefix)

    def decode(
        self, rows: Sequence[Sequence[int]], memory: Memory, wanted: Sequence[Sequence[int]] | None = None
    ) -> Tensor:
        """The packed states of all tokens, or of those at the `wanted` places in each row."""
        counts = [len(row) for row in rows]
        packing = Packing(counts, self.markers.device)
        return self.decoder.decode(self._vectors(packing.join(rows)), packing, counts, memory, wanted)

    def logits(self, states: Tensor) -> Tensor:
        """Over the whole vocabulary, then the markers."""
        if getattr(self.model.config, "scale_decoder_outputs", False):
            states = states * self.width**-0.5
        words = self.model.lm_head(states) + getattr(self.model, "final_logits_bias", 0)
        return torch.cat([words, F.linear(states, self.markers)], -1)

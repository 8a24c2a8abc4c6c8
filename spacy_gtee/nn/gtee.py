"""GTEE-DynPref's network and its loss."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from spacy_gtee.nn.backbone import Backbone, Encoded, Words, normalized
from spacy_gtee.nn.network import Network, Settings
from spacy_gtee.nn.packing import Packing
from spacy_gtee.nn.prefixes import Prefixes
from spacy_gtee.nn.spans import RULED_OUT, PointerKeys, SpanPointer, TriggerHead
from spacy_gtee.nn.stack import Prefix
from spacy_gtee.settings import GTEEArchitecture
from spacy_gtee.templates.grammar import write_target
from spacy_gtee.templates.pieces import Source
from spacy_gtee.templates.prompts import MARKER_WORDS, Markers, Template
from spacy_gtee.templates.records import Passage, Record

Stage = Literal[1, 2, 3]


class GTEESettings(Settings):
    architecture: GTEEArchitecture
    stage: Stage
    max_trigger_words: int
    max_output_tokens: int = 0  # for free generation
    # A trigger's logit is the selector's, the verifier's and 1, weighted by these.
    calibration: tuple[float, float, float] = (0.5, 0.5, 0.0)
    threshold: float = 0.35


class Subtask(NamedTuple):
    """One passage and one event type, by their indices."""

    passage: int
    type: int


class GTEE(Network):
    """The context encoder selects triggers; the generator verifies them and fills their slots."""

    settings_type = GTEESettings
    settings: GTEESettings

    def __init__(self, settings: GTEESettings, stored: Path | None = None) -> None:
        super().__init__(settings)
        shape, ontology = settings.architecture, settings.ontology
        self.context = Backbone(
            shape.context_encoder, stored and stored / "context", seq2seq=False, lora_rank=shape.lora_rank
        )
        self.generator = generator = Backbone(
            shape.backbone,
            stored and stored / "generator",
            seq2seq=True,
            lora_rank=shape.lora_rank,
            decoder_layers=shape.decoder_layers,
            marker_words=MARKER_WORDS,
        )
        markers = Markers(*range(generator.first_marker, generator.first_marker + len(MARKER_WORDS)))
        self.templates = [
            Template.build(name, kind, generator.pieces, markers, shape.join_with_and)
            for name, kind in ontology.types.items()
        ]
        self.type_index = {name: index for index, name in enumerate(ontology.types)}
        self.attribute_values = [
            (name, value) for name, values in ontology.attributes.items() for value in values
        ]
        self.selector = TriggerHead(self.context.width, len(self.templates))
        self.attributes = nn.Linear(2 * self.context.width, max(len(self.attribute_values), 1))
        self.verifier = TriggerHead(generator.width, 1)
        self.pointer = SpanPointer(generator.width)
        config = generator.model.config
        self.prefixes = Prefixes(
            len(self.templates),
            shape.prefix_length,
            shape.prefix_width,
            self.context.width,
            generator.layer_counts,
            config.num_attention_heads,
            getattr(config, "d_kv", generator.width // config.num_attention_heads),
        )

    def piece_count(self, word: str) -> int:
        return max(len(self.context.pieces.word(word)), len(self.generator.pieces.word(word)))

    def row_labels(self) -> dict[str, list[Any]]:
        by_type = ["selector.each_type.weight", "selector.each_type.bias", "prefixes.embeddings"]
        by_value = ["attributes.weight", "attributes.bias"]
        types: list[Any] = list(self.type_index)
        return dict.fromkeys(by_type, types) | dict.fromkeys(by_value, self.attribute_values)

    def trainable_parameters(self) -> list[nn.Parameter]:
        context_side = {"context", "selector", "attributes"}
        trained = {
            1: context_side | {"generator", "verifier", "pointer"},
            2: {"prefixes"},
            3: context_side | {"prefixes"},
        }[self.settings.stage]
        return [weight for name, weight in self.tuned_parameters().items() if name.split(".")[0] in trained]

    def read(self, passages: Sequence[Passage]) -> tuple[Words, Tensor]:
        """The context encoder's state for each word, and the paper's `c` for each passage."""
        encoded = self.context.encode([self.context.pieces.source(passage.words) for passage in passages])
        return encoded.words(), normalized(encoded.packing.pick(encoded.states, [[0]] * len(passages)))

    def attribute_logits(
        self, words: Words, rows: Tensor, starts: Tensor, lasts: Tensor
    ) -> dict[str, Tensor]:
        logits = self.attributes(
            torch.cat([words.firsts[rows, starts], words.lasts[rows, lasts]], -1)
        ).float()
        declared = self.settings.ontology.attributes
        return dict(
            zip(declared, logits.split([len(values) for values in declared.values()] or 1, -1), strict=False)
        )

    def source(self, passage: Passage, type_index: int) -> Source:
        template = self.templates[type_index]
        prompt = template.prompt if self.settings.architecture.template_in_prompt else template.instruction
        return self.generator.pieces.source(passage.words, prompt)

    def prefixes_for(
        self, subtasks: Sequence[Subtask], contexts: Tensor
    ) -> tuple[Prefix | None, Prefix | None]:
        if self.settings.stage == 1:
            return None, None
        passages, types = torch.tensor(subtasks, device=self.device).T
        return self.prefixes(types, contexts[passages], dynamic=self.settings.stage == 3)

    def encode(
        self, passages: Sequence[Passage], subtasks: Sequence[Subtask], contexts: Tensor
    ) -> tuple[Encoded, Prefix | None]:
        """The generator's encoding of each subtask, and the prefix for its decoder."""
        encoder_prefix, decoder_prefix = self.prefixes_for(subtasks, contexts)
        sources = [self.source(passages[row], kind) for row, kind in subtasks]
        return self.generator.encode(sources, encoder_prefix), decoder_prefix

    def word_pieces(self, passage: Passage) -> list[list[int]]:
        return [self.generator.pieces.word(word) for word in passage.words]

    def choose(self, states: Tensor, keys: PointerKeys, triggers: Tensor, previous: Tensor) -> Tensor:
        """Log probabilities of the grammar's options: no filler, or one that sorts after `previous`."""
        logits = self.pointer(normalized(states), keys, triggers, self.settings.max_argument_words)
        options = torch.arange(logits.shape[-1], device=logits.device)
        return logits.masked_fill((options > 0) & (options <= previous[..., None]), RULED_OUT).log_softmax(-1)

    def loss(self, passages: Sequence[Passage]) -> Tensor:
        gold: dict[Subtask, list[Record]] = {}
        for row, passage in enumerate(passages):
            for record in passage.records:
                gold.setdefault(Subtask(row, self.type_index[record.type]), []).append(self.learnable(record))
        words, contexts = self.read(passages)
        selected = self.selector(words, self.settings.max_trigger_words)
        triggers = [(row, record, kind) for (row, kind), records in gold.items() for record in records]
        loss = self.selector.loss(selected, [(row, record.trigger, kind) for row, record, kind in triggers])
        if triggers:
            loss = loss + self._attribute_loss(words, [(row, record) for row, record, _ in triggers])
        gold |= {subtask: [] for subtask in self._draw_negatives(selected.detach(), list(gold))}
        if gold:
            loss = loss + self._generator_loss(passages, gold, contexts)
        return loss / len(passages)

    def _attribute_loss(self, words: Words, triggers: list[tuple[int, Record]]) -> Tensor | int:
        ontology = self.settings.ontology
        places = [(row, record.trigger[0], record.trigger[1] - 1) for row, record in triggers]
        losses = []
        for name, logits in self.attribute_logits(words, *torch.tensor(places, device=self.device).T).items():
            indices = {value: index for index, value in enumerate(ontology.attributes[name])}
            labels = [
                indices.get(ontology.attribute_value(name, record.attributes), -1) for _, record in triggers
            ]
            targets = torch.tensor(labels, device=self.device)
            losses.append(F.cross_entropy(logits, targets, ignore_index=-1, reduction="sum"))
        return sum(losses)

    def _draw_negatives(self, selected: Tensor, positives: list[Subtask]) -> list[Subtask]:
        """Absent types: a share of them all, or by ratio those that the selector confuses."""
        shape = self.settings.architecture
        weights = selected.amax((1, 2)).sigmoid().cpu() + 1e-9
        for subtask in positives:
            weights[subtask] = 0
        if shape.negative_share is not None:
            chances = (weights > 0) * shape.negative_share
        else:
            chances = weights / weights.sum().clamp_min(1e-9) * shape.negative_ratio * max(len(positives), 1)
        return [Subtask(*pair) for pair in (torch.rand_like(weights) < chances).nonzero().tolist()]

    def _generator_loss(
        self, passages: Sequence[Passage], gold: dict[Subtask, list[Record]], contexts: Tensor
    ) -> Tensor:
        encoded, prefix = self.encode(passages, list(gold), contexts)
        words = encoded.words()
        triggers = [
            (row, record.trigger, 0) for row, records in enumerate(gold.values()) for record in records
        ]
        loss = self.verifier.loss(self.verifier(words, self.settings.max_trigger_words), triggers)
        targets = [
            write_target(self.templates[kind], self.word_pieces(passages[row]), records)
            for (row, kind), records in gold.items()
        ]
        free, start = self.settings.architecture.free_generation, self.generator.decoder_start
        if not free and not any(choices for _, choices in targets):
            return loss
        # Without free generation, nothing is learnt from the tokens after the last choice.
        inputs = [
            start + ids if free else start + ids[: choices[-1].position + 1] if choices else []
            for ids, choices in targets
        ]
        positions = [[len(start) + choice.position for choice in row] for _, row in targets]
        states = self.generator.decode(
            inputs, self.generator.remember(encoded, prefix), None if free else positions
        )
        if free:
            packing = Packing([len(row) for row in inputs], self.device)
            labels = packing.join([[*row[1:], self.generator.model.config.eos_token_id] for row in inputs])
            loss = loss + F.cross_entropy(self.generator.logits(states).float(), labels, reduction="sum")
            states = packing.pick(states, positions)
        choices = [choice for _, row in targets for choice in row]
        if not choices:
            return loss
        layout = Packing([len(row) for _, row in targets], self.device)
        table = [
            (*choice.trigger, self.option(choice.previous), self.option(choice.span)) for choice in choices
        ]
        columns = layout.pad(layout.tensor(table))
        log_probs = self.choose(
            layout.pad(states), self.pointer.keys(words), columns[..., :2], columns[..., 2]
        )
        return loss - layout.unpad(log_probs.gather(2, columns[..., 3:])).sum()

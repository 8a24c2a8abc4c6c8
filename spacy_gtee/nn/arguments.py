"""What PAIE and the tagger share: each passage is the window of one event, its only record."""

from collections.abc import Sequence

import torch
from torch import Tensor

from spacy_gtee.nn.backbone import Backbone
from spacy_gtee.nn.network import Network, Settings
from spacy_gtee.nn.packing import length_batches
from spacy_gtee.settings import PAIEArchitecture
from spacy_gtee.templates.pieces import Source
from spacy_gtee.templates.records import Filler, Passage, best_fillers

TRIGGER_MARKER_WORDS = ["[", "]"]
_ADDED_TOKENS = 8  # the trigger's markers, and the tokenizer's own


class ArgumentSettings(Settings):
    architecture: PAIEArchitecture
    slot_counts: dict[str, dict[str, int]]  # of PAIE's prompts, by type and role
    margin_words: int  # how far the window reaches beyond the trigger's sentence
    argument_threshold: float = 0.4


class ArgumentNetwork(Network):
    settings_type = ArgumentSettings
    settings: ArgumentSettings
    backbone: Backbone

    def candidates(self, passages: Sequence[Passage], sources: Sequence[Source]) -> list[list[Filler]]:
        """Each passage's possible fillers, which may overlap."""
        raise NotImplementedError

    def encoder_prompt(self, name: str) -> list[int]:
        """What the encoder reads before a window of this type."""
        return []

    @property
    def roles(self) -> list[str]:
        """Of all types, in the order of the weights' rows."""
        return sorted({role for kind in self.settings.ontology.types.values() for role in kind.roles})

    @property
    def max_window_pieces(self) -> int:
        return self.backbone.max_tokens - _ADDED_TOKENS

    def piece_count(self, word: str) -> int:
        return len(self.backbone.pieces.word(word))

    def source(self, passage: Passage) -> Source:
        record, first = passage.records[0], self.backbone.first_marker
        markers = {record.trigger[0]: first, record.trigger[1]: first + 1}
        return self.backbone.pieces.source(passage.words, self.encoder_prompt(record.type), markers)

    def places(self, passages: Sequence[Passage]) -> tuple[Tensor, Tensor]:
        """The triggers' ranges and their sentences', each `[passages, 2]`."""
        ranges = [(one.records[0].trigger, one.sentence or (0, len(one.words))) for one in passages]
        triggers, sentences = torch.tensor(ranges, device=self.device).unbind(1)
        return triggers, sentences

    def fill(self, passages: Sequence[Passage], threshold: float) -> list[list[Filler]]:
        found: list[list[Filler]] = [[] for _ in passages]
        sources = [self.source(passage) for passage in passages]
        for batch in length_batches([len(source.ids) for source in sources], self.batch_tokens):
            candidates = self.candidates([passages[at] for at in batch], [sources[at] for at in batch])
            for index, fillers in zip(batch, candidates, strict=True):
                found[index] = best_fillers(fillers, threshold)
        return found

"""GTEE's prompt for each event type (section 3.3 of the paper)."""

from dataclasses import dataclass
from typing import NamedTuple

from spacy_gtee.ontology import EventType, words_of
from spacy_gtee.templates.pieces import Pieces


class Markers(NamedTuple):
    """The ids of the tokens that GTEE adds to the backbone's vocabulary."""

    trg: int
    arg: int
    in_sep: int
    out_sep: int
    filler_sep: int


# Each marker's embedding starts as that of a word.
MARKER_WORDS = ["event", "none", ":", ";", "&"]


@dataclass(frozen=True)
class Template:
    """One type's template in token ids. `texts[i]` comes before `slots[i]`, and one more text ends it."""

    type: str
    slots: list[str]
    texts: list[list[int]]
    instruction: list[int]
    trigger_word: list[int]
    between_fillers: list[int]
    markers: Markers

    @classmethod
    def build(
        cls, name: str, kind: EventType, pieces: Pieces, markers: Markers, join_with_and: bool
    ) -> "Template":
        return cls(
            name,
            kind.slots,
            [pieces.text(text) for text in kind.texts],
            pieces.text(f"Event type is {words_of(name)}."),
            pieces.text("Trigger"),
            pieces.text("and") if join_with_and else [markers.filler_sep],
            markers,
        )

    @property
    def no_event(self) -> list[int]:
        return [*self.trigger_word, self.markers.trg]

    @property
    def prompt(self) -> list[int]:
        pattern = [token for text in self.texts for token in (*text, self.markers.arg)][:-1]
        return [*self.instruction, *self.no_event, self.markers.in_sep, *pattern]

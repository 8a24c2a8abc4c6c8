"""The default decoding: selected triggers, then a search through the copy grammar for their arguments."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from torch import Tensor

from spacy_gtee.nn.backbone import Encoded
from spacy_gtee.nn.gtee import GTEE, Subtask
from spacy_gtee.nn.packing import length_batches
from spacy_gtee.nn.search import search
from spacy_gtee.nn.triggers import PROPOSAL_FLOOR, CandidateFinder, accept
from spacy_gtee.templates.grammar import Grammar
from spacy_gtee.templates.pieces import Source
from spacy_gtee.templates.records import Passage, Record, best_fillers

_LOWEST_FLOOR = 0.005
# The decoder waits for this many of the encoder's batches, so that its own are full and the subtasks that
# take many steps go together.
_POOL_BATCHES = 16


class Unfilled(NamedTuple):
    """A subtask's events, which wait for their arguments."""

    subtask: Subtask
    records: list[Record]
    encoded: tuple[Source, Tensor]


def _fill_arguments(
    network: GTEE, passages: Sequence[Passage], pool: list[Unfilled], contexts: Tensor, beam_size: int
) -> None:
    lengths = [len(one.encoded[1]) for one in pool]
    choices = [len(one.records) * len(network.templates[one.subtask.type].slots) for one in pool]
    for indices in length_batches(lengths, network.batch_tokens, choices):
        batch = [pool[index] for index in indices]
        grammars = [
            Grammar(
                network.templates[kind], network.word_pieces(passages[row]), [one.trigger for one in records]
            )
            for (row, kind), records, _ in batch
        ]
        encoded = Encoded.from_rows([one.encoded for one in batch])
        _, prefix = network.prefixes_for([one.subtask for one in batch], contexts)
        memory, keys = network.generator.remember(encoded, prefix), network.pointer.keys(encoded.words())
        for one, best in zip(batch, search(network, grammars, memory, keys, beam_size), strict=True):
            for index, record in enumerate(one.records):
                fillers = (filler for event, filler in best.fillers if event == index)
                record.fillers = best_fillers(fillers, network.settings.argument_threshold)


def extract(
    network: GTEE,
    passages: Sequence[Passage],
    types: list[int],
    threshold: float | None,
    beam_size: int,
    arguments: bool,
    find_candidates: CandidateFinder,
) -> list[list[Record]]:
    """Each passage's events. Without `arguments`, the decoder does not run."""
    found: list[list[Record]] = [[] for _ in passages]
    lowest = network.settings.threshold if threshold is None else threshold
    floor = min(PROPOSAL_FLOOR, max(lowest / 2, _LOWEST_FLOOR))
    batches = find_candidates(network, passages, types, floor)
    while group := list(islice(batches, _POOL_BATCHES)):
        pool = []
        for batch in group:
            for row, (subtask, candidates) in enumerate(zip(batch.subtasks, batch.candidates, strict=True)):
                records = accept(network, subtask, candidates, threshold)
                found[subtask.passage] += records
                if records and arguments:
                    pool.append(Unfilled(subtask, records, batch.encoded.row(row)))
        _fill_arguments(network, passages, pool, batch.contexts, beam_size)
    return found

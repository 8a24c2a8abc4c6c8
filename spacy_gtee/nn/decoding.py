"""The default decoding: selected triggers, then a search through the copy grammar for their arguments."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from spacy_gtee.nn.gtee import GTEE
from spacy_gtee.nn.spans import NO_FILLER, RULED_OUT, PointerKeys
from spacy_gtee.nn.stack import Memory
from spacy_gtee.nn.triggers import PROPOSAL_FLOOR, accept, find_candidates
from spacy_gtee.templates.grammar import Cursor, Grammar
from spacy_gtee.templates.records import Filler, Passage, Record, best_fillers

# Copying the cache costs about as much as a step, so finished rows stay until this share is left.
_COMPACT_BELOW = 0.7
_LOWEST_FLOOR = 0.005
# A filler's probability is shared among its possible edges, so a plain search would leave too many slots
# empty. The argument threshold has the last word.
_NO_FILLER_PENALTY = math.log(3)


class Hypothesis(NamedTuple):
    grammar: int
    row: int  # in the decoder's memory
    unread: list[int]  # tokens written since the decoder last ran
    cursor: Cursor | None
    log_prob: float = 0.0
    fillers: tuple[tuple[int, Filler], ...] = ()  # each with the index of its event


def _best_options(
    network: GTEE,
    grammars: Sequence[Grammar],
    live: list[Hypothesis],
    memory: Memory,
    keys: PointerKeys,
    count: int,
) -> tuple[list[list[float]], list[list[int]]]:
    """Run the decoder over all that each row has written. Returns log probabilities and options by row."""
    rows: list[list[int]] = [[] for _ in memory.lengths]
    table = [(0, 1, 0)] * len(rows)
    for one in live:
        assert one.cursor is not None
        rows[one.row] = one.unread
        table[one.row] = (
            *grammars[one.grammar].triggers[one.cursor.event],
            network.option(one.cursor.previous),
        )
    states, packing = network.generator.decode(rows, memory)
    last_states = states[
        packing.tensor([start + len(row) - 1 for start, row in zip(packing.starts, rows, strict=True)])
    ]
    columns = packing.tensor(table)[:, None]
    log_probs = network.choose(last_states[:, None], keys, columns[..., :2], columns[..., 2])[:, 0]
    log_probs[:, NO_FILLER] -= _NO_FILLER_PENALTY
    best = log_probs.topk(min(count, log_probs.shape[1]))
    return best.values.tolist(), best.indices.tolist()


def search(
    network: GTEE, grammars: Sequence[Grammar], memory: Memory, keys: PointerKeys, beam_size: int
) -> list[Hypothesis]:
    """The likeliest walk through each grammar."""
    beams = []
    for index, grammar in enumerate(grammars):
        ids, cursor = grammar.start()
        beams.append([Hypothesis(index, index, network.generator.decoder_start + ids, cursor)])
    # Going on only lowers a probability, so a beam is done once its best hypothesis is.
    while live := [one for beam in beams if beam[0].cursor for one in beam if one.cursor]:
        rows = [one.row for one in live]
        if len(set(rows)) < len(rows) or len(rows) < _COMPACT_BELOW * len(memory.lengths):
            memory.select(rows)
            keys = keys.select(rows)
            live = [one._replace(row=row) for row, one in enumerate(live)]
        log_probs, options = _best_options(network, grammars, live, memory, keys, beam_size)
        beams = [[one for one in beam if not one.cursor] for beam in beams]
        for one in live:
            assert one.cursor is not None
            grammar = grammars[one.grammar]
            for log_prob, option in zip(log_probs[one.row], options[one.row], strict=True):
                if log_prob < RULED_OUT / 2:
                    break
                fillers = one.fillers
                if span := network.span(option):
                    filler = Filler(grammar.template.slots[one.cursor.slot], span, math.exp(log_prob))
                    fillers += ((one.cursor.event, filler),)
                step = grammar.advance(one.cursor, span)
                beams[one.grammar].append(
                    Hypothesis(one.grammar, one.row, *step, one.log_prob + log_prob, fillers)
                )
        beams = [sorted(beam, key=lambda one: -one.log_prob)[:beam_size] for beam in beams]
    return [beam[0] for beam in beams]


def extract(
    network: GTEE,
    passages: Sequence[Passage],
    types: list[int],
    threshold: float,
    beam_size: int,
    arguments: bool,
) -> list[list[Record]]:
    """Each passage's events. Without `arguments`, the decoder does not run."""
    found: list[list[Record]] = [[] for _ in passages]
    floor = min(PROPOSAL_FLOOR, max(threshold / 2, _LOWEST_FLOOR))
    for batch in find_candidates(network, passages, types, floor):
        accepted, grammars = {}, []
        for row, (subtask, candidates) in enumerate(zip(batch.subtasks, batch.candidates, strict=True)):
            if records := accept(network, subtask, candidates, threshold):
                found[subtask.passage] += records
                accepted[row] = records
                words = network.word_pieces(passages[subtask.passage])
                grammars.append(
                    Grammar(network.templates[subtask.type], words, [one.trigger for one in records])
                )
        if not arguments or not accepted:
            continue
        rows = list(accepted)
        prefix = batch.decoder_prefix.select(rows) if batch.decoder_prefix else None
        memory = network.generator.remember(batch.encoded.select(rows), prefix)
        keys = network.pointer.keys(batch.words.select(rows))
        for records, best in zip(
            accepted.values(), search(network, grammars, memory, keys, beam_size), strict=True
        ):
            for index, record in enumerate(records):
                fillers = (filler for event, filler in best.fillers if event == index)
                record.fillers = best_fillers(fillers, network.settings.argument_threshold)
    return found

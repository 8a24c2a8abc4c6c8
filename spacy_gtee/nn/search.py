"""Beam search through copy grammars, with all of a batch's rows in each step of the decoder."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from spacy_gtee.nn.gtee import GTEE
from spacy_gtee.nn.packing import Packing
from spacy_gtee.nn.spans import NO_FILLER, RULED_OUT, PointerKeys
from spacy_gtee.nn.stack import Memory
from spacy_gtee.templates.grammar import Cursor, Grammar, Step
from spacy_gtee.templates.records import Filler, Range

# Copying the cache costs about as much as a step, so finished rows stay until this share is left.
_COMPACT_BELOW = 0.7
# A filler's probability is shared among its possible edges, so a plain search would leave too many slots
# empty. The argument threshold has the last word.
_NO_FILLER_PENALTY = math.log(3)
# The decoder reads ahead while the chance that its work will be used is this high.
_WORTH_READING = 0.4


class Hypothesis(NamedTuple):
    grammar: int
    row: int  # in the decoder's memory
    step: Step  # the tokens written since the decoder last ran, and the choice after them
    log_prob: float = 0.0
    fillers: tuple[tuple[int, Filler], ...] = ()  # each with the index of its event


class Lookahead:
    """Guesses that the next choices will be "no filler", so that one step can check several.

    It learns which slots tend to stay empty. A wrong guess costs time, and never changes the result.
    """

    def __init__(self) -> None:
        self._asked, self._closed = Counter[tuple](), Counter[tuple]()

    @staticmethod
    def _place(grammar: Grammar, cursor: Cursor) -> tuple:
        return grammar.template.type, cursor.slot, cursor.previous is None

    def guess(self, grammar: Grammar, step: Step) -> list[Step]:
        """The step, and those that follow it if no filler is chosen."""
        steps, chance = [], 1.0
        while step.cursor and chance >= _WORTH_READING:
            steps.append(step)
            place = self._place(grammar, step.cursor)
            chance *= (self._closed[place] + 3) / (self._asked[place] + 4)
            step = grammar.advance(step.cursor, None)
        return steps

    def check(self, grammar: Grammar, steps: list[Step], options: list[list[int]]) -> int:
        """The index of the first step at which a filler is best, or else of the last."""
        for index, (_, cursor) in enumerate(steps):
            assert cursor is not None
            place = self._place(grammar, cursor)
            self._asked[place] += 1
            if options[index][0] != NO_FILLER:
                break
            self._closed[place] += 1
        return index


def _best_options(
    network: GTEE,
    rows: list[list[Step]],
    triggers: list[Sequence[Range]],
    memory: Memory,
    keys: PointerKeys,
    count: int,
) -> tuple[list[list[list[float]]], list[list[list[int]]]]:
    """Run the decoder over each row's steps. Returns log probabilities and options, by row and step."""
    states = network.generator.decode(
        [[token for step in steps for token in step.ids] for steps in rows],
        memory,
        [[end - 1 for end in accumulate(len(step.ids) for step in steps)] for steps in rows],
    )
    layout = Packing([len(steps) for steps in rows], states.device)
    table = [
        (*triggers[row][cursor.event], network.option(cursor.previous))
        for row, steps in enumerate(rows)
        for _, cursor in steps
        if cursor
    ]
    columns = layout.pad(layout.tensor(table))
    log_probs = network.choose(layout.pad(states), keys, columns[..., :2], columns[..., 2])
    log_probs[..., NO_FILLER] -= _NO_FILLER_PENALTY
    best = log_probs.topk(min(count, log_probs.shape[-1]))
    return best.values.tolist(), best.indices.tolist()


def search(
    network: GTEE, grammars: Sequence[Grammar], memory: Memory, keys: PointerKeys, beam_size: int
) -> list[Hypothesis]:
    """The likeliest walk through each grammar."""
    lookahead: Lookahead = network.generator.derived("lookahead", Lookahead)
    beams = []
    for index, grammar in enumerate(grammars):
        ids, cursor = grammar.start()
        beams.append([Hypothesis(index, index, Step(network.generator.decoder_start + ids, cursor))])
    # Going on only lowers a probability, so a beam is done once its best hypothesis is.
    while live := [one for beam in beams if beam[0].step.cursor for one in beam if one.step.cursor]:
        used = [one.row for one in live]
        if len(set(used)) < len(used) or len(used) < _COMPACT_BELOW * len(memory.lengths):
            memory.select(used)
            keys = keys.select(used)
            live = [one._replace(row=row) for row, one in enumerate(live)]
        rows: list[list[Step]] = [[] for _ in memory.lengths]
        triggers: list[Sequence[Range]] = [[] for _ in rows]
        for one in live:
            grammar = grammars[one.grammar]
            # A wider beam may branch at every choice.
            rows[one.row] = lookahead.guess(grammar, one.step) if beam_size == 1 else [one.step]
            triggers[one.row] = grammar.triggers
        log_probs, options = _best_options(network, rows, triggers, memory, keys, beam_size)
        beams = [[one for one in beam if not one.step.cursor] for beam in beams]
        for one in live:
            grammar, steps = grammars[one.grammar], rows[one.row]
            at = lookahead.check(grammar, steps, options[one.row])
            memory.lengths[one.row] -= sum(len(step.ids) for step in steps[at + 1 :])
            so_far = one.log_prob + sum(best[0] for best in log_probs[one.row][:at])
            cursor = steps[at].cursor
            assert cursor is not None
            for log_prob, option in zip(log_probs[one.row][at], options[one.row][at], strict=True):
                if log_prob < RULED_OUT / 2:
                    break
                fillers = one.fillers
                if span := network.span(option):
                    filler = Filler(grammar.template.slots[cursor.slot], span, math.exp(log_prob))
                    fillers += ((cursor.event, filler),)
                step = grammar.advance(cursor, span)
                beams[one.grammar].append(Hypothesis(one.grammar, one.row, step, so_far + log_prob, fillers))
        beams = [sorted(beam, key=lambda one: -one.log_prob)[:beam_size] for beam in beams]
    return [beam[0] for beam in beams]

"""Finding triggers: the selector proposes them, and the generator's encoder gives a second opinion."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.special import expit, logit
from torch import Tensor

from spacy_gtee.nn.backbone import Encoded, Words
from spacy_gtee.nn.gtee import GTEE, Subtask
from spacy_gtee.nn.packing import length_batches
from spacy_gtee.templates.records import Passage, Range, Record, without_rivals

# The generator does not look at triggers that the selector finds less likely than this.
PROPOSAL_FLOOR = 0.05
# A type whose candidates' scores add up to this is more likely there than not.
_LIKELY_PRESENT = 0.5


class Candidate(NamedTuple):
    trigger: Range
    attributes: dict[str, Any]
    logits: tuple[float, ...]  # the selector's, then the verifier's


class Verified(NamedTuple):
    """A batch of subtasks with their candidates, and what the decoder needs to go on from there."""

    subtasks: list[Subtask]
    candidates: list[list[Candidate]]
    encoded: Encoded
    contexts: Tensor  # of all passages


CandidateFinder = Callable[[GTEE, Sequence[Passage], list[int], float], Iterator[Verified]]


def read_in_batches(network: GTEE, passages: Sequence[Passage]) -> Iterator[tuple[list[int], Words, Tensor]]:
    lengths = [
        sum(len(network.context.pieces.word(word)) for word in passage.words) + 2 for passage in passages
    ]
    for batch in length_batches(lengths, network.batch_tokens):
        yield batch, *network.read([passages[index] for index in batch])


def predict_attributes(
    network: GTEE, words: Words, rows: Tensor, starts: Tensor, lasts: Tensor
) -> list[dict[str, Any]]:
    declared = network.settings.ontology.attributes
    best = {
        name: one.argmax(-1).tolist()
        for name, one in network.attribute_logits(words, rows, starts, lasts).items()
    }
    return [{name: declared[name][best[name][index]] for name in best} for index in range(len(rows))]


def propose(
    network: GTEE, passages: Sequence[Passage], types: list[int], floor: float = PROPOSAL_FLOOR
) -> tuple[dict[Subtask, list[Candidate]], Tensor]:
    proposals: dict[Subtask, list[Candidate]] = {}
    contexts = torch.empty(len(passages), network.context.width, device=network.device)
    for batch, words, batch_contexts in read_in_batches(network, passages):
        contexts[batch] = batch_contexts
        logits = network.selector(words, network.settings.max_trigger_words)[..., types]
        likely = logits >= logit(floor)
        cells = likely.nonzero()
        attributes = predict_attributes(network, words, cells[:, 0], cells[:, 1], cells[:, 1] + cells[:, 2])
        for (row, start, extra, kind), selected, values in zip(
            cells.tolist(), logits[likely].tolist(), attributes, strict=True
        ):
            candidate = Candidate((start, start + extra + 1), values, (selected,))
            proposals.setdefault(Subtask(batch[row], types[kind]), []).append(candidate)
    return proposals, contexts


def _verify(
    network: GTEE, passages: Sequence[Passage], subtasks: list[Subtask], contexts: Tensor
) -> Iterator[tuple[list[Subtask], Encoded, np.ndarray]]:
    """Batches of the subtasks, each with the verifier's logits `[subtasks, words, max width]`."""
    lengths = [len(network.source(passages[row], kind).ids) for row, kind in subtasks]
    for indices in length_batches(lengths, network.batch_tokens):
        batch = [subtasks[index] for index in indices]
        encoded, _ = network.encode(passages, batch, contexts)
        logits = network.verifier(encoded.words(), network.settings.max_trigger_words)
        yield batch, encoded, logits[..., 0].cpu().numpy()


def find_candidates(
    network: GTEE, passages: Sequence[Passage], types: list[int], floor: float = PROPOSAL_FLOOR
) -> Iterator[Verified]:
    proposals, contexts = propose(network, passages, types, floor)
    for batch, encoded, logits in _verify(network, passages, list(proposals), contexts):
        candidates = [
            [
                Candidate((start, end), attributes, (selected, float(logits[row, start, end - start - 1])))
                for (start, end), attributes, (selected,) in proposals[subtask]
            ]
            for row, subtask in enumerate(batch)
        ]
        yield Verified(batch, candidates, encoded, contexts)


def scan_every_type(
    network: GTEE, passages: Sequence[Passage], types: list[int], floor: float
) -> Iterator[Verified]:
    """For Table 7, `find_candidates` without the selector: the verifier's logit stands in for both."""
    _, contexts = propose(network, passages, [])
    subtasks = [Subtask(row, kind) for row in range(len(passages)) for kind in types]
    for batch, encoded, logits in _verify(network, passages, subtasks, contexts):
        candidates = [
            [
                Candidate((start, start + extra + 1), {}, (float(grid[start, extra]),) * 2)
                for start, extra in np.argwhere(grid >= logit(floor)).tolist()
            ]
            for grid in logits
        ]
        yield Verified(batch, candidates, encoded, contexts)


def accept(
    network: GTEE, subtask: Subtask, candidates: list[Candidate], threshold: float | None
) -> list[Record]:
    """The subtask's events, without arguments, in the order of the text. None is the dev set's threshold."""
    name = network.templates[subtask.type].type
    records = []
    for trigger, attributes, logits in candidates:
        score = float(expit(np.dot(network.settings.calibration, (*logits, 1))))
        records.append(Record(name, trigger, score=score, attributes=attributes))
    if threshold is None:
        threshold, scores = network.settings.threshold, [record.score for record in records]
        # Doubt over which word is the trigger must not cost the whole event.
        if sum(scores) >= _LIKELY_PRESENT:
            threshold = min(threshold, max(scores))
    likely = (record for record in records if record.score >= threshold)
    return without_rivals(likely, lambda record: (name, record.trigger))

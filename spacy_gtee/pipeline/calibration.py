"""Setting scores and thresholds on a dev set."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from spacy.language import Language
from spacy.tokens import Doc

from spacy_gtee.nn.gtee import GTEESettings, Subtask
from spacy_gtee.nn.triggers import Candidate, accept, find_candidates
from spacy_gtee.pipeline.evaluation import predict_pairs
from spacy_gtee.pipeline.extractor import EventExtractor
from spacy_gtee.pipeline.irrelevance import IrrelevanceClassifier, events_in
from spacy_gtee.scoring import score_thresholds
from spacy_gtee.sentences import sentences

# The share of the dev set's events that the irrelevance classifier may cost.
MAX_EVENTS_LOST = 0.01
_PRIOR_STRENGTH = 2.0
_LOWEST_ARGUMENT_SCORE = 0.05


def _fit_logistic(features: np.ndarray, labels: np.ndarray) -> tuple[float, float, float]:
    """Pulled toward the plain mean of the two logits, so that a small dev set cannot lead it far."""
    prior = np.array(GTEESettings.model_fields["calibration"].default)

    def loss(weights: np.ndarray) -> float:
        logits = features @ weights
        return (np.logaddexp(0, logits) - labels * logits).sum() + _PRIOR_STRENGTH * (
            (weights - prior) ** 2
        ).sum()

    selector, verifier, bias = minimize(loss, prior).x.tolist()
    return selector, verifier, bias


def calibrate_triggers(extractor: EventExtractor, docs: Sequence[Doc]) -> None:
    """Weigh the selector against the verifier so that scores are probabilities, and set the threshold."""
    network = extractor.network
    passages = [passage for doc in docs for passage in extractor.passages(doc)]
    gold = {
        (row, network.type_index[record.type], record.trigger)
        for row, passage in enumerate(passages)
        for record in passage.records
    }
    found: dict[Subtask, list[Candidate]] = {}
    with network.predicting(extractor.precision):
        for batch in find_candidates(network, passages, list(network.type_index.values())):
            found.update(zip(batch.subtasks, batch.candidates, strict=True))
    rows = [
        (*one.logits, 1, (*subtask, one.trigger) in gold) for subtask, some in found.items() for one in some
    ]
    if not any(is_gold for *_, is_gold in rows):
        return
    table = np.array(rows)
    network.settings.calibration = _fit_logistic(table[:, :-1], table[:, -1])
    kept = [
        (subtask, record) for subtask, some in found.items() for record in accept(network, subtask, some, 0)
    ]
    kept.sort(key=lambda pair: -pair[1].score)
    correct = np.cumsum([(*subtask, record.trigger) in gold for subtask, record in kept])
    best_f1 = (2 * correct / (np.arange(1, len(kept) + 1) + len(gold))).max()
    # For calibrated scores the best cut is half the best F1, which is steadier than the dev set's own best.
    network.settings.threshold = float(best_f1 / 2)


def calibrate_arguments(
    nlp: Language, name: str, docs: Sequence[Doc], *, gold_triggers: bool = False
) -> None:
    """Set the argument threshold of `name`, the pipeline's last component to fill in arguments."""
    settings = nlp.get_pipe(name).network.settings  # type: ignore[attr-defined]
    settings.argument_threshold = _LOWEST_ARGUMENT_SCORE
    best = score_thresholds(predict_pairs(nlp, docs, gold_triggers=gold_triggers))["arg_c"]["best"]
    settings.argument_threshold = max(best["threshold"], _LOWEST_ARGUMENT_SCORE)


def calibrate_classifier(classifier: IrrelevanceClassifier, docs: Sequence[Doc]) -> None:
    """Set the highest threshold, up to a half, that costs at most `MAX_EVENTS_LOST` of the events."""
    scores = sorted(
        score
        for doc, doc_scores in zip(docs, classifier.predict(docs), strict=True)
        for sentence, score in zip(sentences(doc), doc_scores, strict=True)
        for _ in range(events_in(doc, sentence))
    )
    if scores:
        classifier.dev_threshold = min(scores[int(MAX_EVENTS_LOST * len(scores))], 0.5)

"""The metrics. Every function takes pairs of Docs: (predicted, gold)."""

from spacy_gtee.scoring.bootstrap import bootstrap
from spacy_gtee.scoring.comparison import METRICS
from spacy_gtee.scoring.matching import MATCHES, check_match
from spacy_gtee.scoring.metrics import score_docs
from spacy_gtee.scoring.pairing import pair_docs
from spacy_gtee.scoring.report import format_scores
from spacy_gtee.scoring.thresholds import best_threshold, score_thresholds

__all__ = [
    "MATCHES",
    "METRICS",
    "best_threshold",
    "bootstrap",
    "check_match",
    "format_scores",
    "pair_docs",
    "score_docs",
    "score_thresholds",
]

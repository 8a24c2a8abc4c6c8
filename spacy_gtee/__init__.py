"""Event extraction for spaCy."""

from spacy_gtee import relevance
from spacy_gtee.events import Argument, Event

__all__ = ["Argument", "Event", "relevance"]

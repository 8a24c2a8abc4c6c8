"""Event types, their roles and their templates."""

from spacy_gtee.ontology.loading import BUNDLED, load_ontology, parse_ontology, save_ontology
from spacy_gtee.ontology.schema import EventType, Ontology, type_key, words_of

__all__ = [
    "BUNDLED",
    "EventType",
    "Ontology",
    "load_ontology",
    "parse_ontology",
    "save_ontology",
    "type_key",
    "words_of",
]

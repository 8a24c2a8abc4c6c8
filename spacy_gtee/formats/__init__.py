"""Annotated files in and out."""

from spacy_gtee.formats.builder import ENTITIES_KEY
from spacy_gtee.formats.reading import FORMATS, guess_event_types, read_docs
from spacy_gtee.formats.report import Report
from spacy_gtee.formats.writing import to_record, write_docs

__all__ = ["ENTITIES_KEY", "FORMATS", "Report", "guess_event_types", "read_docs", "to_record", "write_docs"]

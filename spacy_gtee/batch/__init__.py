"""Extraction over many documents: the machinery of `spacy-gtee extract`."""

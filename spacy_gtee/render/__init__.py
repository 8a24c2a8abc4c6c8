"""Events as one self-contained HTML page."""

from spacy_gtee.render.page import Page, render

__all__ = ["Page", "render"]

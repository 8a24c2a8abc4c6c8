"""A rule-based pipeline that loads by name, as a packaged one does, in any process."""

import os
import shutil
import signal
from pathlib import Path

import spacy
from spacy.language import Language

from spacy_gtee import Argument, Event

NAME = "rule_pipeline"


def install(folder):
    """Make this module a package for whoever has the folder on their import path."""
    shutil.copy(__file__, folder)
    (folder / f"{NAME}-1.0.dist-info").mkdir()
    (folder / f"{NAME}-1.0.dist-info/METADATA").write_text(f"Name: {NAME}\nVersion: 1.0\n")


def first_time(trap):
    """True once, in whichever process gets here first after a test has laid the trap's file."""
    try:
        Path(os.environ["RULE_PIPELINE_FOLDER"], trap).unlink()
    except (KeyError, FileNotFoundError):
        return False
    return True


@Language.component("rule_events")
def rule_events(doc):
    events = []
    for token in doc:
        if token.text == "arrested":
            i = token.i
            arguments = [Argument("Agent", doc[i - 1 : i], 0.75), Argument("Person", doc[i + 1 : i + 2], 0.5)]
            events.append(Event("Arrest", doc[i : i + 1], arguments, 0.9, {"realis": "Actual"}))
        elif token.text == "exploded":
            events.append(Event("Attack", doc[token.i : token.i + 1], score=0.25))
        elif token.text == "FAIL":
            raise RuntimeError("no\ngood")
        elif token.text == "INTERRUPT" and first_time("interrupt"):
            raise KeyboardInterrupt
        elif token.text == "KILL" and first_time("kill"):
            os.kill(os.getpid(), signal.SIGKILL)
    doc._.events = events
    return doc


def load(**overrides):
    if folder := os.environ.get("RULE_PIPELINE_FOLDER"):
        with Path(folder, "loads").open("a") as file:
            print(os.getpid(), file=file)
    nlp = spacy.blank("en")
    nlp.add_pipe("rule_events")
    return nlp

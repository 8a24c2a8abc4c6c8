"""What reading had to mend, and what it could not keep."""

import warnings
from collections import Counter
from typing import Literal, NamedTuple

# "lost" is part of an event that is missing from the output; "skipped" was never part of one.
Outcome = Literal["mended", "lost", "skipped", "assumed"]


class Note(NamedTuple):
    outcome: Outcome
    kind: str
    where: str
    detail: str

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.where, self.outcome, self.kind, self.detail]))


class Report:
    """Collects notes. `where` is the file and line being read."""

    def __init__(self) -> None:
        self.notes: list[Note] = []
        self.where = ""

    def add(self, outcome: Outcome, kind: str, detail: str = "") -> None:
        self.notes.append(Note(outcome, kind, self.where, detail))

    def summary(self) -> list[str]:
        counts = Counter((note.outcome, note.kind) for note in self.notes)
        return [f"{outcome}: {kind}: {count:,}" for (outcome, kind), count in sorted(counts.items())]


class LossWarnings(Report):
    """Stands in when the caller keeps no report, so that a loss is never silent."""

    def add(self, outcome: Outcome, kind: str, detail: str = "") -> None:
        if outcome == "lost":
            warnings.warn(str(Note(outcome, kind, self.where, detail)), stacklevel=2)

"""One run of `extract`.

Each batch's output is saved as a part, named by a hash of the batch and the settings. A run skips the
batches whose parts it finds, so it resumes by being repeated, and never reuses work on other input.
"""

import hashlib
import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from tqdm import tqdm

from spacy_gtee.batch.destination import Destination
from spacy_gtee.batch.outputs import JOINERS
from spacy_gtee.batch.records import Record
from spacy_gtee.batch.worker import Part, Settings, Worker

LOG_SECONDS = 10
Tasks = Iterable[tuple[int, list[Record]]]
# Gives each numbered batch's part, in any order.
Executor = Callable[[Settings, Tasks], Iterator[tuple[int, Part]]]


def run_here(settings: Settings, tasks: Tasks) -> Iterator[tuple[int, Part]]:
    worker = None
    for number, batch in tasks:
        worker = worker or Worker(settings)
        yield number, worker(batch)


class Job:
    def __init__(self, settings: Settings, executor: Executor, quiet: bool) -> None:
        self.settings, self.executor, self.quiet = settings, executor, quiet
        self.documents = self.resumed = self.problems = 0
        self.logged_at = time.monotonic()

    def note(self, message: str) -> None:
        if not self.quiet:
            tqdm.write(message, file=sys.stderr)

    def report(self, problem: str) -> None:
        self.problems += 1
        tqdm.write(f"error: {problem}", file=sys.stderr)

    def run(self, batches: Iterable[list[Record]], destination: Destination, resume: bool) -> None:
        if folder := destination.work_folder:
            if not resume:
                shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True, exist_ok=True)
            try:
                if parts := list(self._parts(batches, folder)):
                    destination.publish(parts)
                    shutil.rmtree(folder)
            finally:
                with suppress(OSError):
                    folder.rmdir()  # Only if there is nothing to resume from.
            return
        with ExitStack() as stack:
            stream = (
                stack.enter_context(destination.path.open("wb")) if destination.path else sys.stdout.buffer
            )
            self._stream(
                self._parts(batches, Path(stack.enter_context(TemporaryDirectory()))), stream, destination
            )

    def _stream(self, parts: Iterator[Path], stream: BinaryIO, destination: Destination) -> None:
        if destination.format == "jsonl":
            for part in parts:
                stream.write(part.read_bytes())
                stream.flush()
                part.unlink()
        elif finished := list(parts):
            JOINERS[destination.format](finished, stream)
            stream.flush()

    def _parts(self, batches: Iterable[list[Record]], folder: Path) -> Iterator[Path]:
        """The parts that hold any document, in the order of the input, each as soon as its turn comes."""
        fingerprint = self.settings.fingerprint()
        running: dict[int, tuple[Path, int]] = {}
        finished: dict[int, Path | None] = {}
        progress = tqdm(unit=" documents", disable=self.quiet or None, leave=False)

        def tasks() -> Tasks:
            for number, batch in enumerate(batches):
                content = json.dumps([fingerprint, [(each.id, each.text, each.fields) for each in batch]])
                path = folder / f"{number}-{hashlib.sha256(content.encode()).hexdigest()[:32]}"
                if path.exists():
                    finished[number] = path
                    self.resumed += len(batch)
                    self.documents += len(batch)
                else:
                    running[number] = path, len(batch)
                    yield number, batch

        turn = 0
        with progress:
            for number, part in self.executor(self.settings, tasks()):
                if number in running:
                    finished[number] = self._save(part, *running.pop(number))
                    self._show(progress)
                while turn in finished:
                    yield from filter(None, [finished.pop(turn)])
                    turn += 1
        if running:
            raise RuntimeError(f"{len(running)} batches never came back. Repeat the command to resume.")
        yield from filter(None, (finished[number] for number in sorted(finished)))

    def _show(self, progress: tqdm) -> None:
        """A counter on a terminal; in a log, a line now and then."""
        if not progress.disable:
            progress.update(self.documents - progress.n)
        elif time.monotonic() - self.logged_at >= LOG_SECONDS:
            self.logged_at = time.monotonic()
            self.note(f"Documents so far: {self.documents:,}")

    def _save(self, part: Part, path: Path, size: int) -> Path | None:
        for failure in part.failures:
            self.report(failure)
        if len(part.failures) == size:
            return None
        self.documents += size - len(part.failures)
        unfinished = path.with_suffix(".unfinished")
        with unfinished.open("wb") as file:
            file.write(part.content)
            file.flush()
            os.fsync(file.fileno())
        # A batch with failures keeps the name that no later run looks for, and so is tried again.
        return unfinished if part.failures else unfinished.replace(path)

"""Where the output goes, and how it gets there without harm to the input or to an earlier output."""

import os
import re
import shutil
import stat
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from spacy_gtee.batch.inputs import STDIN
from spacy_gtee.batch.outputs import JOINERS
from spacy_gtee.errors import InputError

BATCHES_PER_PARTITION = 64
_PARTITION = re.compile(rf"part-\d+\.({'|'.join(JOINERS)})")
_SYNONYMS = {"json": "jsonl", "ndjson": "jsonl", "": "jsonl"}


def _identity(file: Path | IO[Any]) -> tuple[int, int] | None:
    """The same for every name of one regular file, be it a link or a redirection."""
    with suppress(OSError):
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


class Destination:
    """Standard output, a pipe or device, a file, or a folder of partitions."""

    def __init__(self, path: Path | None, format: str | None, partitioned: bool = False) -> None:
        self.path = None if path == STDIN else path
        self.is_folder = bool(self.path and (self.path.is_dir() or partitioned and not self.path.suffix))
        self.is_stream = (
            not self.path or self.path.exists() and not (self.path.is_dir() or self.path.is_file())
        )
        suffix = self.path.suffix[1:].lower() if self.path and not self.is_folder else ""
        self.format = format or _SYNONYMS.get(suffix, suffix)
        if self.format not in JOINERS:
            raise InputError(f"{path}: end the output's name in .{', .'.join(JOINERS)}, or use --to")
        if self.format == "parquet" and not find_spec("pyarrow"):
            raise InputError("Parquet needs pyarrow: pip install pyarrow")
        if self.path and not self.is_stream:
            self.path = self.path.resolve()

    def check(self, inputs: list[Path]) -> None:
        """Refuse, before any work, to replace what is not an earlier output."""
        replaced: list[Any] = [self.path or sys.stdout]
        if self.path and self.is_folder and self.path.exists():
            replaced = list(self.path.iterdir())
            if foreign := [path.name for path in replaced if not _PARTITION.fullmatch(path.name)]:
                raise InputError(f"{self.path}: holds {foreign[0]}; give a file name or an empty folder")
        identities = set(map(_identity, replaced)) - {None}
        for path in inputs:
            if _identity(sys.stdin if path == STDIN else path) in identities:
                raise InputError(f"{path}: this input is also the output; give another --output")

    @property
    def work_folder(self) -> Path | None:
        """Beside the output, so that a rename finishes the job; hidden, so that it is never read as input."""
        return self.path.with_name(f".{self.path.name}.partial") if self.path and not self.is_stream else None

    def publish(self, parts: list[Path]) -> None:
        """Join the parts out of sight, and only then put them in the earlier output's place."""
        assert self.path and self.work_folder
        join, staged = JOINERS[self.format], self.work_folder / "staged"
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir()
        size = BATCHES_PER_PARTITION if self.is_folder else len(parts)
        for number, start in enumerate(range(0, len(parts), size)):
            with (staged / f"part-{number:05}.{self.format}").open("wb") as file:
                join(parts[start : start + size], file)
                file.flush()
                os.fsync(file.fileno())
        finished = staged if self.is_folder else Path(file.name)
        if self.path.exists():
            shutil.copymode(self.path, finished)
            if self.is_folder:
                earlier = self.work_folder / "earlier"
                shutil.rmtree(earlier, ignore_errors=True)
                self.path.rename(earlier)
        finished.replace(self.path)

"""What the trainable components share: where their weights come from, and how they are saved."""

import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self

import srsly
import torch
from spacy.pipeline import TrainablePipe

from spacy_gtee.errors import InputError

BUNDLED = Path(__file__).parent.parent / "bundled"

if hasattr(os, "register_at_fork"):
    # A forked worker of `nlp.pipe(n_process=…)` hangs in the thread pool that it inherits.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class StoredComponent(TrainablePipe):
    """Weights come from training, from a saved pipeline or, failing both, from the bundled news model."""

    factory: ClassVar[str]

    @property
    def threshold(self) -> float | None:
        """The lowest score that is kept. None selects the one that was set on the dev set."""
        return self._threshold

    @threshold.setter
    def threshold(self, value: float | None) -> None:
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"threshold must lie between 0 and 1, but is {value}.")
        self._threshold = value

    @property
    def has_weights(self) -> bool:
        raise NotImplementedError

    @property
    def fits_bundled(self) -> bool:
        """Whether the component's model settings are those of the bundled weights."""
        raise NotImplementedError

    def load(self, path: Path) -> None:
        raise NotImplementedError

    def save(self, path: Path, *, tuned_only: bool = False) -> None:
        raise NotImplementedError

    def require_weights(self) -> None:
        # Not done on creation, since `spacy.load` creates a component first and loads it afterwards.
        if self.has_weights:
            return
        if not self.fits_bundled:
            raise InputError(
                f"The component {self.name!r} has its own model settings but no weights. Train it with "
                "`spacy project run all . --vars.corpus NAME`, then spacy.load('training/NAME/model-best')."
            )
        self.load(BUNDLED / self.factory)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self.require_weights()
        self.save(Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self.load(Path(path))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with TemporaryDirectory() as folder:
            self.to_disk(folder)
            files = (path for path in sorted(Path(folder).rglob("*")) if path.is_file())
            return srsly.msgpack_dumps(
                {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
            )

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        files: Any = srsly.msgpack_loads(bytes_data)
        with TemporaryDirectory() as folder:
            for name, content in files.items():
                path = (Path(folder) / name).resolve()
                if not path.is_relative_to(Path(folder).resolve()):
                    raise InputError(
                        f"These bytes are not a saved {self.factory}: they name the file {name!r}."
                    )
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(content)
            return self.from_disk(folder)

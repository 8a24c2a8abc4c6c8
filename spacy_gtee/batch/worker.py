"""A pipeline, loaded once, that turns batches of records into parts of the output."""

import json
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from spacy_gtee.batch.records import MAX_CHARACTERS, Record
from spacy_gtee.errors import InputError
from spacy_gtee.formats import to_record

EXTRACTOR = "gtee_event_extractor"
# The tokenizer caches nothing in a memory zone, so the first text runs outside one to cache the common words.
CACHED_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Settings:
    load: Callable[[str | None], Language] = field(repr=False)
    model: str | None = None
    paie: bool = False
    event_types: list[str] | None = None
    threshold: float | None = None
    gpu_id: int = -1
    as_docs: bool = False

    def fingerprint(self) -> str:
        """Changes with the settings, and when the model is trained or installed anew."""
        if self.model is None:
            folder = Path(__file__).parents[1] / "bundled"
        elif spacy.util.is_package(self.model):
            return repr((self, spacy.util.get_package_version(self.model)))
        else:
            folder = Path(self.model)
        files = sorted(folder.rglob("*")) if self.model is None or (folder / "config.cfg").exists() else []
        return repr((self, [(path.stat().st_size, path.stat().st_mtime_ns) for path in files]))


@dataclass
class Part:
    """One batch's output: a DocBin or JSON Lines, and a message for each record that is not in it."""

    content: bytes
    failures: list[str] = field(default_factory=list)


def _configure(nlp: Language, settings: Settings) -> None:
    extractors = [pipe for name, pipe in nlp.pipeline if EXTRACTOR in (name, nlp.get_pipe_meta(name).factory)]
    for option, attribute in (("--types", "event_types"), ("--threshold", "threshold")):
        if (value := getattr(settings, attribute)) is None:
            continue
        if not extractors:
            raise InputError(f"{option}: {settings.model} has no {EXTRACTOR}")
        try:
            for extractor in extractors:
                setattr(extractor, attribute, value)
        except ValueError as error:
            raise InputError(f"{option}: {error}") from None


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:500]


def _kept_fields(record: Record) -> dict[str, Any]:
    """The input's other fields. One whose name we use becomes `input_NAME`."""
    kept = {}
    for name, value in record.fields.items():
        while name in ("id", "text", "events") or name in kept:
            name = f"input_{name}"
        kept[name] = value
    return kept


class Worker:
    def __init__(self, settings: Settings) -> None:
        if settings.gpu_id >= 0:
            try:
                spacy.require_gpu(settings.gpu_id)
            except (ValueError, RuntimeError) as error:
                raise InputError(f"--gpu-id: {_one_line(error)}") from None
        self.as_docs = settings.as_docs
        self.characters = 0
        self.nlp = settings.load(settings.model)
        self.nlp.max_length = MAX_CHARACTERS
        if settings.paie:
            self.nlp.add_pipe("paie_argument_extractor")
        _configure(self.nlp, settings)
        try:
            # A pipeline that can process nothing should say so once, and not for every record.
            self.nlp("Ready.")
        except (ValueError, KeyError) as error:
            raise InputError(f"{settings.model or EXTRACTOR}: {_one_line(error)}") from None

    def __call__(self, batch: list[Record]) -> Part:
        self.characters += sum(len(record.text) + 1 for record in batch)
        # A zone frees the batch's new words afterwards; without it the vocabulary grows for ever.
        with self.nlp.memory_zone() if self.characters > CACHED_CHARACTERS else nullcontext():
            try:
                return Part(self._encode(batch))
            except Exception:
                failures = self._failures(batch)
            good = [record for record, failure in zip(batch, failures, strict=True) if not failure]
            return Part(self._encode(good, batch_size=1), [failure for failure in failures if failure])

    def _failures(self, batch: list[Record]) -> list[str | None]:
        failures: list[str | None] = []
        for record in batch:
            try:
                self._encode([record])
                failures.append(None)
            except Exception as error:
                failures.append(f"{record.where}: not processed: {type(error).__name__}: {_one_line(error)}")
        return failures

    def _docs(self, batch: list[Record], batch_size: int) -> Iterator[Doc]:
        docs = self.nlp.pipe((record.text for record in batch), batch_size=batch_size)
        for doc, record in zip(docs, batch, strict=True):
            # Replaced, because components keep tensors and Spans there, which are large or cannot be saved.
            doc.user_data = {"id": record.id, "fields": _kept_fields(record)}
            yield doc

    def _encode(self, batch: list[Record], batch_size: int | None = None) -> bytes:
        docs = self._docs(batch, batch_size or len(batch))
        if self.as_docs:
            return DocBin(store_user_data=True, docs=docs).to_bytes()
        return "".join(json.dumps(to_record(doc), ensure_ascii=False) + "\n" for doc in docs).encode()

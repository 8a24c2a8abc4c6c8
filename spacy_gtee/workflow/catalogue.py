"""assets/corpora.yml: where each public corpus comes from, and how its files are laid out."""

import hashlib
import shutil
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import srsly
from pydantic import BaseModel, ConfigDict, ValidationError

from spacy_gtee.errors import InputError

TIMEOUT_SECONDS = 60


class Download(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: str
    sha256: str | None = None
    members: str | None = None


class Corpus(BaseModel):
    """One entry. docs/formats.md explains the fields."""

    model_config = ConfigDict(extra="forbid")

    ontology: str | None = None
    downloads: dict[str, Download] = {}
    how_to_get: str = "put your annotations there"
    split_lists: str | None = None
    attributes_from: str | None = None
    attribute_typos: dict[str, str] = {}


def describe(corpus: str, assets: Path) -> Corpus:
    """The corpus's entry. A corpus of the user's own needs none."""
    path = assets / "corpora.yml"
    try:
        entries = srsly.yaml_loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else None
        if not isinstance(entries or {}, dict):
            raise ValueError("expected a mapping from names to corpora")
        return Corpus.model_validate((entries or {}).get(corpus) or {})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(": ".join(map(str, [path, corpus, *first["loc"], first["msg"]]))) from None
    except ValueError as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None


def is_intact(path: Path, download: Download) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return download.sha256 in (None, hashlib.file_digest(file, "sha256").hexdigest())


def retrieve(download: Download, path: Path) -> None:
    """Download to `path`, which is touched only once the file is whole. What was there is kept as `.old`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.part")
    try:
        with urlopen(download.url, timeout=TIMEOUT_SECONDS) as response, partial.open("wb") as file:
            shutil.copyfileobj(response, file)
            if getattr(response, "length", None):
                raise ValueError("the download was cut short")
        if not is_intact(partial, download):
            raise ValueError(f"its SHA-256 checksum is not {download.sha256}")
        if path.exists():
            path.replace(path.with_name(f".{path.name}.old"))
        partial.replace(path)
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(f"{download.url}: {error}; try again, or put the file at {path}") from None
    finally:
        partial.unlink(missing_ok=True)

"""Folders, archives and JSON files, within limits."""

import json
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spacy_gtee.errors import InputError

MAX_BYTES = 200_000_000
MAX_ARCHIVE_BYTES = 2_000_000_000
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz")


def unpack(archive: Path, folder: Path) -> None:
    def check(size: int) -> None:
        if size > MAX_ARCHIVE_BYTES:
            raise InputError(f"{archive}: an archive may hold at most {MAX_ARCHIVE_BYTES:,} bytes; unpack it")

    try:
        if archive.suffix == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                check(sum(member.file_size for member in zipped.infolist()))
                zipped.extractall(folder)
        else:
            with tarfile.open(archive) as tar:
                size = 0
                for member in filter(tarfile.TarInfo.isfile, tar):
                    check(size := size + member.size)
                    tar.extract(member, folder, filter="data")
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{archive}: cannot be unpacked: {str(error).splitlines()[0]}") from None


def walk(path: Path, shown: Path, open_archives: bool = True) -> Iterator[tuple[Path, Path]]:
    """Each file at or under the path, with the name to show for it. Hidden files are passed over."""
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            relative = file.relative_to(path)
            if file.is_file() and not any(part.startswith(".") for part in relative.parts):
                yield from walk(file, shown / relative, open_archives)
    elif open_archives and path.name.endswith(ARCHIVE_SUFFIXES):
        with TemporaryDirectory() as folder:
            unpack(path, Path(folder))
            yield from walk(Path(folder), shown, open_archives=False)
    else:
        yield path, shown


def read_bytes(path: Path, shown: object) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{shown}: a file that is read whole may have at most {MAX_BYTES:,} bytes; split it")
    return path.read_bytes()


def decode(data: bytes, shown: object, first_line: int = 1) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(f"{shown}: line {line}: not UTF-8 text; save the file as UTF-8") from None


def parse_json(text: str, shown: Path, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        where = f"{shown}: line {first_line + error.lineno - 1}"
        raise InputError(f"{where}: not valid JSON at column {error.colno}: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{shown}: line {first_line}: JSON too deeply nested, or a number too long"
        ) from None


def _lines(path: Path, shown: Path) -> Iterator[tuple[int, str]]:
    with path.open("rb") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_BYTES + 1), b""), 1):
            if len(line) > MAX_BYTES:
                raise InputError(f"{shown}: line {number}: a line may have at most {MAX_BYTES:,} bytes")
            if (text := decode(line, shown, number)).strip():
                yield number, text


def json_values(path: Path, shown: Path) -> Iterator[tuple[str, Any]]:
    """The records of a file with their places, from JSON Lines, one JSON object or a JSON array."""
    lines = _lines(path, shown)
    if (first := next(lines, None)) is None:
        return
    try:
        head = [(f"line {first[0]}", parse_json(first[1], shown, first[0]))]
    except InputError:
        # A value that spans lines is indented, so its first line holds little more than a bracket.
        opening = first[1].strip()
        if not opening.startswith(("{", "[")) or (path.suffix == ".jsonl" and len(opening) > 4):
            raise
        head, lines = [("", parse_json(decode(read_bytes(path, shown), shown), shown, 1))], iter(())
    for place, value in chain(head, ((f"line {n}", parse_json(text, shown, n)) for n, text in lines)):
        where = f"{shown}: {place}" if place else str(shown)
        if isinstance(value, list):
            yield from ((f"{where}: item {index}", item) for index, item in enumerate(value, 1))
        else:
            yield where, value

"""Joining finished parts into one file of each output format, a part at a time."""

import csv
import io
import json
import re
import struct
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import srsly

from spacy_gtee.errors import InputError

_OWN_FIELDS = ("id", "text", "events", "gtee_version")
_SPAN = ("text", "start", "end")
_LINKS = ("entity", "referent")
_COLUMNS = (
    *("id", "event", "type", "score", "trigger", "trigger_start", "trigger_end"),
    *("role", "argument", "argument_start", "argument_end", "argument_score", *_LINKS),
)
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
# The most that a msgpack reader takes in one value.
MAX_DOCBIN_BYTES = 2**31 - 1


def _records(part: Path) -> Iterator[dict[str, Any]]:
    with part.open("rb") as file:
        yield from map(json.loads, file)


def _other_fields(record: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in _OWN_FIELDS}


def join_jsonl(parts: list[Path], output: BinaryIO) -> None:
    for part in parts:
        output.write(part.read_bytes())


def _span_cells(name: str, span: dict[str, Any]) -> dict[str, Any]:
    return {name: span["text"], f"{name}_start": span["start"], f"{name}_end": span["end"]}


def _rows(parts: list[Path]) -> Iterator[dict[str, Any]]:
    for record in (record for part in parts for record in _records(part)):
        fields = {
            f"input_{name}" if name in _COLUMNS or name.startswith("attribute_") else name: value
            for name, value in _other_fields(record).items()
        }
        for number, event in enumerate(record["events"], 1):
            row = {"id": record["id"], "event": number, "type": event["type"], "score": event["score"]}
            row |= _span_cells("trigger", event["trigger"])
            row |= {f"attribute_{name}": value for name, value in event["attributes"].items()} | fields
            for argument in event["arguments"]:
                cells = {"role": argument["role"], "argument_score": argument["score"]}
                links = {name: argument[name]["text"] for name in _LINKS if name in argument}
                yield row | cells | _span_cells("argument", argument) | links
            if not event["arguments"]:
                yield row


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    # A spreadsheet would run such text as a formula.
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


def join_csv(parts: list[Path], output: BinaryIO, delimiter: str = ",") -> None:
    # The header needs a pass of its own: any record may bring a new field or attribute.
    columns = dict.fromkeys(_COLUMNS)
    for row in _rows(parts):
        columns |= dict.fromkeys(row)
    text = io.TextIOWrapper(output, encoding="utf-8", newline="")
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in _rows(parts))
    text.detach()


def join_parquet(parts: list[Path], output: BinaryIO) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    # One schema for every file, whatever it holds: the values of no fixed shape are JSON text.
    span = list(zip(_SPAN, (pa.string(), pa.int64(), pa.int64()), strict=True))
    score = ("score", pa.float64())
    argument = pa.struct([("role", pa.string()), *span, score, *((name, pa.struct(span)) for name in _LINKS)])
    details = [("trigger", pa.struct(span)), ("attributes", pa.string()), ("arguments", pa.list_(argument))]
    events = pa.list_(pa.struct([("type", pa.string()), score, *details]))
    schema = pa.schema({"id": pa.string(), "text": pa.string(), "events": events, "fields": pa.string()})

    def as_row(record: dict[str, Any]) -> dict[str, Any]:
        for event in record["events"]:
            event["attributes"] = _cell(event["attributes"])
        return record | {"id": str(record["id"]), "fields": _cell(_other_fields(record))}

    with pq.ParquetWriter(output, schema) as writer:
        for part in parts:
            writer.write_table(pa.Table.from_pylist([as_row(record) for record in _records(part)], schema))


def join_docbins(parts: list[Path], output: BinaryIO) -> None:
    """What `DocBin.merge` gives, without holding it all.

    A DocBin is a compressed msgpack map of lists and byte strings, each of which joins end to end.
    """
    constants, sizes, markers = {}, Counter[str](), {}
    # One packer for all: making one scans the entry points, which takes milliseconds.
    pack = srsly.msgpack.Packer(use_bin_type=True).pack
    with ExitStack() as stack:
        spools: dict[str, BinaryIO] = {}
        for part in parts:
            for key, value in srsly.msgpack_loads(zlib.decompress(part.read_bytes())).items():
                if key in ("version", "attrs"):
                    constants[key] = value
                    continue
                if key not in spools:
                    spools[key] = stack.enter_context(TemporaryFile(dir=part.parent))
                is_bytes = isinstance(value, bytes)
                spools[key].writelines([value] if is_bytes else map(pack, value))
                markers[key] = b"\xc6" if is_bytes else b"\xdd"  # msgpack's bin 32 and array 32
                sizes[key] += len(value)
        if max(sizes.values()) > MAX_DOCBIN_BYTES:
            raise InputError(
                "too many tokens for one .spacy file; give a folder as --output, with --to spacy"
            )
        compressor = zlib.compressobj(1)
        output.write(compressor.compress(b"\xde" + struct.pack(">H", len(constants) + len(spools))))  # map 16
        for item in constants.items():
            output.write(compressor.compress(b"".join(map(pack, item))))
        for key, spool in spools.items():
            header = pack(key) + markers[key] + struct.pack(">I", sizes[key])
            output.write(compressor.compress(header))
            spool.seek(0)
            while chunk := spool.read(1 << 20):
                output.write(compressor.compress(chunk))
        output.write(compressor.flush())


JOINERS: dict[str, Callable[[list[Path], BinaryIO], None]] = {
    "jsonl": join_jsonl,
    "csv": join_csv,
    "tsv": lambda parts, output: join_csv(parts, output, delimiter="\t"),
    "spacy": join_docbins,
    "parquet": join_parquet,
}

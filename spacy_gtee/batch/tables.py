"""Rows of a CSV file as spreadsheets save it."""

import csv
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from spacy_gtee.batch.records import MAX_RECORD_CHARACTERS, check_encoding
from spacy_gtee.errors import InputError

SEPARATORS = ",;\t|"
# A title, a date or Excel's `sep=;` may stand above the header.
MAX_HEADER_LINE = 20
Lines = Iterator[tuple[int, str]]


def _find_header(lines: Lines, name: str, text_field: str, id_field: str) -> tuple[list[str], dict[str, Any]]:
    """The column names and the reader's options, from the first line that names the text column."""
    spellings = {field.casefold(): field for field in (text_field, id_field)}
    first_line = ""
    for number, line in islice(lines, MAX_HEADER_LINE):
        first_line = first_line or line.strip()
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            columns = [spellings.get(cell.strip().casefold(), cell.strip()) for cell in cells]
            if text_field in columns:
                check_encoding(line, f"{name}: line {number}")
                if twice := [column for column in (text_field, id_field) if columns.count(column) > 1]:
                    raise InputError(f"{name}: line {number}: two columns are named {twice[0]!r}")
                return columns, {"delimiter": separator, "skipinitialspace": f"{separator} " in line}
    if not first_line:
        raise InputError(f"{name}: no documents")
    raise InputError(f"{name}: line 1: no {text_field!r} column in {first_line[:100]!r}; see --text-field")


def _by_column(columns: list[str], cells: list[str], where: str) -> dict[str, str]:
    if any(cells[len(columns) :]) or any(columns[len(cells) :]):
        raise InputError(
            f"{where}: {len(cells)} cells, but the header has {len(columns)}; "
            "is the row cut short, or a separator in it not quoted?"
        )
    row: dict[str, str] = {}
    for position, (column, cell) in enumerate(zip(columns, cells, strict=False), 1):
        if column or cell:
            row[column if column and column not in row else f"{column or 'column'}_{position}"] = cell
    return row


def read_rows(
    lines: Lines, name: str, text_field: str, id_field: str, report: Callable[[str], None]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each good row with its place. A bad one is reported."""
    csv.field_size_limit(2 * MAX_RECORD_CHARACTERS)
    columns, dialect = _find_header(lines, name, text_field, id_field)
    taken: list[tuple[int, str]] = []
    given_back: deque[tuple[int, str]] = deque()

    def lines_of_row() -> Iterator[str]:
        size = 0
        while numbered := (given_back.popleft() if given_back else next(lines, None)):
            taken.append(numbered)
            if (size := size + len(numbered[1])) > MAX_RECORD_CHARACTERS:
                raise InputError(
                    f"{name}: line {taken[0][0]}: a row of over {MAX_RECORD_CHARACTERS:,} characters; "
                    "the rest of the file was not read"
                )
            yield numbered[1]

    while True:
        taken.clear()
        try:
            cells = next(csv.reader(lines_of_row(), strict=True, **dialect))
        except StopIteration:
            return
        except csv.Error as error:
            report(
                f"{name}: line {taken[0][0]}: a quote is not closed, or not doubled within a cell ({error})"
            )
            # The open quote has swallowed the rows below it.
            given_back.extendleft(reversed(taken[1:]))
            continue
        if any(cell.strip() for cell in cells):
            where = f"{name}: line {taken[0][0]}"
            try:
                check_encoding("".join(cells), where)
                yield where, _by_column(columns, cells, where)
            except InputError as error:
                report(str(error))

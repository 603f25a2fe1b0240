"""Writes rows to a workbook or a CSV file in constant memory. Text stays text in a spreadsheet."""

import codecs
import csv
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain, count, islice
from pathlib import Path
from typing import IO, Any

from routines.dispatch import SetupError
from routines.dispatch.placeholders import as_text

ROWS_IN_A_SHEET = 1_048_576
ROWS_IN_A_CHUNK = 500
LONGEST_CELL = 32_767
EXACT_DIGITS = 15  # Excel rounds any more away
FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
NUMBER = re.compile(r"[-+]\d+([.,]\d+)?")

Rows = Iterable[Sequence[Any]]


def write_csv(path: Path, columns: Sequence[str], rows: Rows) -> None:
    with path.open("wb") as file:
        file.writelines(csv_chunks(columns, ([for_csv(value) for value in row] for row in rows)))


def csv_chunks(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """A CSV file, piece by piece. Any text from outside must have been through `for_csv`."""
    yield codecs.BOM_UTF8  # Excel needs the mark
    rest = iter(rows)
    batch: list[Sequence[Any]] = [[for_csv(name) for name in columns]]
    while batch:
        text = io.StringIO()
        csv.writer(text).writerows(batch)
        yield text.getvalue().encode(errors="replace")
        batch = list(islice(rest, ROWS_IN_A_CHUNK))


def write_xlsx(path: Path, columns: Sequence[str], rows: Rows) -> None:
    write_workbook(path, path.parent, {"Sheet": (columns, rows)})


def write_workbook(
    file: Path | IO[bytes], scratch: Path, tables: Mapping[str, tuple[Sequence[str], Rows]]
) -> None:
    """Each table on a sheet of its name, and on further ones if it has more rows than a sheet holds."""
    from xlsxwriter import Workbook  # kept off the start-up path

    options = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True, "use_zip64": True}
    with Workbook(file, options) as book:
        for title, (columns, rows) in tables.items():
            _write_table(book, title, columns, rows)


def _write_table(book: Any, title: str, columns: Sequence[str], rows: Rows) -> None:
    bold = book.add_format({"bold": True})
    patterns = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}
    formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in patterns.items()}
    titles = chain([title], (f"{title} {number}" for number in count(2)))

    def new_sheet() -> Any:
        sheet = book.add_worksheet(next(titles))
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(columns):
            sheet.set_column(column, column, max(19, min(len(name) + 2, 50)))
            _write_text(sheet, 0, column, name, bold)
        return sheet

    sheet, line = new_sheet(), 0
    for row in rows:
        line += 1
        if line == ROWS_IN_A_SHEET:
            sheet, line = new_sheet(), 1
        for column, value in enumerate(row):
            if isinstance(value, bool):
                sheet.write_boolean(line, column, value)
            elif _is_exact_number(value):
                sheet.write_number(line, column, value)
            elif type(value) in formats and getattr(value, "year", 1901) > 1900:
                sheet.write_datetime(line, column, value, formats[type(value)])
            elif value is not None:
                _write_text(sheet, line, column, _text(value))


WRITERS: dict[str, Callable[[Path, Sequence[str], Rows], None]] = {"csv": write_csv, "xlsx": write_xlsx}


def _write_text(sheet: Any, line: int, column: int, text: str, *style: Any) -> None:
    if len(text) > LONGEST_CELL:
        raise SetupError(
            f"Row {line:,} has a text of over {LONGEST_CELL:,} characters. Choose CSV for this query."
        )
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML
        sheet.write_rich_string(line, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(line, column, text, *style)


def _is_exact_number(value: Any) -> bool:
    if isinstance(value, Decimal):
        return value.is_finite() and Decimal(f"{float(value):.{EXACT_DIGITS}g}") == value
    if isinstance(value, int):
        return abs(value) < 10**EXACT_DIGITS
    return isinstance(value, float) and math.isfinite(value)


def for_csv(value: Any) -> Any:
    if type(value) in (int, float):
        return value
    text = _text(value)
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes | memoryview):
        return value.hex()
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=as_text)
    return value.isoformat(" ") if isinstance(value, datetime) else as_text(value)

"""Finds the header in a table, and makes an entry of each row below it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from scheddesk.imports.entries import Entry, Level, Reading, Remark, UnreadableError, check_count
from scheddesk.imports.spreadsheet.cells import as_text
from scheddesk.imports.spreadsheet.columns import Columns, key_of
from scheddesk.imports.spreadsheet.workbook import read_workbook

REQUIRED = ("name", "schedule", "module")
DELIMITERS = ",;\t|"
HEADER_WITHIN = 50  # rows
MOST_COLUMNS = 500
END = "\uffff"

Row = tuple[int, list[Any]]  # with its line


def has_header(text: str) -> bool:
    """A crontab may well have one in a comment."""
    return _delimiter(re.sub(r"(?m)^[ \t]*#.*", "", text[:100_000])) is not None


def read_csv(text: str) -> Reading:
    if (delimiter := _delimiter(text)) is None:
        raise _no_header()
    return _read_table(_csv_rows(text, delimiter), point_is_decimal=delimiter == ",")


def read_xlsx(data: bytes, file: str) -> Reading:
    sheets = [sheet for sheet in read_workbook(data) if sheet.rows]
    tables = [sheet for sheet in sheets if any(map(_is_header, sheet.rows[:HEADER_WITHIN]))]
    shown = [sheet for sheet in tables if not sheet.hidden]
    if not shown:
        raise _no_header()
    reading = Reading()
    for sheet in tables:
        place = f"{file}, {sheet.name}" if len(tables) > 1 else file
        if sheet.hidden:
            reading.remarks.append(Remark(text=_("This sheet is hidden."), level=Level.LEFT_OUT, file=place))
            continue
        table = _read_table(enumerate(sheet.rows, 1), point_is_decimal=False)
        reading.entries.extend(replace(entry, file=place) for entry in table.entries)
        reading.remarks.extend(replace(remark, file=place) for remark in table.remarks)
        check_count(len(reading.entries) + len(reading.remarks))
    for sheet in sheets:
        if sheet not in tables and not sheet.hidden:
            text = _("The sheet “%s” has no header with name, schedule and module, and was not read.")
            reading.remarks.append(Remark(text=text % sheet.name))
    return reading


def _no_header() -> UnreadableError:
    return UnreadableError(_("No row near the top holds the headings name, schedule and module."))


def _is_header(row: list[Any]) -> bool:
    """Two of the three are enough to know it by, and to say which one is missing."""
    return len({key_of(as_text(cell)) for cell in row[:MOST_COLUMNS]} & set(REQUIRED)) >= 2


def _delimiter(text: str) -> str | None:
    top = [line[:20_000] for line in text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]]
    stated = re.match(r'"?sep=(.)', text, re.I)
    for line in top:
        for delimiter in (stated[1].strip('"') if stated else "") + DELIMITERS:
            if _is_header(line.split(delimiter)):
                return delimiter
    return None


def _csv_rows(text: str, delimiter: str) -> Iterator[Row]:
    # A quote that is never closed would swallow the rows after it, and this last one with them.
    lines = io.StringIO(f"{text}\n{END}")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    line = 1
    try:
        for row in reader:
            if row == [END]:
                return
            if row and row[-1].endswith(END):
                raise UnreadableError(_("A quotation mark in this row is never closed."), line)
            if any(row):
                # Excel's way to keep leading zeros in a CSV file is ="007".
                yield line, [re.sub(r'^="(.*)"$', r"\1", cell) if cell[:1] == "=" else cell for cell in row]
            line = reader.line_num + 1
    except csv.Error as error:
        raise UnreadableError(_("This is not valid CSV: %s.") % error, line) from None


def _read_table(numbered: Iterable[Row], *, point_is_decimal: bool) -> Reading:
    rows = ((line, row) for line, row in numbered if any(cell != "" and as_text(cell) for cell in row))
    line, header = next(
        ((line, row) for line, row in islice(rows, HEADER_WITHIN) if _is_header(row)), (0, [])
    )
    if not header:
        raise _no_header()
    headings = [as_text(cell) for cell in header[:MOST_COLUMNS]]
    keys = [key_of(heading) for heading in headings]
    if missing := [name for name in REQUIRED if name not in keys]:
        raise UnreadableError(_("The header has no column “%s”.") % missing[0], line)
    if twice := [heading for heading, key in zip(headings, keys, strict=True) if key and keys.count(key) > 1]:
        raise UnreadableError(_("The header has two columns “%s”.") % twice[0], line)

    columns, reading = Columns(headings, point_is_decimal=point_is_decimal), Reading()
    for line, row in rows:
        if row == header:  # repeated on each printed page
            continue
        try:
            fields = columns.read(row)
            stays_paused = fields.pop("paused", False)
            reading.entries.append(Entry(fields=fields, line=line, stays_paused=stays_paused))
        except UnreadableError as error:
            name = columns.name_in(row)[:200]
            reading.remarks.append(Remark(text=str(error), level=Level.ERROR, line=line, name=name))
        check_count(len(reading.entries) + len(reading.remarks))
    return reading

"""Reports as CSV and xlsx downloads, in constant memory. Times are those of one zone, which the heading names."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta, tzinfo
from functools import partial
from itertools import chain
from math import floor, trunc
from operator import attrgetter, itemgetter
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from checklist.models import EventKind
from checklist.store.lines import Lines
from checklist.store.query import LABELS, ReportQuery
from routines.phrases import restored, translated
from routines.schedule.clock import moment
from routines.versions.timeline import LATEST
from scheddesk.accounts.reading import Reading
from scheddesk.common import sheets
from scheddesk.common.workbook import Table, in_columns, workbook_chunks
from scheddesk.exports.catalogue import ColumnType, Report, ReportColumn

CSV = "text/csv; charset=utf-8"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
REMEMBERED = 16_384  # values of one kind, since times and words repeat
_SECONDS = [timedelta(seconds=second) for second in range(60)]
QUARTER = 900  # seconds in a quarter of an hour
_WITHIN_HOUR = {
    minute: [f":{minute + second // 60:02}:{second % 60:02}" for second in range(QUARTER)]
    for minute in (0, 15, 30, 45)
}

Converter = Callable[[Sequence[Any]], Sequence[Any]]  # from a column's values to its cells


def percent(share: float) -> float:
    """Rounded down, so that 100 means all."""
    return floor(share * 1000 + 1e-9) / 10


def file_name(name: str, question: ReportQuery, zone: tzinfo) -> str:
    end = question.now if question.stop >= LATEST else question.end
    first, last = (time.astimezone(zone).date() for time in (question.start, end))
    return f"scheddesk-{name}-{first}-to-{last}"


def csv_download(name: str, report: Report, question: ReportQuery, zone: tzinfo) -> StreamingHttpResponse:
    quarters = _Remembered(partial(_quarter_hour, zone))
    cells: dict[ColumnType, Converter] = {
        kind: _looked_up(_Remembered(partial(_for_csv, word))) for kind, word in _words().items()
    }
    cells |= {
        ColumnType.TEXT: sheets.column_for_csv,
        ColumnType.INSTANT: partial(_local_times, quarters),
        ColumnType.SECONDS: _tenths,
        ColumnType.SHARE: lambda column: sheets.column_for_csv(_shares(column)),
        ColumnType.COUNT: _looked_up(_Remembered(sheets.for_csv)),
    }
    return _download(f"{name}.csv", CSV, sheets.csv_from_columns(*_table(report, question, zone, cells)))


def xlsx_download(
    name: str,
    reports: Iterable[Report],
    question: ReportQuery,
    zone: tzinfo,
    cover: Mapping[str, Table] | None = None,
) -> StreamingHttpResponse:
    """A sheet for each report, after those in `cover`."""
    minutes = _Remembered(lambda minute: moment(minute * 60, zone).replace(tzinfo=None))
    cells: dict[ColumnType, Converter] = {
        kind: _looked_up(_Remembered(word)) for kind, word in _words().items()
    }
    cells |= {
        ColumnType.INSTANT: lambda column: [
            at and minutes[(whole := trunc(at)) // 60] + _SECONDS[whole % 60] for at in column
        ],
        ColumnType.SECONDS: lambda column: [length and round(length, 1) for length in column],
        ColumnType.SHARE: _shares,
    }
    tables = {}
    for report in reports:
        headings, batches = _table(report, question, zone, cells)
        tables[str(report.title)] = (
            headings,
            chain.from_iterable(zip(*batch, strict=True) for batch in batches),
        )
    return _download(f"{name}.xlsx", XLSX, workbook_chunks({**(cover or {}), **tables}))


def _download(name: str, content_type: str, chunks: Iterator[bytes]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name) or "", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(chunks, content_type=content_type, headers=headers)


class _Remembered(dict[Any, Any]):
    """The results of a function. Looking one up takes half the time of a call through `lru_cache`."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __missing__(self, key: Any) -> Any:
        if len(self) >= REMEMBERED:
            self.clear()
        return self.setdefault(key, self.function(key))


def _local_times(quarters: _Remembered, column: Sequence[float | None]) -> list[str]:
    """Neighbours mostly lie in the same quarter of an hour."""
    texts, first, stop = [], 0.0, 0.0
    for at in column:
        if not at:
            texts.append(_nothing(at))
            continue
        if not first <= at < stop:
            first, stop, start, endings = quarters[floor(at) // QUARTER]
        texts.append(start + endings[trunc(at - first)])
    return texts


def _quarter_hour(zone: tzinfo, number: int) -> tuple[float, float, str, list[str]]:
    """Its start and end, then the local times of its seconds: what they all begin with, and how each goes on."""
    seconds = range(number * QUARTER, (number + 1) * QUARTER)
    first, last = moment(seconds[0], zone), moment(seconds[-1], zone)
    ends = float(seconds.start), float(seconds.stop)  # which are quicker to compare with instants
    if (first.minute % 15, first.second) == (0, 0) and first.utcoffset() == last.utcoffset():
        return *ends, first.isoformat(" ")[:13], _WITHIN_HOUR[first.minute]
    return *ends, "", [moment(second, zone).isoformat(" ")[:19] for second in seconds]


def _looked_up(results: _Remembered) -> Converter:
    return lambda column: list(map(results.__getitem__, column))


def _for_csv(word: Callable[[Any], Any], value: Any) -> str:
    return sheets.column_for_csv([word(value)])[0]


def _nothing(value: float | None) -> str:
    return "" if value is None else str(value)


def _tenths(column: Sequence[float | None]) -> list[str]:
    if all(column):  # one format for them all is a quarter quicker
        return ("%.1f " * len(column) % tuple(column)).split()
    return [f"{length:.1f}" if length else _nothing(length) for length in column]


def _shares(column: Sequence[float | None]) -> list[float | None]:
    return [share and percent(share) for share in column]


def _words() -> dict[ColumnType, Callable[[Any], Any]]:
    """Words are translated here, because the rows are written after the request's language is gone."""
    return {
        ColumnType.YES_NO: {True: _("Yes"), False: _("No")}.get,
        ColumnType.STATE: {state: str(label) for state, label in LABELS.items()}.get,
        ColumnType.EVENT: {kind: str(label) for kind, label in EventKind.choices}.get,
    }


def _heading(column: ReportColumn, zone: tzinfo) -> str:
    unit = {ColumnType.INSTANT: str(zone), ColumnType.SECONDS: _("seconds"), ColumnType.SHARE: "%"}.get(
        column.kind
    )
    return f"{column.label} ({unit})" if unit else str(column.label)


def _table(
    report: Report, question: ReportQuery, zone: tzinfo, cells: Mapping[ColumnType, Converter]
) -> tuple[list[str], Iterator[list[Sequence[Any]]]]:
    """The headings, and batches of cells by column, which keeps most work on a million rows out of Python."""
    columns = [column for column in report.columns if column.kind != ColumnType.ID]
    names = [column.name for column in columns]
    names += ["phrase"] * ("message" in names)
    reading, worded = Reading.now(), _Remembered(lambda both: translated(restored(*both)))

    def batches() -> Iterator[list[Sequence[Any]]]:
        lines = report.read(question, None)
        for found in (
            map(itemgetter(*names), lines.batches)
            if isinstance(lines, Lines)
            else in_columns(map(attrgetter(*names), lines))
        ):
            batch = list(found)
            if "phrase" in names and any(phrases := batch.pop()):
                at = names.index("message")
                with reading.active():
                    batch[at] = list(map(worded.__getitem__, zip(batch[at], phrases, strict=True)))
            converted: list[Sequence[Any]] = []
            for column, values in zip(columns, batch, strict=True):
                # A task is mostly due, and its period mostly ends, at its scheduled time.
                same = [
                    done
                    for other, given, done in zip(columns, batch, converted, strict=False)
                    if other.kind == column.kind == ColumnType.INSTANT and given == values
                ]
                converted.append(same[0] if same else cells.get(column.kind, tuple)(values))
            yield converted

    return [_heading(column, zone) for column in columns], batches()

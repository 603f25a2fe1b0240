"""A row's cells, by their headings, as a routine's fields."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import datetime, time
from functools import partial
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from routines.definition import FIELDS
from routines.dispatch import registry
from scheddesk.imports.entries import UnreadableError
from scheddesk.imports.spreadsheet import cells
from scheddesk.imports.spreadsheet.workbook import BrokenCell

Reader = Callable[[Any], Any]
PREFIX = re.compile(r"param(eter)?s?\s*[.:]\s*", re.I)  # for a parameter that is named like a field
NOTES = ("note", "notes", "comment", "comments", "remark", "remarks", "description")
NO_VALUE = ("none", "never", "nolimit")


def key_of(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _until(cell: Any) -> str:
    """A last day is included, as in a schedule's "until"."""
    moment = cells.as_moment(cell)
    return (
        moment if isinstance(moment, datetime) else datetime.combine(moment, time(23, 59, 59))
    ).isoformat()


def _first_run(cell: Any) -> str:
    moment = cells.as_moment(cell)
    return (moment if isinstance(moment, datetime) else datetime.combine(moment, time())).isoformat()


def _day(cell: Any) -> str:
    moment = cells.as_moment(cell)
    if isinstance(moment, datetime) and moment.time() != time():
        raise ValueError(_("Write a date with no time."))
    return f"{moment:%Y-%m-%d}"


def _json(cell: Any) -> Any:
    try:
        return json.loads(cells.as_text(cell))
    except (RecursionError, ValueError):
        raise ValueError(_('Write JSON such as {"region": "north"}.')) from None


def _locks(cell: Any) -> list[Any]:
    named = (re.fullmatch(r"(.*?)(\s*\(shared\))?", item, re.I) for item in cells.as_list(cell))
    return [{"name": lock[1], "shared": bool(lock[2])} for lock in named if lock]


READERS: dict[str, Reader] = {
    **dict.fromkeys(FIELDS, cells.as_text),
    **dict.fromkeys(("on_day_off", "period", "catch_up"), cells.as_word),
    **dict.fromkeys(("max_runs", "max_attempts", "max_parallel"), cells.as_whole),
    **dict.fromkeys(("retry_delay", "timeout", "due_within"), cells.as_seconds),
    **dict.fromkeys(("time_dependent", "safe_to_repeat", "strict_order"), cells.as_flag),
    **dict.fromkeys(("notify_on_success", "paused"), cells.as_flag),
    **dict.fromkeys(("notify", "after"), cells.as_list),
    "name": lambda cell: " ".join(cells.as_text(cell).split()),
    "first_run": _first_run,
    "until": _until,
    "parameters": _json,
    "locks": _locks,
}
FIELD_OF = {key_of(name): name for name in READERS}


class Columns:
    """Reads the rows under one header."""

    def __init__(self, headings: list[str], *, point_is_decimal: bool) -> None:
        self._headings = headings
        self._fields = [FIELD_OF.get(key_of(heading)) for heading in headings]
        self._point_is_decimal = point_is_decimal
        self._forms: dict[tuple[str, str], Mapping[str, forms.Field]] = {}

    def name_in(self, row: list[Any]) -> str:
        return "".join(map(cells.as_text, row[self._fields.index("name") :][:1]))

    def read(self, row: list[Any]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        others = {}
        for column, cell in enumerate(row):
            if not (text := cells.as_text(cell)):
                continue
            if column >= len(self._headings) or not self._headings[column]:
                message = _("“%(text)s” is in column %(column)d, which has no heading.")
                raise UnreadableError(message % {"text": text[:80], "column": column + 1})
            if (name := self._fields[column]) is None:
                others[self._headings[column]] = cell
            elif name in ("timeout", "due_within", "max_runs", "until") and key_of(text) in NO_VALUE:
                fields[name] = None
            else:
                fields[name] = _read(READERS[name], cell, self._headings[column])
        if "module" in fields:
            self._add_parameters(fields, others)
        return fields

    def _add_parameters(self, fields: dict[str, Any], others: dict[str, Any]) -> None:
        parameters = fields.setdefault("parameters", {})
        if not isinstance(parameters, dict):
            raise UnreadableError(_('The column “parameters” holds JSON such as {"region": "north"}.'))
        bare = {
            heading: PREFIX.sub("", heading, count=1) if PREFIX.match(heading) else heading
            for heading in others
        }
        texts = {key_of(bare[heading]): cells.as_text(cell) for heading, cell in others.items()}
        fields["module"], declared = self._form(fields["module"], texts | parameters)
        names = {key_of(name): name for name in declared}
        for heading, cell in others.items():
            name = bare[heading] if bare[heading] in declared else names.get(key_of(bare[heading]))
            if name is None and key_of(heading) in NOTES:
                fields["note"] = f"{fields.get('note', '')} {cells.as_text(cell)}".strip()
            else:
                parameters[name or bare[heading]] = _read(
                    self._reader(declared.get(name or "")), cell, heading
                )

    def _form(self, name: str, given: Mapping[str, Any]) -> tuple[str, Mapping[str, forms.Field]]:
        """The module's name as it is spelt, and its parameters, which depend on what it is to run."""
        for spelling in (name, name.lower()):
            try:
                module = registry.find(spelling)
            except registry.UnknownModuleError:
                continue
            if not (chooser := getattr(module, "chooser", None)):
                return spelling, module.parameter_form(given).base_fields
            key = spelling, str(given.get(chooser) or given.get(key_of(chooser)))
            if key not in self._forms:
                self._forms[key] = module.parameter_form({chooser: key[1]}).base_fields
            return spelling, self._forms[key]
        return name, {}

    def _reader(self, field: forms.Field | None) -> Reader:
        match field:
            case forms.BooleanField():
                return cells.as_flag
            case forms.DecimalField() | forms.FloatField():
                return partial(cells.as_decimal, point_is_decimal=self._point_is_decimal)
            case forms.IntegerField():
                return cells.as_whole
            case forms.DateField():
                return _day
            case forms.DateTimeField():
                return _first_run
            case forms.MultipleChoiceField():
                return cells.as_list
        return cells.as_text


def _read(reader: Reader, cell: Any, heading: str) -> Any:
    try:
        if isinstance(cell, BrokenCell) or re.fullmatch(r"#(N/A|[A-Z/0]+[!?])", cells.as_text(cell)):
            raise ValueError(_("The formula has no value. Mend it in Excel and save the file."))
        return reader(cell)
    except ValueError as error:
        raise UnreadableError(f"{heading}: “{cells.as_text(cell)[:80]}”. {error}") from None

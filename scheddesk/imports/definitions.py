"""Saves the calendars, commands and the like that come with routines. Nothing that exists is changed."""

import json
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from checklist.actions.calendars import save_calendar
from routines.models import Calendar
from scheddesk.imports.entries import Entry
from scheddesk.imports.portable import MODELS, Key, noun, own_fields, portable
from scheddesk.modules.encryption import EncryptedField, withheld_value
from scheddesk.modules.models import Secret

STAND_IN = "withheld://"  # passes for any credential while the other fields are checked


def free_name(name: str, taken: Container[str]) -> str:
    number, free = 1, name
    while free in taken:
        number += 1
        free = f"{name} ({number})"
    return free


class Definitions:
    def __init__(self, *, by: str, is_admin: bool) -> None:
        self.added: list[Key] = []
        self._by, self._is_admin = by, is_admin
        self._rows: dict[str, dict[str, Any]] = {}
        self._names: dict[str, dict[str, str]] = {}  # by kind, then by content

    @contextmanager
    def all_or_none(self) -> Iterator[None]:
        """What was saved for an entry goes again if the entry is refused."""
        count = len(self.added)
        try:
            with transaction.atomic():
                yield
        except ValidationError:
            while len(self.added) > count:
                kind, name = self.added.pop()
                self._names[kind].pop(_content(self._rows[kind].pop(name)), None)
            raise

    def add(self, entry: Entry) -> bool:
        """Save one that has a name of its own, and say whether it was new."""
        if entry.kind not in MODELS:
            message = _("There are no “%(kind)s” to import. The lists are routines, %(kinds)s.")
            raise ValidationError(message % {"kind": entry.kind, "kinds": ", ".join(MODELS)})
        row = self._build(entry.kind, {**entry.fields, "name": entry.name})
        if stored := self._stored(entry.kind).get(entry.name):
            theirs, ours = portable(row), portable(stored)
            if changed := [name for name in ours if name != "description" and ours[name] != theirs[name]]:
                message = _(
                    "There is already a %(noun)s of this name, with another %(fields)s. Rename one of them."
                )
                raise ValidationError(message % {"noun": noun(entry.kind), "fields": ", ".join(changed)})
            return False
        self._save(entry.kind, row, entry.withheld)
        return True

    def has(self, kind: str, name: str) -> bool:
        return name in self._stored(kind)

    def resolve(self, value: Any, *, save: bool = True) -> Any:
        """A job's fields with a name in the place of each Entry: that of an equal one, or of a new one."""
        if isinstance(value, dict):
            return {key: self.resolve(item, save=save) for key, item in value.items()}
        if isinstance(value, list):
            return [self.resolve(item, save=save) for item in value]
        if not isinstance(value, Entry):
            return value
        row, stored = self._build(value.kind, self.resolve(value.fields, save=save)), self._stored(value.kind)
        if (name := self._names[value.kind].get(_content(row))) is None and save:
            name = row.name = free_name(value.name, stored)
            self._save(value.kind, row)
        return f"{{secret:{name}}}" if value.kind == "secrets" else name

    def _stored(self, kind: str) -> dict[str, Any]:
        if kind not in self._rows:
            self._rows[kind] = {row.name: row for row in MODELS[kind]._default_manager.select_related()}
            self._names[kind] = {_content(row): name for name, row in self._rows[kind].items()}
        return self._rows[kind]

    def _build(self, kind: str, given: Mapping[str, Any]) -> Any:
        fields, values = own_fields(MODELS[kind]), dict(given)
        if unknown := sorted(values.keys() - fields.keys()):
            raise ValidationError({name: _("There is no such field.") for name in unknown})
        for name, field in fields.items():
            value = values.get(name)
            if field.is_relation and (value or not field.null):
                model: Any = field.related_model
                values[name] = model.objects.filter(name=str(value).replace("\0", "")).first()
                if values[name] is None:
                    raise ValidationError({name: _("There is none named “%s”.") % (value or "")})
            elif "\\u0000" in json.dumps(value).replace("\\\\", ""):
                raise ValidationError({name: _("This holds a character that is not text.")})
            elif (
                value is not None
                and field.get_internal_type() in ("CharField", "TextField")
                and not isinstance(value, str)
            ):
                raise ValidationError({name: _("Give a text.")})
        return MODELS[kind](**values)

    def _save(self, kind: str, row: Any, withheld: tuple[str, ...] = ()) -> None:
        if not self._is_admin:
            raise ValidationError(_("Only admins can add a %s. Ask one to import this file.") % noun(kind))
        if isinstance(row, Calendar):
            save_calendar(row, by=self._by)
        else:
            fields = own_fields(type(row))
            empty = [
                name
                for name in withheld
                if isinstance(fields.get(name), EncryptedField) and not getattr(row, name)
            ]
            vars(row).update(dict.fromkeys(empty, STAND_IN))
            row.full_clean(validate_unique=False, validate_constraints=False)
            vars(row).update(dict.fromkeys(empty, withheld_value()))
            row.save(force_insert=True)
        self._stored(kind)[row.name] = row
        self._names[kind].setdefault(_content(row), row.name)
        self.added.append((kind, row.name))


def _content(row: Any) -> str:
    """What it does, whatever it is called."""
    if isinstance(row, Secret):
        return str(row.value)
    fields = own_fields(type(row))
    return json.dumps(
        [
            getattr(row, field.attname)
            for name, field in fields.items()
            if name not in ("name", "description")
        ],
        sort_keys=True,
    )

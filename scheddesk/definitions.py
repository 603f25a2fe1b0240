"""Saves and deletes what admins define: the kinds in modules.kinds, chains, locks and pools.

Routines and steps refer to these by name, so one that is in use can be neither renamed nor deleted.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from typing import Any

from django.db import models
from django.db.models import Exists, F, OuterRef
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from checklist.actions.writing import changing_settings, removing, writing
from checklist.errors import WrongStateError
from checklist.models import Task
from routines.chains import Step
from routines.dispatch import registry
from routines.dispatch.placeholders import secrets_in
from routines.models import Calendar, Chain, Command, Lock, Pool, Routine, RoutineVersion
from scheddesk.hotfolder.removal import file_of
from scheddesk.modules.encryption import Unreadable
from scheddesk.modules.models import Endpoint, Secret

MOST_NAMED = 10


def save_definition(thing: Any, *, by: str | None) -> None:
    """Check and save a new or changed one, with its line in the Event Log."""
    with writing() as now:
        before = type(thing).objects.get(pk=thing.pk) if thing.pk else None
        if before and before.name != thing.name:
            if file := file_of(before):
                raise WrongStateError(_("Its name is that of its file, %s. Rename the file instead.") % file)
            _refuse_in_use(before, _("It cannot be renamed while it is used by %s."), now)
        thing.full_clean()
        if message := _describe(before, thing):
            with changing_settings(message, by=by):
                thing.save()


def delete_definition(thing: Any, *, by: str | None) -> None:
    with changing_settings(f"Deleted {_called(thing)}.", by=by) as now:
        thing.refresh_from_db()
        _refuse_in_use(thing, _("It cannot be deleted while it is used by %s."), now)
        removing(thing, by)
        thing.delete()


@dataclass(frozen=True)
class User:
    """Something that names a definition."""

    words: str  # such as: the routine “Load sales”
    name: str
    model: type[models.Model]
    pk: int

    @property
    def kind(self) -> str:
        return str(self.model._meta.model_name)


Uses = Iterator[tuple[Any, User]]  # each with the name that it uses


def users_by_name(model: type[models.Model], now: datetime) -> dict[str, list[User]]:
    """For all of one kind at once, in a fixed number of queries."""
    if model is Secret:
        uses = _readers()
    elif model is Lock:
        uses = _holders(lambda user: [lock["name"] for lock in user.locks])
    elif model is Pool:
        uses = _holders(lambda user: [user.pool])
    elif model is Calendar:
        routines = Routine.objects.unarchived().exclude(latest__calendar=None)
        rows = routines.values_list("latest__calendar__name", "name", "pk")
        uses = ((calendar, _routine(name, pk)) for calendar, name, pk in rows)
    else:
        uses = chain(_linked(model), _choosers(model, now))
    found: dict[str, dict[User, None]] = {}
    for name, user in uses:
        found.setdefault(str(name), {})[user] = None
    return {name: list(users) for name, users in found.items()}


def users_of(thing: Any, now: datetime) -> list[str]:
    """Each in words, such as: the routine “Load sales”."""
    return [user.words for user in users_by_name(type(thing), now).get(thing.name, ())]


def _user(thing: Any) -> User:
    return User(_called(thing), thing.name, type(thing), thing.pk)


def _routine(name: str, pk: int) -> User:
    return User(_("the routine “%s”") % name, name, Routine, pk)


def _readers() -> Uses:
    texts: dict[models.Model, list[str]] = {each: [*each.env.values()] for each in Command.objects.all()}
    texts |= {each: [each.url, *each.headers.values()] for each in Endpoint.objects.all()}
    return ((name, _user(each)) for each in texts for text in texts[each] for name in secrets_in(text))


def _linked(model: Any) -> Uses:
    for link in model._meta.related_objects:
        for row in link.related_model.objects.annotate(used=F(f"{link.field.name}__name")):
            yield row.used, _user(row)


def _holders(taken_by: Callable[[Any], Iterable[str]]) -> Uses:
    """Only a routine's latest version counts here, since its locks and pool hold for all its tasks."""
    latest = RoutineVersion.objects.filter(routine__latest=F("pk"), routine__archived_at=None)
    for version in latest.order_by("name").values_list("name", "routine", "locks", "pool", named=True):
        yield from ((name, _routine(version.name, version.routine)) for name in taken_by(version))
    yield from _chains(taken_by)


def _chains(named_by: Callable[[Step], Iterable[Any]]) -> Uses:
    for each in Chain.objects.all():
        yield from ((name, _user(each)) for step in each.steps for name in named_by(Step(**step)))


def _choosers(model: type[models.Model], now: datetime) -> Uses:
    """The routines, open tasks and chains that would run one."""
    choosers = {
        name: module.chooser  # type: ignore[attr-defined]
        for name, module in registry.current().modules.items()
        if getattr(module, "model", None) is model
    }

    # A version is still to be used until a later one is in effect and all its own times are in the books.
    later = RoutineVersion.objects.filter(
        routine=OuterRef("routine"),
        number__gt=OuterRef("number"),
        effective_from__lte=Coalesce(OuterRef("routine__next_due_at"), "effective_from"),
    ).filter(effective_from__lte=now + timedelta(seconds=1))
    versions = RoutineVersion.objects.filter(~Exists(later), module__in=choosers, routine__archived_at=None)
    named = set()
    columns = ("routine__name", "routine", "module", "parameters")
    for name, pk, module, parameters in versions.order_by("routine__name").values_list(*columns):
        chosen = str(parameters.get(choosers[module]))
        named.add((pk, chosen))
        yield chosen, _routine(name, pk)
    tasks = Task.objects.open().filter(version__module__in=choosers)
    of_tasks = ("routine__name", "routine", "version__module", "version__parameters", "overrides")
    for name, pk, module, parameters, overrides in tasks.values_list(*of_tasks).distinct():
        chosen = str((parameters | (overrides or {})).get(choosers[module]))
        if (pk, chosen) not in named:
            yield chosen, User(_("an open task of “%s”") % name, name, Routine, pk)
    yield from _chains(
        lambda step: [step.parameters.get(choosers[step.module])] if step.module in choosers else []
    )


def _refuse_in_use(thing: Any, message: str, now: datetime) -> None:
    if users := users_of(thing, now):
        more = [_("%d more") % (len(users) - MOST_NAMED)] if len(users) > MOST_NAMED else []
        raise WrongStateError(message % ", ".join([*users[:MOST_NAMED], *more]))


def _called(thing: Any) -> str:
    return _("the %(kind)s “%(name)s”") % {"kind": thing._meta.verbose_name, "name": thing.name}


def _describe(before: Any, thing: Any) -> str:
    """Names the fields that changed but not their values, since everyone can read the Event Log."""
    if before is None:
        return f"Added {_called(thing)}."
    changed = [
        str(field.verbose_name)
        for field in thing._meta.fields
        # The types differ when a value that no key opens, which reads as empty, is cleared.
        if (old := getattr(before, field.attname)) != (new := getattr(thing, field.attname))
        or isinstance(old, Unreadable) != isinstance(new, Unreadable)
    ]
    return f"Changed {_called(before)}: {', '.join(changed)}." if changed else ""

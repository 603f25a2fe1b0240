"""The `sql` module: runs an admin's query, and attaches the rows that it returns."""

import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from routines.dispatch import Completion, Dispatch, SetupError
from routines.dispatch.declared import type_of
from routines.dispatch.placeholders import times_of
from scheddesk.modules.choosing import ChoosingModule
from scheddesk.modules.encryption import readable
from scheddesk.modules.masking import credentials_in
from scheddesk.modules.models import Connection, Query
from scheddesk.modules.sheets import WRITERS
from scheddesk.modules.statements import bound_names, for_sqlalchemy, only_reads, split_statements

BATCH = 2000
MOST_ROWS = 10_000_000
STOP_CHECK = 0.1
POSTGRESQL_TYPES = {"integer": "integer", "decimal": "numeric", "date": "date"}


class StoppedError(Exception):
    pass


class SqlModule(ChoosingModule):
    name = "sql"
    label = _("Run a database query")
    model = Query
    chooser = "query"
    extra = ("sql", "sqlalchemy")

    def dispatch(self, task: Dispatch, done: Completion) -> None:
        from sqlalchemy.exc import DBAPIError

        query: Query = self.chosen(task)
        task.record(query=query.name, connection=query.connection.name, statement=query.statement)
        times = times_of(task)
        days = {f"{name}_date": time.date() for name, time in times.items()}
        values = {**self.arguments(task), **times, **days, "key": task.key}
        committing = False
        try:
            engine = engine_for(query.connection, task.conceal)
            with engine.connect() as connection, _cancelled_on(task.stop, connection):
                summaries = _run(query, task, connection, values)
                committing = True
                connection.commit()
        except (DBAPIError, StoppedError) as error:
            reason = str(getattr(error, "orig", "")).strip()
            task.log(reason)
            if task.stop.is_set():
                done.unknown("Stopped, outcome unknown")
            elif committing and getattr(error, "connection_invalidated", False):
                done.unknown("The connection was lost while committing, outcome unknown")
            else:
                done.failure(reason.partition("\n")[0])
        else:
            done.success(", ".join(summaries))


def engine_for(connection: Connection, conceal: Callable[[str], None]) -> Any:
    from sqlalchemy import NullPool, create_engine
    from sqlalchemy.exc import ArgumentError

    name = connection.name
    url = readable(connection.url, f"the connection “{name}”")
    for credential in credentials_in(url):
        conceal(credential)
    for scheme in ("postgres://", "postgresql://"):  # as hosts hand them out; the `postgres` extra's driver
        url = f"postgresql+psycopg://{url.removeprefix(scheme)}" if url.startswith(scheme) else url
    try:
        return create_engine(url, poolclass=NullPool)
    except ImportError as error:
        raise SetupError(f"The connection “{name}” needs a driver that is not installed: {error}") from None
    except (ArgumentError, ValueError) as error:
        raise SetupError(f"The address of the connection “{name}” cannot be used: {error}") from None


def _run(query: Query, task: Dispatch, connection: Any, values: dict[str, Any]) -> list[str]:
    from sqlalchemy import text

    statements = split_statements(query.statement)
    casts: dict[str, str] = {}
    if connection.dialect.name == "sqlite":
        values = {name: _for_sqlite(value) for name, value in values.items()}
        if len(statements) > 1:
            connection.exec_driver_sql("BEGIN")  # Python's driver would commit a CREATE at once
    elif connection.dialect.name == "postgresql":
        # So that columns without a zone are compared, and times are shown, in the routine's.
        zone = getattr(task.scheduled_for.tzinfo, "key", "UTC")
        connection.execute(text("SELECT set_config('TimeZone', :zone, true)"), {"zone": zone})
        # A NULL has no type of its own, without which `:day IS NULL OR day = :day` is refused.
        left_out = [one for one in query.parameters if values[one["name"]] is None]
        casts = {one["name"]: POSTGRESQL_TYPES[type_of(one)] for one in left_out}
    summaries, files = [], 0
    for number, statement in enumerate(statements, 1):
        task.log(f"Statement {number} of {len(statements)}")  # only admins see its text
        bound = {name: values[name] for name in bound_names(statement)}
        options = {"stream_results": only_reads(statement)}
        prepared = text(for_sqlalchemy(statement, casts))
        with connection.execute(prepared, bound, execution_options=options) as result:
            if result.returns_rows:
                files += 1
                summaries.append(_rows(_attach(query, task, result, files)))
            else:
                summaries.append(f"{_rows(result.rowcount)} changed" if result.rowcount >= 0 else "done")
        task.log(f"→ {summaries[-1]}")
        if task.stop.is_set():
            raise StoppedError
    return summaries


def _attach(query: Query, task: Dispatch, result: Any, number: int) -> int:
    count = 0

    def rows() -> Iterator[Sequence[Any]]:
        nonlocal count
        for batch in result.partitions(BATCH):
            count += len(batch)
            if task.stop.is_set():
                raise StoppedError
            if count > MOST_ROWS:
                raise SetupError(f"The query returns more than {MOST_ROWS:,} rows.")
            yield from batch
            if count % (10 * BATCH) == 0:
                task.progress(None, _rows(count))

    stem = f"{slugify(query.name, allow_unicode=True)[:50] or 'result'}-{task.scheduled_for:%Y-%m-%d}"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{stem}{f'-{number}' if number > 1 else ''}.{query.format}")
        WRITERS[query.format](path, list(result.keys()), rows())
        task.attach(path)
    return count


@contextmanager
def _cancelled_on(stop: threading.Event, connection: Any) -> Iterator[None]:
    """Interrupt the statement when the run is stopped, if the driver can."""
    driver, over = connection.connection.driver_connection, threading.Event()
    cancel = getattr(driver, "interrupt", None) or getattr(driver, "cancel", None)

    def watch() -> None:
        while not over.wait(STOP_CHECK):
            if cancel and stop.is_set():
                with suppress(Exception):  # whatever this driver raises when there is nothing to cancel
                    cancel()

    watcher = threading.Thread(target=watch, name="query watcher", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()


def _for_sqlite(value: Any) -> Any:
    """It has no dates, and compares them as text, so they take the form that its own functions give."""
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, date):
        return value.isoformat()
    return float(value) if isinstance(value, Decimal) else value


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"

"""Plain SQL for the scheduler's tick, where building a query through the ORM costs more than running it.

Each statement is written once and runs on both databases. Values are as stored: instants are UTC seconds, and
JSON is text.
"""

from collections import namedtuple
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from functools import cache, lru_cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

T = TypeVar("T")
M = TypeVar("M", bound=models.Model)


def batches(items: Sequence[T], size: int = 5000) -> Iterator[Sequence[T]]:
    """Slices that stay under the databases' limits on parameters."""
    return (items[start : start + size] for start in range(0, len(items), size))


def marks(values: Collection[object]) -> str:
    return ",".join(["%s"] * len(values))


def execute(statement: str, params: Sequence[Any] = ()) -> None:
    _run(statement, params)


def execute_each(statement: str, params: Sequence[Sequence[Any]]) -> None:
    if params:
        _run(statement, params, each=True)


def select(statement: str, params: Sequence[Any] = ()) -> list[Any]:
    """Named tuples."""
    description, rows = _run(statement, params)
    return rows and list(map(_row_type(tuple([column[0] for column in description]))._make, rows))


def insert(model: type[models.Model], rows: Sequence[dict[str, Any]]) -> list[int]:
    """Insert rows that all name the same columns, the others taking their defaults. Gives their ids."""
    ids: list[int] = []
    for batch in batches(rows, 500):
        head, one_row, defaults = _insert_parts(model, tuple(batch[0]))
        params: list[Any] = []
        for row in batch:
            params += row.values()
            params += defaults
        _, inserted = _run(f"{head} VALUES {','.join([one_row] * len(batch))} RETURNING id", params)
        ids += sorted([row[0] for row in inserted])
    return ids


def one(model: type[M], column: str, value: object) -> M | None:
    """The object with this value in a unique column, as `filter().first()` would give it but faster."""
    found = model._default_manager.raw(f"SELECT * FROM {model._meta.db_table} WHERE {column} = %s", [value])
    return next(iter(found), None)


def add(thing: models.Model) -> None:
    """Save a new object, as its `save` would but several times faster."""
    database = connections[DEFAULT_DB_ALIAS]
    row = {
        field.attname: field.get_db_prep_save(getattr(thing, field.attname), database)
        for field in thing._meta.fields
        if not field.primary_key
    }
    [thing.pk] = insert(type(thing), [row])
    thing._state.adding, thing._state.db = False, DEFAULT_DB_ALIAS


def _run(statement: str, params: Sequence[Any], *, each: bool = False) -> tuple[Any, list[Any]]:
    """On the driver's own cursor: the wrappers around Django's cost more than most of these statements."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.connection is None or database.queries_logged:
        cursor = database.cursor()
    else:
        cursor = None
        statement = _with_question_marks(statement) if database.vendor == "sqlite" else statement
    with database.wrap_database_errors, closing(cursor or database.connection.cursor()) as cursor:
        (cursor.executemany if each else cursor.execute)(statement, params)
        description = cursor.description
        return description, cursor.fetchall() if description else []


@lru_cache(maxsize=512)
def _with_question_marks(statement: str) -> str:
    return "%".join(part.replace("%s", "?") for part in statement.split("%%"))


@cache
def _row_type(columns: tuple[str, ...]) -> Any:
    return namedtuple("Row", columns)


@cache
def _insert_parts(model: type[models.Model], columns: tuple[str, ...]) -> tuple[str, str, list[Any]]:
    defaults = {
        field.attname: field.get_default()
        for field in model._meta.fields
        if field.attname not in columns and not field.null and not field.primary_key
    }
    names = [*columns, *defaults]
    quoted = ",".join(f'"{name}"' for name in names)
    return f"INSERT INTO {model._meta.db_table} ({quoted})", f"({marks(names)})", list(defaults.values())

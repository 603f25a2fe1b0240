"""Plain SQL for the scheduler's tick, where building a query through the ORM costs more than running it.

Each statement is written once and runs on both databases. Values are as stored: instants are UTC seconds and JSON
is text.
"""

from collections import namedtuple
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import connection, models

T = TypeVar("T")


def batches(items: Sequence[T], size: int = 5000) -> Iterator[Sequence[T]]:
    """Slices that stay under the databases' limits on parameters."""
    return (items[start : start + size] for start in range(0, len(items), size))


def marks(values: Collection[object]) -> str:
    return ",".join(["%s"] * len(values))


def execute(statement: str, params: Sequence[Any] = ()) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement, params)


def execute_each(statement: str, params: Sequence[Sequence[Any]]) -> None:
    if params:
        with connection.cursor() as cursor:
            cursor.executemany(statement, params)


def select(statement: str, params: Sequence[Any] = ()) -> list[Any]:
    """Named tuples."""
    with connection.cursor() as cursor:
        cursor.execute(statement, params)
        row_type = _row_type(tuple([column[0] for column in cursor.description]))
        return list(map(row_type._make, cursor.fetchall()))


def insert(model: type[models.Model], rows: Sequence[dict[str, Any]]) -> list[int]:
    """Insert rows that all name the same columns, the others taking the model's defaults. Gives their ids."""
    ids: list[int] = []
    for batch in batches(rows, 500):
        head, one_row, defaults = _insert_parts(model, tuple(batch[0]))
        params = [value for row in batch for value in (*row.values(), *defaults)]
        with connection.cursor() as cursor:
            cursor.execute(f"{head} VALUES {','.join([one_row] * len(batch))} RETURNING id", params)
            ids += sorted(row[0] for row in cursor.fetchall())
    return ids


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

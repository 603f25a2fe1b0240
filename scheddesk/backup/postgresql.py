"""Dumps and loads a PostgreSQL database with COPY, so that no pg_dump has to match the server."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from checklist import sql
from scheddesk.backup.archive import TABLES, Tables
from scheddesk.backup.errors import BackupError
from scheddesk.backup.schema import columns_at, is_newer, known

CHUNK = 2**20

# Writes one table's rows, with these columns, to a psycopg COPY.
Source = Callable[[str, list[str], Any], None]
quote = connection.ops.quote_name


def applied() -> list[tuple[str, str]]:
    return list(MigrationRecorder(connection).applied_migrations())


def data_size() -> int:
    tables = list(columns_at(applied()))
    [row] = sql.select(
        "SELECT sum(pg_table_size(to_regclass(t))) AS size FROM unnest(%s::text[]) t", [tables]
    )
    return int(row.size or 0)


def require_replaceable() -> None:
    if is_newer(applied()):  # which tables are SchedDesk's is then not known
        raise BackupError("The database is that of a newer version. Set database_url to an empty one.")
    # Other hosts share the database, but not this data folder's lock.
    others = sql.select(
        """SELECT DISTINCT COALESCE(host(client_addr), 'its own host') AS host FROM pg_stat_activity
           WHERE datname = current_database() AND pid <> pg_backend_pid()
             AND application_name = current_setting('application_name')"""
    )
    if others:
        hosts = ", ".join(row.host for row in others)
        raise BackupError(f"SchedDesk is running on this database, from {hosts}. Stop it first.")


def dump(archive: zipfile.ZipFile) -> Tables:
    """Every table as of one moment. Readers hold up no writer."""
    with transaction.atomic(), connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        cursor.execute("SET LOCAL statement_timeout = 0; SET LOCAL extra_float_digits = 3")
        migrations = applied()
        columns = columns_at(migrations)
        for table, names in columns.items():
            member: Any = archive.open(f"{TABLES}/{table}", "w", force_zip64=True)
            with (
                io.BufferedWriter(member, CHUNK) as file,
                cursor.copy(_copy(table, names, "TO STDOUT")) as rows,
            ):
                for row in rows:
                    file.write(row)
        last_ids = {
            table: sql.select("SELECT pg_sequence_last_value(%s::regclass) AS id", [sequence])[0].id or 0
            for table, sequence in _sequences(columns).items()
        }
    return Tables(migrations=migrations, columns=columns, last_ids=last_ids)


def load(tables: Tables, source: Source) -> None:
    """Replace SchedDesk's tables with those of another database, at its migration. Call it in a transaction."""
    sql.execute("SET LOCAL statement_timeout = 0")
    present = known(applied())
    for table in columns_at(present):
        sql.execute(f"DROP TABLE IF EXISTS {quote(table)} CASCADE")
    for app, name in present:
        MigrationRecorder(connection).record_unapplied(app, name)
    _create(known(tables.migrations))

    names = list(columns_at(tables.migrations))
    sql.execute(f"TRUNCATE {', '.join(map(quote, names))}")
    with _unindexed(names), connection.cursor() as cursor, connection.wrap_database_errors:
        for table in filter(tables.columns.__contains__, names):
            with cursor.copy(_copy(table, tables.columns[table], "FROM STDIN")) as copy:
                source(table, tables.columns[table], copy)
    for table, sequence in _sequences(columns_at(tables.migrations)).items():
        sql.execute(
            f"SELECT setval(%s, GREATEST(%s, max(id)) + 1, false) FROM {quote(table)}",
            [sequence, tables.last_ids.get(table, 0)],
        )
    sql.execute(f"ANALYZE {', '.join(map(quote, names))}")


def _create(migrations: list[tuple[str, str]]) -> None:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    order = dict.fromkeys(key for target in migrations for key in graph.forwards_plan(target))
    executor.migrate(migrations, plan=[(graph.nodes[key], False) for key in order])


@contextmanager
def _unindexed(tables: list[str]) -> Iterator[None]:
    """Building an index, or checking a foreign key, once for all rows is many times quicker than row by row."""
    keys = sql.select(
        """SELECT conrelid::regclass::text AS owner, conname AS name, pg_get_constraintdef(oid) AS definition
           FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(%s::regclass[])""",
        [tables],
    )
    indexes = sql.select(
        """SELECT indexrelid::regclass::text AS name, pg_get_indexdef(indexrelid) AS definition
           FROM pg_index WHERE NOT indisunique AND indrelid = ANY(%s::regclass[])""",
        [tables],
    )
    with connection.cursor() as cursor:
        for key in keys:
            cursor.execute(f"ALTER TABLE {key.owner} DROP CONSTRAINT {quote(key.name)}")
        for index in indexes:
            cursor.execute(f"DROP INDEX {index.name}")
        yield
        for index in indexes:
            cursor.execute(index.definition)
        for key in keys:
            cursor.execute(f"ALTER TABLE {key.owner} ADD CONSTRAINT {quote(key.name)} {key.definition}")


def _copy(table: str, columns: list[str], direction: str) -> str:
    return f"COPY {quote(table)} ({', '.join(map(quote, columns))}) {direction}"


def _sequences(columns: dict[str, list[str]]) -> dict[str, str]:
    tables = [table for table, names in columns.items() if "id" in names]
    rows = sql.select("SELECT t, pg_get_serial_sequence(t, 'id') AS name FROM unnest(%s::text[]) t", [tables])
    return {row.t: row.name for row in rows if row.name}

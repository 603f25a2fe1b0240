"""Which tables are SchedDesk's, at the migration that a database has reached."""

from collections.abc import Iterable

from django.db.migrations.loader import MigrationLoader

from scheddesk.backup.errors import BackupError

# Installed only while company login is set up. SchedDesk keeps nothing in their tables.
OPTIONAL_APPS = ("account", "socialaccount")

Migration = tuple[str, str]


def known(migrations: Iterable[Migration]) -> list[Migration]:
    nodes = MigrationLoader(None).graph.nodes
    return [(app, name) for app, name in migrations if (app, name) in nodes]


def is_newer(migrations: list[Migration]) -> bool:
    ours = known(migrations)
    return any((app, name) not in ours and app not in OPTIONAL_APPS for app, name in migrations)


def require_known(migrations: list[Migration], source: object) -> None:
    if is_newer(migrations):
        raise BackupError(f"{source} was made by a newer version of SchedDesk. Upgrade first.")


def columns_at(migrations: Iterable[Migration]) -> dict[str, list[str]]:
    """By table. A PostgreSQL database may hold other programs' tables too, which are never touched."""
    state = MigrationLoader(None).project_state(known(migrations))
    return {
        model._meta.db_table: [str(field.column) for field in model._meta.local_concrete_fields]
        for model in state.apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
    }

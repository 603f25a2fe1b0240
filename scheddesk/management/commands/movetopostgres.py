from typing import Any

from django.core.management.base import BaseCommand

from scheddesk.backup.moving import move_to_postgresql


class Command(BaseCommand):
    help = "Move the data folder's SQLite database into the empty PostgreSQL one that database_url names."

    def handle(self, **options: Any) -> None:
        replaced = move_to_postgresql()
        self.stdout.write(f"Moved to PostgreSQL. The SQLite database is kept in {replaced}")

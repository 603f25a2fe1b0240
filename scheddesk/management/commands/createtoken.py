from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from scheddesk.accounts.actions import create_token
from scheddesk.accounts.roles import Role


class Command(BaseCommand):
    help = "Print a new API token."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="The program that will use it. The Event Log shows this.")
        parser.add_argument("--role", choices=Role.values, default="operator", help="operator unless given.")

    def handle(self, *, name: str, role: str, **options: Any) -> None:
        try:
            _token, secret = create_token(name, role, by=None)
        except ValidationError as error:
            raise CommandError(f"The name cannot be used. {' '.join(error.messages)}") from None
        self.stdout.write(secret)

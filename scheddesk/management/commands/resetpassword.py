from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from scheddesk.accounts.actions import reset_password
from scheddesk.accounts.models import Person


class Command(BaseCommand):
    help = "Let a locked-out person back in, and print their new password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *, username: str, **options: Any) -> None:
        try:
            person = Person.objects.get_by_natural_key(username)
        except Person.DoesNotExist:
            admins = ", ".join(Person.objects.admins().values_list("username", flat=True))
            hint = f"The admins are: {admins}." if admins else "Open the link that `serve` prints."
            raise CommandError(f"Nobody has the user name {username!r}. {hint}") from None
        self.stdout.write(reset_password(person))

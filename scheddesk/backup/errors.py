from django.core.management import CommandError


class BackupError(CommandError):
    """One line for the admin, which names the cause."""

"""What the log leaves out."""

import logging

from django.db import InterfaceError, OperationalError


class PlainDatabaseTrouble(logging.Filter):
    """A database that is away fails every request and chore. Each gets one line, unless debugging."""

    def filter(self, record: logging.LogRecord) -> bool:
        error = record.exc_info and record.exc_info[1]
        debugging = logging.root.isEnabledFor(logging.DEBUG)
        if isinstance(error, OperationalError | InterfaceError) and not debugging:
            record.msg = f"{record.getMessage()} ({' '.join(str(error).split())})"
            record.args = record.exc_info = None
        return True

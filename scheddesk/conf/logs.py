"""How the log is written, and what it leaves out."""

import json
import logging
import re
from datetime import UTC, datetime

from django.db import InterfaceError, OperationalError

TOKEN_IN_A_PATH = re.compile(
    r"(/api/v1/callbacks/|/api/v1/links/|/feed/|/setup/|/login/password/[0-9]+-)(?:[0-9]+-|trial-)?[0-9a-f]{32,}"
)


class WithoutTokens(logging.Formatter):
    """A request that fails is logged by its path, and some paths are a credential."""

    def format(self, record: logging.LogRecord) -> str:
        return TOKEN_IN_A_PATH.sub(r"\1***", super().format(record))


class AsJson(WithoutTokens):
    """One object to a line. A traceback is part of its `message`."""

    def format(self, record: logging.LogRecord) -> str:
        return json_line(record, super().format(record))


def json_line(record: logging.LogRecord, message: str) -> str:
    time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")  # noqa: TID251
    level = record.levelname.lower()
    return json.dumps(
        {"time": time, "level": level, "logger": record.name, "process": record.process, "message": message}
    )


class PlainDatabaseTrouble(logging.Filter):
    """A database that is away fails every request and housekeeping job. Each gets one line, unless debugging."""

    def filter(self, record: logging.LogRecord) -> bool:
        error = record.exc_info and record.exc_info[1]
        debugging = logging.root.isEnabledFor(logging.DEBUG)
        if isinstance(error, OperationalError | InterfaceError) and not debugging:
            record.msg = f"{record.getMessage()} ({' '.join(str(error).split())})"
            record.args = record.exc_info = None
        return True

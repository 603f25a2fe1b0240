"""Whether a database connection works."""

import queue
import threading
from pathlib import Path

from django.utils.translation import gettext as _

from routines.dispatch import Outcome, Result
from scheddesk.modules.masking import Mask
from scheddesk.modules.models import Connection
from scheddesk.modules.sql import engine_for

SECONDS = 10


def check_connection(connection: Connection) -> Result:
    """Log in and out. Drivers have no common way to limit the wait, so one that hangs is left behind."""
    answers: queue.SimpleQueue[tuple[bool, str]] = queue.SimpleQueue()
    mask = Mask()
    no_file = _("There is no database file at that path.")
    no_extra = _("Queries need an extra: install SchedDesk with [sql].")

    def connect() -> None:
        try:
            engine = engine_for(connection, mask.add)
            path = engine.url.database if engine.name == "sqlite" and "uri" not in engine.url.query else None
            if path and path != ":memory:" and not Path(path).is_file():  # connecting would create it
                return answers.put((False, no_file))
            with engine.connect() as opened:
                if engine.name == "sqlite":  # it opens any file, and only complains when it reads it
                    opened.exec_driver_sql("PRAGMA schema_version")
                version = ".".join(map(str, engine.dialect.server_version_info or ()))
            answers.put((True, f"{engine.name} {version}".strip()))
        except ImportError:
            answers.put((False, no_extra))
        except Exception as error:  # each driver has errors of its own
            answers.put((False, str(getattr(error, "orig", error)).strip()))

    threading.Thread(target=connect, name="connection check", daemon=True).start()
    try:
        works, message = answers.get(timeout=SECONDS)
    except queue.Empty:
        works, message = False, _("The database did not answer within %d seconds.") % SECONDS
    return Result(outcome=Outcome.SUCCEEDED if works else Outcome.FAILED, message=mask.text(message))

"""The `scheddesk` command, which is also `manage.py`."""

import errno
import gc
import io
import os
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import django
from django.conf import settings
from django.core.management import BaseCommand, execute_from_command_line, get_commands, load_command_class
from django.db import DatabaseError, OperationalError

from scheddesk.backup.in_use import use_folder
from scheddesk.common.printed import mask_standard_streams
from scheddesk.conf.config import SettingsError
from scheddesk.conf.database import is_set_up, needs_migrating
from scheddesk.conf.home import WINDOWS, enter_demo_home, find_home, refuse_root_in_anothers
from scheddesk.worker import main as worker

FIRST = ["serve", "runscheduler", "status"]
# The product's other commands refuse to start on a data folder that is not ready.
NEED_NO_TABLES = {"serve", "doctor", "migrate", "preview", "backup", "restore", "movetopostgres"}
# These keep every other command out of the data folder while they work.
WORK_ALONE = {"restore", "movetopostgres"}
# These leave files in the data folder that the service needs afterwards.
MAKE_FILES = {"serve", "runscheduler", "migrate", *WORK_ALONE}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "scheddesk.settings"
    argv = ["manage.py" if Path(sys.argv[0]).name == "manage.py" else "scheddesk", *sys.argv[1:]]
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows, a pipe or a file gets an old code page, which lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        run(argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        if not reader_has_left(error):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except SettingsError as error:
        sys.exit(str(error))
    except DatabaseError as error:
        if "--traceback" in argv:
            raise
        sys.exit(f"The database cannot be used: {' '.join(str(error).split())}")


def reader_has_left(error: OSError) -> bool:
    """Whether a program that was reading the output, such as `head`, has had enough. Windows calls that EINVAL."""
    is_invalid = WINDOWS and error.errno == errno.EINVAL and not error.filename and not sys.stdout.isatty()
    return is_invalid or isinstance(error, BrokenPipeError)


def run(argv: list[str]) -> None:
    name = argv[1] if len(argv) > 1 else "help"
    if name in ("version", "--version"):
        print(version("scheddesk"))
        return
    if name == "worker":  # it has no data folder, and so no settings
        worker.main(argv[2:])
        return
    if name == "service":  # which must not read the settings
        load_command_class("scheddesk", name).run_from_argv(argv)
        return
    # The settings are read from the data folder, so the demo's must be chosen before Django starts.
    if name == "serve" and "--demo" in argv:
        enter_demo_home()
    if name in MAKE_FILES or "--nightly" in argv:
        refuse_root_in_anothers(find_home())
    if name in ("serve", "runscheduler"):
        mask_standard_streams()
    gc.disable()  # as in __main__.py
    django.setup()
    gc.freeze()
    gc.enable()
    if name in ("help", "--help", "-h") and len(argv) <= 2:
        print(overview(argv[0]))
    elif name in own_commands():
        if name not in WORK_ALONE:
            use_folder()
        if name not in NEED_NO_TABLES and not {"-h", "--help"} & set(argv):
            require_tables(argv[0])
        command = load(name)
        # The checks are for developers, and would load every page and the API into the scheduler.
        command.requires_system_checks = []
        command.run_from_argv(argv)
    else:
        execute_from_command_line(argv)


def own_commands() -> list[str]:
    return [name for name, app in get_commands().items() if app.startswith("scheddesk")]


def load(name: str) -> BaseCommand:
    return load_command_class(get_commands()[name], name)


def overview(program: str) -> str:
    own = own_commands()
    names = [name for name in FIRST if name in own] + sorted(set(own) - set(FIRST))
    lines = [f"  {name:<16}{load(name).help.strip().partition(chr(10))[0]}" for name in names]
    return "\n".join(
        [
            f"Usage: {program} COMMAND [--help]\n",
            *lines,
            f"  {'worker':<16}{worker.HELP}",
            f"\nData folder: {settings.HOME} (SCHEDDESK_HOME names another)",
            f"Django's commands, such as check, work too: {program} help --commands",
        ]
    )


def require_tables(program: str) -> None:
    # A database that is away is left to the command: the scheduler waits for it.
    with suppress(OperationalError):
        if needs_migrating():
            state = "is from an earlier version" if is_set_up() else "is not set up yet"
            sys.exit(
                f"The data folder {settings.HOME} {state}. Run `{program} migrate` or `{program} serve`,"
                " or set SCHEDDESK_HOME to another folder."
            )

"""A Windows service, set up with the system's own sc.exe and icacls.exe."""

import getpass
import os
import re
import subprocess
import sys
import time
from itertools import chain
from pathlib import Path, PurePath, PureWindowsPath

from scheddesk.service.managers import STOP_SECONDS, Check, Manager, Service, ServiceError, Step, ask, run
from scheddesk.service.windows_owners import account_sid, owner_sid, service_sid

HOST = Path(__file__).with_name("windows_host.py")
SYSTEM, ADMINISTRATORS = "*S-1-5-18", "*S-1-5-32-544"  # their names differ with the language of Windows
FULL, READ = ":(OI)(CI)F", ":(OI)(CI)RX"  # for a folder and all that is in it
# sc.exe takes these names in every language. They cannot be looked up, so icacls needs their numbers.
BUILT_IN = {
    **dict.fromkeys(["LOCALSYSTEM", r"NT AUTHORITY\SYSTEM"], SYSTEM),
    **dict.fromkeys([r"NT AUTHORITY\LOCALSERVICE", r"NT AUTHORITY\LOCAL SERVICE"], "*S-1-5-19"),
    **dict.fromkeys([r"NT AUTHORITY\NETWORKSERVICE", r"NT AUTHORITY\NETWORK SERVICE"], "*S-1-5-20"),
}
STOP_PENDING, RUNNING = 3, 4


class Windows(Manager):
    def default_home(self, name: str) -> PurePath:
        return PureWindowsPath(os.environ.get("PROGRAMDATA", r"C:\ProgramData"), name)

    def default_user(self, name: str, home: PurePath) -> str:
        """A virtual account: it has no password, and no more rights than any user."""
        return rf"NT SERVICE\{name}"

    def is_installed(self, name: str) -> bool:
        return not ask(["sc.exe", "query", name]).returncode

    def is_running(self, name: str) -> bool:
        return _state(name) == RUNNING

    def steps(self, service: Service) -> list[Step]:
        name, home, user = service.name, str(service.home), service.user
        # sc.exe needs `.\` before the name of a local account, and icacls cannot read that.
        grantee = BUILT_IN.get(user.upper(), user.removeprefix(".\\"))
        if not (user.upper() in BUILT_IN or re.search(r"[\\@]", user)):
            user = f".\\{user}"
        # An environment's python.exe only starts the real one, and Windows must start the service itself.
        python = getattr(sys, "_base_executable", service.python)
        serve = [service.python, "-P", "-m", "scheddesk.server.supervised", *service.serve]
        line = subprocess.list2cmdline([python, "-I", "-S", str(HOST), name, home, str(STOP_SECONDS), *serve])
        owners = Check(
            "Check who owns the data folder and its files", lambda: _check_owners(service, grantee)
        )
        return [
            owners,
            [python, "-c", "import os, sys; os.makedirs(sys.argv[1], 0o700, True)", home],
            ["sc.exe", "create", name, "binPath=", line, "start=", "delayed-auto", "obj=", user],
            ["sc.exe", "description", name, "SchedDesk schedules the office's routine work."],
            ["sc.exe", "failure", name, "reset=", "86400", "actions=", "restart/5000"],
            # A virtual account exists only once its service does.
            ["icacls.exe", home, "/grant", grantee + FULL, "/T", "/Q"],
            ["icacls.exe", home, "/inheritance:r", "/grant", SYSTEM + FULL, ADMINISTRATORS + FULL, "/Q"],
            *(["icacls.exe", each, "/grant", grantee + READ, "/Q"] for each in _own_folders()),
            owners,  # again, since anyone could add a file until the folder was closed
            *([] if _has_password(user) else [["sc.exe", "start", name]]),
        ]

    def remove(self, name: str) -> None:
        ask(["sc.exe", "stop", name])  # it may be stopped already
        # sc.exe does not wait, and the name stays taken until the service has stopped.
        give_up = time.monotonic() + 2 * STOP_SECONDS
        while _state(name) == STOP_PENDING:
            if time.monotonic() > give_up:
                raise ServiceError(f"The service {name} is still stopping. Try again when it has stopped.")
            time.sleep(0.2)
        run(["sc.exe", "delete", name])

    def advice(self, service: Service) -> str:
        password = f"Give {service.user}'s password in Services, on the Log On tab, and start it there.\n"
        return (password if _has_password(service.user) else "") + super().advice(service)

    def as_typed(self, argv: list[str]) -> str:
        return subprocess.list2cmdline(argv)


def _check_owners(service: Service, grantee: str) -> None:
    """Any user can make a folder in ProgramData, or add a plugin to one there, and an owner can always get back in."""
    home = Path(service.home)
    if not home.exists():
        return
    accounts = (SYSTEM, ADMINISTRATORS, grantee, getpass.getuser())
    trusted = {
        service_sid(service.name),
        *(name[1:] if name[0] == "*" else account_sid(name) for name in accounts),
    }
    for path in chain([home], home.rglob("*")):
        if (owner := owner_sid(path)) not in trusted:
            raise ServiceError(
                f"{path} belongs to another account ({owner}), which could read the keys and run programs as the"
                f" service. Move it away. If you trust all that the data folder holds, take it over with"
                f' `icacls "{home}" /setowner {ADMINISTRATORS} /T` and `icacls "{home}" /reset /T`.'
            )


def _state(name: str) -> int | None:
    """The labels differ with the language of Windows, so this takes the second number: the first is the type."""
    numbers = re.findall(r"^ +\S.*: (\d+) ", ask(["sc.exe", "query", name]).stdout, re.MULTILINE)
    return int(numbers[1]) if len(numbers) > 1 else None


def _has_password(user: str) -> bool:
    """Built-in, virtual and managed accounts have none. One is never taken here, where others could read it."""
    return not (user.upper() in BUILT_IN or user.upper().startswith("NT SERVICE\\") or user.endswith("$"))


def _own_folders() -> list[str]:
    """Python and SchedDesk's environment, where they are under someone's profile and so closed to others."""
    profile = Path.home()
    return sorted({each for each in (sys.prefix, sys.base_prefix) if Path(each).is_relative_to(profile)})

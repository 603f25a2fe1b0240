"""The data folder, which holds all of SchedDesk's state, and the keys in it."""

import os
import secrets
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from scheddesk.conf.config import PREFIX, SettingsError

WINDOWS = os.name == "nt"
DEMO_MARK = "THIS-IS-A-DEMO"


def find_home() -> Path:
    named = os.environ.get("SCHEDDESK_HOME")
    return Path(named).expanduser().resolve() if named else platformdirs.user_data_path("scheddesk", False)


def private_mode(folder: Path) -> int:
    """The mode for a new folder that others must not read.

    On Windows, 0o700 also stops it inheriting. One that was made "as administrator" would then be closed to the
    service's account, or to its own user. So it inherits wherever the folder above is private already.
    """
    return 0o777 if WINDOWS and {find_home(), Path.home()} & set(folder.parents) else 0o700


def new_folder(parent: Path, prefix: str) -> Path:
    """As `tempfile.mkdtemp`, which always uses 0o700."""
    folder = parent / f"{prefix}{secrets.token_hex(6)}"
    folder.mkdir(private_mode(folder))
    return folder


@contextmanager
def draft_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A temporary folder, for files that are then moved into place."""
    folder = new_folder(parent, prefix)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def make_folder(folder: Path) -> Path:
    """Make a folder for its owner alone. One that is there already, but empty, is closed to others too."""
    try:
        folder.mkdir(private_mode(folder), parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            with suppress(PermissionError):  # a mounted volume belongs to whoever mounted it
                folder.chmod(0o700)
    except OSError as error:
        raise SettingsError(f"Cannot use {folder} as a data folder: {error.strerror}.") from None
    return folder


def keep_private(home: Path) -> None:
    """For a data folder that was there before and is open to others: the database holds people's sessions."""
    if WINDOWS or not home.stat().st_mode & 0o077:
        return
    with suppress(PermissionError):  # as on a share
        for name in ("runs", "trials", "work"):
            (home / name).mkdir(exist_ok=True)
            (home / name).chmod(0o700)
        for file in home.glob("scheddesk.sqlite3*"):
            file.chmod(0o600)


def refuse_root_in_anothers(home: Path) -> None:
    """The files that root made there would be closed to the account that SchedDesk runs as."""
    keys = home / "keys"  # the folder itself may be a volume, which belongs to whoever mounted it
    if not WINDOWS and os.geteuid() == 0 and keys.exists() and (owner := keys.stat().st_uid):
        raise SettingsError(
            f"{home} belongs to another account, which could not use the files that root would make."
            f" Run this command after: sudo -u '#{owner}' SCHEDDESK_HOME={shlex.quote(str(home))}"
        )


def read_key(home: Path, name: str, make: Callable[[], str] = lambda: secrets.token_urlsafe(48)) -> str:
    """The key in keys/`name`, made on first use. Processes that start at once all get the same one."""
    path = home / "keys" / name
    try:
        if not path.exists():
            handle, draft = tempfile.mkstemp(dir=make_folder(path.parent))
            with os.fdopen(handle, "w") as file:
                file.write(make())
                file.flush()
                os.fsync(handle)
            # Neither replaces the key that a quicker process is already using. On Windows, a link could not be
            # removed while that process reads the key.
            with suppress(FileExistsError):
                (os.rename if WINDOWS else os.link)(draft, path)
            Path(draft).unlink(missing_ok=True)
        key = path.read_text().strip()
    except OSError as error:
        raise SettingsError(f"Cannot use the key {path}: {error.strerror}.") from None
    if not key:
        raise SettingsError(
            f"The key {path} is empty. Put it back from a backup, or delete it for a new one."
        )
    return key


def is_demo(home: Path) -> bool:
    return (home / DEMO_MARK).exists()


def enter_demo_home() -> None:
    """Point this process and its children at a demo folder, which is never one that holds real work."""
    home = find_home()
    if is_demo(home):
        return
    offered = os.environ.get("SCHEDDESK_HOME") and not os.environ.get("SCHEDDESK_DATABASE_URL")
    if not offered or any(make_folder(home).iterdir()):
        home = make_folder(platformdirs.user_data_path("scheddesk-demo", False))
        if not is_demo(home) and any(home.iterdir()):
            raise SettingsError(f"{home} is not a demo folder. Set SCHEDDESK_HOME to an empty folder.")
        # These describe the real install: its database, its mail server, its address.
        for name in [name for name in os.environ if name.startswith(PREFIX) and name != "SCHEDDESK_TIMEZONE"]:
            del os.environ[name]
    os.environ["SCHEDDESK_HOME"] = str(home)
    (home / DEMO_MARK).write_text("This folder holds SchedDesk's demo office. Delete it to start afresh.\n")

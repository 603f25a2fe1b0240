"""Keeps a restore and every other use of the data folder apart."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from django.conf import settings

from scheddesk.config import SettingsError
from scheddesk.runner.system import lock

LOCK_FILE = "in-use.lock"
UNFINISHED = "RESTORE-UNFINISHED"  # outlives a restore that was killed while it swapped things

_held: list[BinaryIO] = []


def use_folder() -> None:
    """Mark the folder as in use for as long as this process lives."""
    file = _open_lock()
    _held.append(file)
    file.seek(os.getpid())  # Windows has no shared locks, so each process takes a byte of its own
    if not lock(file.fileno(), shared=True):
        raise SettingsError(f"{settings.HOME} is being restored or moved. Try again when that is done.")
    if (settings.HOME / UNFINISHED).exists():
        raise SettingsError(f"A restore into {settings.HOME} was cut off. Run `scheddesk restore` again.")


@contextmanager
def sole_use() -> Iterator[None]:
    with _open_lock() as file:
        if not lock(file.fileno()):
            raise SettingsError(f"SchedDesk is running in {settings.HOME}. Stop it first.")
        yield


def _open_lock() -> BinaryIO:
    try:
        return (settings.HOME / LOCK_FILE).open("ab")
    except OSError as error:
        raise SettingsError(f"Cannot use {settings.HOME} as a data folder: {error.strerror}.") from None

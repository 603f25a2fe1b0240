"""A place that is a folder on the machine where SchedDesk runs."""

import errno
import os
import stat
import sys
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from scheddesk.modules.places.errors import UnreachableError
from scheddesk.modules.places.names import joined
from scheddesk.modules.places.storage import CHUNK, Entry, EntryType, Storage, Wanted

NAME_SURROGATE = 0x20000000  # in a reparse tag on Windows: a junction or another kind of link
WINDOWS_ERRORS = {32: errno.EBUSY, 33: errno.EBUSY, 123: errno.EILSEQ}

# Keeps two tasks from finding the same name free. A hard link would do that too, but programs that watch a
# folder wait for a rename.
_renaming = threading.Lock()


def refuse_own_folders(path: str) -> None:
    """SchedDesk's own folders hold its keys and say what it runs, so no place may hold one or lie in one."""
    own = {
        _("data folder"): settings.HOME,
        _("hot folder"): settings.HOT_FOLDER or settings.HOME / "live",  # which may be a link
        _("backup folder"): settings.BACKUP_FOLDER,
    }
    for label, folder in own.items():
        if folder and (_is_within(Path(path), folder) or _is_within(folder, Path(path))):
            text = _("A place cannot hold SchedDesk’s %s, or lie inside it. Choose another folder.")
            raise UnreachableError(text % label, permanent=True)


def _is_within(inner: Path, outer: Path) -> bool:
    inner, outer = Path(os.path.realpath(inner)), Path(os.path.realpath(outer))
    for folder in (inner, *inner.parents):
        with suppress(OSError):
            # The same folder can have two paths: by letter case on macOS, or through a bind mount.
            if folder == outer or folder.samefile(outer):
                return True
    return False


class FolderStorage(Storage):
    windows = sys.platform == "win32"

    def __init__(self, name: str, path: str, *, writable: bool) -> None:
        super().__init__(name, writable=writable)
        refuse_own_folders(path)
        self._root = Path(os.path.realpath(path))
        with self._doing():
            os.scandir(self._root).close()

    def close(self) -> None:
        """Nothing is kept open."""

    @contextmanager
    def _os_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            error.errno = WINDOWS_ERRORS.get(getattr(error, "winerror", 0), error.errno)
            raise

    def _scan(self, folder: str, wanted: Wanted) -> Iterator[Entry]:
        with os.scandir(self._root / folder) as listing:
            for item in listing:
                if wanted(item.name):
                    try:
                        yield _entry(joined(folder, item.name), item.stat(follow_symlinks=False))
                    except FileNotFoundError:
                        continue

    def _stat(self, path: str) -> Entry:
        return _entry(path, (self._root / path).lstat())

    def _read(self, file: Entry) -> Generator[bytes]:
        with open(self._root / file.path, "rb", opener=_open_to_read) as source:
            if _entry(file.path, os.fstat(source.fileno())).inode != file.inode:
                raise FileNotFoundError(errno.ENOENT, "replaced")
            while chunk := source.read(CHUNK):
                yield chunk

    def _write(self, path: str, chunks: Iterable[bytes]) -> None:
        with (self._root / path).open("xb") as target:
            target.writelines(chunks)
            target.flush()
            os.fsync(target.fileno())

    def _rename(self, old: str, new: str, *, replace: bool) -> None:
        source, target = self._root / old, self._root / new
        with _renaming:
            if not replace and os.path.lexists(target):
                raise FileExistsError(errno.EEXIST, "exists")
            source.replace(target)
        with suppress(OSError):  # Windows and some mounted shares cannot sync a folder
            folder = os.open(target.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def _remove(self, path: str) -> None:
        (self._root / path).unlink()

    def _make_folder(self, path: str) -> None:
        (self._root / path).mkdir()


if sys.platform == "win32":
    import ctypes
    import msvcrt

    GENERIC_READ, SHARE_WITH_READERS, OPEN_EXISTING = 0x80000000, 1, 3
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.restype = ctypes.c_ssize_t

    def _open_to_read(path: str, flags: int) -> int:
        """As on a share, this fails while a program has the file open for writing. A copy has its full size at once."""
        access = ctypes.c_uint32(GENERIC_READ)
        handle = _create_file(os.fspath(path), access, SHARE_WITH_READERS, None, OPEN_EXISTING, 0, None)
        if handle == -1:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, flags)

else:

    def _open_to_read(path: str, flags: int) -> int:
        """A link or a pipe may have taken the file's place since it was seen."""
        return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def type_of(mode: int) -> EntryType:
    return (
        EntryType.FILE if stat.S_ISREG(mode) else EntryType.FOLDER if stat.S_ISDIR(mode) else EntryType.OTHER
    )


def _entry(path: str, status: os.stat_result) -> Entry:
    if sys.platform == "win32":  # where a listing has no inodes
        is_link = status.st_reparse_tag & NAME_SURROGATE
        return Entry(
            path, EntryType.OTHER if is_link else type_of(status.st_mode), status.st_size, status.st_mtime
        )
    return Entry(path, type_of(status.st_mode), status.st_size, status.st_mtime, status.st_ino)

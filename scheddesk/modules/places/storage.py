"""The files of one place, with the rules that hold for every kind. A kind adds only its basic operations."""

import errno
import hashlib
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Self

from django.utils.translation import gettext as _

from scheddesk.modules.places.errors import (
    FileChangedError,
    MissingFolderError,
    PlaceError,
    UnreachableError,
    cause_of,
)
from scheddesk.modules.places.names import Pattern, check_name, folded, joined, numbered, parts_of

CHUNK = 2**20

Progress = Callable[[int], None]  # is given the size of each piece, and may raise to end the transfer
Wanted = Callable[[str], bool]


class EntryType(StrEnum):
    FILE = "file"
    FOLDER = "folder"
    OTHER = "other"  # a link, pipe or device, which is never followed or read


class Entry(NamedTuple):
    """A file as it was seen. Two that are equal show that it has not changed in between."""

    path: str  # relative to the place, with `/`
    type: EntryType
    size: int
    modified: float | None  # in seconds since 1970 by the place's clock, which may be wrong
    inode: int = 0  # where it is known, it shows that a file was replaced

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


def chunks_of(path: Path, progress: Progress) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            progress(len(chunk))
            yield chunk


class Storage(ABC):
    """An open place, for one thread. Every method raises PlaceError."""

    windows = False  # whether Windows' rules for names apply

    def __init__(self, name: str, *, writable: bool) -> None:
        self.name, self.writable = name, writable

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def find(self, patterns: Iterable[str]) -> list[Entry]:
        """The files that match, by path. Names are matched first, so the other files cost very little.

        A share may list a size that is out of date; `refresh` gives the true one.
        """
        by_folder: dict[str, list[Pattern]] = {}
        for pattern in map(Pattern, patterns):
            by_folder.setdefault(self.folder(pattern.folder), []).append(pattern)
        found: list[Entry] = []
        for folder, own in by_folder.items():
            found += (entry for entry in self.entries(folder, _any_of(own)) if entry.type is EntryType.FILE)
        return sorted(found)

    def entries(self, folder: str, wanted: Wanted) -> list[Entry]:
        """All that has a wanted name in a folder, which is spelt as `folder()` gives it."""
        with self._doing(_("Cannot list “%(path)s” in %(place)s: %(cause)s."), folder):
            return list(self._scan(folder, wanted))

    def look_up(self, path: str) -> Entry | None:
        with self._doing(_("Cannot look at “%(path)s” in %(place)s: %(cause)s."), path):
            try:
                return self._stat(path)
            except FileNotFoundError:
                return None

    def refresh(self, files: Iterable[Entry]) -> list[Entry]:
        """These files as they are now, without those that have gone."""
        return [now for file in files if (now := self.look_up(file.path)) and now.type is EntryType.FILE]

    def folder(self, path: str, *, create: bool = False) -> str:
        """A folder's path as the place spells it. No part of it is a link."""
        reached = ""
        for name in parts_of(path):
            if self.windows:
                check_name(name, windows=True)
            wanted = joined(reached, name)
            entry = self.look_up(wanted) or self._in_other_case(reached, name)
            if entry is None and create:
                self.require_writable()
                with (
                    self._doing(_("Cannot make the folder “%(path)s” in %(place)s: %(cause)s."), wanted),
                    suppress(FileExistsError),
                ):
                    self._make_folder(wanted)
                entry = self.look_up(wanted)
            names = {"path": wanted, "place": self.name}
            if entry is None:
                raise MissingFolderError(_("There is no folder “%(path)s” in %(place)s.") % names)
            if entry.type is not EntryType.FOLDER:
                text = _("“%(path)s” in %(place)s is a link or a file, and not a folder.")
                raise PlaceError(text % names, permanent=True)
            reached = entry.path
        return reached

    def read(self, file: Entry, progress: Progress) -> Generator[bytes]:
        """The file's bytes. Unless it is as it was seen, before and after, this ends in FileChangedError."""
        self._require_unchanged(file)
        size = 0
        with self._doing(_("Cannot read “%(path)s” in %(place)s: %(cause)s."), file.path):
            try:
                with self._os_errors(), closing(self._read(file)) as chunks:
                    for chunk in chunks:
                        if (size := size + len(chunk)) > file.size:
                            break
                        progress(len(chunk))
                        yield chunk
            except OSError as error:
                if error.errno in (errno.ENOENT, errno.EBUSY):
                    raise FileChangedError(file.path) from None
                raise
        if size != file.size:
            raise FileChangedError(file.path)
        self._require_unchanged(file)

    def download(self, file: Entry, target: Path, progress: Progress) -> None:
        """Copy a file that is not changing. After an error, `target` is incomplete and must be thrown away."""
        with target.open("wb") as copy, closing(self.read(file, progress)) as chunks:
            copy.writelines(chunks)

    def has_same_bytes(self, file: Entry, local: Path, progress: Progress) -> bool:
        if file.type is not EntryType.FILE or file.size != local.stat().st_size:
            return False
        with local.open("rb") as other, closing(self.read(file, progress)) as chunks:
            return all(chunk == other.read(len(chunk)) for chunk in chunks)

    @contextmanager
    def uploaded(self, source: Path, path: str, key: str, progress: Progress) -> Iterator[str]:
        """Copy to a hidden part file beside `path`, which the block renames or else is removed.

        The same `key` gives the same part file, so another attempt clears up after one that was killed.
        """
        self.require_writable()
        folder, _slash, name = path.rpartition("/")
        check_name(name, windows=self.windows)
        digest = hashlib.sha256(f"{key}/{name}".encode()).hexdigest()[:12]
        part = joined(folder, f".{name[:50]}.{digest}.part")
        try:
            with self._doing(_("Cannot write “%(path)s” in %(place)s: %(cause)s."), path):
                with suppress(FileNotFoundError):
                    self._remove(part)
                self._write(part, chunks_of(source, progress))
                if self._stat(part).size != source.stat().st_size:
                    raise OSError(_("it did not arrive whole"))
            yield part
        except BaseException:
            with (
                suppress(PlaceError),
                self._doing(_("Cannot delete “%(path)s” in %(place)s: %(cause)s."), part),
            ):
                self._remove(part)
            raise

    def rename(self, old: str, new: str, *, replace: bool = False) -> None:
        self.require_writable()
        with self._doing(_("Cannot write “%(path)s” in %(place)s: %(cause)s."), new):
            self._rename(old, new, replace=replace)

    def move(self, file: Entry, folder: str) -> str:
        """Move a file that has not changed into a folder. If its name is taken there, it gets a number."""
        self.require_writable()
        paths = (joined(folder, name) for name in numbered(file.name))
        path = next(path for path in paths if self.look_up(path) is None)
        self._require_unchanged(file)
        with self._doing(_("Cannot move “%(path)s” in %(place)s: %(cause)s."), file.path):
            self._rename(file.path, path, replace=False)
        return path

    def delete(self, file: Entry) -> None:
        """Delete a file that has not changed."""
        self.require_writable()
        self._require_unchanged(file)
        with (
            self._doing(_("Cannot delete “%(path)s” in %(place)s: %(cause)s."), file.path),
            suppress(FileNotFoundError),
        ):
            self._remove(file.path)

    def clock(self, folder: str) -> float | None:
        """The time that the place gives a file written now. An empty hidden file is made and removed to learn it."""
        self.require_writable()
        probe = joined(folder, f".clock.{secrets.token_hex(6)}.part")
        with self._doing(_("Cannot check the clock by writing “%(path)s” in %(place)s: %(cause)s."), probe):
            try:
                self._write(probe, ())
                return self._stat(probe).modified
            finally:
                with suppress(FileNotFoundError):
                    self._remove(probe)

    def require_writable(self) -> None:
        if not self.writable:
            raise PlaceError(read_only(self.name), permanent=True)

    def _require_unchanged(self, file: Entry) -> None:
        if self.look_up(file.path) != file:
            raise FileChangedError(file.path)

    def _in_other_case(self, folder: str, name: str) -> Entry | None:
        with self._doing(_("Cannot list “%(path)s” in %(place)s: %(cause)s."), folder):
            return min(self._scan(folder, lambda other: folded(other) == folded(name)), default=None)

    @contextmanager
    def _doing(self, failure: str = "", path: str = "") -> Iterator[None]:
        """Word whatever the basic operations raise. With no path, it is about the place's own folder."""
        try:
            with self._os_errors():
                yield
        except (ConnectionError, TimeoutError):
            raise UnreachableError(_("The connection to %s was lost.") % self.name) from None
        except OSError as error:
            words = {"path": path, "place": self.name, "cause": cause_of(error)}
            if not path:
                raise UnreachableError(_("Cannot open the folder of %(place)s: %(cause)s.") % words) from None
            text = failure % words
            raise PlaceError(text, permanent=error.errno in (errno.ENAMETOOLONG, errno.EILSEQ)) from None

    # The basic operations. Their paths are relative to the place, and have been checked.

    @contextmanager
    def _os_errors(self) -> Iterator[None]:
        """Turn the library's own errors into OSError, and a broken connection into ConnectionError."""
        yield

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _scan(self, folder: str, wanted: Wanted) -> Iterator[Entry]: ...

    @abstractmethod
    def _stat(self, path: str) -> Entry:
        """Of a link itself, and not of what it points to."""

    @abstractmethod
    def _read(self, file: Entry) -> Generator[bytes]: ...

    @abstractmethod
    def _write(self, path: str, chunks: Iterable[bytes]) -> None:
        """Make a new file, and have it written to the disk."""

    @abstractmethod
    def _rename(self, old: str, new: str, *, replace: bool) -> None: ...

    @abstractmethod
    def _remove(self, path: str) -> None: ...

    @abstractmethod
    def _make_folder(self, path: str) -> None: ...


def read_only(place: str) -> str:
    return _("%s is read-only. An admin can allow changes to it in Settings, under Places.") % place


def _any_of(patterns: list[Pattern]) -> Wanted:
    if len(patterns) == 1:
        return patterns[0].matches
    return lambda name: any(pattern.matches(name) for pattern in patterns)

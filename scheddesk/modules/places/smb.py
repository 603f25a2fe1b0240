"""A place on a Windows share."""

import errno
import stat
import struct
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import smbclient
from django.utils.translation import gettext as _
from smbclient._io import SMBFileTransaction, set_info
from smbprotocol.exceptions import (
    NoMoreFiles,
    NoSuchFile,
    SMBAuthenticationError,
    SMBException,
    SMBOSError,
    SMBResponseException,
)
from smbprotocol.file_info import FileInformationClass, FileRenameInformation
from smbprotocol.header import NtStatus
from smbprotocol.open import FilePipePrinterAccessMask, SMB2QueryDirectoryResponse

from scheddesk.modules.places.errors import UnreachableError, cannot_connect
from scheddesk.modules.places.folder import NAME_SURROGATE
from scheddesk.modules.places.names import joined
from scheddesk.modules.places.storage import CHUNK, Entry, EntryType, Storage, Wanted

CONNECT_SECONDS = 8
SILENT_SECONDS = 30  # after which the server is asked for an echo, and after as long again given up

# FILE_FULL_DIR_INFORMATION in [MS-FSCC] 2.4: the next entry's offset, the time of the last write, the size,
# the attributes, the length of the name, and the tag of a reparse point.
LISTED = struct.Struct("<I20xQ8xQ8xIII")
TICKS_BEFORE_1970 = 116_444_736_000_000_000  # Windows counts tenths of a microsecond since 1601

# By NTSTATUS, from [MS-ERREF] 2.3.1.
ERRNOS = {
    0xC0000011: errno.EBUSY,  # END_OF_FILE, when a file shrinks while it is read
    0xC0000022: errno.EACCES,  # ACCESS_DENIED
    0xC0000033: errno.EILSEQ,  # OBJECT_NAME_INVALID
    0xC0000043: errno.EBUSY,  # SHARING_VIOLATION
    0xC0000044: errno.EDQUOT,  # QUOTA_EXCEEDED
    0xC0000054: errno.EBUSY,  # FILE_LOCK_CONFLICT
    0xC0000056: errno.ENOENT,  # DELETE_PENDING
    0xC000007F: errno.ENOSPC,  # DISK_FULL
    0xC00000A2: errno.EROFS,  # MEDIA_WRITE_PROTECTED
    0xC00000C9: errno.ECONNRESET,  # NETWORK_NAME_DELETED
    0xC00000CC: errno.ENOENT,  # BAD_NETWORK_NAME
    0xC0000121: errno.EACCES,  # CANNOT_DELETE
    0xC0000203: errno.ECONNRESET,  # USER_SESSION_DELETED
    0xC000035C: errno.ECONNRESET,  # NETWORK_SESSION_EXPIRED
}
ACCOUNT_STATES = {
    0xC0000071,  # PASSWORD_EXPIRED
    0xC0000072,  # ACCOUNT_DISABLED
    0xC0000193,  # ACCOUNT_EXPIRED
    0xC0000224,  # PASSWORD_MUST_CHANGE
    0xC0000234,  # ACCOUNT_LOCKED_OUT
}


class SmbStorage(Storage):
    windows = True

    def __init__(
        self, name: str, host: str, port: int, path: str, *, user: str, password: str, writable: bool
    ) -> None:
        """`path` starts with the name of the share."""
        super().__init__(name, writable=writable)
        self._root = "\\".join([rf"\\{host}", *path.split("/")])
        self._session: dict[str, Any] = {
            "port": port,
            "username": user,
            "password": password,
            "connection_timeout": CONNECT_SECONDS,
            "connection_cache": {},  # smbclient's own is shared by all threads, and ignores a changed password
        }
        try:
            self._sign_in(host, port, user)
            with self._doing():
                if self.look_up("") is None:
                    raise OSError(_("the server has no such share or folder"))
        except BaseException:
            self.close()
            raise

    def _sign_in(self, host: str, port: int, user: str) -> None:
        try:
            session = smbclient.register_session(host, **self._session)
        except (SMBException, OSError, ValueError) as error:
            status = getattr(error, "status", None)
            if status in ACCOUNT_STATES:
                text = _("The account “%s” is locked or disabled, or it or its password has expired.")
            elif status == NtStatus.STATUS_LOGON_FAILURE or isinstance(error, SMBAuthenticationError):
                text = _("The server refused the user name “%s” or the password.")
            elif "guest" in str(error):
                text = _("The server does not know the user “%s” or the password, and offered guest access.")
            else:
                raise cannot_connect(host, port, error.__cause__ or error) from None
            raise UnreachableError(text % user, permanent=True) from None  # more attempts could lock it
        session.connection._receive_timeout = SILENT_SECONDS  # otherwise ten minutes, and it has no argument

    def close(self) -> None:
        for connection in self._session["connection_cache"].values():
            with suppress(SMBException, OSError):
                connection.disconnect(close=False)  # signing out could wait for a server that has gone

    @contextmanager
    def _os_errors(self) -> Iterator[None]:
        try:
            yield
        except (SMBOSError, SMBResponseException) as error:
            status = error.ntstatus if isinstance(error, SMBOSError) else error.status
            known = SMBOSError(status, "")
            raise OSError(ERRNOS.get(status, known.errno), known.strerror) from None
        except (SMBException, ValueError):
            # smbclient connects again by itself, and that fails with ValueError.
            raise ConnectionError from None
        except OSError as error:
            if error.errno == errno.EBADF:
                # The library's reading thread saw the end first, and closed the socket.
                raise ConnectionError from None
            raise

    def _full(self, path: str) -> str:
        return "\\".join([self._root, *path.split("/")]) if path else self._root

    @contextmanager
    def _opened(self, path: str, mode: Any, **options: Any) -> Iterator[Any]:
        file = smbclient.open_file(self._full(path), mode, buffering=0, **options, **self._session)
        try:
            with file:
                yield file
        finally:
            # Or else it warns of a file that it could not close on a lost connection.
            file.fd._connected = False

    def _scan(self, folder: str, wanted: Wanted) -> Iterator[Entry]:
        """smbclient.scandir would take a hundred times as long, building objects for each entry."""
        with self._opened(folder, "rb", share_access="rwd", file_type="dir") as opened:
            handle, tree = opened.fd, opened.fd.tree_connect
            details = FileInformationClass.FILE_FULL_DIRECTORY_INFORMATION
            while True:
                query = handle.query_directory("*", details, send=False)[0]
                request = handle.connection.send(query, tree.session.session_id, tree.tree_connect_id)
                answer = SMB2QueryDirectoryResponse()
                try:
                    answer.unpack(handle.connection.receive(request)["data"].get_value())
                except (NoMoreFiles, NoSuchFile):
                    return
                yield from _listed(answer["buffer"].get_value(), folder, wanted)

    def _stat(self, path: str) -> Entry:
        with self._os_errors():
            status = smbclient.lstat(self._full(path), **self._session)
        kind = _type_of(status.st_file_attributes, status.st_reparse_tag)
        return Entry(path, kind, status.st_size, status.st_mtime_ns // 1000 / 1e6)

    def _read(self, file: Entry) -> Generator[bytes]:
        # Sharing it only with readers fails while a program has it open for writing, as during a copy.
        with self._opened(file.path, "rb", share_access="r") as source:
            while chunk := source.read(CHUNK):
                yield chunk

    def _write(self, path: str, chunks: Iterable[bytes]) -> None:
        with self._opened(path, "xb") as target:
            for chunk in chunks:
                rest = memoryview(chunk)
                while rest:
                    rest = rest[target.write(rest) :]
            target.flush()

    def _rename(self, old: str, new: str, *, replace: bool) -> None:
        """smbclient.replace asks for the right to run the old file as a program, which Samba denies."""
        with self._opened(
            old, "rb", share_access="rwd", desired_access=FilePipePrinterAccessMask.DELETE
        ) as file:
            # The new name is relative to the share, also where DFS gave the old one with the server's name.
            path = file.fd.file_name.removeprefix(file.fd.tree_connect.share_name[2:] + "\\")
            request = FileRenameInformation()
            request["replace_if_exists"] = replace
            request["file_name"] = path[: -len(old)] + new.replace("/", "\\")
            with SMBFileTransaction(file) as transaction:
                set_info(transaction, request)

    def _remove(self, path: str) -> None:
        with self._os_errors():
            smbclient.remove(self._full(path), **self._session)

    def _make_folder(self, path: str) -> None:
        with self._os_errors():
            smbclient.mkdir(self._full(path), **self._session)


def _type_of(attributes: int, reparse_tag: int) -> EntryType:
    if attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT and reparse_tag & NAME_SURROGATE:
        return EntryType.OTHER
    return EntryType.FOLDER if attributes & stat.FILE_ATTRIBUTE_DIRECTORY else EntryType.FILE


def _listed(data: bytes, folder: str, wanted: Wanted) -> Iterator[Entry]:
    at, step = 0, 1
    while step:
        step, written, size, attributes, length, reparse_tag = LISTED.unpack_from(data, at)
        name = data[at + LISTED.size : at + LISTED.size + length].decode("utf-16-le", "replace")
        if wanted(name) and name not in (".", "..") and "\\" not in name and "/" not in name:
            modified = (written - TICKS_BEFORE_1970) // 10 / 1e6
            yield Entry(joined(folder, name), _type_of(attributes, reparse_tag), size, modified)
        at += step

"""A folder on a Windows disk, where a program that writes a file says who else may open it."""

import ctypes

import pytest

from scheddesk.modules.places.errors import FileChangedError
from scheddesk.modules.places.folder import FolderStorage

GENERIC_WRITE, OPEN_EXISTING = 0x40000000, 3


@pytest.mark.parametrize("sharing", [0, 1, 7], ids=["with nobody", "with readers", "with everyone"])
def test_a_file_that_is_open_for_writing_is_still_changing(tmp_path, sharing):
    (path := tmp_path / "März.csv").write_bytes(b"whole\r\n\x1a!")
    storage, kernel = FolderStorage("Inbox", str(tmp_path), writable=True), ctypes.windll.kernel32
    [file] = storage.find(["*"])
    writer = kernel.CreateFileW(str(path), GENERIC_WRITE, sharing, None, OPEN_EXISTING, 0, None)
    with pytest.raises(FileChangedError):
        list(storage.read(file, lambda size: None))
    kernel.CloseHandle(writer)
    assert list(storage.read(file, lambda size: None)) == [b"whole\r\n\x1a!"]
    storage.delete(file)
    assert not path.exists()

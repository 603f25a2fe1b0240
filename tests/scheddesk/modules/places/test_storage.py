"""The rules that hold for every kind of place, on a real folder, OpenSSH and Samba."""

import os
import random
import signal

import psutil
import pytest
import smbclient

from scheddesk.modules.places import sftp_client
from scheddesk.modules.places.errors import FileChangedError, PlaceError, UnreachableError
from scheddesk.modules.places.opening import open_place
from tests.file_servers import LARGEST_FILE, USER
from tests.servers import PASSWORD

DATA = random.Random(1).randbytes(5 * 2**20 + 17)


def quiet(size):
    pass


def paths(storage, *patterns):
    return [file.path for file in storage.find(patterns)]


def put(storage, source, path, progress=quiet, **options):
    with storage.uploaded(source, path, "key", progress) as part:
        storage.rename(part, path, **options)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").write_bytes(DATA)
    return tmp_path / "source"


def test_finding_ignores_case_and_lists_only_files(spot):
    for path in ("a.CSV", "~$a.csv", "b.txt", "In/Zoë 😀.csv", "folder.csv/c.csv"):
        spot.write(path)
    with open_place(spot.place) as storage:
        assert sorted(map(str.lower, paths(storage, "*.csv", "in/*", "A.*"))) == ["a.csv", "in/zoë 😀.csv"]
        found = storage.find(["b.txt"])
        assert storage.refresh(found) == found
        assert found[0].size == 7
        assert found[0].modified == pytest.approx((spot.folder / "b.txt").stat().st_mtime, abs=1)
        with pytest.raises(PlaceError, match="There is no folder “out” in Partner"):
            storage.find(["out/*"])


def test_a_listing_of_many_packets_is_whole(spot):
    names = sorted(f"{number}-{'x' * 100}.csv" for number in range(2000))
    for name in names:
        (spot.folder / name).touch()
    with open_place(spot.place) as storage:
        assert paths(storage, "*") == names
        assert paths(storage, "1999-*") == [f"1999-{'x' * 100}.csv"]


@pytest.mark.parametrize("kind", ["folder", "sftp"])
def test_a_name_that_is_not_utf8_can_be_read(kind, request):
    spot = request.getfixturevalue(kind)
    spot.write(os.fsdecode(b"M\xe4rz.csv"))
    with open_place(spot.place) as storage:
        assert b"".join(storage.read(*storage.find(["*.csv"]), quiet)) == b"content"


def test_no_link_leads_out(spot):
    outside = spot.folder.parent.parent / f"outside-{spot.folder.name}"
    outside.mkdir()
    (outside / "private.csv").write_text("private")
    (spot.folder / "file.csv").symlink_to(outside / "private.csv")
    (spot.folder / "out").symlink_to(outside)
    with open_place(spot.place) as storage:
        assert paths(storage, "*") == []
        for pattern in ("out/*", "OUT/*", "../*"):
            with pytest.raises(PlaceError):
                storage.find([pattern])
        with pytest.raises(PlaceError):
            storage.folder("out/new", create=True)
    assert [path.name for path in outside.iterdir()] == ["private.csv"]


@pytest.mark.parametrize("size", [0, 1, 2**20, len(DATA)])
def test_a_file_goes_there_and_back(spot, source, tmp_path, size):
    source.write_bytes(DATA[:size])
    with open_place(spot.place) as storage:
        put(storage, source, f"{storage.folder('new/2027', create=True)}/a.bin")
        storage.download(*storage.find(["NEW/2027/*"]), tmp_path / "copy", quiet)
    assert spot.files() == {"new/2027/a.bin": DATA[:size]}
    assert (tmp_path / "copy").read_bytes() == DATA[:size]


def test_a_server_may_send_less_than_it_is_asked_for(sftp, monkeypatch):
    monkeypatch.setattr(sftp_client.Client, "_longest", 2**20)  # OpenSSH sends at most a quarter of that
    sftp.write("a.bin", DATA)
    with open_place(sftp.place) as storage:
        assert b"".join(storage.read(*storage.find(["*"]), quiet)) == DATA


def test_no_reader_sees_half_a_file(spot, source):
    spot.write("a.bin", b"old")
    seen = []
    with open_place(spot.place) as storage, open_place(spot.place) as reader:
        put(storage, source, "a.bin", lambda size: seen.extend(reader.find(["*", ".*"])), replace=True)
    assert {(file.path, file.size) for file in seen} == {("a.bin", 3)}
    assert spot.files() == {"a.bin": DATA}


def test_a_rename_does_not_replace_unasked(spot, source):
    spot.write("a.bin", b"old")
    with open_place(spot.place) as storage, pytest.raises(PlaceError, match="that name is taken"):
        put(storage, source, "a.bin")
    assert spot.files() == {"a.bin": b"old"}


def test_replacing_on_a_server_without_the_extension_for_it(sftp, source, monkeypatch):
    monkeypatch.setattr(
        sftp_client.Client, "posix_rename", lambda self, *paths: self._request(200, "none@test")
    )
    sftp.write("a.bin", b"old")
    with open_place(sftp.place) as storage:
        put(storage, source, "a.bin", replace=True)
    assert sftp.files() == {"a.bin": DATA}


@pytest.mark.parametrize("beyond", [1, 3 * 2**20])
def test_a_full_disk_is_named_and_leaves_nothing(remote, source, beyond):
    source.write_bytes(bytes(LARGEST_FILE + beyond))
    with (
        open_place(remote.place) as storage,
        pytest.raises(PlaceError, match=r"“a.bin”.*disk is full") as error,
    ):
        put(storage, source, "a.bin")
    assert not error.value.permanent
    assert remote.files() == {}


def test_a_folder_with_no_room(folder, source):
    resource = pytest.importorskip("resource")
    source.write_bytes(bytes(4 * LARGEST_FILE))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3 * LARGEST_FILE, before[1]))
    try:
        with open_place(folder.place) as storage, pytest.raises(PlaceError, match="the disk has no room"):
            put(storage, source, "a.bin")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert folder.files() == {}


def test_a_denied_permission_is_named(remote, source):
    remote.write("closed.csv").chmod(0)
    remote.folder.chmod(0o500)
    with open_place(remote.place) as storage:
        (file,) = storage.find(["*"])
        for act in (lambda: put(storage, source, "a"), lambda: storage.delete(file)):
            with pytest.raises(PlaceError, match="permission is denied"):
                act()
        with pytest.raises(PlaceError, match=r"read “closed.csv” in Partner: permission is denied"):
            list(storage.read(file, quiet))
    remote.folder.chmod(0o700)


def test_a_read_only_place_changes_nothing(folder, source):
    folder.write("a.csv")
    folder.place.writable = False
    with open_place(folder.place) as storage:
        (file,) = storage.find(["*"])
        for act in (
            lambda: put(storage, source, "b"),
            lambda: storage.delete(file),
            lambda: storage.move(file, ""),
            lambda: storage.folder("new", create=True),
        ):
            with pytest.raises(PlaceError, match="Partner is read-only"):
                act()
    assert os.listdir(folder.folder) == ["a.csv"]  # noqa: PTH208


@pytest.mark.parametrize("change", ["grows", "shrinks", "vanishes", "is replaced"])
def test_a_file_that_changes_while_it_is_read_is_neither_taken_nor_deleted(spot, change):
    path = spot.write("a.bin", DATA, days_old=1)
    changes = [
        {
            "grows": lambda: path.write_bytes(DATA + b"more"),
            "shrinks": lambda: path.write_bytes(b"less"),
            "vanishes": path.unlink,
            "is replaced": lambda: spot.write("new", DATA[::-1]).replace(path),
        }[change]
    ]
    with open_place(spot.place) as storage:
        (file,) = storage.find(["*"])
        with pytest.raises(FileChangedError):
            list(storage.read(file, lambda size: changes and changes.pop()()))
        with pytest.raises(FileChangedError):
            storage.delete(file)
    assert path.exists() == (change != "vanishes")


def test_a_file_that_is_open_for_writing_on_a_share_is_still_changing(smb):
    smb.write("a.bin")
    session = {"port": smb.server.port, "username": USER, "password": PASSWORD, "connection_cache": {}}
    path = rf"\\127.0.0.1\office\{smb.folder.name}\a.bin"
    with open_place(smb.place) as storage:
        with smbclient.open_file(path, "ab", share_access="r", **session), pytest.raises(FileChangedError):
            list(storage.read(*storage.find(["*"]), quiet))
        assert list(storage.read(*storage.find(["*"]), quiet)) == [b"content"]
    smbclient.reset_connection_cache(connection_cache=session["connection_cache"])


def test_moving_keeps_a_file_of_the_same_name(spot):
    spot.write("a.csv", b"new")
    spot.write("done/a.csv", b"old")
    with open_place(spot.place) as storage:
        assert storage.move(*storage.find(["*"]), storage.folder("done")) == "done/a (2).csv"
    assert spot.files() == {"done/a.csv": b"old", "done/a (2).csv": b"new"}


def test_a_connection_that_breaks_is_told_and_shows_no_half_file(remote, source):
    def cut_off(size):
        for process in psutil.Process(remote.server.pid).children(recursive=True):
            if any(one.status == "ESTABLISHED" for one in process.net_connections()):
                process.send_signal(signal.SIGKILL)

    with open_place(remote.place) as storage, pytest.raises(UnreachableError, match="was lost"):
        put(storage, source, "a.bin", cut_off)
    assert "a.bin" not in remote.files()
    with open_place(remote.place) as storage:
        put(storage, source, "a.bin")
    assert remote.files() == {"a.bin": DATA}  # and the first attempt's part file has gone

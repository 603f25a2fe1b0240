"""The parts of running on Windows that are decided in Python. tests/windows and tests/powershell run them."""

import subprocess
from types import SimpleNamespace

import pytest

from routines.dispatch import Outcome
from scheddesk.backup.files import run_files
from scheddesk.conf import home as data_folder
from scheddesk.runner import main, records
from scheddesk.runner.scripts import launch_of
from scheddesk.scheduler.endings import result_of

FOLDER, SHARE = "C:\\Data (new)\\scratch\\", r"\\files\März 100%"


def on_windows(script="", cwd=r"C:\work", argv=()):
    return launch_of(list(argv), script, cwd, FOLDER, windows=True)


def test_a_batch_script_is_read_as_utf_8():
    _argv, files, cwd, _env = on_windows("type März.txt\nexit 3")
    assert cwd == r"C:\work"
    assert files["script.cmd"] == "type März.txt\r\nexit 3"
    assert 'chcp.com" 65001 <nul' in files["start.cmd"].splitlines()[0] and files["start.cmd"].isascii()


def test_cmd_reads_the_data_folders_path_once_and_in_quotes():
    folder = "C:\\R&D^100%PATH%\\"
    argv, files, _cwd, env = launch_of([], "dir", "", folder, windows=True)
    assert subprocess.list2cmdline(argv) == "cmd.exe /d /q /c %SCHEDDESK_CMD_START%"
    assert 'cmd.exe" /d /q /c %%SCHEDDESK_CMD_CALL%%\r' in files["start.cmd"]
    assert files["call.cmd"].startswith("@call %%SCHEDDESK_CMD_SCRIPT%%\r")
    assert env == {
        "SCHEDDESK_CMD_START": f'"{folder}start.cmd"',
        "SCHEDDESK_CMD_CALL": f'"{folder}call.cmd"',
        "SCHEDDESK_CMD_SCRIPT": f'"{folder}script.cmd"',
    }


@pytest.mark.parametrize(
    "given", [{"script": "dir"}, {"argv": ["Close.BAT", "a b"]}, {"argv": ["cmd", "/c", "dir"]}]
)
def test_cmd_enters_a_share_or_runs_nothing(given):
    _argv, files, cwd, _env = on_windows(cwd=SHARE, **given)
    assert cwd == "" and r'@pushd "\\files\März 100%%" || exit 1' in files["start.cmd"].splitlines()
    assert files["script.cmd"] in ("dir", 'Close.BAT "a b"', "cmd /c dir")


def test_other_programs_start_in_a_share_by_themselves():
    assert on_windows(argv=["close.exe"], cwd=SHARE) == (["close.exe"], {}, SHARE, {})
    assert on_windows("#!powershell", cwd=SHARE).cwd == SHARE


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("powershell", "powershell -NoProfile -NonInteractive -ExecutionPolicy Bypass -File"),
        (
            "pwsh.exe -noprofile -ep AllSigned -File",
            "pwsh.exe -noprofile -ep AllSigned -NonInteractive -File",
        ),
        ("/usr/bin/env pwsh", "/usr/bin/env pwsh -NoProfile -NonInteractive -ExecutionPolicy Bypass -File"),
    ],
)
def test_powershell_runs_a_marked_file_and_never_prompts(line, words):
    argv, files, _cwd, _env = on_windows(f"#!{line}\n'März'")
    assert argv == [*words.split(), FOLDER + "start.ps1"]
    assert files["script.ps1"].encode() == f"#!{line}\r\n'März'".encode("utf-8-sig")


def ending(folder, code, values=b""):
    ended = {
        "cause": "exited",
        "code": code,
        "values": values,
        "output_incomplete": False,
        "files_dropped": 0,
    }
    return result_of(SimpleNamespace(folder=folder), {}, ended)[0]


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        *(
            (code, Outcome.UNKNOWN)
            for code in (0xC0000005, 0xC0000005 - 2**32, 0xC000013A, 0xFFFFFFFF, 0x40010004)
        ),
        *((code, Outcome.FAILED) for code in (1, 255, 9009, 0x80070002, 0x80070002 - 2**32)),
    ],
)
def test_a_crash_is_no_failure_to_retry(tmp_path, code, outcome):
    assert ending(tmp_path, code).outcome == outcome


def test_a_wrapper_that_did_not_reach_its_end_was_killed(tmp_path):
    plan = {"folder": tmp_path, "time_limit": None}
    tree = SimpleNamespace(wait=lambda seconds: 1)
    assert main._watch(tree, plan, []) == {"cause": "exited", "code": 1}
    (tmp_path / records.SCRATCH).mkdir()
    (tmp_path / records.SCRATCH / records.UNFINISHED).touch()
    assert main._watch(tree, plan, []) == {"cause": "stopped"}
    for wrapper in (on_windows("dir").files["start.cmd"], on_windows("#!pwsh").files["start.ps1"]):
        assert wrapper.count(f'{records.UNFINISHED}"') == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_are_read_and_masked_as_powershell_writes_them(tmp_path, encoding):
    (file := tmp_path / "values").write_text("key=hunter22\r\nmonth=März €\r\n", encoding)
    values = main._values({"values": (file, 1000), "secrets": [b"hunter22", "hunter22".encode("utf-16-le")]})
    assert ending(tmp_path, 0, values).values == {"key": "***", "month": "März €"}


def test_a_backup_leaves_the_runners_lock_alone(tmp_path):
    (tmp_path / "files").mkdir()
    for folder in (tmp_path, tmp_path / "files"):
        (folder / records.LOCK).touch()
    assert list(run_files(tmp_path)) == [tmp_path / "files" / records.LOCK]


@pytest.mark.parametrize(("windows", "inside"), [(True, 0o777), (False, 0o700)])
def test_only_folders_inside_the_data_folder_inherit(monkeypatch, tmp_path, windows, inside):
    monkeypatch.setattr(data_folder, "WINDOWS", windows)
    monkeypatch.setenv("SCHEDDESK_HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "user"))  # which holds the temporary folders on Windows
    folders = (tmp_path / "backups", tmp_path, tmp_path.parent / "backups")
    assert list(map(data_folder.private_mode, folders)) == [inside, 0o700, 0o700]

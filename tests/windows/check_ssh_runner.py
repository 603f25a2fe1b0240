"""runner.ps1 with its calls into Windows. Pipes to a PowerShell on this machine stand in for SSH."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from scheddesk.modules.machines.shells import WindowsShell
from scheddesk.runner.specs import Spec
from tests.jobs import is_alive
from tests.powershell.conftest import QUIET
from tests.site import wait_for

LIMITS = {"piece_size": 2**20, "most_value_bytes": 1000, "most_files": 10, "most_file_bytes": 2**20}


@pytest.fixture
def connect(tmp_path, monkeypatch):
    for name, value in {"USERPROFILE": str(tmp_path / "O’Brien März"), **QUIET}.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "O’Brien März").mkdir()

    @contextmanager
    def session():
        pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
        with subprocess.Popen(
            WindowsShell.command, creationflags=subprocess.CREATE_NO_WINDOW, **pipes
        ) as shell:
            channel = SimpleNamespace(
                settimeout=lambda seconds: None,
                exec_command=lambda command: None,
                makefile=lambda *options: shell.stdout,
                sendall=lambda data: (shell.stdin.write(data), shell.stdin.flush()),
            )
            yield WindowsShell(SimpleNamespace(open_session=lambda timeout: channel))

    return session


def look(shell):
    """Each answer by its word, up to the one that says how the run stands."""
    shell.call("look", 0, 1000)
    answers = {}
    while not {"running", "ended", "lost"} & set(answers):
        answer = shell.answer()
        answers[answer.word] = answer
    return answers


def start(connect, script):
    with connect() as shell:
        assert not shell.open_run("run-1")
        shell.start(Spec(script=script, time_limit=None, env={"MONTH": "März €"}, **LIMITS))


def test_a_script_outlives_its_connection_and_gives_its_exit_code(connect):
    start(connect, 'echo %MONTH%\n>"%SCHEDDESK_OUTPUT_DIR%\\a.txt" echo x\nexit /b 3')
    with connect() as shell:
        assert shell.open_run("run-1")
        answers = wait_for(lambda: "ended" in (found := look(shell)) and found)
    assert (answers["output"].data.decode(), answers["ended"].text) == ("März €\r\n", "3")
    assert Path(shell.folder, "files", "a.txt").read_text() == "x\n"


def test_stopping_ends_what_a_script_started(connect):
    start(connect, f'"{sys.executable}" -c "import os, time; print(os.getpid()); time.sleep(600)"')
    with connect() as shell:
        assert shell.open_run("run-1")
        pid = wait_for(lambda: look(shell).get("output")).data
        shell.ask("stop_run")
        answers = wait_for(lambda: "ended" in (found := look(shell)) and found)
    assert answers["cause"].data == b"stopped"
    assert wait_for(lambda: not is_alive(pid))

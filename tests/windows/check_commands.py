"""Batch scripts and programs, through a real runner and cmd.exe."""

import subprocess
import sys

import psutil
import pytest
from django.conf import settings

from checklist.models.run import STOP_FILE
from routines.models import Command
from scheddesk.modules.secrets.models import Secret
from scheddesk.runner import records
from scheddesk.runner.launching import read
from tests.jobs import Watched, is_alive, script
from tests.site import wait_for
from tests.windows.wine import not_under_wine

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("run_home")]

PYTHON = f'"{sys.executable}" -c'
SLEEP = "import os, time; print(os.getpid(), flush=True); time.sleep(600)"


def run(text, given=None, **fields):
    Command.objects.create(name="it", script=text, **fields)
    return Watched.of("command", {"command": "it", **(given or {})}).follow()


def test_text_keeps_its_letters_in_paths_input_output_values_and_files(tmp_path):
    (folder := tmp_path / "März 100%").mkdir()
    (folder / "Umsätze.csv").write_text("1")
    text = f"""
        copy "%FILE%" "%SCHEDDESK_OUTPUT_DIR%" >nul
        >>"%SCHEDDESK_VALUES_FILE%" echo month=%MONTH%
        >>"%SCHEDDESK_VALUES_FILE%" {PYTHON} "print('given=' + input())"
        echo Done: %MONTH%
    """
    done = run(text, cwd=str(folder), stdin="été", env={"FILE": "Umsätze.csv", "MONTH": "März €"})
    assert done.ending == ("succeeded", "Done: März €")
    assert done.result.values == {"month": "März €", "given": "été"}
    assert (done.output.files_folder / "Umsätze.csv").read_text() == "1"


@not_under_wine("The cmd.exe of Wine 10 reads a script in the old code page, whatever its console's is")
def test_a_script_keeps_its_letters():
    assert run("echo März €").ending == ("succeeded", "März €")


def test_a_script_works_in_a_share(tmp_path):
    share = "\\\\localhost\\" + str(tmp_path).replace(":", "$")
    assert run(">made.txt echo here\nexit /b 3", cwd=share).ending == ("failed", "Exit code 3")
    assert (tmp_path / "made.txt").read_text() == "here\n"


@pytest.mark.parametrize("name", ["Sched Desk (neu)", "R&D", "a^b", "100%PATH%", "März", "a!b!"])
def test_the_data_folder_may_have_any_name(name, monkeypatch):
    monkeypatch.setattr(settings, "HOME", settings.HOME / name)
    assert run("echo no\nexit /b 3").ending == ("failed", "Exit code 3: no")


@pytest.mark.parametrize(
    ("text", "outcome", "message"),
    [
        ("echo yes", "succeeded", "yes"),
        ("echo no\nexit /b 1", "failed", "Exit code 1: no"),
        ("echo no\nexit 1", "failed", "Exit code 1: no"),
        ("if 1==1 (\necho no\nexit /b 300\necho more\n)", "failed", "Exit code 300: no"),
        (f'{PYTHON} "exit(7)"', "failed", "Exit code 7"),
        ("no-such-program", "failed", "Exit code "),
        (f'{PYTHON} "import os; os._exit(-1)"', "unknown", "Crashed or was killed (code 0xFFFFFFFF)"),
        ("exit /b -1073741819", "unknown", "Crashed or was killed (code 0xC0000005)"),
    ],
    ids=["end", "exit /b", "exit", "block", "program", "missing", "Stop-Process", "crash"],
)
def test_how_a_script_ends(text, outcome, message):
    result = run(text).result
    assert (result.outcome, result.message[: len(message)]) == (outcome, message)


def test_a_script_is_ended_at_its_time_limit():
    outcome, message = script(f'{PYTHON} "{SLEEP}"', timeout=1).follow().ending
    assert outcome == "unknown" and "time limit" in message


def test_an_operators_text_stays_text_and_a_secret_is_hidden():
    Secret.objects.create(name="bank", value="hunter2-ä")
    text = "setlocal EnableDelayedExpansion\necho !SCHEDDESK_PARAM_WHO! !KEY!"
    done = run(
        text, {"who": 'a" & exit 5 & "%PATH%'}, parameters=[{"name": "who"}], env={"KEY": "{secret:bank}"}
    )
    assert done.ending == ("succeeded", 'a" & exit 5 & "%PATH% ***')


def test_nothing_in_the_working_folder_takes_the_place_of_what_starts_a_script(tmp_path):
    (tmp_path / "cmd.exe").write_text("not a program")
    (tmp_path / "chcp.bat").write_text("echo planted")
    (tmp_path / "own.bat").write_text("echo own")
    assert run("own", cwd=str(tmp_path)).output.text().split() == ["own"]


@not_under_wine("The cmd.exe of Wine 10 always looks in the working folder first")
def test_a_script_looks_in_the_working_folder_last(tmp_path):
    (tmp_path / "hostname.bat").write_text("echo planted")
    assert run("hostname", cwd=str(tmp_path)).result.message != "planted"


def test_what_a_script_leaves_running_is_ended():
    start = f"import subprocess, sys; print(subprocess.Popen([sys.executable, '-c', {SLEEP!r}]).pid)"
    done = run(f'{PYTHON} "{start}"')
    assert done.result.outcome == "succeeded"
    assert wait_for(lambda: not any(map(is_alive, done.output.text().split())))


@pytest.mark.parametrize(
    ("way", "message"),
    [
        ("stop", "Stopped, outcome unknown"),
        ("kill the runner", "interrupted, outcome unknown"),
        ("kill the outer cmd.exe", "Stopped, outcome unknown"),
    ],
)
def test_a_stop_or_a_kill_gives_an_unknown_outcome_and_leaves_nothing_running(way, message):
    running = script(f'{PYTHON} "{SLEEP}"').follow(wait=False)
    pid = wait_for(running.output.last_line)
    victim = psutil.Process(read(running.claim.folder, records.BEGUN)["runner"])
    if way == "kill the outer cmd.exe":
        victim = next(child for child in victim.children() if child.name() == "cmd.exe")
    if way == "stop":
        (running.claim.folder / STOP_FILE).touch()
    else:
        subprocess.run(["taskkill", "/F", "/PID", str(victim.pid)], check=True)
    assert running.follow().ending == ("unknown", message)
    assert wait_for(lambda: not is_alive(pid))

"""Checks that need `pwsh` on the PATH. They are not part of the suite: `make powershell` runs them."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.faults.rig import rig  # noqa: F401
from tests.jobs import run_home  # noqa: F401
from tests.scheddesk.modules.machines.conftest import erp, run_on  # noqa: F401
from tests.site import WINDOWS

QUIET = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}


@pytest.fixture(autouse=True)
def programs(monkeypatch):
    """A folder in which powershell.exe is PowerShell 7, and curl.exe is curl."""
    for name, value in QUIET.items():
        monkeypatch.setenv(name, value)
    if WINDOWS:  # which has both
        yield None
        return
    if not shutil.which("pwsh"):
        pytest.fail("These checks need PowerShell 7, as pwsh on the PATH.")
    with tempfile.TemporaryDirectory() as folder:  # not pytest's, which the user of the sshd cannot enter
        Path(folder).chmod(0o755)
        for name, real in [("powershell.exe", "pwsh"), ("curl.exe", "curl")]:
            Path(folder, name).symlink_to(shutil.which(real))
        monkeypatch.setenv("PATH", folder, prepend=":")
        yield Path(folder)


@pytest.fixture
def pwsh(tmp_path):
    def run(text):
        (file := tmp_path / "check.ps1").write_text(text, "utf-8")
        argv = ["pwsh", "-NoProfile", "-NonInteractive", "-File", file]
        return subprocess.run(argv, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    return run

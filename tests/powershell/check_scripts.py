"""Commands that begin with #!powershell, through a real runner."""

import sys

import pytest

from routines.models import Command
from tests.jobs import Watched
from tests.site import WINDOWS

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("run_home")]

MISSING = "C:\\März" if WINDOWS else "/März"
WARN_AND_FAIL = "import sys; print(''warning'', file=sys.stderr); sys.exit(7)"


def run(script, **fields):
    Command.objects.create(name="it", script=f"#!powershell.exe\n{script}", **fields)
    return Watched.of("command", {"command": "it"}, timeout=170).follow()


def test_text_keeps_its_letters_in_paths_input_output_values_and_files(tmp_path):
    (folder := tmp_path / "März 100%").mkdir()
    (folder / "Umsätze.csv").write_text("1")
    script = """
        Copy-Item Umsätze.csv $env:SCHEDDESK_OUTPUT_DIR
        "month=März €" >> $env:SCHEDDESK_VALUES_FILE
        Add-Content $env:SCHEDDESK_VALUES_FILE "given=$([Console]::In.ReadToEnd())"
        "In $(Split-Path -Leaf $PWD)"
    """
    done = run(script, cwd=str(folder), stdin="été")
    assert done.ending == ("succeeded", "In März 100%")
    assert done.result.values == {"month": "März €", "given": "été"}
    assert (done.output.files_folder / "Umsätze.csv").read_text() == "1"


@pytest.mark.parametrize(
    ("script", "outcome", "message"),
    [
        ("'no'; exit 1", "failed", "Exit code 1: no"),
        (f"& '{sys.executable}' -c '{WARN_AND_FAIL}'", "failed", "Exit code 7: warning"),
        ("Get-Item /März\n'went on'", "failed", f"Exit code 1: Line 2: Cannot find path '{MISSING}' because"),
        ('\nthrow "two`nlines"', "failed", "Exit code 1: Line 3: two lines"),
        ("'ran'\n\nif (1) {", "failed", "Exit code 1: Line 4: Missing closing '}'"),
        ("[Environment]::Exit(1) # as taskkill ends it", "unknown", "Stopped, outcome unknown"),
    ],
    ids=["exit", "program", "error", "throw", "syntax", "killed"],
)
def test_how_it_ends(script, outcome, message):
    result = run(script).result
    assert (result.outcome, result.message[: len(message)]) == (outcome, message)

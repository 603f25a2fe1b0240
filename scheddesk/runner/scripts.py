"""How a command is started by sh, cmd.exe or PowerShell, here or on another machine. A runner does not import this."""

import re
import shlex
import subprocess
from typing import NamedTuple

MARK = "\ufeff"  # without it, Windows PowerShell reads a file in the system's old code page
CMD_OPTIONS = ["/d", "/q", "/c"]
NEEDS_CMD = re.compile(r"(.*[\\/])?cmd(\.exe)?|.*\.(bat|cmd)", re.IGNORECASE)
POWERSHELL = re.compile(r"(.*[\\/])?(powershell|pwsh)(-preview)?(\.exe)?", re.IGNORECASE)
POWERSHELL_OPTIONS = {
    "-nop": ["-NoProfile"],
    "-noni": ["-NonInteractive"],
    "-ex": ["-ExecutionPolicy", "Bypass"],
}

# By itself PowerShell exits with 0 after most errors, and version 5.1 writes UTF-16 or an old code page.
# Both wrappers keep the file `records.UNFINISHED` while the script runs, which tells a kill from a failure.
START_PS1 = """\
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$OutputEncoding = New-Object Text.UTF8Encoding $false
try { [Console]::InputEncoding = [Console]::OutputEncoding = $OutputEncoding } catch {}
foreach ($writer in 'Out-File', 'Add-Content', 'Set-Content', 'Export-Csv') {
    $PSDefaultParameterValues["${writer}:Encoding"] = 'utf8'
}
$global:LASTEXITCODE = 0
[IO.File]::WriteAllText("$PSScriptRoot/unfinished", '')
try { & (Join-Path $PSScriptRoot 'script.ps1') | Out-Default } catch {
    $line, $text = $_.InvocationInfo.ScriptLineNumber, "$_"
    if ($_.Exception -is [Management.Automation.ParseException] -and $_.Exception.Errors) {
        $line, $text = $_.Exception.Errors[0].Extent.StartLineNumber, $_.Exception.Errors[0].Message
    }
    [Console]::Error.WriteLine("Line ${line}: $(-split $text)")
    exit 1
} finally { [IO.File]::Delete("$PSScriptRoot/unfinished") }
exit $LASTEXITCODE
"""
# Without `call`, cmd loses the exit code of some scripts. `call` reads its line twice, hence the doubled signs.
CALL_CMD = "@call %%SCHEDDESK_CMD_SCRIPT%%\n@exit %errorlevel%\n"


class Launch(NamedTuple):
    argv: list[str]
    files: dict[str, str]  # by name, to be written as UTF-8
    cwd: str
    env: dict[str, str]  # to add to the program's


def launch_of(argv: list[str], script: str, cwd: str, prefix: str, *, windows: bool) -> Launch:
    """`prefix` is the folder that the files go to, with its last separator."""
    on_a_share = windows and cwd.startswith(("\\\\", "//"))
    if argv and on_a_share and NEEDS_CMD.fullmatch(argv[0]):
        argv, script = [], subprocess.list2cmdline(argv).replace("%", "%%")
    if argv:
        return Launch(argv, {}, cwd, {})
    # Reading `#!` here makes it work on Windows too.
    first_line = script.lstrip().partition("\n")[0]
    words = shlex.split(first_line[2:], posix=False) if first_line.startswith("#!") else []
    words = [word.strip('"') for word in words]
    env = {}
    if any(map(POWERSHELL.fullmatch, words)):
        files = {"start.ps1": START_PS1, "script.ps1": MARK + script}
        words = [*_with_options(words), prefix + "start.ps1"]
    elif words or not windows:
        name = "script" if words else "script.sh"
        files, words = {name: script}, [*(words or ["/bin/sh"]), prefix + name]
    else:
        texts = {"start": _start_cmd(cwd if on_a_share else ""), "call": CALL_CMD, "script": script}
        files = {f"{name}.cmd": text for name, text in texts.items()}
        # cmd fills in a variable once, so a quoted path in one may hold &, ^ and %.
        env = {f"SCHEDDESK_CMD_{name.upper()}": f'"{prefix}{name}.cmd"' for name in texts}
        words, cwd = ["cmd.exe", *CMD_OPTIONS, "%SCHEDDESK_CMD_START%"], "" if on_a_share else cwd
    if windows:
        files = {name: re.sub(r"\r?\n", "\r\n", text) for name, text in files.items()}
    return Launch(words, files, cwd, env)


def _with_options(words: list[str]) -> list[str]:
    """With those that the line lacks. PowerShell takes any start of an option's name, and -File must be last."""
    words = [word for word in words if word.lower() not in ("-file", "-f", "-command", "-c")]
    for start, option in POWERSHELL_OPTIONS.items():
        if not any(word.lower().replace("-ep", "-ex").startswith(start) for word in words):
            words += option
    return [*words, "-File"]


def _start_cmd(share: str) -> str:
    """cmd reads a batch file in the console's code page, and cannot work in a share until it has a drive letter."""
    lines = [
        # Without `<nul`, chcp would use up the script's input.
        r'@"%SystemRoot%\System32\chcp.com" 65001 <nul >nul',
        # cmd would look in the working folder first, and run what anyone had put there under a usual name.
        "@set NoDefaultCurrentDirectoryInExePath=1",
        '@set "PATH=%PATH%;."',
    ]
    if share:
        folder = share.replace("/", "\\").replace("%", "%%")
        lines += [f'@pushd "{folder}" || exit 1']
    # In a cmd of its own, so that its `exit` comes back here. The doubled signs leave the variable to that cmd.
    script = " ".join([r'"%SystemRoot%\System32\cmd.exe"', *CMD_OPTIONS, "%%SCHEDDESK_CMD_CALL%%"])
    # cmd fills in %errorlevel% when it reads the line, so before `del` and `popd` can change it.
    last = ['@del "%~dp0unfinished"', *(["popd"] if share else []), "exit %errorlevel%"]
    lines += ['@type nul >"%~dp0unfinished"', f"@{script}", " & ".join(last)]
    return "\n".join(lines) + "\n"

"""The process that Windows starts as the service: windows_host.py NAME HOME SECONDS COMMAND...

It runs `serve` as its child, and asks it to stop through a pipe, as `serve` does with its scheduler. It imports
only the standard library, because it runs outside SchedDesk's environment.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

LARGEST_LOG = 10 * 2**20


def run_until(stop: threading.Event, home: Path, seconds: float, command: list[str]) -> int:
    """Gives 0 if it was asked to stop, and otherwise a failure, for which Windows starts the service again."""
    log = home / "service.log"
    with suppress(OSError):  # there is none, or a reader has it open
        if log.stat().st_size > LARGEST_LOG:
            log.replace(home / "service.old.log")
    env = os.environ | {"SCHEDDESK_HOME": str(home), "PYTHONIOENCODING": "utf-8"}
    with log.open("ab") as output:
        child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, stderr=output, bufsize=0, cwd=home, env=env
        )
    assert child.stdin
    while not stop.wait(0.2) and child.poll() is None:
        pass
    # Closing the pipe makes `serve` leave within seconds, and its commands carry on.
    with child.stdin, suppress(OSError, subprocess.TimeoutExpired):
        child.stdin.write(b"!")
        child.wait(seconds)
    code = child.wait()
    return 0 if stop.is_set() else code or 1


if sys.platform == "win32" and __name__ == "__main__":
    import ctypes
    from ctypes import wintypes

    OWN_PROCESS = 0x10
    STOPPED, STOP_PENDING, RUNNING = 1, 3, 4
    STOP, SHUTDOWN = 1, 5
    ACCEPTS_STOP_AND_SHUTDOWN = 0x1 | 0x4

    name, home, seconds, *command = sys.argv[1:]
    stop = threading.Event()
    handle = wintypes.HANDLE()
    api = ctypes.WinDLL("advapi32", use_last_error=True)
    api.RegisterServiceCtrlHandlerW.restype = wintypes.HANDLE

    def report(state: int) -> None:
        accepts = ACCEPTS_STOP_AND_SHUTDOWN if state == RUNNING else 0
        wait = (int(seconds) + 10) * 1000 if state == STOP_PENDING else 0
        fields = (OWN_PROCESS, state, accepts, 0, 0, 0, wait)
        api.SetServiceStatus(handle, (wintypes.DWORD * 7)(*fields))  # a SERVICE_STATUS

    @ctypes.WINFUNCTYPE(None, wintypes.DWORD)
    def on_control(control: int) -> None:
        if control in (STOP, SHUTDOWN):
            report(STOP_PENDING)
            stop.set()

    @ctypes.WINFUNCTYPE(None, wintypes.DWORD, wintypes.LPVOID)
    def service_main(count: int, arguments: int) -> None:
        handle.value = api.RegisterServiceCtrlHandlerW(name, on_control)
        report(RUNNING)
        code = 1
        try:
            code = run_until(stop, Path(home), int(seconds), command)
        finally:
            if code:  # Windows starts a service again only if it ends without saying that it has stopped
                os._exit(code)
            report(STOPPED)

    # One SERVICE_TABLE_ENTRY, and the empty one that ends the table.
    own_name = ctypes.create_unicode_buffer(name)
    table = (wintypes.LPVOID * 4)(ctypes.addressof(own_name), ctypes.cast(service_main, wintypes.LPVOID))
    if not api.StartServiceCtrlDispatcherW(table):
        raise ctypes.WinError(ctypes.get_last_error())

"""Runs a command as the child of `serve`, which speaks to it through a pipe on its standard input.

A byte is a request to stop. The pipe's end means that `serve` is gone, however it died. Unlike signals, both
work the same on every platform.
"""

import os
import signal
import sys
import threading
import time

from scheddesk.__main__ import main

ORPHAN_SECONDS = 3
SIGNAL_GAP = 0.2  # Python takes two signals that arrive together for one


def obey(pipe: int) -> None:
    stopping = False
    while os.read(pipe, 1):
        stopping = True
        signal.raise_signal(signal.SIGTERM)
        time.sleep(SIGNAL_GAP)
    if not stopping:
        signal.raise_signal(signal.SIGTERM)
    # Waiting for a long command would keep the next scheduler standing by, and a second signal would kill the
    # command. Leaving does neither: commands carry on, and the next scheduler collects them.
    time.sleep(ORPHAN_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    if sys.platform == "win32":  # where Ctrl-Break reaches every process in the console
        signal.signal(signal.SIGBREAK, signal.SIG_IGN)
    # Moved off standard input, where a plugin's subprocess would inherit it.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=obey, args=[pipe], daemon=True).start()
    main()

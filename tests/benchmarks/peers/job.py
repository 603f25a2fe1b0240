"""What every scheduler is given to run, and how a driver is called.

A driver works in the current folder and takes one of:
  prepare     store the routines in plan.json: [name, first due time, tasks missed], each daily
  run         be the scheduler
  now COUNT   ask for that many runs now, about 0.35 s apart, from this other process
"""

import json
import os
import random
import sys
import time
from pathlib import Path

DAY = 24 * 3600
LENGTH = float(os.environ.get("JOB_SECONDS", 0))
_done = os.open("done.txt", os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def work(name, due):
    if LENGTH:
        time.sleep(LENGTH)
    os.write(_done, f"{name} {due} {time.time()}\n".encode())
    return "done"


def main(prepare, run, run_now):
    if sys.argv[1] == "prepare":
        prepare(json.loads(Path("plan.json").read_text()))
    elif sys.argv[1] == "run":
        run()
    else:
        for _ in range(int(sys.argv[2])):
            time.sleep(random.uniform(0.2, 0.5))
            run_now(time.time())

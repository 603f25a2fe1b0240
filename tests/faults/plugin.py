"""The drop-in modules of a Rig. Each writes what it does to the file that the tests count from."""

import os
import sys
import threading
import time

from django.conf import settings

from scheddesk import DispatchModule
from scheddesk.runner.system import lock

FOLDER = settings.HOME.parent


def mark(task, what):
    with (FOLDER / "marks").open("a") as file:
        lock(file.fileno(), wait=True)  # on Windows, two appends at once overwrite each other
        file.write(f"{what} {task.routine} {task.scheduled_for.isoformat()} {task.key} {os.getpid()}\n")


def wait_for_go():
    while not (FOLDER / "go").exists():
        time.sleep(0.02)


class Marking(DispatchModule):
    def dispatch(self, task, done):
        mark(task, "began")
        self.work(task, done)

    def work(self, task, done):
        mark(task, "ended")
        done.success()


class Quick(Marking):
    name = "quick"


class Brief(Marking):
    name = "brief"

    def work(self, task, done):
        time.sleep(0.06)
        super().work(task, done)


class Held(Marking):
    """Deaf to being stopped."""

    name = "held"

    def work(self, task, done):
        wait_for_go()
        super().work(task, done)


class HeldTheSecondTime(Marking):
    name = "held-the-second-time"
    calls = 0

    def work(self, task, done):
        self.calls += 1
        if self.calls == 2:
            wait_for_go()
        super().work(task, done)


class Later(Marking):
    name = "later"

    def work(self, task, done):
        threading.Timer(0.3, super().work, [task, done]).start()


class Silent(Marking):
    name = "silent"

    def work(self, task, done):
        return


class Obedient(Marking):
    name = "obedient"

    def work(self, task, done):
        task.stop.wait()


class HangsOnce(Marking):
    name = "hangs-once"

    def work(self, task, done):
        if task.attempt > 1:
            return super().work(task, done)
        wait_for_go()
        return mark(task, "left")


class HangsAfterwards(Marking):
    name = "hangs-afterwards"

    def work(self, task, done):
        super().work(task, done)
        threading.Event().wait()


class Exits(Marking):
    name = "exits"

    def work(self, task, done):
        sys.exit(3)


class Raises(Marking):
    name = "raises"

    def work(self, task, done):
        raise [KeyboardInterrupt(), MemoryError(), ValueError("\0\ud800" * 100_000)][task.attempt - 1]

"""Follows each pickled claim from several processes in turn, killing each at a random moment."""

import os
import pickle
import random
import signal
import sys
import time

import django

django.setup()

from routines.dispatch import registry  # noqa: E402
from scheddesk.scheduler.detached import follow  # noqa: E402
from scheddesk.scheduler.job import Job  # noqa: E402

registry.current()
moments = random.Random(1)
for claim in pickle.load(sys.stdin.buffer):
    for _ in range(3):
        if not (follower := os.fork()):
            follow(Job(claim=claim, send=lambda report: None))
            os._exit(0)
        time.sleep(moments.uniform(0, 0.02))
        os.kill(follower, signal.SIGKILL)
        os.waitpid(follower, 0)

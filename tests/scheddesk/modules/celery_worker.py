"""Existing workers, which know nothing of SchedDesk."""

import os
import time
from pathlib import Path

from celery import Celery

app = Celery(broker=os.environ["REDIS_URL"], backend=os.environ["REDIS_URL"])


@app.task(name="sales.load")
def load(region, attempt):
    if region == "nowhere":
        raise LookupError("no such region")
    with Path("log").open("a") as log:
        print(region, file=log)
    while not Path("gate").exists():
        time.sleep(0.01)
    return f"{region}, attempt {attempt}"

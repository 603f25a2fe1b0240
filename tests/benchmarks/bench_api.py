"""How long the API takes on a large office's books, and how many hand-offs it accepts.

Build a data folder with big_office.py. This adds a routine and tasks to it:
SCHEDDESK_HOME=DIR python -m tests.benchmarks.bench_api
"""

import http.client
import json
import os
import statistics
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.site import DATABASE_URL, Site

ROUNDS = 5
HAND_OFFS = 2000


def lists(first):
    day = {days: (datetime.now(UTC) - timedelta(days=days)).date() for days in (-7, 1, 100, 300)}
    several = ",".join(str(first + number) for number in range(20))
    filters = ["", f"routine={first}", f"routine={several}", "state=failed", "state=succeeded"]
    filters += [f"from={day[1]}", f"from={day[300]}", f"to={day[300]}", f"routine={first}&from={day[100]}"]
    filters += [
        f"routine={several}&from={day[100]}&state=succeeded",
        f"state=failed&from={day[300]}",
        "limit=1000",
    ]
    yield from (f"{path}/?{query}" for path in ("tasks", "checklist", "events", "runs") for query in filters)
    yield from ("tasks/?state=planned", f"tasks/?from={day[1]}&to={day[-7]}", "tasks/?held=true", "adhocs/")
    yield from (
        "events/?order=newest",
        "events/?actor=benchmark",
        "runs/?order=newest",
        "runs/?state=running",
    )
    yield from ("routines/", "routines/?limit=1000", f"routines/{first}/", "scheduler/", "window/")


def time_lists(api):
    for path in lists(api.get("routines/").json()["results"][0]["id"]):
        times, address = [], path
        for _ in range(ROUNDS):
            began = time.perf_counter()
            answer = api.get(address).raise_for_status()
            times.append(time.perf_counter() - began)
            address = answer.json().get("next") or path
        print(f"{statistics.median(times) * 1000:7.0f} ms  {path[:100]}", flush=True)


def time_hand_offs(site, clients, with_keys):
    fields = {"name": f"Hand-offs {uuid.uuid4()}", "schedule": "manual", "module": "nothing"}
    routine = site.api.post("routines/", json=fields).raise_for_status().json()["id"]

    def send(count):
        # Not httpx, which would take as much of the processor as the server does.
        connection = http.client.HTTPConnection("127.0.0.1", site.port)
        headers = {"Authorization": site.api.headers["Authorization"], "Content-Type": "application/json"}
        for number in range(count):
            key = {"Idempotency-Key": str(uuid.uuid4())} if with_keys else {}
            body = json.dumps({"message": f"Order {number}"})
            connection.request("POST", f"/api/v1/routines/{routine}/run/", body, headers | key)
            answer = connection.getresponse()
            assert (answer.status, bool(answer.read())) == (201, True)
        connection.close()

    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(send, [HAND_OFFS // clients] * clients))
    rate = HAND_OFFS / (time.perf_counter() - began)
    print(
        f"{rate:7.0f} hand-offs a second from {clients} at once, {'with' if with_keys else 'no'} keys",
        flush=True,
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), DATABASE_URL)
        site.env["SCHEDDESK_HOME"] = os.environ["SCHEDDESK_HOME"]
        try:
            site.serve()
            site.wait_for(
                lambda: (now := site.api.get("scheduler/").json())["alive"] and not now["waiting"], 120
            )
            time_lists(site.api)
            for clients, with_keys in ((1, False), (4, False), (4, True)):
                time_hand_offs(site, clients, with_keys)
        finally:
            site.close()


if __name__ == "__main__":
    main()

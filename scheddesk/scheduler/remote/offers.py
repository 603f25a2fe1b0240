"""A run's address for workers, and what the web server and the scheduler tell each other in its folder."""

import re
from pathlib import Path

from django.conf import settings
from django.utils.crypto import constant_time_compare, salted_hmac

from checklist.models.run import run_folder
from routines.schedule.clock import moment
from scheddesk.conf.addresses import base_url

HEARD = "worker.heard"  # touched by each request of the worker that has the run
REFUSAL = "worker.refused"  # why the last worker that asked was not given it
TOKEN = re.compile(r"(?P<name>trial-[0-9a-f]{32}|(?P<run>[0-9]{1,18})-(?P<started>[0-9]{1,11}))_[0-9a-f]+")


def token_of(folder_name: str) -> str:
    """It differs from the callback's token, which the program itself is given."""
    return (
        f"{folder_name}_{salted_hmac('scheddesk.worker', folder_name, algorithm='sha256').hexdigest()[:40]}"
    )


def address_of(folder: Path) -> str:
    return f"{base_url()}/api/v1/workers/{token_of(folder.name)}/"


def run_with(token: str) -> tuple[Path, int] | None:
    """Its folder, and its id, which is 0 for a trial."""
    if not (found := TOKEN.fullmatch(token)) or not constant_time_compare(token, token_of(found["name"])):
        return None
    if not found["run"]:
        return settings.HOME / "trials" / found["name"], 0
    return run_folder(int(found["run"]), moment(int(found["started"]))), int(found["run"])

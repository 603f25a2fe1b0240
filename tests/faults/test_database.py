import errno
import os
import shutil
import subprocess
from contextlib import ExitStack, closing, contextmanager

import psutil
import pytest
from django.db import connection

from checklist.writing import writing
from tests.faults.rig import command, only_on_postgresql, only_on_sqlite, rigged
from tests.servers import new_postgres
from tests.site import Site, free_port, wait_for

AWAY = "SchedDesk cannot use its database just now."


def hold_work(rig):
    """A module and a command that are running, each with a backlog behind it."""
    rig.routine("held", due=3)
    rig.routine("load", due=3, **command("held"))
    rig.wait_for_marks("began", 2)


def assert_it_carried_on(rig, scheduler):
    for name in ("held", "load"):
        rig.ran_once_each(name, 3)
    wait_for(lambda: "Working again after: OperationalError" in rig.news())
    assert (scheduler.poll(), rig.holder()) == (None, scheduler.pid)
    assert [process.output for process in rig.site.processes if "Traceback" in process.output] == []


def test_a_database_that_stays_locked(rig):
    rig.site.configure(busy_timeout=1)
    scheduler = rig.scheduler()
    rig.site.serve("--no-scheduler")
    api = rig.site.api
    assert api.get("routines/").status_code == 200
    hold_work(rig)

    with writing():
        rig.go()
        refused = api.post("routines/", json={"name": "New", "schedule": "daily", "module": "quick"})
        assert (refused.status_code, refused.json()["detail"]) == (503, AWAY)
        assert len(api.get("routines/").json()["results"]) == 2
        scheduler.wait_for_output("cannot work, and keeps trying.*lock")

    assert_it_carried_on(rig, scheduler)


@only_on_postgresql
def test_postgresql_restarted(tmp_path, django_db_blocker):
    with django_db_blocker.unblock(), ExitStack() as stack:
        cluster = stack.enter_context(new_postgres())
        up = stack.enter_context(ExitStack())
        up.enter_context(cluster.running())
        site = stack.enter_context(closing(Site(tmp_path, cluster.url)))
        site.serve("--no-scheduler")
        rig = stack.enter_context(rigged(site))
        scheduler = rig.scheduler()
        assert site.api.get("routines/").status_code == 200
        hold_work(rig)

        connection.close()
        up.close()
        rig.go()
        rig.wait_for_marks("ended", 2)
        scheduler.wait_for_output("cannot work, and keeps trying")
        page = site.client(cookies={"scheddesk_session": "x" * 32}).get("/")
        for answer in (site.api.get("routines/"), page):
            assert (answer.status_code, AWAY in answer.text) == (503, True)
        assert site.client().get("/healthz").json()["database"] == "down"
        up.enter_context(cluster.running())

        assert_it_carried_on(rig, scheduler)
        assert site.api.get("routines/").status_code == 200


@only_on_postgresql
def test_a_run_from_cron_does_not_wait_for_a_database_that_is_away(empty_site):
    nowhere = {"SCHEDDESK_DATABASE_URL": f"postgresql://tester@127.0.0.1:{free_port()}/none"}
    result = empty_site.run("runscheduler", "--once", env=nowhere, check=False)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert result.stderr.startswith("The database cannot be used")


@pytest.fixture
def full_disk(site):
    """`with full_disk(process)`: no room in the data folder or, where none can be mounted, in its files."""
    home, template = site.home, site.home.rename(site.folder / "template")
    home.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", home]
    mounted = subprocess.run(mount, capture_output=True).returncode == 0
    shutil.copytree(template, home, dirs_exist_ok=True)

    @contextmanager
    def filled(process):
        with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
            (home / "ballast").write_bytes(bytes(2**24))
        yield
        (home / "ballast").unlink()

    @contextmanager
    def limited(process):
        limit = psutil.Process(process.pid).rlimit
        limit(psutil.RLIMIT_FSIZE, (4096, psutil.RLIM_INFINITY))  # room for its log
        yield
        limit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))

    yield filled if mounted else limited
    if mounted:
        subprocess.run(["umount", "--lazy", home], check=True)


@only_on_sqlite
def test_a_full_disk(full_disk, rig):
    scheduler = rig.scheduler()
    hold_work(rig)

    with full_disk(scheduler):
        rig.go()
        rig.wait_for_marks("ended", 2)
        scheduler.wait_for_output("cannot work, and keeps trying.*disk")

    assert_it_carried_on(rig, scheduler)

"""The lifecycle rules, with real files and a running scheduler. Each test has a subfolder of one hot folder."""

import os
import re
from contextlib import ExitStack

import pytest

from tests.scheddesk.hotfolder.files import ONCE, chain, inner, job, node, order, params, write
from tests.site import WINDOWS, open_site, wait_for

FAR = '<run_time><at at="2099-01-01 09:00"/></run_time>'
DRIVEN = {"order": "yes", "stop_on_error": "no"}


@pytest.fixture(scope="module")
def served(site_template, tmp_path_factory):
    with ExitStack() as stack:
        site = open_site(tmp_path_factory.mktemp("site"), stack, site_template)
        site.serve()
        wait_for((site.home / "live").exists)
        yield site


class Folder:
    def __init__(self, site, name, scratch):
        self.api, self.name, self.scratch = site.api, name, scratch
        self.root = site.home / "live" / name

    def put(self, files):
        write(self.root, files)

    def file(self, path):
        found = self.api.get("hot-folder/", params={"path": f"{self.name}/{path}"}).json()["results"]
        return found[0] if found else {"state": None}

    def becomes(self, path, state):
        wait_for(lambda: self.file(path)["state"] == state, what=lambda: f"{state}, not {self.file(path)}")
        return self.file(path)

    def catches_up(self):
        """Wait until everything that was written before has been looked at."""
        name = f"zz{len(list(self.root.iterdir()))}.lock.xml"
        self.put({name: "<lock/>"})
        self.becomes(name, "active")

    def routine(self, path):
        return f"routines/{wait_for(lambda: self.file(path).get('routine'))}/"

    def tasks(self, routine):
        query = {"routine": routine.split("/")[1], "to": "2098-01-01T00:00Z"}
        return self.api.get("tasks/", params=query).json()["results"]

    def waits_for(self, routine, text):
        def found():
            return any(text in (task["waiting_for"] or "") for task in self.tasks(routine))

        wait_for(found, what=lambda: f"{text} in {self.tasks(routine)}")

    def says(self, text, gate=None):
        """A script that adds a line to the log, and may then wait for `open`."""
        if WINDOWS:
            text = re.sub(r"\$(\w+)", r"%\1%", text)
            pause = "ping -n 2 127.0.0.1 >nul"
            waiting = f'\n:wait\n{pause}\nif not exist "{self.scratch / gate}" goto wait' if gate else ""
            return f'>>"{self.scratch / "log"}" echo {text}{waiting}'
        waiting = f'\nuntil [ -e "{self.scratch}/{gate}" ]; do sleep 0.02; done' if gate else ""
        return f'echo "{text}" >> "{self.scratch}/log"{waiting}'

    def open(self, gate):
        (self.scratch / gate).touch()

    @property
    def log(self):
        file = self.scratch / "log"
        return file.read_text().splitlines() if file.exists() else []

    def logs(self, *lines):
        wait_for(lambda: self.log == list(lines), what=lambda: f"{lines}, not {self.log}")


@pytest.fixture
def folder(served, tmp_path):
    return Folder(served, tmp_path.name, tmp_path)


def test_a_job_a_chain_and_an_order_run_with_no_restart(folder):
    said = "$SCHEDULER_JOB_NAME $SCHEDULER_JOB_CHAIN $SCHEDULER_ORDER_ID $SCHEDULER_ORDER_STATE"
    script = folder.says(
        f"{said}: $SCHEDULER_PARAM_A $SCHEDULER_PARAM_B $SCHEDULER_PARAM_C $SCHEDULER_PARAM_D"
    )
    script += '\necho d=returned > "$SCHEDULER_RETURN_VALUES"'
    own = params({"a": "Grüße", "b": "job", "c": "job"})
    given = params({"b": "order", "two/c": "node", "d": "order"})
    folder.put(
        {
            "jobs/j.job.xml": (
                '<?xml version="1.0" encoding="ISO-8859-1"?>' + job(own, script, **DRIVEN)
            ).encode("latin-1"),
            "c.job_chain.xml": chain(
                node("one", "jobs/j"), node("two", f"/{folder.name}/jobs/j.job.xml"), node("end")
            ),
            "c,7.order.xml": order(given + '<run_time><period repeat="1"/></run_time>'),
        }
    )
    wait_for(lambda: folder.log[1:])
    assert folder.log[:2] == ["j c 7 one: Grüße order job order", "j c 7 two: Grüße order node returned"]

    folder.put({"c,7.order.xml": order('<run_time><period repeat="3600"/></run_time>')})
    routine = folder.routine("c,7.order.xml")
    wait_for(lambda: folder.api.get(routine).json()["description"].startswith("Every hour"))
    assert "repeat counts from the end" in folder.file("c,7.order.xml")["notes"][0]


def test_a_change_makes_a_version_and_a_touch_or_a_save_by_rename_does_not(folder):
    folder.put({"a.job.xml": job(FAR), "b.job.xml~": "junk"})
    routine = folder.routine("a.job.xml")
    os.utime(folder.root / "a.job.xml")
    (folder.root / "a.job.xml").rename(folder.root / "a.job.xml~")
    folder.put({"a.tmp": job(FAR)})
    (folder.root / "a.tmp").rename(folder.root / "a.job.xml")
    folder.catches_up()
    assert folder.api.get(routine).json()["version"] == 1
    assert folder.file("b.job.xml~")["state"] is None
    folder.put({"a.job.xml": job(FAR, script="echo other")})
    wait_for(lambda: folder.api.get(routine).json()["version"] == 2)


def test_bad_files_show_their_errors_and_the_last_good_object_stays(folder):
    folder.put({"a.job.xml": job(FAR, folder.says("good"))})
    routine = folder.routine("a.job.xml")
    folder.put({"a.job.xml": job(FAR)[:50], "new.job.xml": job(name="other")})
    assert "well-formed" in folder.becomes("a.job.xml", "error")["error"]
    new = folder.becomes("new.job.xml", "error")
    assert "does not agree" in new["error"]
    assert new["routine"] is None
    folder.api.post(f"{routine}run/", json={})
    folder.logs("good")
    folder.catches_up()
    events = folder.api.get("events/", params={"routine": routine.split("/")[1]}).json()["results"]
    assert [event["kind"] for event in events].count("file_error") == 1


def test_a_missing_lock_or_pool_makes_a_job_wait_and_both_change_at_once(folder):
    uses = '<lock.use lock="l" exclusive="no"/>' + ONCE
    folder.put({f"{name}.job.xml": job(uses, folder.says("ran", "go"), process_class="p") for name in "ab"})
    assert len(folder.becomes("a.job.xml", "waiting")["notes"]) == 2
    folder.put({"l.lock.xml": '<lock max_non_exclusive="1"/>'})
    folder.waits_for(folder.routine("a.job.xml"), f"pool “{folder.name}/p”, which does not exist")
    folder.put({"p.process_class.xml": '<process_class max_processes="1"/>'})
    folder.logs("ran")
    folder.put({"l.lock.xml": "<lock/>", "p.process_class.xml": "<process_class/>"})
    folder.logs("ran", "ran")

    folder.put({"l.lock.xml": None, "p.process_class.xml": None})
    folder.becomes("l.lock.xml", "removing")
    folder.becomes("p.process_class.xml", "removing")
    folder.open("go")
    folder.becomes("l.lock.xml", None)
    folder.becomes("p.process_class.xml", None)


def test_a_changed_job_takes_over_when_its_running_tasks_end(folder):
    folder.put({"a.job.xml": job(FAR, folder.says("old", "go"), tasks=2)})
    routine = folder.routine("a.job.xml")
    folder.api.post(f"{routine}run/", json={})
    folder.logs("old")
    folder.put({"a.job.xml": job(FAR, folder.says("new"), tasks=2)})
    folder.becomes("a.job.xml", "replacing")
    folder.api.post(f"{routine}run/", json={})
    folder.waits_for(routine, "which is closed")
    folder.open("go")
    folder.logs("old", "new")
    folder.becomes("a.job.xml", "active")


def test_a_changed_chain_takes_over_between_steps_and_a_missing_job_makes_orders_wait(folder):
    folder.put(
        {
            "a.job.xml": job("", folder.says("a", "go")),
            "old.job.xml": job("", folder.says("old")),
            "c.job_chain.xml": chain(node("1", "a"), node("2", "old")),
            "c,1.order.xml": order(),
        }
    )
    folder.logs("a")
    folder.put({"c.job_chain.xml": chain(node("0", "old"), node("1", "a"), node("2", "new"))})
    folder.becomes("c.job_chain.xml", "waiting")
    folder.open("go")
    folder.waits_for(
        folder.routine("c,1.order.xml"), "new.job.xml in the folder of job files, which is missing"
    )
    folder.put({"new.job.xml": job("", folder.says("new"))})
    folder.logs("a", "new")


def test_a_changed_order_applies_only_to_tasks_that_have_not_started(folder):
    folder.put(
        {
            "a.job.xml": job("", folder.says("$SCHEDULER_PARAM_V", "go")),
            "c.job_chain.xml": chain(node("1", "a"), node("2", "a")),
            "c,1.order.xml": order(params({"v": "old"}) + FAR),
        }
    )
    routine = folder.routine("c,1.order.xml")
    folder.api.post(f"{routine}run/", json={})
    folder.logs("old")
    folder.api.post(f"{routine}run/", json={})
    folder.put({"c,1.order.xml": order(params({"v": "new"}) + FAR)})
    wait_for(lambda: folder.api.get(routine).json()["version"] == 2)
    folder.open("go")
    folder.logs("old", "old", "new", "new")


def test_a_deleted_files_work_ends_first_its_history_is_kept_and_it_can_come_back(folder):
    content = job(ONCE, folder.says("ran", "go"), tasks=1)
    folder.put({"a.job.xml": content})
    folder.logs("ran")
    routine = folder.routine("a.job.xml")
    folder.api.post(f"{routine}run/", json={})
    folder.put({"a.job.xml": None})
    folder.becomes("a.job.xml", "removing")
    folder.open("go")
    folder.becomes("a.job.xml", None)
    assert [task["state"] for task in folder.tasks(routine)] == ["succeeded", "cancelled"]
    assert folder.api.get(routine).json()["archived"]

    folder.put({"a.job.xml": content})
    folder.logs("ran", "ran")
    assert folder.routine("a.job.xml") == routine
    assert folder.api.get(routine).json()["version"] == 2


def test_a_deleted_chain_lets_its_orders_finish_and_takes_no_new_ones(folder):
    folder.put(
        {
            "a.job.xml": job("", folder.says("$SCHEDULER_ORDER_ID $SCHEDULER_ORDER_STATE", "go"), tasks=2),
            "c.job_chain.xml": chain(node("x", "a"), node("y", "a")),
            "c,1.order.xml": order(),
            "c,2.order.xml": order(FAR),
        }
    )
    folder.logs("1 x")
    folder.put({"c.job_chain.xml": None, "c,1.order.xml": None})
    folder.becomes("c.job_chain.xml", "removing")
    folder.api.post(f"{folder.routine('c,2.order.xml')}run/", json={})
    folder.open("go")
    folder.becomes("c.job_chain.xml", None)
    folder.becomes("c,2.order.xml", "waiting")
    assert folder.log == ["1 x", "1 y"]


def test_an_outer_chain_waits_for_its_inner_one_which_is_removed_only_after_it(folder):
    folder.put(
        {
            "a.job.xml": job("", folder.says("$SCHEDULER_JOB_CHAIN")),
            "out.job_chain.xml": chain(node("1", "a"), inner("2", "in")),
            "out,1.order.xml": order(),
        }
    )
    folder.becomes("out.job_chain.xml", "waiting")
    folder.waits_for(folder.routine("out,1.order.xml"), "/in”, which does not exist")
    folder.put({"in.job_chain.xml": chain(node("1", "a"))})
    folder.logs("out", "in")
    folder.put({"in.job_chain.xml": None})
    assert "removed after the job chain" in folder.becomes("in.job_chain.xml", "removing")["notes"][0]
    folder.put({"out.job_chain.xml": None})
    folder.becomes("in.job_chain.xml", None)


def test_pausing_leaves_the_file_alone_and_an_admins_deletion_renames_it(folder, served):
    folder.put({"a.job.xml": job(FAR)})
    routine, operator = folder.routine("a.job.xml"), served.api_as("operator")
    operator.post(f"{routine}pause/", json={}).raise_for_status()
    operator.patch(routine, json={"max_attempts": 5}).raise_for_status()
    assert operator.delete(routine).status_code == 403
    folder.catches_up()
    shown = folder.api.get(routine).json()
    assert (shown["paused"], shown["max_attempts"], shown["archived"]) == (True, 5, False)
    folder.api.delete(routine).raise_for_status()
    folder.becomes("a.job.xml", None)
    assert (folder.root / "a.job.xml-REMOVED").read_text() == job(FAR)


def test_a_folder_that_cannot_be_read_removes_nothing_and_is_watched_again(folder, served):
    folder.put({"a.job.xml": job(FAR)})
    routine, live, away = folder.routine("a.job.xml"), served.home / "live", served.home / "away"
    live.rename(away)
    try:
        wait_for(lambda: folder.api.get("hot-folder/", params={"kind": "folder"}).json()["results"])
        assert folder.file("a.job.xml")["state"] == "active"
    finally:
        away.rename(live)
    folder.catches_up()
    assert not folder.api.get(routine).json()["archived"]


def test_once_reads_what_changed_during_downtime_before_its_first_tick(site, tmp_path):
    site.configure(hot_folder=str(site.folder / "jobs"))
    log = tmp_path / "log"
    every_second = job('<run_time repeat="1"/>', f'echo gone >> "{log}"')
    write(site.folder / "jobs", {"gone.job.xml": every_second, "a.job.xml": job(FAR)})
    site.run("runscheduler", "--once")
    log.unlink(missing_ok=True)
    write(site.folder / "jobs", {"gone.job.xml": None, "a.job.xml": job(ONCE, f'>>"{log}" echo changed')})
    site.run("runscheduler", "--once")
    assert log.read_text() == "changed\n"

import pytest

from tests.office import FAILURE, SUCCESS, at


def task(routine, moment):
    return f"routines/{routine.pk}/tasks/{int(at(moment).timestamp())}/"


def test_a_planned_task_answers_and_so_does_a_done_one(office, api):
    routine = office.routine(parameters={"region": "north"})
    planned = api.get(task(routine, "03-02 06:00"))
    expected = {
        "id": "1803967200",
        "routine": routine.pk,
        "scheduled_for": "2027-03-02T06:00:00Z",
        "period_start": "2027-03-01T06:00:00Z",
        "period_end": "2027-03-02T06:00:00Z",
        "run_at": "2027-03-02T06:00:00Z",
        "state": "planned",
        "version": 1,
        "parameters": {"region": "north"},
        "attempts": 0,
        "message": "",
        **dict.fromkeys(("completed_at", "event", "waiting_for")),
    }
    assert planned.items() >= expected.items()
    office.work_until("03-02 07:00")
    done = api.get(task(routine, "03-02 06:00"))
    assert (done["state"], done["attempts"], done["message"]) == ("succeeded", 1, "done")
    assert api.get(f"events/{done['event']}/").items() >= {"kind": "succeeded", "task": done["id"]}.items()
    assert api.all(task(routine, "03-02 06:00") + "events/", "kind") == ["started", "succeeded"]
    assert api.all(task(routine, "03-02 06:00") + "runs/", "state") == ["succeeded"]
    api.get(task(routine, "03-02 06:01"), 404)


def test_a_waiting_task_says_why(office, api):
    routine = office.routine()
    office.outage_until("03-01 07:00")
    assert api.get(task(routine, "03-01 06:00"))["waiting_for"] == "No scheduler is running."


def test_pages_give_each_task_once_oldest_first(office, api):
    routines = [office.routine(name, "hourly") for name in "ABC"]
    office.work_until("03-01 03:30")
    api.post(f"routines/{routines[0].pk}/run/", {"run_at": "2027-03-01T05:00Z"}, 201)
    office.outage_until("03-01 06:30")
    whole = api.get("tasks/?to=2027-03-01T09:00:00Z")
    places = [(each["scheduled_for"], each["routine"], each["id"]) for each in whole["results"]]
    assert (len(places), places, whole["next"]) == (28, sorted(places), None)
    assert api.all("tasks/?to=2027-03-01T09:00:00Z&limit=2") == whole["results"]


@pytest.mark.parametrize(
    ("query", "days"),
    [
        ("", "123"),
        ("state=failed", "2"),
        ("state=failed,succeeded&from=&to=", "123"),
        ("state=failed&state=planned&to=2027-03-05", "245"),
        ("from=2027-03-02T06:00:00&to=2027-03-03T06:00:00", "23"),
        ("from=2027-03-02T06:00:00+01:00&to=2027-03-03T05:59:59%2B01:00", "2"),
        ("from=2027-03-02T05:00:00.001Z", "3"),
        ("from=0001-01-01T00:00:00+14:00&to=9999-12-31T23:59:59-12:00&state=succeeded", "13"),
    ],
)
def test_filters(office, api, query, days):
    routine = office.routine(timezone="Europe/Berlin", max_attempts=1)
    office.routine("Another")
    office.work_until("03-03 12:00", lambda claim: FAILURE if office.now.day == 2 else SUCCESS)
    times = api.all(f"tasks/?routine={routine.pk}&{query}", "scheduled_for")
    assert "".join(time[9] for time in times) == days


@pytest.mark.parametrize(
    "query",
    ["state=done", "routine=99", "routine=x", "from=monday", "limit=0", "cursor=x", "routine_id=1", "to=%00"],
)
@pytest.mark.parametrize("path", ["tasks", "events", "runs"])
def test_a_bad_query_is_named(db, api, path, query):
    assert list(api.get(f"{path}/?{query}", 400)) == [query.partition("=")[0]]


def test_a_moved_task_is_an_adhoc_until_it_is_settled(office, api):
    routine = office.routine(timezone="Europe/Berlin")
    path = task(routine, "03-05 05:00")
    body = {
        "run_at": "2027-03-01T03:00:00",
        "parameters": {"region": "south"},
        "version": 1,
        "message": "Early",
    }
    assert api.post(f"{path}reschedule/", body | {"dry_run": True}) == {"count": 1}
    assert api.all("adhocs/") == []
    moved = api.post(f"{path}reschedule/", body)
    assert (moved["run_at"], moved["scheduled_for"]) == ("2027-03-01T02:00:00Z", "2027-03-05T05:00:00Z")
    assert api.all("adhocs/") == [moved]
    office.work_until("03-01 03:00")
    assert api.all("adhocs/") == []
    [entry] = api.all("checklist/")
    assert (entry["parameters"], entry["adhoc"]["message"]) == ({"region": "south"}, "Early")


def test_each_action_answers_with_the_task_or_409(office, api):
    routine = office.routine(max_attempts=1)
    office.work_until("03-01 07:00", FAILURE)
    path = task(routine, "03-01 06:00")
    api.patch(f"routines/{routine.pk}/", {"parameters": {"region": "east"}})
    assert api.post(f"{path}invalidate/", status=409)["code"] == "wrong_state"
    assert "version" in api.post(f"{path}retry/", {"version": 3}, 400)
    assert (
        api.post(f"{path}retry/", {"version": "latest"}).items() >= {"state": "waiting", "version": 2}.items()
    )
    office.tick()
    api.post(f"{path}reschedule/", {"run_at": "2027-03-09"}, 409)
    done = api.post(f"{path}mark-done/", {"message": "By hand"})
    assert (done["state"], done["message"], done["settled_by"]) == (
        "marked_done",
        "By hand",
        "operator (token)",
    )
    api.post(f"{path}cancel/", status=409)
    assert api.post(f"{path}invalidate/", {"version": "1"})["version"] == 1
    assert api.post(f"{path}cancel/", {"message": None})["state"] == "cancelled"


def test_the_checklist_starts_at_the_window(office, api):
    office.routine()
    office.work_until("03-03 12:00")
    assert api.put("window/", {"start": "2027-03-03"})["start"] == "2027-03-03T00:00:00Z"
    assert len(api.all("checklist/")) == 1
    assert len(api.all("checklist/?from=2027-03-01")) == 3
    assert api.all("checklist/?state=failed") == []


def test_a_range_is_counted_first_and_then_invalidated(office, api):
    first, second = office.routine("A", "hourly"), office.routine("B", "hourly", timezone="Asia/Tokyo")
    office.outage_until("03-04 00:30")
    office.restart()
    api.post("tasks/bulk/", {"action": "mark-done", "routines": [first.pk, second.pk]})
    api.patch(f"routines/{first.pk}/", {"parameters": {"region": "east"}})
    body = {"action": "invalidate", "routines": [first.pk, second.pk], "to": "2027-03-03T00:00"}
    assert api.post("tasks/bulk/", body) == {"count": 0}
    body |= {"states": ["marked_done"], "version": {str(first.pk): 2}}
    assert api.post("tasks/bulk/", body | {"dry_run": True}) == {"count": 48 + 39}
    del body["to"]
    assert api.post("tasks/bulk/", body, 409) == {"code": "confirm_needed", "count": 144}
    assert "version" in api.post("tasks/bulk/", body | {"version": 1, "confirm": True}, 400)
    assert api.all("tasks/?state=waiting") == []
    assert api.post("tasks/bulk/", body | {"confirm": True}) == {"count": 144}
    versions = {(each["routine"], each["version"]) for each in api.all("tasks/?state=waiting")}
    assert versions == {(first.pk, 2), (second.pk, 1)}


def test_a_bulk_retry_or_move_takes_only_the_states_asked_for(office, api):
    failed, retrying = office.routine("A", max_attempts=1), office.routine("B", retry_delay=86400)
    office.work_until("03-01 07:00", FAILURE)
    both = {"routines": [failed.pk, retrying.pk]}
    move = both | {"action": "reschedule", "shift": 60, "dry_run": True}
    assert [api.post("tasks/bulk/", move | {"states": states})["count"] for states in ([], "failed")] == [
        2,
        1,
    ]
    assert api.post("tasks/bulk/", both | {"action": "retry", "states": ["failed"]}) == {"count": 1}
    assert api.all("tasks/", "state") == ["waiting", "retrying"]


def test_a_selection_is_moved_and_a_range_backfilled(office, api):
    routine = office.routine()
    chosen = [{"routine": each["routine"], "id": each["id"]} for each in api.all("tasks/?to=2027-03-03")[::2]]
    assert api.post("tasks/bulk/", {"action": "reschedule", "tasks": chosen, "shift": 3600}) == {"count": 2}
    assert [time[11:13] for time in api.all("tasks/?to=2027-03-03", "run_at")] == ["07", "06", "07"]
    body = {"action": "backfill", "routines": [routine.pk], "from": "2027-02-26", "to": "2027-02-27"}
    assert api.post("tasks/bulk/", body) == {"count": 2}
    assert len(office.work()) == 2


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"action": "explode"}, "action"),
        ({"routines": None}, "routines"),
        ({"routines": []}, "routines"),
        ({"routines": [999999]}, "routines"),
        ({"states": ["succeeded"]}, "states"),
        ({"run_at": "2027-03-01"}, "run_at"),
        ({"from": "2027-03-02", "to": "2027-03-01"}, "to"),
        ({"action": "retry", "version": {"999999": 1}}, "version"),
        ({"action": "backfill"}, "from"),
        ({"routines": None, "tasks": [{"routine": 999999, "id": "1"}]}, "tasks"),
    ],
)
def test_a_bad_bulk_request_is_named(office, api, change, field):
    body = {"action": "cancel", "routines": [office.routine().pk]} | change
    assert list(api.post("tasks/bulk/", body, 400)) == [field]


def test_held_tasks_are_listed_and_released(office, api):
    routine = office.routine(catch_up="ask")
    office.outage_until("03-03 12:00")
    office.restart()
    assert office.work() == []
    assert api.all("tasks/?held=true", "held") == ["missed"] * 3
    assert (
        api.post("tasks/bulk/", {"action": "release", "routines": routine.pk, "together": True})["count"] == 3
    )
    assert len(office.work()) == 1


def test_invalidating_can_take_what_was_built_on_a_task(office, api):
    load = office.routine()
    office.routine("Report", "daily at 7:00", after=[load.pk])
    office.work_until("03-02 12:00")
    path = task(load, "03-02 06:00") + "invalidate/"
    assert api.post(path, {"with_dependents": True, "dry_run": True}) == {"count": 2}
    api.post(path, {"with_dependents": True})
    assert api.all("tasks/?state=waiting", "routine_name") == ["Load sales", "Report"]

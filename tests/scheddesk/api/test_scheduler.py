def test_it_tells_who_is_alive_and_what_runs(office, viewer):
    office.routine()
    office.set_clock("03-02 07:00")
    office.tick()
    shown = viewer.get("scheduler/")
    assert shown.items() >= {"alive": True, "paused": False, "standby": [], "waiting": 1}.items()
    assert shown["active"]["host"] == "office"
    assert shown["running"] == viewer.all("tasks/?state=running") != []
    office.outage_until("03-02 08:00")
    assert viewer.get("scheduler/").items() >= {"alive": False, "active": None}.items()


def test_a_paused_scheduler_starts_nothing(office, admin):
    office.routine()
    assert admin.post("scheduler/pause/")["paused"] is True
    office.set_clock("03-01 07:00")
    assert office.tick() == []
    assert admin.post("scheduler/resume/")["paused"] is False
    assert len(office.tick()) == 1


def test_moving_the_window_back_is_guarded_against_a_flood(office, api):
    office.routine(schedule="hourly", first_run="02-01 00:00")
    office.work()
    before = {"start": "2027-03-01T00:00:00Z", "end": "2027-03-01T01:00:00Z"}
    move = {"start": "2027-02-22T00:00:00Z"}
    assert api.put("window/", move | {"dry_run": True}) == {"count": 168}
    assert api.put("window/", move, 409) == {"code": "confirm_needed", "count": 168}
    assert api.get("window/") == before
    assert api.put("window/", before | move | {"confirm": True}) == before | move | {"count": 168}
    assert "start" in api.put("window/", {"start": "9999-01-01"}, 400)

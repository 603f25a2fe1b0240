import sys

from checklist.models import Run
from tests.site import wait_for

SCRIPT = (
    "import os, sys; print(sys.argv[1]); open(os.environ['SCHEDDESK_OUTPUT_DIR'] + '/a.txt', 'w').write('hi')"
)


def test_a_command_is_tried_outside_the_books(transactional_db, admin):
    admin.create("commands/", name="load", argv=[sys.executable, "-c", SCRIPT, "{period_start:%Y-%m-%d}"])
    assert "parameters" in admin.post("trials/", {"module": "command"}, 400)
    trial = admin.create("trials/", module="command", parameters={"command": "load"}, period_end="2027-03-05")
    path = f"trials/{trial['id']}/"
    wait_for(lambda: admin.get(path)["finished_at"])
    ended = admin.get(path)
    assert (ended["state"], ended["output"].strip()) == ("succeeded", "2027-03-04")
    assert admin.client.get(ended["files"][0]["url"]).getvalue() == b"hi"
    assert not Run.objects.exists()


def test_a_connection_is_tested(admin, tmp_path):
    made = admin.create("connections/", name="sales", url=f"sqlite:///{tmp_path / 'sales.db'}")
    assert admin.post(f"connections/{made['id']}/test/")["works"] is False
    (tmp_path / "sales.db").touch()
    assert admin.post(f"connections/{made['id']}/test/")["works"] is True

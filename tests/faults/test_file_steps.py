"""The scheduler is killed inside each step that works on files."""

from scheddesk.modules.places.models import Place
from tests.faults.rig import rig  # noqa: F401
from tests.site import KILLED

FILES = {f"{name}.csv": name.encode() * 3 * 2**20 for name in "abc"}
STEPS = [
    ("get-files", {"place": "in", "then": "delete", "settle": 0, "at_least": 3}),
    ("zip", {}),
    ("unzip", {}),
    ("put-files", {"place": "out"}),
    ("delete-files", {"place": "old", "pattern": "*", "older_than_days": 0}),
]
# In turn: the step that is running, and the call of which method ends with the kill.
KILLS = [
    ("get-files", "Meter.__call__", 2),  # half of the first file is copied
    ("get-files", "Storage.require_writable", 1),  # it is copied, and not deleted
    ("get-files", "Storage.delete", 2),  # the second is deleted
    ("get-files", "Storage.delete", 1),  # all are deleted, and the step has not reported
    ("zip", "Meter.__call__", 5),
    ("unzip", "Meter.__call__", 5),
    ("put-files", "Meter.__call__", 5),
    ("put-files", "Storage.rename", 1),
    ("delete-files", "Storage.delete", 1),
]
PRELUDE = """
from scheddesk.modules.files.step import FileStep, Meter
from scheddesk.modules.places.storage import Storage
running, calls, dispatch, method = [], [], FileStep.dispatch, {1}
def noting(self, *args):
    running.append(self.name)
    dispatch(self, *args)
def killing(*args, **options):
    method(*args, **options)
    calls.append(running[-1])
    if calls.count({0!r}) == {2}:
        os.kill(os.getpid(), 9)
FileStep.dispatch, {1} = noting, killing
"""


def test_no_file_is_lost_or_seen_by_halves(rig):  # noqa: F811
    folders = {name: rig.site.folder / name for name in ("in", "out", "old")}
    for name, folder in folders.items():
        folder.mkdir()
        Place.objects.create(name=name, path=str(folder), writable=True)
    for name, content in FILES.items():
        (folders["in"] / name).write_bytes(content)
        (folders["old"] / name).touch()
    steps = [{"name": module, "module": module, "parameters": parameters} for module, parameters in STEPS]
    rig.routine("files", module="chain", parameters={"steps": steps}, safe_to_repeat=True, max_attempts=20)

    for kill in KILLS:
        scheduler = rig.launch(prelude=PRELUDE.format(*kill))
        assert scheduler.wait(60) == KILLED, (kill, scheduler.output)
        assert all(file.read_bytes() == FILES[file.name] for file in folders["out"].glob("*.csv"))
    rig.scheduler()
    rig.wait_for_states("files", "succeeded")

    assert {file.name: file.read_bytes() for file in folders["out"].iterdir()} == FILES
    assert [*folders["in"].iterdir(), *folders["old"].iterdir()] == []

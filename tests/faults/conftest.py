from tests.faults.rig import rig  # noqa: F401

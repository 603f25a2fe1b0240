"""Checks that need Windows, or Wine. They are not part of the suite: `make wine` runs them."""

from tests.faults.rig import rig  # noqa: F401
from tests.jobs import run_home  # noqa: F401

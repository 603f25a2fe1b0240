from tests.jobs import run_home  # noqa: F401

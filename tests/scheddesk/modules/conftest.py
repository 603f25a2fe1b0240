import pytest

from tests.jobs import run_home  # noqa: F401
from tests.servers import postgres_url, redis_url  # noqa: F401


@pytest.fixture(autouse=True)
def _in_a_home_of_its_own(request):
    request.getfixturevalue("run_home")

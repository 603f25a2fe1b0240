import pytest

from scheddesk.hotfolder import doubts, sync
from tests.scheddesk.hotfolder.files import Live


@pytest.fixture
def live(office, home, monkeypatch):
    monkeypatch.setattr(doubts, "GRACE_SECONDS", 0)
    monkeypatch.setattr(sync, "BREATHER_SECONDS", 0)
    return Live(home / "live")

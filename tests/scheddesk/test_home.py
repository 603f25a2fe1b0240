"""Demo data never enters a real data folder."""

import os

import platformdirs
import pytest

from scheddesk.conf.config import SettingsError
from scheddesk.conf.home import enter_demo_home, find_home, is_demo


@pytest.fixture
def environ(monkeypatch, tmp_path):
    names = ["HOME", "USERPROFILE", "XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"]
    user = dict.fromkeys(names, str(tmp_path / "user"))
    monkeypatch.setattr(os, "environ", user)
    return user


def test_by_default_the_demo_has_a_folder_of_its_own(environ):
    real = find_home()
    enter_demo_home()
    assert (find_home().name, is_demo(find_home()), real.exists()) == ("scheddesk-demo", True, False)


def test_an_empty_folder_becomes_the_demos_and_stays_so(environ, home):
    environ["SCHEDDESK_HOME"] = str(home)
    for _ in range(2):
        enter_demo_home()
        assert (find_home(), is_demo(home)) == (home, True)


def test_a_real_folder_is_left_alone(environ, home):
    (home / "scheddesk.toml").touch()
    environ |= {"SCHEDDESK_HOME": str(home), "SCHEDDESK_SMTP_HOST": "mail"}
    enter_demo_home()
    assert (find_home().name, "SCHEDDESK_SMTP_HOST" in environ) == ("scheddesk-demo", False)
    assert [path.name for path in home.iterdir()] == ["scheddesk.toml"]


def test_a_real_database_and_its_empty_folder_are_left_alone(environ, home):
    environ |= {"SCHEDDESK_HOME": str(home), "SCHEDDESK_DATABASE_URL": "postgresql://127.0.0.1/books"}
    enter_demo_home()
    assert ("SCHEDDESK_DATABASE_URL" in environ, list(home.iterdir())) == (False, [])


def test_real_work_under_the_demos_name_is_left_alone(environ):
    (platformdirs.user_data_path("scheddesk-demo", False) / "keys").mkdir(parents=True)
    with pytest.raises(SettingsError, match="is not a demo folder"):
        enter_demo_home()

import re
from datetime import UTC, datetime

import pytest

from checklist.models import Event
from scheddesk.accounts.models import Person, Token
from tests.conftest import PASSWORD
from tests.pages import Page, read, send

ADA = {"username": "ada", "role": "admin", "is_active": "on"}


def events():
    return list(Event.objects.values_list("actor", "message"))


def test_only_admins_manage_people_and_tokens(operator_client, person):
    me = person("operator").pk
    for page in (
        "",
        "people/",
        "people/new/",
        f"people/{me}/",
        f"people/{me}/remove/",
        "tokens/",
        "tokens/new/",
    ):
        assert operator_client.get(f"/settings/{page}").status_code == 403
        assert operator_client.post(f"/settings/{page}").status_code == 403
    assert operator_client.post("/settings/tokens/1/revoke/").status_code == 403


def test_a_person_is_added_changed_and_removed_in_the_event_log(admin_client):
    admin_client.post(
        "/settings/people/new/", {"username": "Ben", "role": "viewer", "new_password": PASSWORD}
    )
    ben = Person.objects.get(username="ben")
    admin_client.post(
        f"/settings/people/{ben.pk}/", {"username": "ben", "role": "operator", "is_active": "on"}
    )
    ben.refresh_from_db()
    assert ben.check_password(PASSWORD)
    admin_client.post(f"/settings/people/{ben.pk}/remove/")
    assert events() == [
        ("ada", "Added ben as viewer"),
        ("ada", "Changed ben: role viewer → operator"),
        ("ada", "Removed ben"),
    ]


def test_a_name_cannot_be_taken_twice(admin_client):
    response = admin_client.post("/settings/people/new/", ADA | {"username": "ADA", "new_password": PASSWORD})
    assert response.context["form"].errors == {"username": ["Someone already has this user name."]}


@pytest.mark.parametrize(
    ("page", "data"), [("", ADA | {"role": "viewer"}), ("", ADA | {"is_active": ""}), ("remove/", {})]
)
def test_the_last_admin_stays(admin_client, person, page, data):
    address = f"/settings/people/{person('admin').pk}/{page}"
    assert "This is the last admin" in admin_client.post(address, data).text
    assert (Person.objects.admins().count(), events()) == (1, [])
    Person.objects.create(username="grace", role="admin")
    assert admin_client.post(address, data).status_code == 302
    assert Person.objects.admins().get().username == "grace"


def test_someone_who_may_not_log_in_is_out_at_once(admin_client, viewer_client, person):
    admin_client.post(f"/settings/people/{person('viewer').pk}/", {"username": "vera", "role": "viewer"})
    assert viewer_client.get("/me/").status_code == 302


def test_a_token_is_shown_once_and_lasts_through_its_last_day(admin_client):
    admin_client.cookies["timezone"] = "Asia%2FTokyo"
    data = {"name": "<b>erp</b>", "role": "viewer", "expires_at": "2099-01-31"}
    secret = re.search(r"scheddesk_[0-9a-f]{64}", admin_client.post("/settings/tokens/new/", data).text)[0]
    token = Token.objects.get(digest=Token.digest_of(secret))
    assert token.expires_at == datetime(2099, 1, 31, 14, 59, 59, tzinfo=UTC)
    page = admin_client.get("/settings/tokens/").text
    assert secret not in page
    assert "&lt;b&gt;erp" in page
    assert "<b>erp" not in page
    for _ in range(2):
        admin_client.post(f"/settings/tokens/{token.pk}/revoke/")
    assert [message.split()[0] for _by, message in events()] == ["Created", "Revoked"]


@pytest.mark.parametrize("day", ["2020-01-01", "9999-12-31", "0001-01-01"])
def test_a_token_needs_a_last_day_ahead(admin_client, day):
    response = admin_client.post(
        "/settings/tokens/new/", {"name": "erp", "role": "viewer", "expires_at": day}
    )
    assert list(response.context["form"].errors) == ["expires_at"]
    assert (Token.objects.count(), events()) == (0, [])


def test_the_second_of_two_admins_editing_a_person_is_told(admin_client, person):
    otto = Person.objects.filter(pk=person("operator").pk)
    url = f"/settings/people/{otto.get().pk}/"
    mine = read(admin_client, url)
    otto.update(last_login=datetime(2027, 3, 1, tzinfo=UTC), theme="dark")
    assert send(admin_client, url, {"role": "viewer"}, page=mine).status_code == 302

    told = Page(send(admin_client, url, {"name": "Otto Berg"}, page=mine))

    assert "Someone else changed this" in told.text
    assert (otto.get().name, otto.get().role) == ("", "viewer")
    send(admin_client, url, page=told)
    assert otto.get().name == "Otto Berg"

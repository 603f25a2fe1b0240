from tests.conftest import PASSWORD


def test_a_person_is_added_changed_and_removed(admin, client):
    assert "password" in admin.post("people/", {"username": "ann"}, 400)
    assert "password" in admin.post("people/", {"username": "ann", "password": "1234"}, 400)
    ann = admin.create("people/", username="Ann", password=PASSWORD)
    assert (ann["username"], ann["role"], "password" in ann) == ("ann", "viewer", False)
    assert "username" in admin.post("people/", {"username": "ANN", "password": PASSWORD}, 400)
    path = f"people/{ann['id']}/"
    admin.patch(path, {"is_active": False})
    assert admin.patch(path, {"is_active": None})["is_active"] is False
    admin.patch(path, {"password": f"{PASSWORD}!", "role": "operator", "is_active": True})
    assert client.post("/login/", {"username": "ann", "password": f"{PASSWORD}!"}).status_code == 302
    admin.delete(path)
    assert admin.all("people/") == []
    assert len(admin.all("events/?actor=admin (token)")) == 4


def test_the_last_admin_stays(admin, person):
    path = f"people/{person('admin').pk}/"
    assert "last admin" in admin.delete(path, 400)["non_field_errors"][0]
    admin.patch(path, {"role": "viewer"}, 400)
    assert admin.get(path)["role"] == "admin"


def test_a_token_is_shown_once_and_can_be_revoked(admin, nobody):
    assert "expires_at" in admin.post("tokens/", {"name": "ERP", "expires_at": "2020-01-01"}, 400)
    made = admin.create("tokens/", name="ERP", role="viewer", expires_at="2199-01-01")
    nobody.client.credentials(HTTP_AUTHORIZATION=f"Bearer {made['token']}")
    nobody.get("routines/")
    shown = admin.get(f"tokens/{made['id']}/")
    assert "token" not in shown
    assert shown["last_used_at"].endswith("Z")
    admin.delete(f"tokens/{made['id']}/")
    nobody.get("routines/", 401)

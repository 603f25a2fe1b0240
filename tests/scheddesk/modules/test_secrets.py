import base64
import re

import pytest
from cryptography.fernet import Fernet
from django.core import serializers
from django.core.exceptions import ValidationError
from django.db import connection
from django.forms import modelform_factory

from routines.dispatch import SetupError, registry
from scheddesk.common.masking import Mask, credentials_in
from scheddesk.definitions.kinds import KINDS
from scheddesk.modules.encryption import KEY_FILE
from scheddesk.modules.secrets.models import Secret
from tests.site import WINDOWS

pytestmark = pytest.mark.django_db

SecretForm = modelform_factory(Secret, fields=["name", "value"])


@pytest.fixture
def secret():
    return Secret.objects.create(name="erp", value="hunter2")


def test_it_is_encrypted_in_the_database_and_in_dumps(secret, run_home):
    with connection.cursor() as cursor:
        cursor.execute("SELECT value FROM modules_secret")
        assert "hunter2" not in cursor.fetchone()[0]
    dump = serializers.serialize("json", [secret])
    assert "hunter2" not in dump
    secret.delete()
    next(serializers.deserialize("json", dump)).save()
    assert Secret.reveal("erp") == "hunter2"
    assert WINDOWS or (run_home / "keys" / KEY_FILE).stat().st_mode & 0o777 == 0o600


def test_a_form_never_shows_it_and_keeps_it_when_left_empty(secret):
    assert "hunter2" not in f"{SecretForm(instance=secret)}{SecretForm({'value': 'hunter2'})}"
    SecretForm({"name": "renamed", "value": ""}, instance=secret).save()
    assert Secret.reveal("renamed") == "hunter2"
    assert list(SecretForm({"name": "new", "value": ""}).errors) == ["value"]


def test_a_new_key_on_top_leaves_old_values_readable(secret, run_home):
    keys = run_home / "keys" / KEY_FILE
    keys.write_bytes(Fernet.generate_key() + b"\n" + keys.read_bytes())
    assert Secret.reveal("erp") == "hunter2"


def test_a_lost_key_is_named_and_destroys_nothing(secret, run_home):
    keys = run_home / "keys" / KEY_FILE
    kept = keys.rename(run_home / "kept")
    with pytest.raises(SetupError, match=KEY_FILE):
        Secret.reveal("erp")
    SecretForm({"name": "erp", "value": ""}, instance=Secret.objects.get()).save()
    kept.replace(keys)
    assert Secret.reveal("erp") == "hunter2"


def test_a_secret_is_masked_as_programs_print_it():
    mask = Mask(['p@ss "wörd"', "-----BEGIN-----\nAAAABBBBCCCC\n"])
    assert mask.text(r"p%40ss+%22w%C3%B6rd%22 p@ss \"w\u00f6rd\" AAAABBBBCCCC") == "*** *** ***"


def test_the_passwords_in_a_url_are_found():
    assert {"p%40ss", "p@ss"} <= credentials_in("postgresql://u:p%40ss@db/x")
    assert "word" in credentials_in("postgresql://u:pass@word@db/x")
    assert "s3cret" in credentials_in("mssql+pyodbc:///?odbc_connect=UID%3Du%3BPWD%3Ds3cret%3B")


@pytest.mark.parametrize(
    "kind", [kind for kind in KINDS.values() if kind.others_see != "everything"], ids=lambda kind: kind.slug
)
def test_every_kind_makes_a_form_and_refuses_nonsense_cleanly(kind):
    form = modelform_factory(kind.model, fields=kind.fields)({})
    assert kind.fields[0] == "name" and "name" in form.errors and str(form)
    for nonsense in (None, 5, [[]], {"a": None}):
        structured = [
            field.name for field in kind.model._meta.fields if field.get_internal_type() == "JSONField"
        ]
        with pytest.raises(ValidationError):
            kind.model(name="x", **dict.fromkeys(structured, nonsense)).full_clean()
    if kind.module:
        module = registry.find(kind.module)
        assert list(module.parameter_form({}).base_fields) == [module.chooser]


@pytest.mark.parametrize("user", ["al", "ann", "otto"])
def test_a_secret_is_masked_in_a_basic_login_and_in_utf_16(user):
    mask = Mask(["correct-horse"])
    login = base64.b64encode(f"{user}:correct-horse".encode()).decode()
    assert re.fullmatch(r"Basic .{4,7}\*\*\*.{,3}", mask.text(f"Basic {login}"))
    assert mask.text("correct-horse".encode("utf-16-le").decode()) == "***"

"""Fixtures for every test: a clean data folder, and a person and a token for each role."""

import gc

import pytest
from django.conf import settings as django_settings
from django.test import Client
from rest_framework.test import APIClient

from scheddesk.accounts.models import Person, Token

pytest_plugins = ["tests.office", "tests.site", "tests.file_servers", "tests.windows.left_out"]

PASSWORD = "ledger-closes-friday"
NAMES = {"member": "mia", "viewer": "vera", "operator": "otto", "admin": "ada"}


def pytest_collection_finish():
    # What is loaded by now stays, and walking it in every garbage collection would slow each test.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """settings.HOME: an empty folder for this test alone."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setattr(django_settings, "HOME", folder)
    return folder


@pytest.fixture
def person(db):
    """person("operator") is otto, whose password is PASSWORD. The others are mia, vera and ada."""

    def get(role):
        found = Person.objects.filter(username=NAMES[role]).first()
        if found is None:
            found = Person(username=NAMES[role], role=role)
            found.set_password(PASSWORD)
            found.save()
        return found

    return get


@pytest.fixture
def client_as(person):
    """client_as(role) is a logged-in browser. pytest-django's `client` is nobody."""

    def log_in(role):
        client = Client()
        client.force_login(person(role), "django.contrib.auth.backends.ModelBackend")
        return client

    return log_in


@pytest.fixture
def api_as(db):
    """api_as(role) sends JSON with a token that is named after its role. api_as(None) has no token."""

    def connect(role):
        client = APIClient()
        client.default_format = "json"
        if role:
            # Not made by the action, so that a test's Event Log holds only what the test did.
            secret = f"test-token-{role}"
            fields = {"name": role, "role": role, "ending": secret[-4:], "created_at": "2020-01-01T00:00Z"}
            Token.objects.get_or_create(digest=Token.digest_of(secret), defaults=fields)
            client.credentials(HTTP_AUTHORIZATION=f"Bearer {secret}")
        return client

    return connect


@pytest.fixture
def viewer_client(client_as):
    return client_as("viewer")


@pytest.fixture
def operator_client(client_as):
    return client_as("operator")


@pytest.fixture
def admin_client(client_as):
    return client_as("admin")


@pytest.fixture
def viewer_api(api_as):
    return api_as("viewer")


@pytest.fixture
def operator_api(api_as):
    return api_as("operator")


@pytest.fixture
def admin_api(api_as):
    return api_as("admin")

"""HTTPS with a certificate that `serve` makes. The servers listen everywhere; clients use only 127.0.0.1."""

import hashlib
import re
import shutil
import socket
import ssl
import subprocess
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest
from django.core.management import CommandError

from routines.dispatch import Program
from scheddesk.conf.addresses import callback_url, pinned_key, without_own_certificate
from scheddesk.scheduler.context import JobContext
from scheddesk.scheduler.plans import spec_of
from scheddesk.server import certificate, https
from tests.conftest import PASSWORD
from tests.jobs import Watched
from tests.scheddesk.server.test_serve import submit
from tests.site import WINDOWS, require, wait_for

# The callback URL has the machine's name, which --connect-to leads to 127.0.0.1.
CALLS_BACK = """
from checklist.actions.adhocs import run_now
from checklist.actions.routines import create_routine
script = 'curl -fsS --noproxy "*" --connect-to ::127.0.0.1:'
script += ' -d status=success -d message=heard "$SCHEDDESK_CALLBACK_URL"'
Command.objects.create(name="calls", script=script)
fields = {"name": "Calls", "module": "command", "parameters": {"command": "calls"}, "schedule": "manual"}
run_now(create_routine(fields, by=Actor("test")).routine, by=Actor("test"))
"""


def test_beyond_loopback_serve_speaks_https_and_a_plain_curl_still_calls_back(site):
    require(shutil.which("curl"), "curl")
    site.configure(workers=3)
    site.python(CALLS_BACK)
    serving = site.serve("--host", "0.0.0.0")
    assert f"running at https://{socket.gethostname()}:{site.port}/" in serving.output
    served = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate(("127.0.0.1", site.port)))
    assert hashlib.sha256(served).digest().hex(":").upper() in serving.output
    assert "PRIVATE" not in (site.home / "certificate.pem").read_text()

    trust = ssl.create_default_context(cafile=site.home / "certificate.pem")
    trust.verify_flags |= ssl.VERIFY_X509_STRICT
    secure = f"https://127.0.0.1:{site.port}"
    # curl takes the pin that a command on another machine is given.
    pin = site.python("from scheddesk.conf.addresses import pinned_key; print(pinned_key())")
    subprocess.run(["curl", "-sSk", "--noproxy", "*", "--pinnedpubkey", pin, f"{secure}/healthz"], check=True)
    browser, link = site.client(base_url=secure, verify=trust), re.search(r"/setup/\S+", serving.output)[0]
    response = submit(browser, link, username="ada", password1=PASSWORD, password2=PASSWORD)
    assert response.status_code == 302
    assert all(cookie.secure for cookie in browser.cookies.jar if cookie.name != "messages")
    assert (
        "Strict-Transport-Security" not in response.headers
    )  # it would forbid accepting the next certificate

    old = site.client().get("/routines/?q=M%C3%A4rz")
    assert (old.status_code, old.headers["Location"]) == (302, f"{secure}/routines/?q=M%C3%A4rz")
    assert "speaks HTTPS" in site.client().post("/login/", data={"username": "ada"}).text

    # A script on the same machine keeps its address.
    wait_for(lambda: [run["message"] for run in site.api.get("runs/").json()["results"]] == ["heard"])
    assert site.python("print(Scheduler.objects.get().workers)") == "3"


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/api/v1/routines/", "400"),
        ("/login/", "302"),
        ("/api/v1/callbacks/1-a/", "200"),
        ("/healthz", "200"),
    ],
)
def test_plain_http_from_another_machine(path, status):
    answers = []
    application = https.requiring_https(lambda environ, start: start("200 OK", []) or [b""])
    request = {"PATH_INFO": path, "REQUEST_URI": path, "HTTP_HOST": "desk:8000", https.SAME_MACHINE: False}
    [body] = application(request | {"wsgi.url_scheme": "http"}, lambda line, headers: answers.append(line))
    assert answers[0][:3] == status
    assert status == "200" or f"Use https://desk:8000{path}" in body.decode()


def test_who_gets_a_certificate(settings):
    assert [https.makes_certificate(each) for each in ("127.0.0.1", "::1", "::", "192.0.2.1")] == [0, 0, 1, 1]
    settings.BASE_URL = "http://desk:8000"
    assert not https.makes_certificate("0.0.0.0")
    settings.BASE_URL = "https://desk"
    assert https.makes_certificate("0.0.0.0")
    assert callback_url("t") == "https://desk/api/v1/callbacks/t/"
    assert without_own_certificate(callback_url("t")) == "http://desk:443/api/v1/callbacks/t/"
    with pytest.raises(CommandError, match="tls_certificate or behind_proxy"):
        https.makes_certificate("127.0.0.1")
    settings.BEHIND_PROXY = True
    assert not https.makes_certificate("0.0.0.0")
    assert without_own_certificate(callback_url("t")) == "https://desk/api/v1/callbacks/t/"


def test_a_command_on_another_machine_calls_back_over_https(home, settings):
    settings.BASE_URL = "https://desk:8000"
    certificate.own_certificate("desk", datetime(2027, 1, 1, tzinfo=UTC))

    def variables(machine):
        context = JobContext(Watched.of("command", machine=machine).job)
        task = Mock(values={}, callback_url=context.callback_url())
        env = spec_of(context, task, Program(script="true")).env
        return env["SCHEDDESK_CALLBACK_URL"].partition("/api/")[0], env.get("SCHEDDESK_CALLBACK_PIN")

    assert variables("") == ("http://desk:8000", None)
    assert variables("erp") == ("https://desk:8000", pinned_key()) and pinned_key().startswith("sha256//")


def test_the_certificate_is_kept_until_it_nears_its_end_or_the_name_changes(home, settings):
    settings.BASE_URL = "https://desk"

    def made(name, days):
        path = certificate.own_certificate(name, datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=days))
        assert WINDOWS or path.stat().st_mode & 0o077 == 0
        return certificate.fingerprint()

    first = made("Büro.example", 0)
    pin = pinned_key()
    assert made("büro.example", 700) == made("127.0.0.1", 700) == first
    assert len({first, made("büro.example", 800), made("desk.example", 800)}) == 3
    assert pinned_key() == pin != ""  # so the lines that call a link go on working

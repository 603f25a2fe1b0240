import re
import signal
import socket
import ssl
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from scheddesk.conf.addresses import base_url, remember_listening
from tests.certificates import write_certificate
from tests.conftest import PASSWORD
from tests.site import WINDOWS, is_running, wait_for

# A command that says when it has begun, and ends when the test lets it.
HELD_COMMAND = """
from django.utils import timezone
from checklist.actions.routines import create_routine
import sys
script = '''import os, time
print("began", file=open("../../marks", "a"), flush=True)
while not os.path.exists("../../go"): time.sleep(0.02)
print("ended", file=open("../../marks", "a"), flush=True)'''
Command.objects.create(name="held", argv=[sys.executable, "-S", "-c", script])
fields = {"name": "Held", "module": "command", "parameters": {"command": "held"}}
create_routine(fields | {"schedule": "every 24 hours", "first_run": timezone.now()}, by=Actor("test"))
"""


def submit(browser, address, **fields):
    browser.get(address)
    data = fields | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    return browser.post(address, data=data, headers={"Origin": str(browser.base_url).rstrip("/")})


def states(site):
    return site.python("print(*Run.objects.values_list('state', flat=True))")


@pytest.fixture
def busy(site):
    """`serve`, in the middle of a command."""
    site.python(HELD_COMMAND)
    serving = site.serve()
    wait_for((site.folder / "marks").exists, what="the command to begin")
    return serving


def test_from_an_empty_folder_to_a_page_with_a_scheduler_that_comes_back(empty_site):
    empty_site.configure(log_level="info")  # as an admin would, in a folder that others can enter
    empty_site.home.chmod(0o755)
    serving = empty_site.serve()
    private = [
        *empty_site.home.glob("scheddesk.sqlite3*"),
        empty_site.home / "runs",
        empty_site.home / "keys",
    ]
    assert WINDOWS or [path for path in private if path.stat().st_mode & 0o077] == []
    browser = empty_site.client()
    link = re.search(r"http://\S+/setup/\S+", serving.output)[0]
    assert submit(browser, link, username="ada", password1=PASSWORD, password2=PASSWORD).status_code == 302
    assert browser.get("/settings/people/").status_code == 200
    assert browser.get("/static/scheddesk/app.css").status_code == 200
    wait_for(lambda: browser.get("/healthz").status_code == 200)

    first = serving.scheduler()
    first.kill()
    second = wait_for(lambda: (found := serving.scheduler()) != first and found)

    refused = empty_site.run("serve", "--port", empty_site.port, check=False)
    assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
    assert f"Port {empty_site.port} on 127.0.0.1 is already in use" in refused.stderr

    assert serving.stop() == 0
    assert not is_running(second)
    again = empty_site.serve("--no-scheduler")
    assert "/setup/" not in again.output
    assert "database" not in again.output
    assert (again.scheduler(), browser.get("/me/").status_code) == (None, 200)


def test_one_signal_lets_a_task_finish_with_the_pages_up(site, busy):
    busy.send_signal(signal.SIGINT)
    busy.wait_for_output("Letting running tasks finish")
    assert site.client().get("/login/").status_code == 200
    (site.folder / "go").touch()
    assert (busy.wait(30), states(site)) == (0, "succeeded")


def test_a_second_signal_stops_the_task(site, busy):
    busy.send_signal(signal.SIGINT)
    assert busy.stop() == 0
    assert states(site) in ("unknown", "stopped", "failed")


def test_a_killed_serve_leaves_no_scheduler_and_loses_no_command(site, busy):
    scheduler = busy.scheduler()
    busy.kill()
    wait_for(lambda: not is_running(scheduler))
    (site.folder / "go").touch()
    wait_for(lambda: "ended" in (site.folder / "marks").read_text())
    assert (site.folder / "marks").read_text().split() == ["began", "ended"]


def test_requests_up_to_the_limit_are_read_and_larger_ones_refused_unread(site):
    site.serve("--no-scheduler")
    browser = site.client()
    browser.get("/login/")
    form = {"csrfmiddlewaretoken": browser.cookies["csrftoken"], "username": "ten-megabytes"}
    assert 'value="ten-megabytes"' in browser.post("/login/", data=form, files={"f": bytes(10 * 2**20)}).text

    headers = {
        "X-CSRFToken": form["csrfmiddlewaretoken"],
        "Content-Type": "application/x-www-form-urlencoded",
    }
    chunked = browser.post("/login/", content=iter([b"username=in-", b"chunks"]), headers=headers)
    assert 'value="in-chunks"' in chunked.text

    for framing in (b"Content-Length: 11000000\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\nB00000\r\n"):
        with socket.create_connection(("127.0.0.1", site.port), timeout=5) as raw:
            raw.sendall(b"POST /login/ HTTP/1.1\r\nHost: localhost\r\n" + framing)
            assert raw.recv(12) == b"HTTP/1.1 413"

    # urllib, like nginx, reads no answer until it has sent everything.
    for body, status in [(bytes(10**7), 401), (bytes(2 * 10**7), 413), (iter([bytes(10**6)] * 20), 413)]:
        with pytest.raises(HTTPError) as refusal:
            urlopen(f"http://127.0.0.1:{site.port}/api/v1/routines/", body, timeout=5)
        with refusal.value as answer:
            assert answer.code == status


def test_https_directly(site):
    site.configure(tls_certificate="site.pem")
    (site.home / "site.pem").write_text("not a certificate")
    assert "are not a PEM certificate" in site.run("serve", "--port", 0, check=False).stderr
    write_certificate(site.home / "site.pem")
    serving = site.serve("--no-scheduler")
    assert f"https://127.0.0.1:{site.port}/" in serving.output
    trust = ssl.create_default_context(cafile=site.home / "site.pem")
    browser = site.client(base_url=f"https://localhost:{site.port}", verify=trust, timeout=5)
    with socket.create_connection(("127.0.0.1", site.port)):  # a client that says nothing holds nobody up
        response = submit(browser, "/login/", username="ada", password="wrong")
    assert "do not match" in response.text
    assert "Strict-Transport-Security" in response.headers


def test_https_behind_a_proxy(site):
    site.configure(base_url="https://tasks.example.com/", behind_proxy=True)
    site.run("check", "--deploy", "--fail-level", "WARNING")
    assert "https://tasks.example.com/setup/" in site.serve("--no-scheduler").output
    assert site.client().get("/login/").headers["Location"] == "https://tasks.example.com/login/"
    assert site.client().get("/healthz").json()["database"] == "up"
    proxied = site.client().get(
        "/login/", headers={"X-Forwarded-Proto": "https", "Host": "tasks.example.com"}
    )
    assert "Secure" in proxied.headers["Set-Cookie"]


def test_the_address_is_the_setting_or_where_serve_last_listened(settings, client, db):
    assert base_url() == "http://127.0.0.1:8000"
    remember_listening("::1", 8001)
    assert base_url() == "http://[::1]:8001"
    remember_listening("0.0.0.0", 80)
    assert base_url() == f"http://{socket.gethostname()}:80"
    assert client.get("/login/", headers={"Host": "any-name.example"}).status_code == 200
    settings.BASE_URL = "http://tasks.example.com"
    assert base_url() == "http://tasks.example.com"

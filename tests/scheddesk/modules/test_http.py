import hmac
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock

import pytest
from django.core.exceptions import ValidationError

from scheddesk.modules.http.models import Endpoint
from scheddesk.modules.secrets.models import Secret
from scheddesk.scheduler import context
from tests.jobs import Watched
from tests.site import free_port
from tests.windows.wine import SLOWER

pytestmark = pytest.mark.django_db


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(self)
        with suppress(OSError):
            for chunk in self.server.reply():
                self.wfile.write(chunk)


@pytest.fixture(autouse=True)
def no_backlog(monkeypatch):
    """A claim made by hand has no stored run to ask about."""
    monkeypatch.setattr(context, "backlog_of", lambda run_id: ())


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


def define(port, path="/", **fields):
    endpoint = Endpoint(**{"name": "it", "url": f"http://127.0.0.1:{port}{path}", **fields})
    endpoint.full_clean()
    endpoint.save()
    return Watched.of("http", {"endpoint": "it"})


def replying(status, headers="", body=""):
    return lambda: [f"HTTP/1.1 {status}\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}".encode()]


def test_the_task_is_sent_signed_and_with_its_key(server):
    Secret.objects.create(name="erp", value="hunter2")
    server.reply = replying("200 OK", body='{"message": "5 rows for hunter2"}')
    define(
        server.server_port,
        "/load/{who}?day={period_start:%F}&t={secret:erp}",
        headers={"Authorization": "Bearer {secret:erp}"},
        signing_key="signing",
        parameters=[{"name": "who"}, {"name": "rate", "type": "decimal", "default": "0.10"}],
    )
    run = Watched.of("http", {"endpoint": "it", "who": "../a?b"}).carry_out()
    (request,) = server.requests
    sent, headers = json.loads(request.body), request.headers
    assert run.ending == ("succeeded", "200 OK: 5 rows for ***")
    assert request.path == "/load/..%2Fa%3Fb?day=2030-03-04&t=hunter2"
    assert sent["parameters"] == {"who": "../a?b", "rate": "0.10"}
    assert (sent["period_start"], sent["routine"]) == ("2030-03-04T00:00:00+01:00", "Load sales")
    assert run.claim.callback_token in sent["callback_url"]
    assert (headers["Idempotency-Key"], headers["Authorization"]) == ("the-key", "Bearer hunter2")
    signed = hmac.new(b"signing", f"{headers['SchedDesk-Timestamp']}.".encode() + request.body, "sha256")
    assert headers["SchedDesk-Signature"] == f"sha256={signed.hexdigest()}"
    assert "hunter2" not in run.everything()
    assert "another address" in Watched.of("http", {"endpoint": "it", "who": ".."}).carry_out().result.message


@pytest.mark.parametrize(
    ("status", "header", "expected"),
    [
        ("204", "", ("succeeded", False, None)),
        ("408", "", ("failed", False, None)),
        ("429", "Retry-After: 120\r\n", ("failed", False, 120)),
        ("503", "Retry-After: Wed, 21 Oct 2015 07:28:00 GMT\r\n", ("failed", False, 0)),
        ("500", "Retry-After: soon\r\n", ("failed", False, None)),
        ("404", "", ("failed", True, None)),
        ("307", "Location: /elsewhere\r\n", ("failed", True, None)),
    ],
)
def test_the_status_decides(server, status, header, expected):
    server.reply = replying(status, header)
    result = define(server.server_port).carry_out().result
    assert (result.outcome, result.permanent, result.retry_after) == expected
    assert len(server.requests) == 1


def test_only_admins_see_the_address_which_may_be_a_credential(server):
    server.reply = replying("301 Moved", "Location: /hook/s3cret/\r\n", "Moved to /hook/s3cret/")
    run = define(server.server_port, "/hook/s3cret").carry_out()
    assert "s3cret" not in run.output.text() + run.result.message
    assert run.used["redirected_to"] == "/hook/s3cret/" and run.used["url"].endswith("/hook/s3cret")


def test_202_leaves_the_run_open(server):
    server.reply = replying("202 Accepted")
    run = define(server.server_port).carry_out()
    assert run.reports == [] and run.job.gave_callback


def test_a_refused_connection_is_retried():
    run = define(free_port()).carry_out()
    assert run.ending == ("failed", "The request could not be sent: the connection was refused")
    assert not run.result.permanent


def test_a_request_with_no_answer_has_an_unknown_outcome(server):
    server.reply = list
    assert define(server.server_port).carry_out().result.outcome == "unknown"


@pytest.mark.parametrize("cause", ["time limit", "stopped"])
def test_a_reply_that_trickles_is_given_up(server, cause):
    run = define(server.server_port, timeout=SLOWER)

    def trickle():
        yield b"HTTP/1.1 200 OK\r\nSlow: "
        if cause == "stopped":
            run.job.stop.set()
        while not threading.Event().wait(0.02):
            yield b"x"

    server.reply = trickle
    outcome, message = run.carry_out().ending
    assert outcome == "unknown" and cause in message


def test_an_endless_reply_is_cut_off(server):
    def endless():
        yield b"HTTP/1.1 200 OK\r\n\r\n"
        while True:
            yield b"x" * 65536

    server.reply = endless
    run = define(server.server_port).carry_out()
    assert run.ending == ("succeeded", "200 OK") and "over 1 MB" in run.output.text()


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"url": "ftp://127.0.0.1/"}, "starts with https"),
        ({"url": "http://127.0.0.1:port/"}, "starts with https"),
        ({"url": "http://{who}/"}, "host cannot"),
        ({"url": "http://user:pass@127.0.0.1/"}, "would be visible"),
        ({"headers": {"Authorization": "Bearer clear"}}, "would be visible"),
        ({"headers": {"A": "b\r\nC: d"}}, "one line"),
        ({"headers": {"A": "{secret:gone}"}}, "no secret named"),
    ],
)
def test_a_bad_endpoint_is_refused(fields, named):
    with pytest.raises(ValidationError, match=named):
        define(1, **fields)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_callback_is_as_private_as_the_request_that_gives_it(settings, monkeypatch, scheme):
    settings.BASE_URL, sent = "https://desk:8000", []  # with a certificate that `serve` made

    def exchange(method, url, headers, body, **options):
        sent.extend([headers["scheddesk-callback-url"], json.loads(body)["callback_url"]])
        return Mock(status=0, sent=False)

    monkeypatch.setattr("scheddesk.modules.http.module.exchange", exchange)
    run = define(0, url=f"{scheme}://erp.invalid/").carry_out()
    assert sent == [f"{scheme}://desk:8000/api/v1/callbacks/{run.claim.callback_token}/"] * 2

"""The web server: cheroot, with limits and TLS."""

import errno
import io
import logging
import socket
import ssl
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from cheroot import server, wsgi
from cheroot.errors import MaxSizeExceeded
from cheroot.ssl import Adapter
from cheroot.ssl.builtin import BuiltinSSLAdapter
from django.conf import settings
from django.core.management import CommandError

log = logging.getLogger(__name__)

THREADS = 20
LARGEST_HEADERS = 2**16
LONGEST_DRAIN = 5


class LateHandshake(BuiltinSSLAdapter):
    """cheroot shakes hands on the one thread that accepts, where a silent client would hold up everyone."""

    def wrap(self, sock: socket.socket) -> tuple[ssl.SSLSocket, dict[str, str]]:
        wrapped = self.context.wrap_socket(sock, server_side=True, do_handshake_on_connect=False)
        return wrapped, {"wsgi.url_scheme": "https", "HTTPS": "on"}


class Request(server.HTTPRequest):
    def simple_response(self, status: str, msg: str = "") -> None:
        super().simple_response(status, msg)
        if status.startswith("413"):
            drain(self.conn.socket)

    def respond(self) -> None:
        super().respond()
        unread = getattr(self.rfile, "remaining", 0)
        if self.status[:3] == b"413" or (self.close_connection and unread):
            drain(self.conn.socket)


def drain(sock: socket.socket) -> None:
    """Closing on a client that is still sending resets the connection, and it never reads the answer."""
    deadline = time.monotonic() + LONGEST_DRAIN
    with suppress(OSError):
        sock.shutdown(socket.SHUT_WR)
        while (left := deadline - time.monotonic()) > 0:
            sock.settimeout(left)
            if not sock.recv(2**16):
                return


class Connection(server.HTTPConnection):
    RequestHandlerClass = Request

    def communicate(self) -> bool:
        if isinstance(self.socket, ssl.SSLSocket) and self.socket.version() is None:
            try:
                self.socket.do_handshake()
            except OSError as error:
                log.debug("No TLS handshake with %s: %s", self.remote_addr, error)
                return False
        return super().communicate()


class WebServer(wsgi.Server):
    ConnectionClass = Connection
    keep_alive_conn_limit = 200
    max_request_header_size = LARGEST_HEADERS
    expiration_interval = 0.1  # also how long stopping takes

    def __init__(self, host: str, port: int) -> None:
        super().__init__((host, port), None, THREADS, "SchedDesk", request_queue_size=256, shutdown_timeout=2)
        self.max_request_body_size = settings.LARGEST_REQUEST
        self.ssl_adapter = tls_adapter()
        self.refusal: OSError | None = None

    def bind(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().bind(*args, **kwargs)
        except OSError as error:
            self.refusal = error  # cheroot keeps only its text, in a long list of tuples
            raise

    def listen(self) -> int:
        """Take the port, and return its number. Requests wait until `serve` is called."""
        host, port = self.bind_addr
        try:
            self.prepare()
        except (OSError, UnicodeError) as error:
            cause = self.refusal or error
            if getattr(cause, "errno", None) == errno.EADDRINUSE:
                advice = "Stop the program that has it, or choose another with --port."
                raise CommandError(f"Port {port} on {host} is already in use. {advice}") from None
            reason = getattr(cause, "strerror", None) or cause
            raise CommandError(f"Cannot listen on {host}, port {port}: {reason}.") from None
        return int(self.bind_addr[1])

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        log.log(level, "%s", msg, exc_info=traceback)


def tls_adapter() -> Adapter | None:
    if not (certificate := settings.TLS_CERTIFICATE):
        return None
    key = settings.TLS_KEY or certificate
    for path in (certificate, key):
        if not path.is_file():
            raise CommandError(f"Cannot serve HTTPS: there is no file {path}.")
    try:
        return LateHandshake(str(certificate), str(key), private_key_password=b"")
    except ssl.SSLError:
        wanted = "a PEM certificate and its key, with no password"
        raise CommandError(f"Cannot serve HTTPS: {certificate} and {key} are not {wanted}.") from None
    except OSError as error:
        raise CommandError(f"Cannot serve HTTPS with {certificate} and {key}: {error.strerror}.") from None


def with_chunked_bodies(application: WSGIApplication) -> WSGIApplication:
    """Django reads a body with no Content-Length as empty, and would silently ignore what a client sent."""

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ.get("wsgi.input_terminated"):
            try:
                body = environ["wsgi.input"].read()
            except (MaxSizeExceeded, OSError, ValueError):
                start_response("413 Content Too Large", [("Content-Type", "text/plain")])
                return [b"The request's body is too large, or its chunks cannot be read."]
            environ |= {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        return application(environ, start_response)

    return respond

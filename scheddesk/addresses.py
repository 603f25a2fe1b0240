"""Where this install can be reached, for links in mail and for callbacks."""

import socket

from django.conf import settings

EVERY_INTERFACE = ("0.0.0.0", "::")


def base_url() -> str:
    """The `base_url` setting, or else the address that `serve` last listened on. It has no trailing slash."""
    if settings.BASE_URL:
        return settings.BASE_URL
    try:
        return (settings.HOME / "address").read_text(encoding="utf-8").strip()
    except FileNotFoundError:
        return listening_url("127.0.0.1", 8000)


def listening_url(host: str, port: int) -> str:
    name = socket.gethostname() if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
    return f"{'https' if settings.TLS_CERTIFICATE else 'http'}://{name}:{port}"


def remember_listening(host: str, port: int) -> None:
    # Replaced whole, because a scheduler may be reading it.
    draft = settings.HOME / f"address.{port}"
    draft.write_text(listening_url(host, port), encoding="utf-8")
    draft.replace(settings.HOME / "address")

"""What django-axes asks of us: who is trying to log in, from where, and what to tell them."""

import ipaddress
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from scheddesk.accounts.models import Person


def username(request: HttpRequest, credentials: dict[str, Any] | None = None) -> str:
    return Person.normalize_username((credentials or request.POST).get("username") or "")


def address(request: HttpRequest) -> str | None:
    """The visitor's address. A proxy adds it last to a header whose earlier entries anyone can write."""
    if settings.BEHIND_PROXY:
        try:
            return str(
                ipaddress.ip_address(request.headers.get("X-Forwarded-For", "").split(",")[-1].strip())
            )
        except ValueError:
            pass
    return request.META.get("REMOTE_ADDR")


def locked_out(request: HttpRequest, response: HttpResponse, credentials: dict[str, Any]) -> HttpResponse:
    minutes = round(settings.AXES_COOLOFF_TIME * 60)
    return render(request, "scheddesk/accounts/locked.html", {"minutes": minutes}, status=429)

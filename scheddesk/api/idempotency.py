"""Lets a client that got no answer to "run now" send it again without making a second task."""

import hashlib
import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.utils.translation import gettext as _
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from checklist.actions.writing import writing
from routines.models import Routine
from scheddesk.accounts.access import actor
from scheddesk.api.models import HandOff

HEADER = "Idempotency-Key"
KEPT_FOR = timedelta(days=7)
HELP = f"For {KEPT_FOR.days} days, the same request with this key gets the first answer and adds no task."


def once(request: Request, routine: Routine, asked: dict[str, Any], create: Callable[[], Any]) -> Response:
    """Answer with what `create` gives, or with what it gave before for this routine, sender and key."""
    if (key := request.headers.get(HEADER)) is None:
        return Response(create(), status=201)
    if not (0 < len(key) <= 255 and key.isprintable()):
        raise ValidationError({HEADER: [_("Give 1 to 255 printable characters.")]})
    identity = {"routine": routine, "sender": actor(request), "key": key}
    digest = hashlib.sha256(json.dumps(asked, sort_keys=True, default=str).encode()).hexdigest()
    with writing() as now:
        HandOff.objects.filter(created_at__lt=now - KEPT_FOR).delete()
        earlier = HandOff.objects.filter(**identity).first()
        if earlier is None:
            made = HandOff.objects.create(**identity, digest=digest, answer=create(), created_at=now)
            return Response(made.answer, status=201)
    if earlier.digest != digest:
        detail = _("This Idempotency-Key was used for a different request.")
        return Response({"code": "key_reused", "detail": detail}, status=409)
    return Response(earlier.answer, status=201, headers={"Idempotent-Replayed": "true"})

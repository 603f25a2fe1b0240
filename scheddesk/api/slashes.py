"""Answers a path that lacks its last slash. A redirect would turn a POST into a GET that does nothing."""

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import resolve
from django.views.decorators.csrf import csrf_exempt


@csrf_exempt
@login_not_required
def without_slash(request: HttpRequest) -> HttpResponse:
    match = resolve(f"{request.path_info}/")
    # Only the REST framework's views check the caller and the CSRF token by themselves.
    if not hasattr(match.func, "cls"):
        raise Http404
    return match.func(request, *match.args, **match.kwargs)

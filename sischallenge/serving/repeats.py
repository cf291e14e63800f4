"""A form that is sent twice in a row acts once.

Each page carries its own disguise of the CSRF token, so the same token with the same content is
a double click or a reload. The second request gets the first one's redirect.
"""

import hashlib
import time
from collections.abc import Callable
from typing import Any

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH

from sischallenge.serving.errors import error_response, is_api

REMEMBERED_SECONDS = 600
PATIENCE_SECONDS = 60
WORKING = "working"


class ActOnce:
    def __init__(self, view: Callable[[HttpRequest], HttpResponse]) -> None:
        self.view = view

    def __call__(self, request: HttpRequest) -> HttpResponse:
        session = request.session.session_key
        response = self.view(request)
        if key := request.META.get("sis.form"):
            headers = {
                name: response[name] for name in ("Location", "HX-Redirect") if name in response
            }
            # A page of errors has not acted. After signing in, the repeat needs its own cookie.
            if headers and request.session.session_key == session:
                cache.set(key, (response.status_code, headers), REMEMBERED_SECONDS)
            else:
                cache.delete(key)
        return response

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        """Runs after the CSRF check, which has read the body."""
        if request.method != "POST" or is_api(request):
            return None
        if len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
            return None
        key, end = _fingerprint(request), time.monotonic() + PATIENCE_SECONDS
        while not cache.add(key, WORKING, REMEMBERED_SECONDS):
            if (answer := cache.get(key, WORKING)) != WORKING:
                return HttpResponse(status=answer[0], headers=answer[1])
            if time.monotonic() > end:
                return error_response(request, 409, "This form is still being worked on.")
            time.sleep(0.1)
        request.META["sis.form"] = key
        _forget_the_form_before(request, key)
        return None


def _fingerprint(request: HttpRequest) -> str:
    digest = hashlib.sha256(repr([request.get_full_path(), *request.POST.lists()]).encode())
    for _, files in request.FILES.lists():
        for file in files:
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
    return f"form-{digest.hexdigest()}"


def _forget_the_form_before(request: HttpRequest, key: str) -> None:
    """So that choosing, undoing and choosing again from the same page all count."""
    browser = (
        f"last-form-{hashlib.sha256(request.META.get('CSRF_COOKIE', '').encode()).hexdigest()}"
    )
    if (before := cache.get(browser, key)) != key:
        cache.delete(before)
    cache.set(browser, key, REMEMBERED_SECONDS)

"""Errors as a page for people, and as `{"detail": cause}` for programs."""

import sys
from http import HTTPStatus
from urllib.parse import urlencode, urlsplit

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from sischallenge.serving.outages import DATABASE_OUTAGE, is_outage

Link = tuple[str, str]

RETRY_SECONDS = 10


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def error_response(
    request: HttpRequest, status: int, cause: str, title: str = "", link: Link | None = None
) -> HttpResponse:
    """An error as a page or as JSON. `link` is the way on, as its text and its address."""
    if is_api(request) or "HX-Request" in request.headers:
        return JsonResponse({"detail": cause} | ({"link": link} if link else {}), status=status)
    context = {"title": title or HTTPStatus(status).phrase, "cause": cause, "link": link}
    # With the request comes the user, and with the user the database, which may be the trouble.
    page = render_to_string("error.html", context, request if status < 500 else None)
    return HttpResponse(page, status=status)


def signed_out(request: HttpRequest) -> HttpResponse:
    """The answer to a form from someone who is no longer signed in."""
    cause = f"Your sign-in has expired, so {_lost(request)}. Sign in, then send it again."
    address = f"{reverse('account_login')}?{urlencode({'next': _page_before(request)})}"
    return error_response(request, 403, cause, "Signed out", ("Sign in", address))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """The answer to a form that failed Django's CSRF check."""
    cause = (
        f"This form is out of date, so {_lost(request)}. That happens after signing in or out in "
        "another tab, and when cookies are blocked."
    )
    link = "Open the page again", _page_before(request)
    return error_response(request, 403, cause, "The form is out of date", link)


def _lost(request: HttpRequest) -> str:
    is_upload = request.content_type == "multipart/form-data"
    return "nothing was uploaded or saved" if is_upload else "what you sent was not saved"


def _page_before(request: HttpRequest) -> str:
    """A form's own address may answer nothing but POST."""
    before = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(before, request.get_host()):
        return "/"
    parts = urlsplit(before)
    return "/" + parts.path.lstrip("/\\") + f"?{parts.query}" * bool(parts.query)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 404, "There is nothing here, or it is not yours to see.")


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if not is_outage(error):
        return error_response(request, 500, "The fault is ours, and it has been logged.")
    if isinstance(error, DATABASE_OUTAGE):
        trouble = "The database is unavailable."
    elif request.content_type == "multipart/form-data":
        trouble = (
            "Storage is full or unreachable, so your upload was not accepted and cost nothing."
        )
    else:
        trouble = "Storage or e-mail is unavailable."
    response = error_response(request, 503, f"{trouble} Please try again shortly.")
    response["Retry-After"] = RETRY_SECONDS
    return response

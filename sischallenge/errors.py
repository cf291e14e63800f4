"""Errors as a page for people, and as `{"detail": cause}` for programs."""

import sys
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from sischallenge.outages import DATABASE_OUTAGE, is_outage

RETRY_SECONDS = 10


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def error_response(request: HttpRequest, status: int, cause: str) -> HttpResponse:
    if is_api(request) or "HX-Request" in request.headers:
        return JsonResponse({"detail": cause}, status=status)
    context = {"title": HTTPStatus(status).phrase, "cause": cause}
    # With the request comes the user, and with the user the database, which may be the trouble.
    page = render_to_string("error.html", context, request if status < 500 else None)
    return HttpResponse(page, status=status)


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

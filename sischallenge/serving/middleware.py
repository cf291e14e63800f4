from collections.abc import Callable
from urllib.parse import parse_qs, urlsplit

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from sischallenge.serving.errors import error_response, is_api, signed_out

View = Callable[[HttpRequest], HttpResponse]


def explain_expired_sign_in(view: View) -> View:
    """A redirect to the sign-in page would drop a form in silence, or draw that page inside it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = view(request)
        if response.status_code == 405 and not (response.content or is_api(request)):
            page = error_response(request, 405, "This address is for a form. Nothing was changed.")
            page["Allow"] = response["Allow"]
            return page
        if response.status_code != 302 or request.user.is_authenticated:
            return response
        target = urlsplit(response["Location"])
        if target.path not in (reverse("account_login"), reverse("admin:login")):
            return response
        if parse_qs(target.query).get("next") != [request.get_full_path()]:
            return response  # sent there for another reason, as after a new password
        if request.method == "POST":
            return signed_out(request)
        return HttpResponseClientRefresh() if "HX-Request" in request.headers else response

    return middleware

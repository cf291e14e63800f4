"""The limit on a request's size."""

from django.http import HttpRequest, HttpResponse

from evaluator import limits
from sischallenge.challenges.domain.access import visibility
from sischallenge.challenges.domain.submissions.accepting import TOO_LARGE
from sischallenge.serving.errors import error_response, is_api, signed_out
from sischallenge.serving.middleware import View

ROOM_FOR_OTHER_FIELDS = 2**20


def limit_body_size(view: View) -> View:
    """Refuses before a byte is read. Django reads no more than Content-Length announces."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if "chunked" in request.headers.get("Transfer-Encoding", "").lower():
            return error_response(request, 411, "Send the request with a Content-Length.")
        announced = request.headers.get("Content-Length", "")
        size = int(announced) - ROOM_FOR_OTHER_FIELDS if announced.isdecimal() else 0
        # The API checks its token before it reads a body. Pages read it to check for CSRF.
        if size > 0 and not is_api(request) and not request.user.is_authenticated:
            return signed_out(request)
        if size > limits.SUBMISSION_BYTES and not _may_be_labels(request, size):
            return error_response(request, 413, TOO_LARGE)
        return view(request)

    return middleware


def _may_be_labels(request: HttpRequest, size: int) -> bool:
    is_organizer = request.path.startswith("/admin/") and visibility.may_use_admin(request.user)
    return is_organizer and size <= limits.GROUND_TRUTH_BYTES

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

from evaluator import limits
from sischallenge.challenges.domain import visibility
from sischallenge.challenges.domain.submit import TOO_LARGE

View = Callable[[HttpRequest], HttpResponse]

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
ROOM_FOR_OTHER_FIELDS = 2**20


def content_security_policy(view: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = view(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


def limit_body_size(view: View) -> View:
    """Refuses before a byte is read. Django reads no more than Content-Length announces."""

    def middleware(request: HttpRequest) -> HttpResponse:
        announced = request.headers.get("Content-Length", "")
        size = int(announced) - ROOM_FOR_OTHER_FIELDS if announced.isdecimal() else 0
        if size > limits.SUBMISSION_BYTES:
            is_labels = request.path.startswith("/admin/") and visibility.may_use_admin(
                request.user
            )
            if not is_labels or size > limits.GROUND_TRUTH_BYTES:
                return JsonResponse({"detail": TOO_LARGE}, status=413)
        return view(request)

    return middleware

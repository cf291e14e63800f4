"""The HTTP API. Every refusal is `{"detail": cause}`."""

from typing import Any

import msgspec
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, ValidationError
from ninja.openapi.docs import Swagger
from ninja.parser import Parser

from sischallenge.accounts.authentication import TokenAuth
from sischallenge.challenges.api.routes import router
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.serving.errors import not_found


class StrictJSON(Parser):
    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        """Unlike the standard library, msgspec refuses text that no database could store."""
        return msgspec.json.decode(request.body, type=dict[str, Any])


api = NinjaAPI(
    title=f"{settings.SITE_NAME} API",
    version="1",
    description="Make a token under [API tokens](/accounts/tokens/), and send it as "
    "`Authorization: Bearer TOKEN`. Rates are fractions, not percent.",
    urls_namespace="api",
    auth=TokenAuth(),
    parser=StrictJSON(),
    docs=Swagger(settings={"validatorUrl": None}),
)
api.add_router("", router)


@api.exception_handler(Refusal)
def refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    response = api.create_response(request, {"detail": str(refusal)}, status=refusal.status)
    if refusal.retry_after:
        response["Retry-After"] = refusal.retry_after
    return response


@api.exception_handler(AuthenticationError)
def unauthenticated(request: HttpRequest, _: AuthenticationError) -> HttpResponse:
    cause = (
        "Send a valid token as `Authorization: Bearer TOKEN`. "
        f"Make one at {request.build_absolute_uri('/accounts/tokens/')}."
    )
    response = refused(request, Refusal(cause, status=401))
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(Http404)
def hidden(request: HttpRequest, error: Http404) -> HttpResponse:
    return not_found(request, error)


@api.exception_handler(ValidationError)
def malformed(request: HttpRequest, error: ValidationError) -> HttpResponse:
    causes = (f"`{problem['loc'][-1]}`: {problem['msg']}." for problem in error.errors)
    return refused(request, Refusal(" ".join(causes), status=422))

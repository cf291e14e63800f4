"""Who is asking."""

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from ninja.security import HttpBearer

from sischallenge.accounts.models import User
from sischallenge.accounts.tokens import owner_of

Reader = User | AnonymousUser


class SignedInRequest(HttpRequest):
    user: User


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := owner_of(token):
            request.user = user
        return user


def anyone(request: HttpRequest) -> bool:
    return True


TOKEN_OR_ANYONE = [TokenAuth(), anyone]

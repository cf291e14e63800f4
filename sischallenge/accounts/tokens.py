"""API tokens, and links that sign a user in or reset a password, once."""

import hashlib
import secrets

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse

from sischallenge.accounts.models import Token, User


class LoginLinks(PasswordResetTokenGenerator):
    """A link depends on the time of the last login, so using it ends it."""

    key_salt = "sischallenge.accounts.login-link"


def create_token(user: User, name: str) -> str:
    secret = f"sis_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=user, name=name, digest=_digest(secret))
    return secret


def owner_of(secret: str) -> User | None:
    return User.objects.filter(tokens__digest=_digest(secret), is_active=True).first()


def login_path(user: User) -> str:
    return reverse("login_link", args=[user.pk, LoginLinks().make_token(user)])


def reset_path(user: User) -> str:
    key = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return reverse("account_reset_password_from_key", kwargs=key)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()

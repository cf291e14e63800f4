"""Settings that must be read before Django can check any. No message here quotes a value."""

import os
import re
from collections.abc import Callable, Collection
from typing import Any
from urllib.parse import quote, urlsplit

from environ import Env

OPTIONS = re.compile(r"/[^/?@]*\?\w+=.*|$")  # an @ among these does not end a password
PASSWORD = re.compile(r"([^:]+://[^:/?#]*:)(.*)(?=@)")


def number[Number: (int, float)](name: str, kind: type[Number], default: Number) -> Number:
    try:
        return kind(os.environ.get(name) or default)
    except ValueError:
        raise SystemExit(f"{name} must be a number, such as {default}.") from None


def database_url() -> str:
    example = "postgres://user:password@host/name"
    return _url("DATABASE_URL", example, Env.DB_SCHEMES, Env.db_url_config)


def email_url() -> str:
    example = "smtp+tls://user:password@host:587"
    return _url("EMAIL_URL", example, Env.EMAIL_SCHEMES, Env.email_url_config)


def mailer(url: str) -> dict[str, Any]:
    """With no server, mail goes to the log."""
    if not url.lower().startswith("smtp"):
        return {"BACKEND": "django.core.mail.backends.console.EmailBackend"}
    parts = Env.email_url_config(url)
    options = {
        "host": parts["EMAIL_HOST"],
        "port": parts["EMAIL_PORT"],
        "username": parts["EMAIL_HOST_USER"],
        "password": parts["EMAIL_HOST_PASSWORD"],
        "use_tls": bool(parts.get("EMAIL_USE_TLS")),
        "use_ssl": bool(parts.get("EMAIL_USE_SSL")),
        "timeout": 10,
    }
    return {"OPTIONS": options}


def redis_url() -> str:
    example, schemes = "redis://:password@host:6379/0", ("redis", "rediss", "redis+socket")
    return _url("REDIS_URL", example, schemes, lambda url: urlsplit(url).port)


def _url(name: str, example: str, schemes: Collection[str], parse: Callable[[str], Any]) -> str:
    """A parser's own error would quote a part of the password."""
    if not (url := _with_password_escaped(os.environ.get(name, "").strip())):
        return ""
    try:
        if url.partition("://")[0].lower() in schemes:
            parse(url)
            return url
    except ValueError:
        pass
    raise SystemExit(
        f"{name} cannot be read. Write it as {example}, and percent-encode any punctuation in "
        "the user and the password: / is %2F."
    )


def _with_password_escaped(url: str) -> str:
    """Escapes that are there already stay as they are."""
    head = OPTIONS.split(url)[0]
    if not (found := PASSWORD.match(head)):
        return url
    return found[1] + quote(found[2], safe="%") + url[found.end() :]

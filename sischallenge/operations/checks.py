"""What `serve` checks as it starts. An error is for what cannot work, and stops it."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks

from sischallenge.accounts.models import User

SETTINGS, ACCOUNTS = "settings", "accounts"
Findings = Iterator[checks.CheckMessage]


@checks.register(SETTINGS, deploy=True)
def check_settings(**_: Any) -> list[checks.CheckMessage]:
    return [*_address(), *_mail(), *_numbers(), *_options()]


@checks.register(ACCOUNTS, deploy=True)
def check_accounts(databases: Any = None, **_: Any) -> list[checks.CheckMessage]:
    demo = User.objects.filter(username=settings.DEMO_ORGANIZER, is_superuser=True, is_active=True)
    if not (databases and settings.IS_PUBLIC and demo.exists()):
        return []
    text = f"This public site has the demo's superuser, {settings.DEMO_ORGANIZER}."
    return [checks.Warning(text, "Deactivate it under Users in the admin.", id="sis.W003")]


def _address() -> Findings:
    if not _is_origin(settings.BASE_URL):
        text = "SIS_BASE_URL is not the address of a site."
        yield checks.Error(text, "Write it as https://example.org, with no path.", id="sis.E001")
    elif settings.IS_PUBLIC and not settings.HTTPS:
        text = "SIS_BASE_URL is not https, so passwords travel in the clear."
        yield checks.Warning(text, "Put a TLS proxy in front.", id="sis.W001")
    if settings.HSTS not in ("", "subdomains", "preload"):
        yield checks.Error("SIS_HSTS must be subdomains or preload, or unset.", id="sis.E002")


def _is_origin(address: str) -> bool:
    parts = urlsplit(address)
    try:
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and not any(parts[2:])


def _mail() -> Findings:
    server = settings.MAILERS["default"].get("OPTIONS", {})
    if not server:
        if settings.IS_PUBLIC:
            text = "This public site has no mail server, so addresses are not verified."
            yield checks.Warning(text, "Set EMAIL_URL.", id="sis.W002")
    elif not server["host"]:
        yield checks.Error("EMAIL_URL names no host.", id="sis.E003")
    elif server["port"] in ((25, 587) if server["use_ssl"] else (465,)):
        hint = "Use smtp+ssl:// with port 465, and smtp+tls:// with port 587."
        yield checks.Error("EMAIL_URL's scheme does not fit its port.", hint, id="sis.E004")


def _numbers() -> Findings:
    for name in ("LEASE_SECONDS", "SCORING_SECONDS", "SCORING_MEGABYTES"):
        if not getattr(settings, name) > 0:
            yield checks.Error(f"SIS_{name} must be more than 0.", id="sis.E005")
    if settings.ALLAUTH_TRUSTED_PROXY_COUNT < 0:
        yield checks.Error("SIS_PROXIES must be 0 or more.", id="sis.E005")


def _options() -> Findings:
    if settings.GITHUB_CLIENT_ID and not settings.GITHUB_SECRET:
        yield checks.Error("SIS_GITHUB_CLIENT_ID needs SIS_GITHUB_SECRET.", id="sis.E006")
    if settings.S3_BUCKET and not find_spec("storages"):
        text = "SIS_S3_BUCKET needs the s3 extra."
        yield checks.Error(text, 'Run: pip install ".[s3]"', id="sis.E007")

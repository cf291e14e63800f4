"""Whether a request's e-mail went out, so that pages say only what happened."""

import logging
from collections.abc import Callable

from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest

logger = logging.getLogger(__name__)


def context(request: HttpRequest) -> dict[str, bool]:
    return {"has_mail_server": settings.HAS_MAIL_SERVER}


def attempt(request: HttpRequest, address: str, send: Callable[[], None]) -> None:
    try:
        send()
    except OSError as error:
        logger.error("The mail server failed: %r", error)
        # The limit guards an inbox, and nothing has reached it.
        ratelimit.clear(request, action="confirm_email", key=address.lower())
        messages.error(
            request,
            f"The e-mail to {address} could not be sent. Check the address and send it again. "
            "If that fails too, tell the site's operator.",
        )
        vars(request)["mail_sent"] = False
    else:
        vars(request)["mail_sent"] = settings.HAS_MAIL_SERVER


def was_sent(request: HttpRequest) -> bool:
    return bool(vars(request).get("mail_sent"))


def say_if_held_back(request: HttpRequest) -> None:
    """allauth drops a confirmation in silence when its rate limit is reached."""
    if "mail_sent" not in vars(request):
        text = "No new e-mail was sent: an address gets one in three minutes at most."
        messages.warning(request, text)

"""E-mail. It carries no scores, and a mail server that is down stops nothing else."""

import logging
from collections.abc import Iterable
from contextlib import suppress

from django.conf import settings
from django.core import mail
from django.db import transaction

from sischallenge.accounts.models import User
from sischallenge.challenges.domain import audit
from sischallenge.challenges.models import Announcement, Challenge

logger = logging.getLogger(__name__)

UNSENT = "An e-mail did not reach"  # how the audit log reports that


def send(users: Iterable[User], challenge: Challenge, subject: str, text: str) -> int:
    """Mails each user apart, so that none sees another's address. Returns how many went out."""
    title = " ".join(f"[{challenge}] {subject}".split())
    body = f"{text}\n\n{settings.BASE_URL}{challenge.get_absolute_url()}\n"
    messages = [mail.EmailMessage(title, body, to=[user.email]) for user in users if user.email]
    has_server = settings.HAS_MAIL_SERVER
    sent = _deliver(messages) * has_server
    if sent < len(messages):
        cause = "The mail server failed." if has_server else "This site has no mail server."
        line = f"{UNSENT} {len(messages) - sent} of {len(messages)} people: “{subject}”. {cause}"
        logger.error("%s", line)
        audit.log(challenge, audit.THE_SITE, line)
    return sent


def _deliver(messages: list[mail.EmailMessage]) -> int:
    sent = 0
    if messages:
        with suppress(OSError), mail.mailers.default as connection:
            for message in messages:
                with suppress(OSError, ValueError):  # a bad address must not stop the others
                    sent += connection.send_messages([message])
    return sent


def people(users: Iterable[User], challenge: Challenge, subject: str, text: str) -> None:
    def send_them() -> None:
        send(users, challenge, subject, text)

    transaction.on_commit(send_them, robust=True)


def organizers(challenge: Challenge, subject: str, text: str) -> None:
    """A challenge with no organizer of its own is the superusers'."""
    users = challenge.organizers.all() or User.objects.filter(is_superuser=True)
    people(users, challenge, subject, text)


def announce(announcement: Announcement) -> tuple[int, int]:
    """Mails it to the participants. Returns how many were reached, and how many could be."""
    challenge = announcement.challenge
    users = User.objects.filter(memberships__challenge=challenge, memberships__left_at=None)
    recipients = list(users.exclude(email=""))
    return send(recipients, challenge, announcement.title, announcement.body), len(recipients)

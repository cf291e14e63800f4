"""The one way to change a challenge: make the change, see what it does, and keep it or ask."""

import hashlib
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.core.cache import cache
from django.db import transaction

from sischallenge.challenges.domain import audit
from sischallenge.challenges.domain.changes import downloads
from sischallenge.challenges.domain.changes.consequences import Consequence, consequences
from sischallenge.challenges.domain.changes.outlook import outlook
from sischallenge.challenges.domain.leaderboards import entries
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.domain.scoring import queue
from sischallenge.challenges.models import Challenge, Team
from sischallenge.challenges.models.files import discarding_files_on_error

logger = logging.getLogger(__name__)

FIGURES_KEPT_SECONDS = 24 * 3600
REBUILT_AT_ONCE = 20  # submissions; a leaderboard of more is left to the workers


@dataclass
class Change:
    """Who changes what. `confirmed` is the key of the question that they agreed to, if any."""

    actor: object
    action: str  # for the audit log, as in "Changed the phase Test"
    confirmed: str = ""
    questions: list[str] = field(default_factory=list)  # the caller's own reasons to ask


class NeedsConfirmation(Exception):
    """Nothing was changed. To go ahead, repeat the change with `key` as confirmed."""

    def __init__(self, action: str, found: list[Consequence], key: str) -> None:
        super().__init__(action)
        self.key, self._found = key, found

    def sentences(self) -> list[str]:
        """The consequences in words. Call it outside transactions: figures can take long."""
        found = list(map(str, self._found))
        cache.set(self.key, found, FIGURES_KEPT_SECONDS)
        return found


@contextmanager
def applying(
    change: Change, challenges: list[Challenge], teams: Iterable[Team] = ()
) -> Iterator[None]:
    """Keeps what the block does, unless that is refused, or grave and not confirmed.

    A challenge may be one that the block first saves. `teams` are those that it changes.
    """
    with discarding_files_on_error(), transaction.atomic():
        _lock([one for one in challenges if one.pk], teams)
        before = [outlook(one.pk) for one in challenges]
        yield
        found = [Consequence(text) for text in change.questions]
        after = [outlook(one.pk) for one in challenges]
        for old, new in zip(before, after, strict=True):
            if new:
                downloads.refuse_leaks(old, new)
            found += consequences(old, new)
        found = list({one.text: one for one in found}.values())
        key = hashlib.sha256(
            repr([change.action, [one.text for one in found]]).encode()
        ).hexdigest()
        if any(one.is_grave for one in found) and change.confirmed != key:
            raise NeedsConfirmation(change.action, found, key)
        line = " ".join([f"{change.action}.", *(cache.get(key) or map(str, found))])
        for new in after:
            if new:
                audit.log(new.challenge, change.actor, line)
                entries.mark_as_due(new.challenge.phases.all())
            else:
                logger.info("%s: %s", change.actor, line)  # its audit log went with it
    for phase in entries.due().filter(challenge__in=[new.challenge for new in after if new]):
        if phase.submissions.count() <= REBUILT_AT_ONCE:
            entries.refresh(phase)
    queue.wake_on_commit()


def _lock(challenges: list[Challenge], teams: Iterable[Team]) -> None:
    """With their phases, so that no worker changes a ranking between the two outlooks."""
    for row in [*sorted(challenges, key=lambda one: one.pk), *teams]:
        locked(row)
    for challenge in challenges:
        for phase in map(locked, challenge.phases.all()):
            entries.refresh(phase)

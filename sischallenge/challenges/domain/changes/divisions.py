"""Adding a division."""

from django.db import transaction

from sischallenge.challenges.domain.leaderboards import entries
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.models import Division


@transaction.atomic
def save(division: Division) -> None:
    """The first takes in the submissions that exist, so that quota and entries carry on."""
    is_first = not division.challenge.divisions.exists()
    division.save()
    for phase in map(locked, division.challenge.phases.all() if is_first else []):
        phase.submissions.update(division=division)
        phase.spent_uploads.update(division=division)
        entries.update_all(phase)

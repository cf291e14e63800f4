"""What becomes of a phase when an upgrade changes the rules of its protocol."""

import logging

from evaluator.protocols import PROTOCOLS
from sischallenge.challenges.domain import audit, notify
from sischallenge.challenges.domain.access import schedule
from sischallenge.challenges.domain.scoring import ground_truth
from sischallenge.challenges.models import Phase

logger = logging.getLogger(__name__)


def catch_up_everywhere() -> None:
    """Trouble with one phase must not keep the site from starting. Its next upload tries again."""
    for phase in Phase.objects.select_related("challenge"):
        try:
            catch_up(phase)
        except Exception:
            logger.exception("Could not begin to re-score %s", phase)


def catch_up(phase: Phase) -> None:
    """Re-scores an outdated phase, unless it has ended and organizers had not begun to."""
    old = ground_truth.newest(phase)
    if not (old and old.is_outdated) or (old == phase.ground_truth and schedule.has_ended(phase)):
        return
    if ground_truth.rescore(phase):
        text = (
            f"An upgrade raised the protocol {old.protocol} from revision {old.revision} to "
            f"{PROTOCOLS[old.protocol].revision}, so every submission to the phase "
            f"“{phase.title}” is scored again. Its leaderboard switches when all are done, and "
            "scores and ranks may change."
        )
        audit.log(phase.challenge, audit.THE_SITE, text)
        notify.organizers(phase.challenge, f"{phase.title} is being re-scored", text)

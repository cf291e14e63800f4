"""What organizers do with the entries at the end: collect reports, run the code, and accept."""

from dataclasses import dataclass
from typing import Any

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from sischallenge.accounts.authentication import Reader
from sischallenge.challenges.domain import notify
from sischallenge.challenges.domain.access import memberships, schedule
from sischallenge.challenges.domain.leaderboards import building, entries, totals
from sischallenge.challenges.domain.leaderboards.boards import Standing
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.submissions.accepting import submit_for
from sischallenge.challenges.domain.teams import fact_sheets
from sischallenge.challenges.models import Phase, Question, Status, Submission, Team


@dataclass(frozen=True)
class Case:
    """An entry of the final ranking."""

    row: Standing
    team: Team
    submission: Submission
    owed: list[Question]
    rerun: Submission | None  # the latest
    rerun_scores: dict[str, float] | None


def cases(phase: Phase, organizer: Reader) -> list[Case]:
    board = building.final_preview(phase, organizer)
    entered = phase.submissions.select_related("team").in_bulk(list(board.submissions.values()))
    reruns = {one.rerun_of_id: one for one in phase.submissions.exclude(rerun_of=None).reverse()}
    source = board.ground_truth, board.protocol or "", board.sequences
    scored = [one for one in reruns.values() if one.status == Status.SCORED]
    scores, found = totals.combined(scored, *source), []
    for row in (row for table in board.tables for row in table.rows if row.rank):
        submission = entered[board.submissions[row]]
        assert submission.team
        owed, rerun = fact_sheets.owed(submission.team, submission), reruns.get(submission.pk)
        own_scores = scores.get(rerun.pk) if rerun else None
        found.append(Case(row, submission.team, submission, owed, rerun, own_scores))
    return found


def remind(phase: Phase, organizer: Reader) -> tuple[int, int]:
    """Mails those who owe answers. Returns how many were reached, of how many people."""
    owing = [case for case in cases(phase, organizer) if case.owed]
    if not all(fact_sheets.takes_answers(phase, case.team, timezone.now()) for case in owing):
        raise Refusal("The teams can no longer answer. First set a later deadline for reports.")
    sent = people = 0
    for team in dict.fromkeys(case.team for case in owing):
        lines = [f"For {phase.title}, your team {team} has not yet answered:"]
        for case in (case for case in owing if case.team == team):
            places = {"team": "the Team page", "submission": f"the page of {case.submission}"}
            lines += [f"- {one}, on {places[one.about]}" for one in case.owed]
        if due := max(
            filter(None, [phase.reports_due, schedule.deadline(phase, team)]), default=None
        ):
            lines.append(f"The deadline is {schedule.as_stated(due, phase.utc_offset)}.")
        members, text = list(memberships.members(team)), "\n".join(dict.fromkeys(lines))
        sent += notify.send(members, phase.challenge, "Your fact sheet is not complete", text)
        people += len(members)
    return sent, people


def add_rerun(claimed: Submission, file: File[Any]) -> Submission:
    """It is scored like any upload. Having no team, it is never an entry, and only theirs."""
    return submit_for(None, claimed.phase, None, file, rerun_of=claimed, division=claimed.division)


@transaction.atomic
def set_verified(submission: Submission, verified: bool) -> None:
    entries.show_changes(submission.phase.challenge)
    Submission.objects.filter(pk=submission.pk).update(verified=verified)

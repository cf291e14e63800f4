"""A team's affiliation, and the answers about it or about one of its submissions."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from sischallenge.challenges.domain.access import schedule
from sischallenge.challenges.domain.leaderboards import entries
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import Answer, Phase, Question, Submission, Team
from sischallenge.challenges.models.files import discarding_files_on_error

Subject = Team | Submission

AFFILIATION = "affiliation"


def questions(subject: Subject) -> QuerySet[Question]:
    if isinstance(subject, Team):
        return subject.challenge.questions.filter(about=Question.About.TEAM)
    return subject.phase.challenge.questions.filter(about=Question.About.SUBMISSION)


def answers(subject: Subject) -> dict[str, Answer]:
    return {one.question.slug: one for one in subject.answers.select_related("question")}


def owed(*subjects: Subject) -> list[Question]:
    return [
        question
        for subject in subjects
        for question in questions(subject)
        .filter(required=True)
        .exclude(pk__in=subject.answers.values("question"))
    ]


def takes_answers(phase: Phase, team: Team | None, now: datetime) -> bool:
    in_time = phase.reports_due is not None and now.replace(microsecond=0) <= phase.reports_due
    return in_time or schedule.state(phase, now, team) != "closed"


def why_closed(subject: Subject) -> str | None:
    """A phase with no deadline, such as a benchmark, reopens nothing for those ranked earlier."""
    if isinstance(subject, Team):
        team, phases = subject, list(subject.challenge.phases.all())
        timed = [phase for phase in phases if phase.closes or schedule.has_ended(phase)]
        phases = timed if team.entries.filter(phase__in=timed).exists() else phases
    elif subject.team and not subject.check_only:
        team, phases = subject.team, [subject.phase]
    else:
        return "A check has no fact sheet."
    if not phases or any(takes_answers(phase, team, timezone.now()) for phase in phases):
        return None
    return "The deadline for answers has passed. Only the organizers can extend it."


def save(subject: Subject, given: Mapping[str, Any]) -> None:
    """Takes text or a file by a question's slug. Empty text removes an answer."""
    if cause := why_closed(subject):
        raise Refusal(cause)
    team = subject if isinstance(subject, Team) else subject.team
    assert team
    with discarding_files_on_error(), transaction.atomic():
        locked(team)
        if subject is team and AFFILIATION in given:
            team.affiliation = given[AFFILIATION]
            team.save(update_fields=[AFFILIATION])
        for question in questions(subject).filter(slug__in=given):
            subject.answers.filter(question=question).delete()
            if value := given[question.slug]:
                place = "file" if question.kind == Question.Kind.PDF else "text"
                subject.answers.create(question=question, **{place: value})
        entries.show_changes(team.challenge)

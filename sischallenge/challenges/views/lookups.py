"""What views share: finding what the reader may see at an address, and answering."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header

from evaluator.protocols import TRACKING
from sischallenge.accounts.authentication import SignedInRequest
from sischallenge.challenges.domain.access import memberships, schedule, visibility
from sischallenge.challenges.domain.leaderboards import building
from sischallenge.challenges.domain.leaderboards.boards import Leaderboard
from sischallenge.challenges.domain.refusals import NotFound, Refusal
from sischallenge.challenges.models import Challenge, Membership, Phase, Submission, Team

SEQUENCES_PER_PAGE = 30


def get_challenge(request: HttpRequest, challenge: str) -> Challenge:
    return get_object_or_404(visibility.challenges(request.user), slug=challenge)


def get_phase(request: HttpRequest, challenge: str, phase: str) -> Phase:
    phases = visibility.phases(request.user).prefetch_related("challenge__divisions")
    return get_object_or_404(phases, challenge__slug=challenge, slug=phase)


def get_membership(request: SignedInRequest, challenge: str) -> Membership:
    if membership := memberships.membership_of(request.user, get_challenge(request, challenge)):
        return membership
    raise Http404


def get_own_team(request: SignedInRequest, challenge: str) -> Team:
    return get_membership(request, challenge).team


def get_own_submission(request: SignedInRequest, number: int) -> Submission:
    """A submission of the user's team. Organizers can read any, but change none."""
    return get_object_or_404(visibility.own_submissions(request.user), pk=number)


def get_leaderboard(
    request: HttpRequest, phase: Phase, may_preview: bool = True, may_pick_class: bool = True
) -> Leaderboard:
    part = request.GET.get("division"), request.GET.get("class") if may_pick_class else None
    try:
        if may_preview and "preview" in request.GET:
            return building.final_preview(phase, request.user, *part)
        return building.leaderboard(phase, *part)
    except NotFound:
        raise Http404 from None


def page_of_sequences(request: HttpRequest, sequences: list[str]) -> Page[str]:
    return Paginator(sequences, SEQUENCES_PER_PAGE).get_page(request.GET.get("page"))


@contextmanager
def refusals_as_errors(form: BaseForm) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))


@contextmanager
def refusals_as_messages(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        messages.error(request, str(refusal))


def render_page(
    request: HttpRequest, template: str, subject: Challenge | Phase, **context: Any
) -> HttpResponse:
    """A page under a challenge's heading and tabs."""
    challenge = subject.challenge if isinstance(subject, Phase) else subject
    phases = list(challenge.phases.select_related("ground_truth"))
    phase = subject if isinstance(subject, Phase) else schedule.current(phases)
    frame = {
        "challenge": challenge,
        "phases": phases,
        "phase": phase,
        "columns": phase.columns if phase else TRACKING,
        "is_organizer": visibility.organizes(request.user, challenge),
        "tab": template,
    }
    return render(request, f"challenges/{template}.html", frame | context)


def attachment(content: str | bytes, media_type: str, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, f"{media_type}; charset=utf-8", headers=headers)

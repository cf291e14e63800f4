"""From an address to what the reader may see there, or 404."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from sischallenge.challenges.domain import schedule, visibility
from sischallenge.challenges.models import Challenge, Phase


def get_challenge(request: HttpRequest, challenge: str) -> Challenge:
    return get_object_or_404(visibility.challenges(request.user), slug=challenge)


def get_phase(request: HttpRequest, challenge: str, phase: str) -> Phase:
    return get_object_or_404(visibility.phases(request.user), challenge__slug=challenge, slug=phase)


def render_page(
    request: HttpRequest, template: str, subject: Challenge | Phase, **context: Any
) -> HttpResponse:
    """A page under a challenge's heading and tabs."""
    challenge = subject.challenge if isinstance(subject, Phase) else subject
    phases = list(challenge.phases.select_related("ground_truth"))
    frame = {
        "challenge": challenge,
        "phases": phases,
        "phase": subject if isinstance(subject, Phase) else schedule.current(phases),
        "is_organizer": visibility.organizes(request.user, challenge),
        "tab": template,
    }
    return render(request, f"challenges/{template}.html", frame | context)

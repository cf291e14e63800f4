"""Pages that anyone may read."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from sischallenge.challenges.domain import schedule, teams, visibility
from sischallenge.challenges.views.lookups import get_challenge, get_phase, render_page


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    challenges = visibility.challenges(request.user).prefetch_related("phases")
    return render(request, "home.html", {"challenges": challenges})


@require_safe
def overview(request: HttpRequest, challenge: str) -> HttpResponse:
    found = get_challenge(request, challenge)
    phase = schedule.current(list(found.phases.all()))
    leaders = visibility.leaderboard(phase).entries[:5] if phase else []
    return render_page(request, "overview", found, leaders=leaders)


@require_safe
def leaderboard(request: HttpRequest, challenge: str, phase: str) -> HttpResponse:
    found = get_phase(request, challenge, phase)
    board = visibility.leaderboard(found, teams.team_of(request.user, found.challenge))
    return render_page(request, "leaderboard", found, board=board)

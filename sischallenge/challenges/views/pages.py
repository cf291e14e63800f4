"""Pages that anyone may read."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from sischallenge.challenges.domain.access import schedule, visibility
from sischallenge.challenges.domain.leaderboards import building
from sischallenge.challenges.views.lookups import get_challenge, render_page


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    challenges = visibility.challenges(request.user).prefetch_related("phases")
    return render(request, "home.html", {"challenges": challenges})


@require_safe
def overview(request: HttpRequest, challenge: str) -> HttpResponse:
    found = get_challenge(request, challenge)
    phases = list(found.phases.select_related("ground_truth"))
    current = schedule.current(phases)
    return render_page(
        request,
        "overview",
        found,
        board=building.leaderboard(current) if current else None,
        downloads=found.downloads.all(),
        labelled=[phase for phase in phases if visibility.public_labels(phase)],
        prompted=[phase for phase in phases if visibility.first_masks(phase)],
        announcement=found.announcements.first(),
    )


@require_safe
def page(request: HttpRequest, challenge: str, page: str) -> HttpResponse:
    found = get_object_or_404(get_challenge(request, challenge).pages, slug=page)
    return render_page(request, "text", found.challenge, title=found.title, body=found.body)


@require_safe
def terms(request: HttpRequest, challenge: str) -> HttpResponse:
    found = get_challenge(request, challenge)
    if not found.terms:
        raise Http404
    return render_page(request, "text", found, title="Terms", body=found.terms)


@require_safe
def news(request: HttpRequest, challenge: str) -> HttpResponse:
    found = get_challenge(request, challenge)
    return render_page(request, "news", found, announcements=found.announcements.all())

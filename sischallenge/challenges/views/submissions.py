"""Uploading, and reading what came of it."""

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRedirect

from evaluator import limits
from sischallenge.accounts.authentication import SignedInRequest
from sischallenge.challenges.domain import quota, teams, visibility
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.submit import TOO_LARGE, submit
from sischallenge.challenges.forms import UploadForm
from sischallenge.challenges.views.lookups import get_challenge, get_phase, render_page

PAGE_SIZE = 50


@login_required
def upload(request: SignedInRequest, challenge: str, phase: str) -> HttpResponse:
    found = get_phase(request, challenge, phase)
    is_htmx = "HX-Request" in request.headers
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        details = dict(form.cleaned_data)
        try:
            submission = submit(found, request.user, details.pop("upload"), **details)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            address = submission.get_absolute_url()
            return HttpResponseClientRedirect(address) if is_htmx else redirect(address)
    if is_htmx:  # only the errors, so that the chosen file stays chosen
        return render(request, "challenges/_errors.html", {"form": form})
    team = teams.team_of(request.user, found.challenge)
    return render_page(
        request,
        "submit",
        found,
        form=form,
        quota=quota.quota(found, team, timezone.now()),
        max_bytes=limits.SUBMISSION_BYTES,
        too_large=TOO_LARGE,
    )


@login_required
def history(request: SignedInRequest, challenge: str) -> HttpResponse:
    found = get_challenge(request, challenge)
    own = visibility.submissions(request.user).filter(team=teams.team_of(request.user, found))
    page = Paginator(own, PAGE_SIZE).get_page(request.GET.get("page"))
    views = {phase: visibility.ScoreView(phase, request.user) for phase in found.phases.all()}
    rows = [(submission, views[submission.phase].of(submission)) for submission in page]
    pending = any(submission.is_pending for submission in page)
    return render_page(request, "submissions", found, page=page, rows=rows, pending=pending)


@login_required
@never_cache
def detail(request: SignedInRequest, submission: int) -> HttpResponse:
    found = get_object_or_404(visibility.submissions(request.user), pk=submission)
    view = visibility.ScoreView(found.phase, request.user)
    return render_page(
        request, "submission", found.phase, submission=found, view=view, scores=view.of(found)
    )

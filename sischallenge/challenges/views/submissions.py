"""Uploading, and reading what came of it."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from evaluator import limits
from sischallenge.accounts.authentication import SignedInRequest
from sischallenge.challenges.domain import choices, memberships, quota, schedule, teams, visibility
from sischallenge.challenges.domain.submit import TOO_LARGE, submit
from sischallenge.challenges.forms import MethodForm, UploadForm
from sischallenge.challenges.views.lookups import (
    get_challenge,
    get_own_submission,
    get_phase,
    refusals_as_errors,
    refusals_as_messages,
    render_page,
)

PAGE_SIZE = 50


@login_required
def upload(request: SignedInRequest, challenge: str, phase: str) -> HttpResponse:
    found = get_phase(request, challenge, phase)
    is_htmx = "HX-Request" in request.headers
    form = UploadForm.of(request, found.challenge)
    if form.is_valid():
        with refusals_as_errors(form):
            details = form.cleaned_data.copy()
            submission = submit(found, request.user, details.pop("upload"), **details)
            if submission.is_repeat:
                messages.info(
                    request, "Your team has entered this file before, so it cost no quota."
                )
            address = submission.get_absolute_url()
            return HttpResponseClientRedirect(address) if is_htmx else redirect(address)
    if is_htmx:  # only the errors, so that the chosen file stays chosen
        return render(request, "challenges/_errors.html", {"form": form})
    membership = memberships.membership_of(request.user, found.challenge)
    team, now = membership.team if membership else None, timezone.now()
    return render_page(
        request,
        "submit",
        found,
        form=form,
        obstacle=teams.obstacle(membership, found.challenge),
        state=schedule.state(found, now, team),
        deadline=schedule.deadline(found, team),
        quotas=quota.by_division(found, team, request.user, now),
        max_bytes=limits.SUBMISSION_BYTES,
        too_large=TOO_LARGE,
    )


@login_required
def history(request: SignedInRequest, challenge: str) -> HttpResponse:
    found = get_challenge(request, challenge)
    own = visibility.own_submissions(request.user).filter(phase__challenge=found)
    page = Paginator(own, PAGE_SIZE).get_page(request.GET.get("page"))
    views = {phase: visibility.ScoreView(phase, request.user) for phase in found.phases.all()}
    rows = [(one, views[one.phase].of(one), views[one.phase].stands(one)) for one in page]
    pending = any(submission.is_pending for submission in page)
    return render_page(request, "submissions", found, page=page, rows=rows, pending=pending)


@login_required
@never_cache
def detail(request: SignedInRequest, submission: int) -> HttpResponse:
    found = get_object_or_404(visibility.submissions(request.user), pk=submission)
    view = visibility.ScoreView(found.phase, request.user)
    is_own = found.team == memberships.team_of(request.user, found.phase.challenge)
    return render_page(
        request,
        "submission",
        found.phase,
        submission=found,
        view=view,
        scores=view.of(found),
        stands=view.stands(found),
        is_own=is_own,
        may_choose=is_own and not found.removed and not schedule.has_ended(found.phase),
    )


@login_required
def edit(request: SignedInRequest, submission: int) -> HttpResponse:
    found = get_own_submission(request, submission)
    form = MethodForm(request.POST if request.method == "POST" else None, instance=found)
    if form.is_valid() and form.conflicts:
        form.add_error(None, " ".join([*form.conflicts, "Nothing is saved yet: save again."]))
    if form.is_valid():
        choices.change(found, **{name: form.cleaned_data[name] for name in form.changed_data})
        return redirect(found)
    return render_page(request, "edit_submission", found.phase, submission=found, form=form)


@login_required
@require_POST
def choose(request: SignedInRequest, submission: int) -> HttpResponse:
    found = get_own_submission(request, submission)
    names = {"chosen", "withdrawn"} & request.POST.keys()
    with refusals_as_messages(request):
        choices.change(found, **{name: request.POST[name] == "true" for name in names})
    return redirect(found)

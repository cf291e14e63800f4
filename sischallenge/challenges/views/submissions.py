"""Uploading, and reading what came of it."""

from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from evaluator import limits
from sischallenge.accounts.authentication import SignedInRequest
from sischallenge.challenges.domain.access import memberships, quota, schedule, visibility
from sischallenge.challenges.domain.submissions import choices
from sischallenge.challenges.domain.submissions.accepting import TOO_LARGE, submit, submit_checked
from sischallenge.challenges.domain.submissions.feedback import ScoreView, listing
from sischallenge.challenges.domain.teams import fact_sheets, teams
from sischallenge.challenges.forms.participants import MethodForm, UploadForm, form_data
from sischallenge.challenges.models import Phase, Submission
from sischallenge.challenges.views.lookups import (
    get_challenge,
    get_own_submission,
    get_phase,
    page_of_sequences,
    refusals_as_errors,
    refusals_as_messages,
    render_page,
)

PAGE_SIZE = 50


def upload(request: HttpRequest, challenge: str, phase: str) -> HttpResponse:
    """The Submit page. Anyone may read what to upload."""
    found, user, now = get_phase(request, challenge, phase), request.user, timezone.now()
    limit = {"max_bytes": limits.SUBMISSION_BYTES, "too_large": TOO_LARGE}
    if not user.is_authenticated:
        if request.method == "POST":
            return redirect_to_login(request.get_full_path())
        return render_page(request, "submit", found, state=schedule.state(found, now), **limit)
    is_htmx, team = "HX-Request" in request.headers, memberships.team_of(user, found.challenge)
    initial = choices.last_details(found, team, user, request.GET.get("like", ""))
    form = UploadForm(found.challenge, *form_data(request), initial=initial)
    if form.is_valid():
        with refusals_as_errors(form):
            details = form.details()
            address = _entered(request, submit(found, user, details.pop("upload"), **details))
            return HttpResponseClientRedirect(address) if is_htmx else redirect(address)
    if is_htmx:  # only the errors, so that the chosen file stays chosen
        return render(request, "challenges/_errors.html", {"form": form})
    return render_page(
        request,
        "submit",
        found,
        form=form,
        team_name=team or teams.default_name(user, found.challenge),
        team=team,
        obstacle=teams.obstacle(memberships.membership_of(user, found.challenge), found.challenge),
        state=schedule.state(found, now, team),
        deadline=schedule.deadline(found, team),
        quotas=quota.by_division(found, team, user, now),
        **limit,
    )


@login_required
@require_POST
def enter_checked(request: SignedInRequest, submission: int) -> HttpResponse:
    check = get_own_submission(request, submission)
    with refusals_as_messages(request):
        return redirect(_entered(request, submit_checked(check, request.user)))
    return redirect(check)


def _entered(request: HttpRequest, submission: Submission) -> str:
    if submission.is_repeat:
        messages.info(
            request,
            "Your team has entered this file before, so it cost no quota. "
            "It has the details that you gave.",
        )
    return submission.get_absolute_url()


def _may_upload(request: SignedInRequest, phase: Phase) -> bool:
    membership = memberships.membership_of(request.user, phase.challenge)
    state = schedule.state(phase, timezone.now(), membership.team if membership else None)
    return state == "open" and not teams.obstacle(membership, phase.challenge)


@login_required
def history(request: SignedInRequest, challenge: str) -> HttpResponse:
    found = get_challenge(request, challenge)
    own = visibility.own_submissions(request.user).filter(phase__challenge=found)
    page = Paginator(own, PAGE_SIZE).get_page(request.GET.get("page"))
    listed = listing(cast("QuerySet[Submission]", page.object_list), request.user)
    rows = [(one, scores, view.stands(one)) for one, view, scores in listed]
    pending = any(one.is_pending for one, _, _ in rows)
    metrics = dict.fromkeys(name for one in found.phases.all() for name in one.columns.headline)
    return render_page(
        request, "submissions", found, page=page, rows=rows, pending=pending, metrics=metrics
    )


@login_required
@never_cache
def detail(request: SignedInRequest, submission: int) -> HttpResponse:
    found = get_object_or_404(visibility.submissions(request.user), pk=submission)
    view = ScoreView(found.phase, request.user)
    page = page_of_sequences(
        request, view.sequences if visibility.shows_sequences(view.feedback) else []
    )
    is_own = visibility.own_submissions(request.user).contains(found)
    return render_page(
        request,
        "submission",
        found.phase,
        submission=found,
        view=view,
        scores=view.of(found, page),
        page=page,
        entry=view.entry_beside(found),
        why_not_ranked=choices.why_not_ranked(found),
        team_name=found.team or teams.default_name(request.user, found.phase.challenge),
        has_ended=schedule.has_ended(found.phase),
        may_upload=is_own and _may_upload(request, found.phase),
        is_own=is_own,
        has_questions=fact_sheets.questions(found).exists(),
        owed=fact_sheets.owed(found.team, found) if found.team else [],
        may_choose=is_own and not choices.why_not_choose(found),
    )


@login_required
def edit(request: SignedInRequest, submission: int) -> HttpResponse:
    found = get_own_submission(request, submission)
    form = MethodForm(*form_data(request), instance=found)
    if schedule.has_ended(found.phase):
        del form.fields["anonymous"]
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

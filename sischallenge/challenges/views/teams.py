"""Forming a team."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from sischallenge.accounts.authentication import SignedInRequest
from sischallenge.challenges.domain.access import memberships, quota, schedule
from sischallenge.challenges.domain.teams import fact_sheets, teams
from sischallenge.challenges.forms.participants import NameForm, TeamForm, TermsForm, form_data
from sischallenge.challenges.views.lookups import (
    get_challenge,
    get_membership,
    get_own_team,
    refusals_as_errors,
    refusals_as_messages,
    render_page,
)
from sischallenge.serving.errors import error_response


@login_required
def team(request: SignedInRequest, challenge: str) -> HttpResponse:
    found = get_challenge(request, challenge)
    membership = memberships.membership_of(request.user, found)
    form = (TermsForm if membership else TeamForm)(found, request.POST or None)
    if form.is_valid():
        with refusals_as_errors(form):
            if not membership:
                teams.create(request.user, found, form.cleaned_data["name"])
            elif found.terms:
                teams.accept_terms(membership)
            return redirect("team", challenge)
    if not membership:
        return render_page(request, "new_team", found, form=form)
    own, now = membership.team, timezone.now()
    return render_page(
        request,
        "team",
        found,
        form=form,
        membership=membership,
        owed=fact_sheets.owed(own),
        members=memberships.members(own),
        obstacle=teams.obstacle(membership, found),
        why_not_invite=teams.why_not_invite(own),
        rename=None if teams.is_on_a_final_ranking(own) else NameForm(initial={"name": own.name}),
        quotas={
            phase: quota.by_division(phase, own, request.user, now)
            for phase in found.phases.all()
            if schedule.state(phase, now, own) == "open"
        },
    )


@login_required
@require_POST
def rename(request: SignedInRequest, challenge: str) -> HttpResponse:
    own, form = get_own_team(request, challenge), NameForm(request.POST)
    if form.is_valid():
        with refusals_as_errors(form):
            teams.rename_by_member(own, form.cleaned_data["name"])
            messages.success(request, f"Your team is now called {own}.")
    for errors in form.errors.values():
        messages.error(request, f"The team keeps its name. {' '.join(map(str, errors))}")
    return redirect("team", challenge)


def join(request: HttpRequest, challenge: str, invitation: str) -> HttpResponse:
    found, user = get_challenge(request, challenge), request.user
    if not (inviting := found.teams.filter(invitation=invitation).first()):
        cause = (
            "This invitation no longer works. A team's link changes when a member leaves or "
            "replaces it. Ask the team for its present one."
        )
        link = f"Go to {found}", found.get_absolute_url()
        return error_response(request, 404, cause, "The invitation has expired", link)
    if not user.is_authenticated:
        return redirect_to_login(request.get_full_path())
    form = TermsForm(found, *form_data(request))
    if form.is_valid():
        with refusals_as_errors(form):
            teams.join(user, inviting)
            return redirect("team", challenge)
    return render_page(
        request,
        "join",
        found,
        form=form,
        team=inviting,
        own_team=memberships.team_of(user, found),
        why_not=teams.why_not_join(user, inviting),
        costs=quota.cost_of_joining(inviting, user, timezone.now()),
    )


@login_required
@require_POST
def leave(request: SignedInRequest, challenge: str) -> HttpResponse:
    with refusals_as_messages(request):
        teams.leave(get_membership(request, challenge))
        messages.success(request, "You have left the team.")
    return redirect("team", challenge)


@login_required
@require_POST
def renew_invitation(request: SignedInRequest, challenge: str) -> HttpResponse:
    teams.renew_invitation(get_own_team(request, challenge))
    messages.success(request, "The old link no longer works.")
    return redirect("team", challenge)

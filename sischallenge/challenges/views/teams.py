"""Forming a team."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from sischallenge.accounts.authentication import SignedInRequest
from sischallenge.challenges.domain import memberships, teams
from sischallenge.challenges.forms import TeamForm, TermsForm
from sischallenge.challenges.models import Membership
from sischallenge.challenges.views.lookups import (
    get_challenge,
    refusals_as_errors,
    refusals_as_messages,
    render_page,
)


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
    members = memberships.members(membership.team)
    obstacle = teams.obstacle(membership, found)
    return render_page(
        request, "team", found, form=form, membership=membership, members=members, obstacle=obstacle
    )


@login_required
def join(request: SignedInRequest, challenge: str, invitation: str) -> HttpResponse:
    found = get_challenge(request, challenge)
    inviting = get_object_or_404(found.teams, invitation=invitation)
    form = TermsForm(found, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_as_errors(form):
            teams.join(request.user, inviting)
            return redirect("team", challenge)
    return render_page(request, "join", found, form=form, team=inviting)


@login_required
@require_POST
def leave(request: SignedInRequest, challenge: str) -> HttpResponse:
    with refusals_as_messages(request):
        teams.leave(_membership(request, challenge))
        messages.success(request, "You have left the team.")
    return redirect("team", challenge)


@login_required
@require_POST
def renew_invitation(request: SignedInRequest, challenge: str) -> HttpResponse:
    teams.renew_invitation(_membership(request, challenge).team)
    messages.success(request, "The old link no longer works.")
    return redirect("team", challenge)


def _membership(request: SignedInRequest, challenge: str) -> Membership:
    if membership := memberships.membership_of(request.user, get_challenge(request, challenge)):
        return membership
    raise Http404

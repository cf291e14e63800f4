"""Answering a challenge's questions."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect

from sischallenge.accounts.authentication import SignedInRequest
from sischallenge.challenges.domain.teams import fact_sheets
from sischallenge.challenges.forms.fact_sheet import FactSheetForm
from sischallenge.challenges.forms.participants import form_data
from sischallenge.challenges.models import Challenge, Phase
from sischallenge.challenges.views.lookups import (
    get_own_submission,
    get_own_team,
    refusals_as_errors,
    render_page,
)


@login_required
def of_team(request: SignedInRequest, challenge: str) -> HttpResponse:
    team = get_own_team(request, challenge)
    return _sheet(request, team, team.challenge)


@login_required
def of_submission(request: SignedInRequest, submission: int) -> HttpResponse:
    found = get_own_submission(request, submission)
    return _sheet(request, found, found.phase)


def _sheet(
    request: SignedInRequest, subject: fact_sheets.Subject, place: Challenge | Phase
) -> HttpResponse:
    form = FactSheetForm(subject, *form_data(request))
    if form.is_valid():
        with refusals_as_errors(form):
            form.save()
            messages.success(request, "Your answers are saved.")
            return redirect(request.path)
    facts = {"owed": fact_sheets.owed(subject), "why_closed": fact_sheets.why_closed(subject)}
    return render_page(request, "fact_sheet", place, form=form, **facts)

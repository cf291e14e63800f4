"""The page on which organizers close a phase's books."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from sischallenge.accounts.authentication import SignedInRequest
from sischallenge.challenges.admin.base import OrganizerAdmin, zip_response
from sischallenge.challenges.domain import audit
from sischallenge.challenges.domain.access import schedule
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.submissions import verification
from sischallenge.challenges.exports import winners
from sischallenge.challenges.forms.participants import form_data
from sischallenge.challenges.models import Phase, Submission


class RerunForm(forms.Form):
    upload = forms.FileField(label="Results file", allow_empty_file=True)


class VerifyingAdmin(OrganizerAdmin):
    """For phases."""

    def get_urls(self) -> list[URLPattern]:
        guard, start = self.admin_site.admin_view, "<int:object_id>/verification/"
        return [
            path(start, guard(self.verification), name="verification"),
            path(start + "<int:submission>/", guard(self.rerun), name="rerun"),
            *super().get_urls(),
        ]

    def verification(self, request: SignedInRequest, object_id: int) -> Any:
        phase = get_object_or_404(self.get_queryset(request), pk=object_id)
        if request.method == "POST":
            try:
                return self._act_on_entries(request, phase) or redirect(request.path)
            except Refusal as refusal:
                self.message_user(request, str(refusal), messages.ERROR)
        context = self.admin_site.each_context(request) | {
            "title": f"Verification of {phase}",
            "phase": phase,
            "metric": phase.columns.ranked_by,
            "has_ended": schedule.has_ended(phase),
            "cases": verification.cases(phase, request.user),
        }
        return TemplateResponse(request, "admin/verification.html", context)

    def _act_on_entries(self, request: SignedInRequest, phase: Phase) -> Any:
        sent, log = request.POST, partial(audit.log, phase.challenge, request.user)
        if "remind" in sent:
            reached, people = verification.remind(phase, request.user)
            said = f"Reminded {reached} of {people} people of their fact sheets in “{phase.title}”."
            log(said)
            self.message_user(
                request, said, messages.WARNING if reached < people else messages.INFO
            )
        elif "download" in sent:
            top = _number(sent.get("top", ""))
            cases = verification.cases(phase, request.user)
            cases = [case for case in cases if (case.row.rank or 0) <= top]
            log(f"Downloaded the files and addresses of the top {top} in “{phase.title}”.")
            name = f"{phase.challenge.slug}-{phase.slug}-top-{top}"
            return zip_response(name, partial(winners.write, phase, cases))
        else:
            entry = _entered(phase, _number(sent.get("accept") or sent.get("revoke", "")))
            verification.set_verified(entry, "accept" in sent)
            verb = "Verified" if "accept" in sent else "Took the mark “Verified” from"
            log(f"{verb} submission {entry.pk} of {entry.team}.")
        return None

    def rerun(self, request: SignedInRequest, object_id: int, submission: int) -> Any:
        phase = get_object_or_404(self.get_queryset(request), pk=object_id)
        claimed = _entered(phase, submission)
        form = RerunForm(*form_data(request))
        if form.is_valid():
            try:
                verification.add_rerun(claimed, form.cleaned_data["upload"])
            except Refusal as refusal:
                form.add_error("upload", str(refusal))
            else:
                audit.log(phase.challenge, request.user, f"Added a run of submission {submission}.")
                return redirect("admin:verification", phase.pk)
        text = f"The output of your own run of the code of {claimed.team}. Only organizers see it."
        return self.render_form(request, "Score your run", text, form)


def _entered(phase: Phase, number: int) -> Submission:
    return get_object_or_404(phase.submissions.exclude(team=None), pk=number, check_only=False)


def _number(text: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise Refusal("Give a whole number.")
    return int(text)

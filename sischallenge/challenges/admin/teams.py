from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from sischallenge.challenges.admin.base import CHALLENGE_FILTER, PHASE_FILTER, OrganizerAdmin
from sischallenge.challenges.domain import teams
from sischallenge.challenges.models import Grant, Membership, Team
from sischallenge.challenges.setup.content_forms import require_same_challenge
from sischallenge.challenges.setup.fields import ZonedTimeField


class TeamForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name.lower() != self.instance.name.lower() and teams.name_is_taken(
            self.instance.challenge, name
        ):
            raise forms.ValidationError("Another team has this name.")
        return name


@admin.register(Team)
class TeamAdmin(OrganizerAdmin):
    allows = {"change", "delete"}
    form = TeamForm
    actions = ["admit"]
    list_display = ["name", "challenge", "members", "admission", "disqualified", "is_reference"]
    list_select_related = ["challenge"]
    list_filter = ["admission", CHALLENGE_FILTER]
    search_fields = ["name"]
    fields = ["challenge", "name", "members", "admission", "disqualification", "grants"]
    readonly_fields = ["members", "grants"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        current = Membership.objects.filter(left_at=None).select_related("user")
        return super().get_queryset(request).prefetch_related(Prefetch("memberships", current))

    def members(self, team: Team) -> str:
        users = (membership.user for membership in team.memberships.all())
        return ", ".join(f"{user} <{user.email}>" if user.email else str(user) for user in users)

    def disqualified(self, team: Team) -> str:
        return "Yes" if team.disqualification else ""

    def grants(self, team: Team) -> str:
        address = reverse("admin:challenges_grant_add")
        return format_html(
            '{} so far. <a href="{}?team={}">Grant extra submissions or time</a>',
            team.grants.count(),
            address,
            team.pk,
        )

    def save_model(self, request: HttpRequest, obj: Team, form: Any, change: bool) -> None:
        if "name" in form.changed_data:
            teams.rename(obj, obj.name)
        if "admission" in form.changed_data:
            teams.set_admission(obj, obj.admission)
        if "disqualification" in form.changed_data:
            teams.set_disqualification(obj, obj.disqualification)

    @admin.action(description="Admit the selected teams")
    def admit(self, request: HttpRequest, queryset: QuerySet[Team]) -> None:
        for team in queryset.exclude(admission=Team.Admission.ADMITTED):
            teams.set_admission(team, Team.Admission.ADMITTED)
            self.audit(request, team, "Admitted")
        self.message_user(request, "The teams are admitted.")


class GrantForm(forms.ModelForm):  # type: ignore[type-arg]
    closes = ZonedTimeField(label="Later deadline")

    def clean(self) -> None:
        super().clean()
        require_same_challenge(self, "team")


@admin.register(Grant)
class GrantAdmin(OrganizerAdmin):
    path_to_challenge = ("phase", "challenge")
    fixed_fields = ("team", "phase")
    form = GrantForm
    list_display = ["team", "phase", "extra_submissions", "closes"]
    list_select_related = ["team", "phase__challenge"]
    list_filter = [PHASE_FILTER]

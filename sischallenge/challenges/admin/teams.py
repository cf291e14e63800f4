from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from sischallenge.challenges.admin.base import (
    CHALLENGE_FILTER,
    PHASE_FILTER,
    OrganizerAdmin,
    OwnFilter,
)
from sischallenge.challenges.domain.leaderboards import entries
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.teams import teams
from sischallenge.challenges.models import Answer, Grant, Membership, Team
from sischallenge.challenges.setup.content_forms import SetupForm
from sischallenge.challenges.setup.grant_form import GrantForm


class TeamForm(SetupForm):
    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        try:
            if name != self.instance.name:
                teams.require_free_name(self.instance.challenge, name, self.instance)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
        return name

    def store(self) -> None:
        team = self.instance
        if "name" in self.changed_data:
            teams.rename(team, team.name)
        if "affiliation" in self.changed_data:
            team.save(update_fields=["affiliation"])
            entries.show_changes(team.challenge)
        if "admission" in self.changed_data:
            teams.set_admission(team, team.admission)
        if "disqualification" in self.changed_data:
            teams.set_disqualification(team, team.disqualification)


@admin.register(Team)
class TeamAdmin(OrganizerAdmin):
    allows = {"change", "delete"}
    form = TeamForm
    actions = ["admit"]
    list_display = ["name", "challenge", "members", "admission", "disqualified", "is_reference"]
    list_select_related = ["challenge"]
    list_filter = ["admission", CHALLENGE_FILTER]
    search_fields = ["name"]
    fields = [
        "challenge",
        "name",
        "affiliation",
        "members",
        "admission",
        "disqualification",
        "grants",
    ]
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

    def describe(self, form: Any) -> str:
        team = form.instance
        said = {
            "name": f"renamed from “{form.initial['name']}”",
            "affiliation": f"affiliation “{team.affiliation}”",
            "admission": team.admission,
            "disqualification": f"disqualified for “{team.disqualification}”"
            if team.disqualification
            else "reinstated",
        }
        return ", ".join(said[name] for name in form.changed_data) or "no field"

    @admin.action(description="Admit the selected teams")
    def admit(self, request: HttpRequest, queryset: QuerySet[Team]) -> None:
        if waiting := list(queryset.exclude(admission=Team.Admission.ADMITTED)):
            with self.changing(request, "Admitted", waiting):
                for team in waiting:
                    teams.set_admission(team, Team.Admission.ADMITTED)
        self.message_user(request, f"Admitted {len(waiting)}.")


@admin.register(Answer)
class AnswerAdmin(OrganizerAdmin):
    """To read answers, and to take one down."""

    path_to_challenge = ("question", "challenge")
    allows = {"delete"}
    list_display = ["question", "answered_by", "content"]
    fields = ["question", "answered_by", "content"]
    list_select_related = ["question", "team", "submission__team"]
    list_filter = [("question", OwnFilter), ("question__challenge", OwnFilter)]

    def answered_by(self, answer: Answer) -> str:
        about = answer.submission
        return f"{about.team}, {about}" if about else str(answer.team)

    def content(self, answer: Answer) -> str:
        return format_html('<a href="{}">PDF</a>', answer.value) if answer.file else answer.text

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        challenges = {answer.question.challenge for answer in queryset}
        super().delete_queryset(request, queryset)
        for challenge in challenges:
            entries.show_changes(challenge)


@admin.register(Grant)
class GrantAdmin(OrganizerAdmin):
    path_to_challenge = ("phase", "challenge")
    fixed_fields = ("team", "phase")
    form = GrantForm
    list_display = ["team", "phase", "extra_submissions", "closes"]
    list_select_related = ["team", "phase__challenge"]
    list_filter = [PHASE_FILTER]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        """Only the teams and phases of the challenge that the link came from."""
        field = super().formfield_for_foreignkey(db_field, request, **options)
        for name in ("phase", "team"):
            if (number := request.GET.get(name, "")).isdecimal():
                field.queryset = field.queryset.filter(**{f"challenge__{name}s": number[:18]})
        if db_field.name == "team":
            field.queryset = field.queryset.filter(is_reference=False, disbanded=False)
        return field

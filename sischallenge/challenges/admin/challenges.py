from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from sischallenge.challenges.admin.base import OrganizerAdmin
from sischallenge.challenges.models import Challenge
from sischallenge.challenges.setup.forms import ChallengeForm


@admin.register(Challenge)
class ChallengeAdmin(OrganizerAdmin):
    challenge_path = "pk"
    form = ChallengeForm
    list_display = ["title", "slug", "draft"]
    prepopulated_fields = {"slug": ["title"]}
    readonly_fields = ["phase_links"]

    @admin.display(description="Phases")
    def phase_links(self, challenge: Challenge) -> str:
        if challenge.pk is None:
            return "Save the challenge, then add its phases."
        links = [
            (reverse("admin:challenges_phase_change", args=[phase.pk]), phase.title)
            for phase in challenge.phases.all()
        ]
        return format_html(
            '{}<a class="addlink" href="{}?challenge={}">Add a phase</a>',
            format_html_join("", '<a href="{}">{}</a><br>', links),
            reverse("admin:challenges_phase_add"),
            challenge.pk,
        )

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def save_model(self, request: Any, obj: Challenge, form: Any, change: bool) -> None:
        form.store()
        if not change:
            obj.organizers.add(request.user)

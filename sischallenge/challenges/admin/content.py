from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.http import HttpRequest

from sischallenge.challenges.admin.base import CHALLENGE_FILTER, PHASE_FILTER, OrganizerAdmin
from sischallenge.challenges.domain import notify
from sischallenge.challenges.models import (
    Announcement,
    Division,
    Download,
    Page,
    PublishedResult,
    Question,
)
from sischallenge.challenges.setup import content_forms


class TitledAdmin(OrganizerAdmin):
    list_display = ["title", "challenge"]
    list_select_related = ["challenge"]
    list_filter = [CHALLENGE_FILTER]


SLUG_FROM_TITLE = {"slug": ["title"]}
admin.site.register(
    Division, TitledAdmin, form=content_forms.DivisionForm, prepopulated_fields=SLUG_FROM_TITLE
)
admin.site.register(
    Page, TitledAdmin, form=content_forms.PageForm, prepopulated_fields=SLUG_FROM_TITLE
)
admin.site.register(
    Question, TitledAdmin, form=content_forms.QuestionForm, prepopulated_fields=SLUG_FROM_TITLE
)
admin.site.register(Download, TitledAdmin, form=content_forms.DownloadForm)


class AnnouncementForm(content_forms.SetupForm):
    send = forms.BooleanField(label="E-mail it to all participants now", required=False)


@admin.register(Announcement)
class AnnouncementAdmin(TitledAdmin):
    form = AnnouncementForm
    fields = ["challenge", "title", "body", "send"]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {**super().get_changeform_initial_data(request), "send": True}

    def save_model(self, request: HttpRequest, obj: Announcement, form: Any, change: bool) -> None:
        def send() -> None:
            sent, recipients = notify.announce(obj)
            if sent == recipients:
                self.message_user(request, f"E-mailed {sent} of {recipients} participants.")

        super().save_model(request, obj, form, change)
        if form.cleaned_data["send"]:
            transaction.on_commit(send)


@admin.register(PublishedResult)
class PublishedResultAdmin(OrganizerAdmin):
    path_to_challenge = ("phase", "challenge")
    fixed_fields = ("phase",)
    form = content_forms.PublishedResultForm
    list_display = ["name", "phase", "citation"]
    list_select_related = ["phase__challenge"]
    list_filter = [PHASE_FILTER]

import tempfile
from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from sischallenge.accounts.authentication import SignedInRequest
from sischallenge.accounts.models import User
from sischallenge.challenges.admin.base import OrganizerAdmin, zip_response
from sischallenge.challenges.admin.confirming import CONFIRMED
from sischallenge.challenges.domain import audit
from sischallenge.challenges.domain.access import schedule
from sischallenge.challenges.domain.changes import benchmark
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.scoring import results
from sischallenge.challenges.domain.submissions import dashboard
from sischallenge.challenges.exports import archive
from sischallenge.challenges.forms.participants import form_data
from sischallenge.challenges.models import Challenge
from sischallenge.challenges.setup.bundle_export import export_bundle
from sischallenge.challenges.setup.bundle_files import InvalidBundle
from sischallenge.challenges.setup.bundle_import import import_bundle
from sischallenge.challenges.setup.fields import NamesField
from sischallenge.challenges.setup.forms import ChallengeForm

CONTENT = {
    "division": "Divisions",
    "page": "Pages",
    "download": "Downloads",
    "question": "Questions",
    "announcement": "Announcements",
}


class OrganizersForm(ChallengeForm):
    """A challenge and its organizers' names. A list to choose from would show every user."""

    other_organizers = NamesField(required=False, help_text="Usernames, with commas.")
    editor: User

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.instance.pk:
            others = self.instance.organizers.exclude(pk=self.editor.pk).order_by("username")
            self.initial["other_organizers"] = [user.username for user in others]
        else:
            self.initial["draft"] = True

    def clean_other_organizers(self) -> list[User]:
        names = self.cleaned_data["other_organizers"]
        users = {name: User.objects.filter(username__iexact=name).first() for name in names}
        if unknown := [name for name, user in users.items() if user is None]:
            raise forms.ValidationError(
                f"There is no user {', '.join(unknown)}. They must sign up first."
            )
        return [user for user in users.values() if user]

    def store(self) -> None:
        stays = not self.instance.pk or self.instance.organizers.contains(self.editor)
        super().store()
        self.instance.organizers.set(self.cleaned_data["other_organizers"] + [self.editor] * stays)


class BundleForm(forms.Form):
    bundle = forms.FileField(help_text="A zip that holds challenge.yaml and the files it names.")
    name = forms.SlugField(
        required=False,
        max_length=50,
        help_text="To import it as a copy: the copy's name in addresses. A copy is a draft, "
        "without the dates that have passed.",
    )


class CopyForm(forms.Form):
    name = forms.SlugField(max_length=50, help_text="The copy's name in addresses.")


@admin.register(Challenge)
class ChallengeAdmin(OrganizerAdmin):
    path_to_challenge = fixed_fields = ()
    form = OrganizersForm
    list_display = ["title", "slug", "draft", "dashboard_link"]
    prepopulated_fields = {"slug": ["title"]}
    fieldsets = [
        (
            None,
            {"fields": ["title", "slug", "summary", "description", "contact", "protocol", "draft"]},
        ),
        ("People", {"fields": ["terms", "approval", "max_team_size", "other_organizers"]}),
    ]

    @admin.display(description="")
    def dashboard_link(self, challenge: Challenge) -> str:
        return format_html(
            '<a href="{}">Dashboard</a>', reverse("admin:dashboard", args=[challenge.pk])
        )

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def response_post_save_add(self, request: HttpRequest, obj: Challenge) -> Any:
        return redirect("admin:dashboard", obj.pk)

    response_post_save_change = response_post_save_add

    def get_urls(self) -> list[URLPattern]:
        guard = self.admin_site.admin_view
        return [
            path("import/", guard(self.import_view), name="import"),
            path("<int:object_id>/dashboard/", guard(self.dashboard), name="dashboard"),
            path("<int:object_id>/export/", guard(require_POST(self.export_view)), name="export"),
            path(
                "<int:object_id>/archive/", guard(require_POST(self.archive_view)), name="archive"
            ),
            path("<int:object_id>/copy/", guard(self.copy_view), name="copy"),
            *super().get_urls(),
        ]

    def dashboard(self, request: HttpRequest, object_id: int) -> HttpResponse:
        challenge = get_object_or_404(self.get_queryset(request), pk=object_id)
        figures = dashboard.overview(challenge)
        context = self.admin_site.each_context(request) | {
            "title": challenge.title,
            "challenge": challenge,
            "is_public": settings.IS_PUBLIC,
            "figures": figures,
            "busiest_day": max(1, *(count for _, count in figures["days"])),
            "phases": [
                (
                    phase,
                    results.rescoring_progress(phase),
                    schedule.is_revealed(phase),
                    not benchmark.why_not_continue(phase),
                )
                for phase in challenge.phases.select_related("ground_truth")
            ],
            "content": [
                (title, f"admin:challenges_{model}_changelist", f"admin:challenges_{model}_add")
                for model, title in CONTENT.items()
            ],
            "events": challenge.audit_log.all()[:8],
        }
        return TemplateResponse(request, "admin/dashboard.html", context)

    def import_view(self, request: SignedInRequest) -> HttpResponse:
        form = BundleForm(*form_data(request))
        if form.is_valid() and (done := self._import(request, form, form.cleaned_data["bundle"])):
            return done
        text = "A bundle with the slug of one of your challenges updates it."
        return self.render_form(request, "Import a bundle", text, form)

    def copy_view(self, request: SignedInRequest, object_id: int) -> HttpResponse:
        challenge = get_object_or_404(self.get_queryset(request), pk=object_id)
        if not self.has_add_permission(request):
            raise PermissionDenied("Making a challenge needs staff status.")
        form = CopyForm(*form_data(request))
        if form.is_valid():
            with tempfile.TemporaryFile() as bundle:
                export_bundle(challenge, bundle)
                if done := self._import(request, form, bundle):
                    return done
        text = (
            f"The copy of {challenge} has its setup and labels, and no teams or submissions. "
            "It is a draft, unrevealed, and without the dates that have passed."
        )
        return self.render_form(request, "Copy", text, form)

    def _import(
        self, request: SignedInRequest, form: forms.Form, bundle: Any
    ) -> HttpResponse | None:
        confirmed, name = request.POST.get(CONFIRMED, ""), form.cleaned_data["name"]
        try:
            challenge = import_bundle(bundle, request.user, confirmed, name)
        except InvalidBundle as error:
            form.add_error(next(iter(form.fields)), forms.ValidationError(list(error.problems)))
            return None
        self.message_user(request, f"Imported {challenge}.")
        return redirect("admin:dashboard", challenge.pk)

    def export_view(self, request: HttpRequest, object_id: int) -> Any:
        challenge = get_object_or_404(self.get_queryset(request), pk=object_id)
        response = zip_response(challenge.slug, partial(export_bundle, challenge))
        audit.log(challenge, request.user, "Exported a bundle.")
        return response

    def archive_view(self, request: HttpRequest, object_id: int) -> Any:
        challenge = get_object_or_404(self.get_queryset(request), pk=object_id)
        try:
            response = zip_response(f"{challenge.slug}-archive", partial(archive.write, challenge))
        except Refusal as refusal:
            self.message_user(request, str(refusal), messages.ERROR)
            return redirect("admin:dashboard", challenge.pk)
        audit.log(challenge, request.user, "Made an archive.")
        return response

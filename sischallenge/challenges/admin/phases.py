from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path

from sischallenge.accounts.authentication import SignedInRequest
from sischallenge.challenges.admin.base import CHALLENGE_FILTER
from sischallenge.challenges.admin.verification import VerifyingAdmin
from sischallenge.challenges.domain.access import schedule, visibility
from sischallenge.challenges.domain.changes import benchmark
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.scoring import ground_truth, results
from sischallenge.challenges.domain.submissions.accepting import submit_reference
from sischallenge.challenges.forms.participants import ReferenceForm, form_data
from sischallenge.challenges.models import Phase
from sischallenge.challenges.setup.forms import PhaseForm


@admin.register(Phase)
class PhaseAdmin(VerifyingAdmin):
    form = PhaseForm
    list_display = ["title", "challenge", "opens", "closes", "daily_limit", "total_limit"]
    list_select_related = ["challenge"]
    list_filter = [CHALLENGE_FILTER]
    prepopulated_fields = {"slug": ["title"]}
    readonly_fields = ["summary"]
    fieldsets = [
        (None, {"fields": ["challenge", "title", "slug"]}),
        ("Labels", {"fields": ["summary", "labels", "sequences", "public_labels"]}),
        (
            "Rules",
            {"fields": ["opens", "closes", "reports_due", "daily_limit", "total_limit", "rank_by"]},
        ),
        ("What participants see", {"fields": ["feedback", "private_sequences", "reveal"]}),
        ("Diagnosis", {"fields": ["tags", "pictures"]}),
    ]

    @admin.display(description="In use")
    def summary(self, phase: Phase) -> str:
        truth = ground_truth.newest(phase)
        if truth is None:
            return "None yet."
        context = {
            "truth": truth,
            "sequences": zip(truth.manifest["sequences"], truth.summary, strict=True),
            "withheld": phase.public_labels and not visibility.public_labels(phase),
            "progress": results.rescoring_progress(phase),
        }
        return render_to_string("admin/ground_truth_summary.html", context)

    def save_model(self, request: HttpRequest, obj: Phase, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if candidate := form.candidate:
            sequences = ", ".join(row["sequence"] for row in candidate.summary)
            tracks, masks = (
                sum(row[name] for row in candidate.summary) for name in ("tracks", "masks")
            )
            summary = f"{tracks:,} tracks and {masks:,} masks in sequences {sequences}"
            self.message_user(
                request,
                f"The ground truth is valid under {candidate.manifest.protocol}: {summary}.",
            )
            for warning in candidate.warnings:
                self.message_user(request, warning, messages.WARNING)

    def response_post_save_add(self, request: HttpRequest, obj: Phase) -> Any:
        return redirect("admin:dashboard", obj.challenge_id)

    response_post_save_change = response_post_save_add

    def get_urls(self) -> list[URLPattern]:
        views = {
            "reveal": self.reveal,
            "rescore": self.rescore,
            "reference": self.add_reference,
            "benchmark": self.go_on,
        }
        own = [
            path(f"<int:object_id>/{name}/", self.admin_site.admin_view(view), name=name)
            for name, view in views.items()
        ]
        return own + super().get_urls()

    def reveal(self, request: HttpRequest, object_id: int) -> HttpResponse:
        text = "Its private sequences are shown, and it takes no more uploads."
        return self._act(request, object_id, "Revealed", text, schedule.reveal)

    def rescore(self, request: HttpRequest, object_id: int) -> HttpResponse:
        text = "Its labels stay the same. The leaderboard switches when every submission is done."
        return self._act(request, object_id, "Began to re-score", text, ground_truth.rescore)

    def go_on(self, request: HttpRequest, object_id: int) -> HttpResponse:
        """It asks before it begins, since copying the entries takes long."""
        phase = get_object_or_404(self.get_queryset(request), pk=object_id)
        if request.method == "POST":
            return self._act(request, object_id, "Added a benchmark after", "", benchmark.go_on)
        text = (
            f"A new phase with the labels of “{phase.title}” opens for good. It starts with "
            "copies of the final entries, and the final ranking stays as it is."
        )
        return self.render_form(request, "Go on as a benchmark", text, forms.Form())

    def _act(
        self,
        request: HttpRequest,
        number: int,
        done: str,
        text: str,
        act: Callable[[Phase], object],
    ) -> HttpResponse:
        """With a `text` it asks first, so following the link changes nothing."""
        phase = get_object_or_404(self.get_queryset(request), pk=number)
        try:
            with self.changing(
                request, done, [phase], questions=[f"“{phase.title}”: {text}"] * bool(text)
            ):
                act(phase)
            self.message_user(request, f"{done} {phase}.")
        except Refusal as refusal:
            self.message_user(request, str(refusal), messages.ERROR)
        return redirect("admin:dashboard", phase.challenge_id)

    def add_reference(self, request: SignedInRequest, object_id: int) -> HttpResponse:
        phase = get_object_or_404(self.get_queryset(request), pk=object_id)
        form = ReferenceForm(phase.challenge, *form_data(request))
        if form.is_valid():
            details = form.cleaned_data.copy()
            name, file = details.pop("name"), details.pop("upload")
            try:
                with self.changing(request, "Added a reference entry to", [phase], name):
                    submission = submit_reference(name, phase, request.user, file, **details)
            except Refusal as refusal:
                form.add_error("name" if refusal.status == 422 else "upload", str(refusal))
            else:
                return redirect(submission)
        text = f"{phase}. It is scored like any submission, and shown without a rank."
        return self.render_form(request, "Add a reference entry", text, form)

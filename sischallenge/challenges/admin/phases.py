from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.loader import render_to_string

from sischallenge.challenges.admin.base import OrganizerAdmin
from sischallenge.challenges.domain import ground_truth, results
from sischallenge.challenges.models import Phase
from sischallenge.challenges.setup.forms import PhaseForm


@admin.register(Phase)
class PhaseAdmin(OrganizerAdmin):
    form = PhaseForm
    list_display = ["title", "challenge", "opens", "closes", "daily_limit", "total_limit"]
    list_select_related = ["challenge"]
    prepopulated_fields = {"slug": ["title"]}
    fieldsets = [
        (None, {"fields": ["challenge", "title", "slug"]}),
        ("Labels", {"fields": ["summary", "labels", "private_sequences", "feedback"]}),
        ("Rules", {"fields": ["opens", "closes", "daily_limit", "total_limit"]}),
    ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["summary", "challenge"] if obj else ["summary"]

    @admin.display(description="In use")
    def summary(self, phase: Phase) -> str:
        truth = ground_truth.newest(phase)
        if truth is None:
            return "None yet."
        context = {
            "truth": truth,
            "sequences": zip(truth.manifest["sequences"], truth.summary, strict=True),
            "progress": results.rescoring_progress(phase),
        }
        return render_to_string("admin/ground_truth_summary.html", context)

    def save_model(self, request: HttpRequest, obj: Phase, form: Any, change: bool) -> None:
        form.store()

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from sischallenge.challenges.admin.base import PHASE_FILTER, OrganizerAdmin
from sischallenge.challenges.domain import choices, results, statistics
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import Submission


class SharedFilter(admin.SimpleListFilter):
    title = "content"
    parameter_name = "shared"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Same as another team's")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(is_shared=True).order_by("digest") if self.value() else queryset


@admin.register(Submission)
class SubmissionAdmin(OrganizerAdmin):
    path_to_challenge = ("phase", "challenge")
    fixed_fields = ()
    allows = set()
    actions = ["retry", "withdraw"]
    list_display = [
        "__str__",
        "team",
        "phase",
        "division",
        "method",
        "arrived_at",
        "status",
        "flag",
    ]
    list_select_related = ["team", "division", "phase__challenge"]
    list_filter = [
        "status",
        SharedFilter,
        PHASE_FILTER,
        ("phase__challenge", admin.RelatedOnlyFieldListFilter),
    ]
    search_fields = ["team__name", "method"]
    fields = [
        "phase", "team", "division", "author", "method", "description", "paper_url", "code_url",
        "file_name", "size", "digest", "arrived_at", "status", "chosen", "withdrawn", "anonymous",
    ]  # fmt: skip

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).annotate(is_shared=statistics.is_shared())

    @admin.display(description="Flag")
    def flag(self, submission: Any) -> str:
        return (
            f"Same file as another team ({submission.digest[:8]})" if submission.is_shared else ""
        )

    @admin.action(description="Retry the selected failed submissions")
    def retry(self, request: HttpRequest, queryset: QuerySet[Submission]) -> None:
        retried = [submission for submission in queryset if results.retry(submission)]
        for submission in retried:
            self.audit(request, submission, "Retried")
        self.message_user(request, f"Queued {len(retried)} again. Only failed ones can be.")

    @admin.action(description="Withdraw the selected submissions from the leaderboard")
    def withdraw(self, request: HttpRequest, queryset: QuerySet[Submission]) -> None:
        for submission in queryset:
            try:
                choices.change(submission, withdrawn=True)
            except Refusal as refusal:
                self.message_user(request, f"{submission}: {refusal}", messages.ERROR)
            else:
                self.audit(request, submission, "Withdrew")

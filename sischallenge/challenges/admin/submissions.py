from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from sischallenge.challenges.admin.base import PHASE_FILTER, OrganizerAdmin, OwnFilter
from sischallenge.challenges.domain import choices, results, statistics
from sischallenge.challenges.models import Submission
from sischallenge.challenges.views.lookups import refusals_as_messages


class FlagFilter(admin.SimpleListFilter):
    title = parameter_name = "flag"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("shared", "Same file as another team"), ("failed", "Failed, re-scoring included")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if self.value() == "shared":
            return queryset.filter(is_shared=True).order_by("digest")
        return queryset.filter(statistics.has_failed()) if self.value() else queryset


@admin.register(Submission)
class SubmissionAdmin(OrganizerAdmin):
    path_to_challenge = ("phase", "challenge")
    fixed_fields = ()
    allows = set()
    actions = ["retry", "remove", "put_back"]
    list_display = [
        "__str__",
        "team",
        "status",
        "flag",
        "phase",
        "division",
        "arrived_at",
    ]
    list_select_related = ["team", "division", "phase__challenge"]
    list_filter = [
        "status",
        FlagFilter,
        PHASE_FILTER,
        ("phase__challenge", OwnFilter),
    ]
    search_fields = ["team__name", "method"]
    fields = [
        "phase", "team", "division", "author", "method", "description", "paper_url", "code_url",
        "file_name", "size", "digest", "arrived_at", "status", "chosen", "withdrawn", "removed",
        "anonymous",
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
        retried = 0
        with refusals_as_messages(request):
            for submission in filter(results.retry, queryset):
                self.audit(request, submission, "Retried")
                retried += 1
        self.message_user(request, f"Queued {retried} again. Only failed ones can be.")

    @admin.action(description="Remove the selected submissions from the leaderboard")
    def remove(self, request: HttpRequest, queryset: QuerySet[Submission]) -> None:
        self._set_removed(request, queryset, True, "Removed")

    @admin.action(description="Put the selected removed submissions back")
    def put_back(self, request: HttpRequest, queryset: QuerySet[Submission]) -> None:
        self._set_removed(request, queryset, False, "Put back")

    def _set_removed(
        self, request: HttpRequest, queryset: QuerySet[Submission], removed: bool, verb: str
    ) -> None:
        changed = list(queryset.exclude(removed=removed))
        for submission in changed:
            choices.set_removed(submission, removed)
            self.audit(request, submission, verb)
        self.message_user(request, f"{verb} {len(changed)}.")

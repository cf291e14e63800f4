from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from evaluator.reports.table import format_score
from sischallenge.challenges.admin.base import PHASE_FILTER, OrganizerAdmin, OwnFilter
from sischallenge.challenges.domain.leaderboards import totals
from sischallenge.challenges.domain.scoring import results
from sischallenge.challenges.domain.submissions import choices, dashboard
from sischallenge.challenges.models import Status, Submission


class FlagFilter(admin.SimpleListFilter):
    title = parameter_name = "flag"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("shared", "Same file as another team"), ("failed", "Failed, re-scoring included")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if self.value() == "shared":
            return queryset.filter(is_shared=True).order_by("digest")
        return queryset.filter(dashboard.has_failed()) if self.value() else queryset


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
        "score",
        "flag",
        "phase",
        "division",
        "arrived_at",
    ]
    list_select_related = ["team", "division", "phase__challenge"]
    list_filter = [
        "status",
        "removed",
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
        flags = {"is_shared": dashboard.is_shared(), "has_failed": dashboard.has_failed()}
        return super().get_queryset(request).annotate(**flags)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        scored = [one for one in listing.result_list if one.status == Status.SCORED]
        for phase in {one.phase for one in scored}:
            if not (truth := phase.ground_truth):
                continue
            metric = phase.columns.ranked_by
            found = totals.of_metric(scored, truth.pk, truth.protocol, truth.sequence_ids, metric)
            for one in scored:
                if one.pk in found:
                    one.score = f"{metric} {format_score(float(found[one.pk]))}"
        return listing

    @admin.display(description="Score, on all sequences")
    def score(self, submission: Submission) -> str:
        return getattr(submission, "score", "")

    @admin.display(description="Flag")
    def flag(self, submission: Any) -> str:
        flags = {
            "Removed": submission.removed,
            "Withdrawn": submission.withdrawn,
            "Re-scoring failed": submission.has_failed and submission.status != Status.FAILED,
            f"Same file as another team ({submission.digest[:8]})": submission.is_shared,
        }
        return ", ".join(flag for flag, applies in flags.items() if applies)

    @admin.action(description="Retry the selected failed submissions")
    def retry(self, request: HttpRequest, queryset: QuerySet[Submission]) -> None:
        if failed := list(queryset.filter(dashboard.has_failed())):
            with self.changing(request, "Retried", failed):
                for submission in failed:
                    results.retry(submission)
        self.message_user(request, f"Queued {len(failed)} again. Only failed ones can be.")

    @admin.action(description="Remove the selected submissions from the leaderboard")
    def remove(self, request: HttpRequest, queryset: QuerySet[Submission]) -> None:
        self._set_removed(request, queryset, True, "Removed")

    @admin.action(description="Put the selected removed submissions back")
    def put_back(self, request: HttpRequest, queryset: QuerySet[Submission]) -> None:
        self._set_removed(request, queryset, False, "Put back")

    def _set_removed(
        self, request: HttpRequest, queryset: QuerySet[Submission], removed: bool, verb: str
    ) -> None:
        if changed := list(queryset.exclude(removed=removed)):
            with self.changing(request, verb, changed):
                for submission in changed:
                    choices.set_removed(submission, removed)
        self.message_user(request, f"{verb} {len(changed)}.")

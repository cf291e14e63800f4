from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from sischallenge.challenges.admin.base import OrganizerAdmin
from sischallenge.challenges.models import Submission


@admin.register(Submission)
class SubmissionAdmin(OrganizerAdmin):
    challenge_path = "phase__challenge"
    list_display = ["id", "team", "phase", "method", "arrived_at", "status"]
    list_select_related = ["team", "phase__challenge"]
    list_filter = ["status", ("phase", admin.RelatedOnlyFieldListFilter)]
    search_fields = ["team__name", "method"]
    fields = ["phase", "team", "author", "method", "file_name", "size", "arrived_at", "status"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

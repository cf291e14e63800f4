from django.contrib import admin
from django.http import HttpRequest

from sischallenge.challenges.admin.base import OrganizerAdmin
from sischallenge.challenges.models import Team


@admin.register(Team)
class TeamAdmin(OrganizerAdmin):
    list_display = ["name", "challenge", "created_at"]
    list_select_related = ["challenge"]
    search_fields = ["name"]
    readonly_fields = ["challenge"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

from django.contrib import admin

from sischallenge.challenges.admin.base import CHALLENGE_FILTER, OrganizerAdmin
from sischallenge.challenges.models import AuditEvent


@admin.register(AuditEvent)
class AuditLogAdmin(OrganizerAdmin):
    allows = set()
    list_display = ["created_at", "challenge", "actor", "action"]
    list_select_related = ["challenge"]
    list_filter = [CHALLENGE_FILTER]
    search_fields = ["actor", "action"]

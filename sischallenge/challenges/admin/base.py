"""What limits each organizer to their own challenges."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from sischallenge.challenges.domain import visibility
from sischallenge.challenges.models import Challenge


class OrganizerAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Access follows from organizing a challenge, and not from Django's model permissions."""

    challenge_path = "challenge"  # from this model to its challenge

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        own = visibility.organized_by(request.user)
        return super().get_queryset(request).filter(**{f"{self.challenge_path}__in": own})

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if db_field.related_model is Challenge:
            options["queryset"] = visibility.organized_by(request.user)
        return super().formfield_for_foreignkey(db_field, request, **options)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return True

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

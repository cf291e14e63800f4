from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from sischallenge.accounts.admin import UserAdmin
from sischallenge.accounts.models import User
from sischallenge.challenges.domain.submissions.personal_data import delete_account


@admin.register(User)
class ParticipantAdmin(UserAdmin):
    """Deletes a user as their own page does."""

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        delete_account(obj)

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for user in queryset:
            delete_account(user)

from typing import Any

from allauth.account.models import EmailAddress
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group
from django.http import HttpRequest

from sischallenge.accounts.models import User
from sischallenge.challenges.domain.submissions.personal_data import delete_account

admin.site.unregister(Group)  # rights follow from organizing a challenge


class EmailInline(admin.TabularInline):  # type: ignore[type-arg]
    model = EmailAddress
    extra = 0


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin):  # type: ignore[type-arg]
    """Deletes a user as their own page does."""

    inlines = [EmailInline]
    list_display = ["username", "email", "is_staff", "date_joined"]
    list_filter = ["is_active", "is_staff"]
    fieldsets = [
        (None, {"fields": ["username", "password", "email"]}),
        ("Rights", {"fields": ["is_active", "is_staff", "is_superuser"]}),
    ]

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        delete_account(obj)

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for user in queryset:
            delete_account(user)

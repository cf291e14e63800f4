from allauth.account.models import EmailAddress
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group

admin.site.unregister(Group)  # rights follow from organizing a challenge


class EmailInline(admin.TabularInline):  # type: ignore[type-arg]
    model = EmailAddress
    extra = 0


class UserAdmin(auth_admin.UserAdmin):  # type: ignore[type-arg]
    inlines = [EmailInline]
    list_display = ["username", "email", "is_staff", "date_joined"]
    list_filter = ["is_active", "is_staff"]
    fieldsets = [
        (None, {"fields": ["username", "password", "email"]}),
        ("Rights", {"fields": ["is_active", "is_staff", "is_superuser"]}),
    ]

"""What limits each organizer to their own challenges, and logs what they do."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.helpers import AdminForm
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from sischallenge.challenges.domain import audit, visibility
from sischallenge.challenges.models import Challenge

SHOWN_VALUE = 200  # characters of a changed value that the log keeps


def own_rows(model: Any, request: HttpRequest) -> QuerySet[Any]:
    """For a model that is a challenge, or has one."""
    own = visibility.organized_by(request.user)
    return (
        own
        if model is Challenge
        else model.objects.filter(challenge__in=own).select_related("challenge")
    )


class OrganizerAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Access follows from organizing a challenge, and not from Django's model permissions."""

    path_to_challenge: tuple[str, ...] = ("challenge",)
    fixed_fields: tuple[str, ...] = ("challenge",)  # a row cannot move to another challenge
    allows = {"add", "change", "delete"}
    show_facets = admin.ShowFacets.NEVER

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        lookup = "__".join([*self.path_to_challenge, "pk", "in"])
        return (
            super().get_queryset(request).filter(**{lookup: visibility.organized_by(request.user)})
        )

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        options["queryset"] = own_rows(db_field.related_model, request)
        return super().formfield_for_foreignkey(db_field, request, **options)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*self.readonly_fields, *(self.fixed_fields if obj else ())]

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        """Only the offered filters: a search on other columns could spell out their secrets."""
        offered = [one[0] if isinstance(one, tuple) else one for one in self.list_filter]
        names = {getattr(one, "parameter_name", one) for one in offered}
        return lookup.removesuffix("__exact").removesuffix("__id").removesuffix("__isnull") in names

    def view_on_site(self, obj: Any) -> str | None:
        return obj.get_absolute_url() if hasattr(obj, "get_absolute_url") else None

    def has_module_permission(self, request: HttpRequest) -> bool:
        return True

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest) -> bool:
        return "add" in self.allows

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return "change" in self.allows

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return "delete" in self.allows

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """What belongs to a row goes with it. Submissions protect their phase and team."""
        deleted, counts, _, protected = super().get_deleted_objects(objs, request)
        return deleted, counts, set(), protected

    def audit(self, request: HttpRequest, obj: Any, verb: str, detail: str = "") -> None:
        challenge = obj
        for name in self.path_to_challenge:
            challenge = getattr(challenge, name)
        action = f"{verb} {obj._meta.verbose_name} “{obj}”" + (f": {detail}" if detail else "")
        audit.log(challenge, request.user, action)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        values = (
            f"{name} = {str(form.cleaned_data[name])[:SHOWN_VALUE]!r}" for name in form.changed_data
        )
        self.audit(request, form.instance, "Changed" if change else "Added", ", ".join(values))

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for obj in queryset:
            self.audit(request, obj, "Deleted")
        return super().log_deletions(request, queryset)

    def render_form(
        self, request: HttpRequest, title: str, text: str, form: forms.BaseForm
    ) -> HttpResponse:
        """A page with one form, for an action that needs input or a confirmation."""
        fields = AdminForm(form, [(None, {"fields": list(form.fields)})], {})  # type: ignore[arg-type]
        context = self.admin_site.each_context(request) | {
            "title": title,
            "text": text,
            "fields": fields,
        }
        return TemplateResponse(request, "admin/action_form.html", context)


class OwnFilter(admin.RelatedOnlyFieldListFilter):
    def has_output(self) -> bool:
        """Django ignores a filter with one choice, even when the address asks for another."""
        return bool(self.lookup_val) or super().has_output()


CHALLENGE_FILTER = ("challenge", OwnFilter)
PHASE_FILTER = ("phase", OwnFilter)

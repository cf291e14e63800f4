"""What limits each organizer to their own challenges, and leads their changes one way."""

import tempfile
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import IO, Any

from django import forms
from django.contrib import admin
from django.contrib.admin.helpers import AdminForm
from django.db import connection
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from evaluator.errors import listed
from sischallenge.challenges.admin.confirming import CONFIRMED
from sischallenge.challenges.domain.access import visibility
from sischallenge.challenges.domain.changes.applying import Change, applying
from sischallenge.challenges.domain.locks import locked
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import Challenge, Team

MOST_LISTED = 20  # of the rows that a deletion takes with it


def own_rows(model: Any, request: HttpRequest) -> QuerySet[Any]:
    """The organizer's rows of a model that is a challenge, or has one."""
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
        """What belongs to a row goes with it. Submissions protect their team and division."""
        deleted, counts, _, protected = super().get_deleted_objects(objs, request)
        brief = [row for row in deleted if not isinstance(row, list)]
        return brief, counts, set(), protected[:MOST_LISTED]

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        """For saving, it is read under its challenge's lock, so that no change goes unnoticed."""
        found = super().get_object(request, object_id, from_field)
        if found and request.method == "POST" and connection.in_atomic_block:
            locked(self._challenge_of(found))
            return super().get_object(request, object_id, from_field)
        return found

    def changing(
        self, request: HttpRequest, verb: str, rows: list[Any], detail: str = "",
        questions: Iterable[str] = (),
    ) -> AbstractContextManager[None]:  # fmt: skip
        """The block that every change goes in. Tell the user nothing before it has ended."""
        kind = self.opts.verbose_name if len(rows) == 1 else self.opts.verbose_name_plural
        names = listed(f"“{getattr(row, 'title', row)}”" for row in rows)
        action = f"{verb} {kind} {names}" + f": {detail}" * bool(detail)
        change = Change(request.user, action, request.POST.get(CONFIRMED, ""), list(questions))
        challenges = {one.pk: one for one in map(self._challenge_of, rows)}
        return applying(change, [*challenges.values()], [r for r in rows if isinstance(r, Team)])

    def changeform_view(self, request: HttpRequest, *arguments: Any, **options: Any) -> Any:
        """After a refusal, the form is shown again as it was filled in."""
        try:
            return super().changeform_view(request, *arguments, **options)
        except Refusal as refusal:
            request.META["sis.refusal"] = str(refusal)
            return super().changeform_view(request, *arguments, **options)

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form_class: Any = super().get_form(request, obj, change, **options)  # a new class each time
        form_class.editor, form_class.refusal = request.user, request.META.get("sis.refusal", "")
        return form_class

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        verb, detail = ("Changed", self.describe(form)) if change else ("Added", "")
        with self.changing(request, verb, [obj], detail, form.conflicts):
            form.store()

    def describe(self, form: Any) -> str:
        return ", ".join(form[name].label.lower() for name in form.changed_data) or "no field"

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, self.model.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        with self.changing(request, "Deleted", list(queryset)):
            self.model.objects.filter(pk__in=list(queryset.values_list("pk", flat=True))).delete()

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        """Logs nothing, since Django does so before the confirmation. The audit log has it."""
        return []

    def _challenge_of(self, row: Any) -> Challenge:
        for name in self.path_to_challenge:
            row = getattr(row, name)
        return row  # type: ignore[no-any-return]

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


def zip_response(name: str, write: Callable[[IO[bytes]], None]) -> FileResponse:
    file = tempfile.TemporaryFile()  # noqa: SIM115
    write(file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{name}.zip")


class OwnFilter(admin.RelatedOnlyFieldListFilter):
    def has_output(self) -> bool:
        """Django ignores a filter with one choice, even when the address asks for another."""
        return bool(self.lookup_val) or super().has_output()


CHALLENGE_FILTER = ("challenge", OwnFilter)
PHASE_FILTER = ("phase", OwnFilter)

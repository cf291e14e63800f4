"""The page that asks before a grave change. It sends the same request again, files included."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.core import signing
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils import timezone

from sischallenge.challenges.domain import audit, notify
from sischallenge.challenges.domain.access import visibility
from sischallenge.challenges.domain.changes.applying import NeedsConfirmation
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.models import AuditEvent
from sischallenge.storage.disk import remove_abandoned_uploads

CONFIRMED, KEPT = "_confirmed", "_kept_files"
GONE = "The uploaded file is no longer here. Choose it again."


def asking_first(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, *arguments: Any, **options: Any) -> HttpResponse:
        began = timezone.now()
        try:
            with _keeping_files(request) as kept:
                response = view(request, *arguments, **options)
        except NeedsConfirmation as question:
            return _question_page(request, question, kept)
        except Refusal as refusal:
            messages.error(request, f"Nothing was changed. {refusal}")
            return redirect(request.get_full_path() if request.method == "POST" else "admin:index")
        if request.method == "POST":
            _report_unsent_mail(request, began)
        return response

    return guarded


@contextmanager
def _keeping_files(request: HttpRequest) -> Iterator[str]:
    """Gives a signed note of the request's files. They are kept only if the block asks."""
    if not (request.FILES or KEPT in request.POST):
        yield ""
        return
    note = request.POST.get(KEPT) or _keep(request)
    try:
        folder, names = signing.loads(note, salt=f"kept-for-{request.user.pk}")
    except signing.BadSignature:
        raise Refusal(GONE) from None
    folder, is_asking = settings.FILE_UPLOAD_TEMP_DIR / folder, False
    try:
        with ExitStack() as stack:
            for number, (field, name) in enumerate(names):
                if not (path := Path(folder, str(number))).exists():
                    raise Refusal(GONE)
                file = stack.enter_context(path.open("rb"))
                request.FILES[field] = UploadedFile(file, name, size=path.stat().st_size)
            yield note
    except NeedsConfirmation:
        is_asking = True
        raise
    finally:
        if not is_asking:
            shutil.rmtree(folder, ignore_errors=True)


def _keep(request: HttpRequest) -> str:
    remove_abandoned_uploads()
    folder = Path(tempfile.mkdtemp(dir=settings.FILE_UPLOAD_TEMP_DIR))
    files: dict[str, Any] = request.FILES.dict()
    for number, file in enumerate(files.values()):
        shutil.move(file.temporary_file_path(), folder / str(number))
        file.close()
    names = [(field, file.name) for field, file in files.items()]
    return signing.dumps([folder.name, names], salt=f"kept-for-{request.user.pk}")


def _question_page(request: HttpRequest, question: NeedsConfirmation, kept: str) -> HttpResponse:
    own = {CONFIRMED: question.key} | ({KEPT: kept} if kept else {})
    sent = [
        (name, value)
        for name, values in request.POST.lists()
        for value in values
        if name not in (CONFIRMED, KEPT, "csrfmiddlewaretoken")
    ]
    context = admin.site.each_context(request) | {
        "title": "Confirm this change",
        "sentences": question.sentences(),
        "fields": [*sent, *own.items()],
        "has_moved_on": CONFIRMED in request.POST,
        "has_files": bool(kept),
    }
    return TemplateResponse(request, "admin/confirm.html", context)


def _report_unsent_mail(request: HttpRequest, since: datetime) -> None:
    events = AuditEvent.objects.filter(
        challenge__in=visibility.organized_by(request.user),
        created_at__gte=since,
        actor=audit.THE_SITE,
        action__startswith=notify.UNSENT,
    )
    for action in dict.fromkeys(events.values_list("action", flat=True)):
        messages.error(request, action)

"""Downloads. A stored file, or a signed address for it, comes only through one of these."""

import hashlib
import tempfile

from django.contrib.auth.decorators import login_required
from django.db.models.fields.files import FieldFile
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from sischallenge.challenges.domain.access import visibility
from sischallenge.challenges.exports import starter_kit, tables
from sischallenge.challenges.models import Answer
from sischallenge.challenges.models.files import own_name
from sischallenge.challenges.views.lookups import (
    attachment,
    get_challenge,
    get_leaderboard,
    get_phase,
)
from sischallenge.serving.downloads import resumable

UPDATING = "This leaderboard is being updated. Try again in a moment."


@require_safe
def leaderboard(request: HttpRequest, challenge: str, phase: str, suffix: str) -> HttpResponse:
    if suffix not in tables.FORMATS:
        raise Http404
    media_type, write = tables.FORMATS[suffix]
    board = get_leaderboard(request, get_phase(request, challenge, phase))
    if board.is_updating and suffix != "json":  # the file could not say so
        return _updating()
    name = "-".join(filter(None, [challenge, phase, slugify(board.class_name or "")]))
    return attachment(write(board), media_type, f"{name}.{suffix}")


@require_safe
def sequences(request: HttpRequest, challenge: str, phase: str) -> HttpResponse:
    board = get_leaderboard(request, get_phase(request, challenge, phase), may_pick_class=False)
    if not board.by_sequence:
        raise Http404
    if board.is_updating:
        return _updating()
    text = tables.sequences_as_csv(board)
    return attachment(text, "text/csv", f"{challenge}-{phase}-sequences.csv")


def _updating() -> HttpResponse:
    return HttpResponse(UPDATING, "text/plain", 503, headers={"Retry-After": "2"})


@require_safe
def answer(request: HttpRequest, answer: int) -> HttpResponseBase:
    found = get_object_or_404(Answer.objects.exclude(file=""), pk=answer)
    if not visibility.may_read(request.user, found):
        raise Http404
    return _attach(request, found.file)


@require_safe
def download(request: HttpRequest, challenge: str, download: int) -> HttpResponseBase:
    found = get_object_or_404(get_challenge(request, challenge).downloads, pk=download, url="")
    return _attach(request, found.file)


@require_safe
def kit(request: HttpRequest, challenge: str) -> HttpResponseBase:
    found = get_challenge(request, challenge)
    packed = tempfile.TemporaryFile()  # noqa: SIM115
    starter_kit.write(found, packed)
    packed.seek(0)
    version = hashlib.file_digest(packed, "sha256").hexdigest()
    return resumable(request, packed, f"{found.slug}-starter-kit.zip", version)


@require_safe
def labels(request: HttpRequest, challenge: str, phase: str) -> HttpResponseBase:
    truth = visibility.public_labels(get_phase(request, challenge, phase))
    if truth is None:
        raise Http404
    return _attach(request, truth.file)


@require_safe
def first_masks(request: HttpRequest, challenge: str, phase: str) -> HttpResponseBase:
    masks = visibility.first_masks(get_phase(request, challenge, phase))
    if masks is None:
        raise Http404
    return _attach(request, masks.file)


@require_safe
@login_required
def upload(request: HttpRequest, submission: int) -> HttpResponseBase:
    found = get_object_or_404(visibility.uploaded_files(request.user), pk=submission)
    return _attach(request, found.file)


def _attach(request: HttpRequest, file: FieldFile) -> HttpResponseBase:
    return file.storage.send(request, file.name, own_name(file))  # type: ignore[attr-defined,no-any-return]

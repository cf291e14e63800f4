"""Why a submission scored what it did. `?with=ID` puts a second one beside it."""

from contextlib import suppress

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.safestring import mark_safe
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from evaluator import InvalidInput, Report
from evaluator.diagnosis import page
from sischallenge.challenges.domain.access import visibility
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.scoring import diagnoses, frames
from sischallenge.challenges.domain.submissions.feedback import ScoreView
from sischallenge.challenges.models import Status, Submission
from sischallenge.challenges.views.lookups import attachment, render_page

MOST_OFFERED = 200


@require_safe
@login_required
@never_cache
def diagnosis(request: HttpRequest, submission: int, as_file: bool = False) -> HttpResponse:
    first, view = _find(request, submission)
    visible = visibility.submissions(request.user).filter(phase=first.phase, status=Status.SCORED)
    others, other = visible.exclude(pk=first.pk), request.GET.get("with", "")
    pair = [first] + ([get_object_or_404(others, pk=other[:18])] if other.isdecimal() else [])
    context = {
        "submission": first,
        "second": pair[-1],
        "others": others[:MOST_OFFERED],
        "view": view,
    }
    try:
        subjects = [_subject(one, view) for one in pair]
    except diagnoses.Busy:
        waiting = render_page(request, "diagnosis", first.phase, busy=True, **context)
        waiting["Refresh"] = "2"
        return waiting
    except Refusal as refusal:
        return render_page(request, "diagnosis", first.phase, problem=str(refusal), **context)
    if as_file:
        if not view.may_diagnose:
            raise Http404
        html = page.standalone(subjects, first.phase.tags, {})  # pictures would fill the memory
        return attachment(html, "text/html", f"diagnosis-{first.pk}.html")

    def address(name: str, index: int, sequence: str) -> str:
        return reverse(name, args=[pair[index].pk, view.sequences.index(sequence)])

    pictured = set(view.sequences) & set(frames.pictured(first.phase))
    body = page.body(
        subjects,
        first.phase.tags,
        lambda index, sequence: address("viewer_masks", index, sequence),
        {sequence: address("viewer_pictures", 0, sequence) for sequence in pictured},
    )
    return render_page(request, "diagnosis", first.phase, body=mark_safe(body), **context)


@require_safe
@login_required
@never_cache
def viewer_data(request: HttpRequest, submission: int, number: int, masks: bool) -> HttpResponse:
    """The masks or pictures of the sequence at `number`. An id need not fit into an address."""
    found, view = _find(request, submission)
    if not view.may_diagnose or number >= len(view.sequences):
        raise Http404
    sequence = view.sequences[number]
    try:
        findings = view.findings(found) if masks else None
    except diagnoses.Busy, Refusal:
        return HttpResponse(status=503)
    content = findings.masks.get(sequence) if findings else _pictures(view, sequence) or bytes(4)
    if content is None:
        raise Http404
    return HttpResponse(content, "application/octet-stream")


def _find(request: HttpRequest, number: int) -> tuple[Submission, ScoreView]:
    submission = get_object_or_404(visibility.submissions(request.user), pk=number)
    view = ScoreView(submission.phase, request.user)
    if not view.report(submission):
        raise Http404
    return submission, view


def _subject(submission: Submission, view: ScoreView) -> page.Subject:
    if not (report := view.report(submission)):
        raise Http404
    name = f"submission {submission.pk}" + f" ({submission.method})" * bool(submission.method)
    if findings := view.findings(submission):  # by today's rules, which the stored may predate
        report = Report.from_tallies(report.protocol, findings.tallies)
    return page.Subject(name, report, findings)


def _pictures(view: ScoreView, sequence: str) -> bytes | None:
    truth = view.phase.ground_truth
    with suppress(InvalidInput):
        if truth and sequence in frames.pictured(view.phase):
            return frames.packed(truth, sequence)
    return None

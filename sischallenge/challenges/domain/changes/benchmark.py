"""After its end, a challenge goes on as a benchmark."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from django.core.files import File
from django.db.models.fields.files import FieldFile
from django.utils import timezone

from sischallenge.challenges.domain.access import schedule, visibility
from sischallenge.challenges.domain.refusals import Refusal
from sischallenge.challenges.domain.scoring import ground_truth, queue
from sischallenge.challenges.models import Frames, Phase, Submission
from sischallenge.challenges.models.files import own_name

KEPT_RULES = ("daily_limit", "sequences", "tags", "public_labels", "feedback", "rank_by")
KEPT_FACTS = (
    "team", "author", "division", "file_name", "size", "digest", "arrived_at",
    *visibility.METHOD_DETAILS,
)  # fmt: skip


def why_not_continue(phase: Phase) -> str | None:
    if hasattr(phase, "benchmark"):
        return f"It already goes on as {phase.benchmark.title}."
    if not (phase.ground_truth and schedule.is_final(phase)):
        return "The phase has not ended, or is still being scored."
    if phase.reports_due and phase.reports_due > timezone.now():
        return "Its teams can still send their reports."
    if visibility.basis(phase)["show"] != phase.ground_truth.sequence_ids:
        return "Another phase still keeps some of its sequences private."
    return None


def go_on(ended: Phase) -> Phase:
    """Adds an open phase with the same labels, and a copy of each entry. Needs `applying`."""
    ended = Phase.objects.get(pk=ended.pk)
    if cause := why_not_continue(ended):
        raise Refusal(cause)
    truth, phases = ended.ground_truth, ended.challenge.phases
    assert truth
    slugs = ("benchmark" + f"-{number}" * (number > 1) for number in count(1))
    slug = next(one for one in slugs if not phases.filter(slug=one).exists())
    rules = {name: getattr(ended, name) for name in KEPT_RULES}
    phase = phases.create(slug=slug, title=slug.capitalize(), continues=ended, **rules)
    with _copy_of(truth.file) as file:
        ground_truth.replace(phase, ground_truth.inspect(file, truth.protocol, ended.sequences))
    for pictures in Frames.objects.filter(phase=ended):
        with _copy_of(pictures.file) as file:
            Frames.objects.create(phase=phase, file=file, sequences=pictures.sequences)
    for result in ended.published.values("division_id", "name", "scores", "citation", "url"):
        phase.published.create(**result)
    for entry in ended.submissions.exclude(entry=None).order_by("pk"):
        facts = {name: getattr(entry, name) for name in KEPT_FACTS}
        with _copy_of(entry.file) as file:
            queue.enqueue(copy := Submission(phase=phase, file=file, **facts))
        for answer in entry.answers.filter(file=""):
            copy.answers.create(question=answer.question, text=answer.text)
        for answer in entry.answers.exclude(file=""):
            with _copy_of(answer.file) as file:
                copy.answers.create(question=answer.question, file=file)
    return phase


@contextmanager
def _copy_of(stored: FieldFile) -> Iterator[File[Any]]:
    """A stored file goes with its row, so no two rows share one."""
    with stored.open("rb"):
        yield File(stored.file, own_name(stored))

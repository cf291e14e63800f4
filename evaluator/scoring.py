"""The way through: file, tracks, the protocol's filters, overlaps, metrics, report."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from evaluator import formats, metrics
from evaluator.errors import InvalidInput, Problems
from evaluator.formats.contents import Contents, Reading
from evaluator.formats.events import masks as event_masks
from evaluator.formats.files import Source
from evaluator.geometry import filters
from evaluator.geometry.overlaps import find_overlaps
from evaluator.geometry.rows import Rows
from evaluator.geometry.tracks import Tracks, decode_rows
from evaluator.manifest import Manifest, Sequence
from evaluator.metrics.distractors import without_distracted
from evaluator.protocols import PROTOCOLS, Protocol, protocol_named
from evaluator.reports.report import Report
from evaluator.truth import GroundTruth, load_ground_truth
from evaluator.writer import SubmissionWriter

Submission = Source | SubmissionWriter | list[Any]


def evaluate(
    truth: GroundTruth | Source,
    submission: Submission,
    protocol: str | None = None,
    sequences: Iterable[str | int] | None = None,
    min_score: float | None = None,
) -> Report:
    """Score a submission, by default on every sequence and by its format's usual protocol.

    Tracks whose `score` is below `min_score` are left out.
    """

    return evaluate_under([protocol], truth, submission, sequences, min_score)[0]


def evaluate_under(
    protocols: list[str | None],
    truth: GroundTruth | Source,
    submission: Submission,
    sequences: Iterable[str | int] | None,
    min_score: float | None,
) -> list[Report]:
    """A report for each protocol, from one reading. The first must be the strictest reader."""

    def tally(rules: Protocol, _: Sequence, true: Tracks, predicted: Tracks) -> metrics.Tally:
        return metrics.tally(find_overlaps(true, predicted), rules.families)

    found = for_each_class(tally, truth, submission, protocols, sequences, min_score)
    return [
        Report(manifest.protocol, tallies, warnings, manifest.categories.values())
        for manifest, tallies, warnings in found
    ]


def for_each_class[Result](
    use: Callable[[Protocol, Sequence, Tracks, Tracks], Result],
    truth: GroundTruth | Source,
    submission: Submission,
    protocols: list[str | None],
    sequences: Iterable[str | int] | None,
    min_score: float | None,
) -> list[tuple[Manifest, dict[str, dict[str, Result]], list[str]]]:
    """Hands `use` the true and the predicted masks of each class that has any in a sequence.

    Returns for each protocol the manifest of what was scored, the results by sequence and class,
    and the warnings.
    """
    if not isinstance(truth, GroundTruth):
        truth = load_ground_truth(truth)
    chosen = None if sequences is None else list(sequences)
    manifests = [truth.manifest_for(name, chosen) for name in protocols]
    labels = {one.protocol: truth.labels(one.protocol) for one in manifests}
    names = list(truth.manifest.categories.values())

    def by_class(rules: Protocol, sequence: Sequence, predicted: Any) -> dict[str, Result]:
        true = labels[rules.name][sequence.id]
        if rules.per_event:
            predicted = event_masks.as_tracks(predicted, truth.events[sequence.id], sequence.id)
        if true.ignore_regions:
            predicted = filters.outside_regions(predicted, true.ignore_regions)
        if true.with_distractors:
            predicted = without_distracted(predicted, true.with_distractors, rules.distractors)
        if true.void:
            predicted = filters.without_pixels_of(predicted, true.void)
        return {
            names[number]: use(
                rules,
                sequence,
                true.by_category.get(number, true.nothing),
                predicted.of_category(number),
            )
            for number in sorted({*true.by_category, *predicted.category_numbers()})
        }

    every = [PROTOCOLS[one.protocol] for one in manifests]
    results, warnings = _for_each_sequence(by_class, submission, manifests[0], every, min_score)
    return [
        (manifest, {name: own[place] for name, own in results.items()}, truth.warnings + warnings)
        for place, manifest in enumerate(manifests)
    ]


def check(
    manifest: Manifest | Mapping[str, object], submission: Submission, protocol: str | None = None
) -> list[str]:
    """Validate a submission as `evaluate` would, with no labels. Returns its warnings."""
    facts = formats.read_manifest(manifest)
    rules = protocol_named(protocol or facts.protocol, facts.format)
    return _for_each_sequence(lambda *_: None, submission, facts, [rules], None)[1]


def _for_each_sequence[Result](
    use: Callable[[Protocol, Sequence, Any], Result], source: Submission, manifest: Manifest,
    protocols: list[Protocol], min_score: float | None,
) -> tuple[dict[str, list[Result]], list[str]]:  # fmt: skip
    """Hands each sequence's valid tracks, or ids of events, to `use`, once for each protocol.

    Returns its results, and the warnings.
    """
    skips = not any(rules.empty_masks_count for rules in protocols)
    reading = Reading.under(protocols[0], min_score)._replace(skips_empty_masks=skips)
    if isinstance(source, list):
        source = SubmissionWriter.of_tracks(source, manifest, reading)
    contents: Contents[Any]
    if not isinstance(source, SubmissionWriter):
        contents = formats.read_submission(source, manifest, reading)
    elif protocols[0].per_event:
        raise InvalidInput("These labels are ids of events, and a writer holds masks.")
    else:
        contents = source.contents(manifest, reading)
    warnings: dict[str, Problems] = {}

    def work(sequence: Sequence, rows: Any) -> list[Result]:
        if protocols[0].per_event:
            return [use(rules, sequence, rows) for rules in protocols]
        warnings[sequence.id] = rows.warnings
        tracks = decode_rows(rows, limits_runs=True)
        return [use(rules, sequence, _valid(tracks, rows, sequence, rules)) for rules in protocols]

    results = contents.map(work)
    in_order = (warnings[name] for name in results if name in warnings)
    return results, [*contents.warnings, *Problems.joined(in_order)]


def _valid(tracks: Tracks, rows: Rows, sequence: Sequence, rules: Protocol) -> Tracks:
    if rules.exclusive_masks and rows.may_overlap:
        filters.refuse_overlaps(tracks, rows.place)
    tracks = filters.scored_masks(tracks, sequence, rules)
    filters.refuse_wrong_ids(tracks, sequence, rules, rows.place)
    return tracks

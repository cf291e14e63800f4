"""The way through: file, tracks, the protocol's filters, overlaps, metrics, report."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import msgspec

from evaluator import event_masks, filters, formats, metrics
from evaluator.errors import InvalidInput
from evaluator.files import Source
from evaluator.manifest import Manifest, Sequence
from evaluator.overlaps import find_overlaps
from evaluator.parallel import map_sequences
from evaluator.protocols import Protocol, protocol_named
from evaluator.report import Report
from evaluator.tracks import Tracks, decode_rows
from evaluator.truth import GroundTruth, load_ground_truth

Result = TypeVar("Result")


def evaluate(
    truth: GroundTruth | Source,
    submission: Source,
    protocol: str | None = None,
    sequences: Iterable[str | int] | None = None,
) -> Report:
    """Score a submission, by default on every sequence and by its format's usual protocol."""

    def tally(_: Sequence, true: Tracks, predicted: Tracks) -> metrics.Tally:
        return metrics.tally(find_overlaps(true, predicted))

    return Report(*for_each_class(tally, truth, submission, protocol, sequences))


def for_each_class(
    use: Callable[[Sequence, Tracks, Tracks], Result],
    truth: GroundTruth | Source,
    submission: Source,
    protocol: str | None,
    sequences: Iterable[str | int] | None,
) -> tuple[str, dict[str, dict[str, Result]], list[str]]:
    """Hands `use` the true and the predicted masks that count.

    Returns the protocol's name, the results by sequence and class, and the warnings.
    """
    if not isinstance(truth, GroundTruth):
        truth = load_ground_truth(truth)
    manifest = truth.manifest if sequences is None else truth.manifest.only(sequences)
    rules = protocol_named(protocol or manifest.protocol, manifest.format)
    labels = truth.labels(rules.name)

    def by_class(sequence: Sequence, predicted: Any) -> dict[str, Result]:
        if rules.per_event:
            predicted = event_masks.as_tracks(predicted, truth.events[sequence.id], sequence.id)
        if regions := labels[sequence.id].ignore_regions:
            predicted = filters.outside_regions(predicted, regions)
        true = labels[sequence.id].by_category
        return {
            name: use(sequence, true[number], predicted.where(predicted.categories == number))
            for number, name in enumerate(manifest.categories.values())
        }

    return rules.name, *_for_each_sequence(by_class, submission, manifest, rules)


def check(
    manifest: Manifest | Mapping[str, object], submission: Source, protocol: str | None = None
) -> list[str]:
    """Validate a submission as `evaluate` would, with no labels. Returns its warnings."""
    try:
        facts = msgspec.convert(manifest, Manifest)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"The manifest is malformed: {error}.") from None
    rules = protocol_named(protocol or facts.protocol, facts.format)
    return _for_each_sequence(lambda *_: None, submission, facts, rules)[1]


def _for_each_sequence(
    use: Callable[[Sequence, Any], Result], source: Source, manifest: Manifest, rules: Protocol
) -> tuple[dict[str, Result], list[str]]:
    """Hands each sequence's valid tracks, or ids of events, to `use`.

    Returns its results, and the warnings.
    """
    contents = formats.read_submission(source, manifest, rules.unscored_last_frames)
    warnings: dict[str, list[str]] = {}

    def read(sequence: Sequence) -> Any:
        rows = contents.sequences[sequence.id]()
        if rules.per_event:
            return rows
        warnings[sequence.id] = rows.warnings
        tracks = decode_rows(rows)
        if rules.exclusive_masks:
            filters.refuse_overlaps(tracks, rows.place)
        return filters.without_last_frames(tracks, sequence, rules.unscored_last_frames)

    results = map_sequences(lambda sequence: use(sequence, read(sequence)), contents)
    return results, contents.warnings + [
        line for name in results for line in warnings.get(name, [])
    ]

"""Score the same files with TrackEval.

Only the readers are shared. Masks go to pycocotools as they were written, less those with no
pixels where the protocol has none, and TrackEval's own datasets and metrics do the rest.
"""

import io
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from evaluator import formats
from evaluator.crosscheck import video_ap
from evaluator.crosscheck.inputs import box_data, event_data, mask_data
from evaluator.errors import InvalidInput
from evaluator.formats.contents import Reading
from evaluator.formats.files import Source
from evaluator.protocols import protocol_named
from evaluator.reports.report import Report
from evaluator.reports.table import rates_of
from evaluator.support.extras import python_command

TOLERANCE = 1e-9
Results = dict[Any, dict[str, Any]]  # by TrackEval's metric


def differences(
    report: Report, truth: Source, submission: Source, min_score: float | None = None
) -> list[str]:
    """Where TrackEval disagrees with `report`, which vouches that the files are valid."""
    try:
        with redirect_stdout(io.StringIO()):
            import trackeval
    except ImportError:
        command = python_command("-m", "pip", "install", "--no-deps", "trackeval>=1.3", "tabulate")
        raise InvalidInput(f"--cross-check needs TrackEval. Install it with: {command}") from None

    labelled = formats.read_truth(truth)
    protocol = protocol_named(report.protocol, labelled.manifest.format)
    if not protocol.has_cross_check:
        raise InvalidInput(f"The protocol {protocol.name} has no cross-check.")
    manifest = labelled.manifest.only(report.sequences)
    reading = Reading.under(protocol, min_score)._replace(skips_empty_masks=False)
    predicted = formats.read_submission(submission, manifest, reading)
    names = list(manifest.categories.values())
    if protocol.whole_tracks:
        rows = video_ap.scores(trackeval, labelled, predicted, protocol)
        return _compare_ap(report, rows)

    quiet = {"PRINT_CONFIG": False}
    families = [trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(quiet)]
    families.append(trackeval.metrics.Identity(quiet))
    results: dict[str, dict[str, Results]] = {}  # by class, then by sequence
    for sequence in manifest.sequences:
        sides = labelled.sequences[sequence.id](), predicted.sequences[sequence.id]()
        if protocol.per_event:
            prepared = {names[0]: event_data(*sides)}
        elif protocol.on_boxes:
            prepared = {names[0]: box_data(trackeval, sides[0], sides[1], sequence, protocol)}
        else:
            prepared = mask_data(trackeval, sides[0], sides[1], sequence, protocol, names)
        for name, data in prepared.items():
            if data["num_gt_dets"] + data["num_tracker_dets"]:
                scores = {family: family.eval_sequence(data) for family in families}
                results.setdefault(name, {})[sequence.id] = scores
    return _compare_rows(report, results)


def _compare_ap(report: Report, classes: dict[str, dict[str, float]]) -> list[str]:
    """`classes` are those with a true track that is no crowd."""
    found = []
    for name, theirs in classes.items():
        ours = report.class_scores.get(name, dict.fromkeys(theirs, np.nan))
        found += _compare(name, ours, {"ap": theirs})
    if classes:
        means = {name: [one[name] for one in classes.values()] for name in report.combined}
        found += _compare("combined", report.combined, {"ap": means})
    return found


def _compare_rows(report: Report, results: dict[str, dict[str, Results]]) -> list[str]:
    ours = {(name, key) for name, own in report.by_class.items() for key in own}
    if odd := ours ^ {(name, key) for name, own in results.items() for key in own}:
        return [f"{name}, sequence {key}: only one side has masks." for name, key in sorted(odd)]
    found, totals = [], {}
    for name, rows in report.classes.items():
        totals[name] = _combine("combine_sequences", results[name])
        found += _compare(f"{name}, combined", rows["combined"], totals[name])
        for key, theirs in results[name].items():
            found += _compare(f"{name}, sequence {key}", rows["sequences"][key], theirs)
    if totals:
        found += _compare("pooled", report.pooled, _combine("combine_classes_det_averaged", totals))
    found += _compare_means("combined", report.combined, totals)
    for key, row in report.sequences.items():
        own = {name: results[name][key] for name in report.by_sequence[key]}
        found += _compare_means(f"sequence {key}", row, own)
    return found


def _compare_means(place: str, ours: dict[str, float], classes: dict[str, Results]) -> list[str]:
    """The rates are those of the classes with true masks, and the counts those of all."""
    with_truth = {
        name: results
        for name, results in classes.items()
        if any(one.get("IDTP") or one.get("IDFN") for one in results.values())
    }
    if not with_truth:
        return []  # TrackEval has no mean of no class
    rates = rates_of(ours)
    counts = {name: value for name, value in ours.items() if name not in rates}
    return [
        *_compare(place, rates, _combine("combine_classes_class_averaged", with_truth)),
        *_compare(place, counts, _combine("combine_classes_det_averaged", classes)),
    ]


def _combine(method: str, parts: dict[str, Results]) -> Results:
    return {
        family: getattr(family, method)({key: one[family] for key, one in parts.items()})
        for family in next(iter(parts.values()))
    }


def _compare(place: str, ours: dict[str, float], results: Results) -> list[str]:
    theirs = {name: value for one in results.values() for name, value in one.items()}
    means = {name: float(np.mean(theirs[name])) for name in ours}
    return [
        f"{place}: {name} is {ours[name]} here and {value} in TrackEval."
        for name, value in means.items()
        if not abs(ours[name] - value) <= TOLERANCE
    ]

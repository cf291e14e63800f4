"""CLEAR MOT: Bernardin and Stiefelhagen, "Evaluating Multiple Object Tracking Performance"."""

from typing import Any

import numpy as np

from evaluator.geometry.intersections import EPSILON
from evaluator.geometry.overlaps import Overlaps
from evaluator.metrics.family import Family, Metric, columns_of, count, share
from evaluator.metrics.matching import match_frames
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

THRESHOLD = 0.5
CONTINUITY_BONUS = 1000.0  # keeping a match outweighs any gain in IoU
METRICS = {
    "MOTA": Metric(
        "One minus the misses, false masks and identity switches per true mask, at IoU 0.5. "
        "It can be negative.",
        lowest=-np.inf,
    ),
    "MOTP": Metric("The mean IoU of the matches."),
    "sMOTA": Metric("MOTA, with each match counted by its IoU.", lowest=-np.inf),
    "CLR_TP": count("Matched masks.", higher_is_better=True),
    "CLR_FN": count("Missed masks."),
    "CLR_FP": count("False masks."),
    "IDSW": count("Identity switches: another track takes an object over."),
    "MT": count("Objects that are matched in over 80% of their frames.", higher_is_better=True),
    "PT": count("Objects that are matched in 20 to 80% of their frames.", higher_is_better=True),
    "ML": count("Objects that are matched in under 20% of their frames."),
    "Frag": count("Times that an object is lost and found again."),
}


def tally(overlaps: Overlaps) -> Array:
    """The counts in order, then the sum of the matches' IoU."""
    found, *others = _follow(
        overlaps.steps, matches(overlaps), overlaps.iou,
        overlaps.links, overlaps.link_truths, overlaps.truth_lengths,
    )  # fmt: skip
    missed, false = overlaps.truth_count - found, overlaps.predicted_count - found
    return np.array([found, missed, false, *others])


def matches(overlaps: Overlaps) -> Array:
    iou = overlaps.iou
    return match_frames(overlaps, iou * (iou >= THRESHOLD - EPSILON), CONTINUITY_BONUS)


def _values(total: Array) -> list[Any]:
    *counts, iou_sum = columns_of(total)
    found, missed, false, switches = counts[:4]
    mota, smota = (share(hits - false - switches, found + missed) for hits in (found, iou_sum))
    return [mota, share(iou_sum, found), smota, *counts]


FAMILY = Family(METRICS, tally, (9,), _values)


@kernel
def _follow(
    steps: Array, matched: Array, iou: Array, links: Array, link_truths: Array, lengths: Array
) -> tuple[int, int, int, int, int, int, float]:
    """Follows each true track through its matches."""
    matches = np.zeros(len(lengths), np.int64)
    last_link = np.zeros(len(lengths), np.int64)
    last_step = np.zeros(len(lengths), np.int64)
    found = switches = fragments = 0
    iou_sum = 0.0
    for step in range(len(steps)):
        for pair in range(steps[step, 4], steps[step, 5]):
            if matched[pair]:
                link = links[pair]
                truth = link_truths[link]
                if matches[truth]:
                    switches += link != last_link[truth]
                    fragments += step != last_step[truth] + 1
                last_link[truth], last_step[truth] = link, step
                matches[truth] += 1
                found += 1
                iou_sum += iou[pair]

    mostly_tracked = partly_tracked = mostly_lost = 0
    for truth in range(len(lengths)):
        if lengths[truth]:
            share = matches[truth] / lengths[truth]
            mostly_tracked += share > 0.8
            partly_tracked += 0.2 <= share <= 0.8
            mostly_lost += share < 0.2
    return found, switches, mostly_tracked, partly_tracked, mostly_lost, fragments, iou_sum

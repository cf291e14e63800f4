"""CLEAR MOT: Bernardin and Stiefelhagen, "Evaluating Multiple Object Tracking Performance"."""

from typing import Any

import numpy as np

from evaluator.geometry.overlaps import EPSILON, Overlaps
from evaluator.metrics.matching import match_frames
from evaluator.metrics.shares import share
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

THRESHOLD = 0.5
CONTINUITY_BONUS = 1000.0  # keeping a match outweighs any gain in IoU
COUNTS = ("CLR_TP", "CLR_FN", "CLR_FP", "IDSW", "MT", "PT", "ML", "Frag")


def tally(overlaps: Overlaps) -> Array:
    """The `COUNTS`, then the sum of the matches' IoU."""
    found, *others = _follow(
        overlaps.steps, matches(overlaps), overlaps.iou,
        overlaps.links, overlaps.link_truths, overlaps.truth_lengths,
    )  # fmt: skip
    missed, false = overlaps.truth_count - found, overlaps.predicted_count - found
    return np.array([found, missed, false, *others])


def matches(overlaps: Overlaps) -> Array:
    iou = overlaps.iou
    return match_frames(overlaps, iou * (iou >= THRESHOLD - EPSILON), CONTINUITY_BONUS)


def scores(total: Array) -> dict[str, float]:
    columns = total.tolist()
    return _rates(*columns) | dict(zip(COUNTS, map(int, columns[:-1]), strict=True))


def rates(totals: Array) -> dict[str, Array]:
    return _rates(*totals.T)


def _rates(found: Any, missed: Any, false: Any, switches: Any, *others: Any) -> dict[str, Any]:
    iou_sum = others[-1]
    return {
        "MOTA": share(found - false - switches, found + missed),
        "MOTP": share(iou_sum, found),
        "sMOTA": share(iou_sum - false - switches, found + missed),
    }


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

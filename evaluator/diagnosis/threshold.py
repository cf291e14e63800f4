"""The least score with which a submission gets the highest HOTA."""

from collections.abc import Mapping

import numpy as np

from evaluator import metrics
from evaluator.diagnosis.matches import Matches
from evaluator.geometry.overlaps import with_only
from evaluator.reports.report import Report

ROUNDS = (12, 6, 6)  # thresholds tried. Each round looks between the best one's neighbours.


def best_threshold(
    protocol: str, matches: Mapping[str, Mapping[str, Matches]]
) -> tuple[float, float] | None:
    """The threshold and its HOTA, or None unless all masks have scores, and some differ."""
    every = [one.predicted.scores for own in matches.values() for one in own.values()]
    scores = np.unique(np.concatenate([[], *every]))
    if len(scores) < 2 or not np.isfinite(scores).all():
        return None
    tallies: dict[tuple[int, int], metrics.Tally] = {}

    def tally(one: Matches, least: float) -> metrics.Tally:
        keep = one.predicted.scores >= least
        if (key := (id(one), int(keep.sum()))) not in tallies:
            tallies[key] = metrics.tally(with_only(one.overlaps, keep), ["hota"])
        return tallies[key]

    def hota(least: float) -> float:
        kept = {
            sequence: {name: tally(one, least) for name, one in own.items()}
            for sequence, own in matches.items()
        }
        return Report(protocol, kept, []).combined["HOTA"]

    tried: dict[int, float] = {}
    low, high = 0, len(scores) - 1
    for count in ROUNDS if len(scores) > sum(ROUNDS) else [len(scores)]:
        places = np.linspace(low, high, count + 2 * bool(tried)).round().astype(int).tolist()
        tried |= {place: hota(scores[place]) for place in places if place not in tried}
        best = max(sorted(tried), key=tried.__getitem__)
        low = max((place for place in tried if place < best), default=best)
        high = min((place for place in tried if place > best), default=best)
    return float(scores[best]), tried[best]

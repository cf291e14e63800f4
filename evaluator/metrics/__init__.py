"""Metric families.

Each has `tally`, whose results add up over sequences, and `scores`, which reads such a sum.
`rates` reads a stack of sums at once, for the bootstrap.
"""

from evaluator.jit import Array
from evaluator.metrics import clear, hota, identity
from evaluator.overlaps import Overlaps

FAMILIES = {"hota": hota, "clear": clear, "identity": identity}

Tally = dict[str, Array]  # by family
Scores = dict[str, float]  # rates are floats, counts are ints


def tally(overlaps: Overlaps) -> Tally:
    return {name: family.tally(overlaps) for name, family in FAMILIES.items()}


def sequence_scores(one: Tally) -> Scores:
    scores = combined_scores([one])
    if scores["CLR_TP"] + scores["CLR_FN"] == 0:
        # TrackEval's rule for a sequence with nothing to find. It has none for a sum of them.
        scores |= {"MOTA": 0.0, "sMOTA": 0.0}
    return scores


def combined_scores(tallies: list[Tally]) -> Scores:
    scores: Scores = {}
    for name, family in FAMILIES.items():
        scores |= family.scores(sum((one[name] for one in tallies[1:]), tallies[0][name]))
    return scores


def rates(totals: Tally) -> dict[str, Array]:
    by_family = (family.rates(totals[name]) for name, family in FAMILIES.items())
    return {name: values for one in by_family for name, values in one.items()}

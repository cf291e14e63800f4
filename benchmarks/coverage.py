"""How often the bootstrap's intervals hold the truth, in a simulated population of sequences."""

import numpy as np

from evaluator import Report
from evaluator.metrics import Tally
from evaluator.reports import bootstrap

SKILLS, POPULATION, TRIALS = [0.7, 0.5, 0.49], 3000, 200


def simulated_tallies(
    random: np.random.Generator, skills: list[float], count: int
) -> list[list[Tally]]:
    """For each skill, the tallies of `count` sequences. A sequence is hard or easy for all."""
    lengths = random.integers(1, 7, count) * 600
    ease = random.normal(0, 0.6, count) + random.normal(0, 0.25, (len(skills), count))
    quality = 1 / (1 + np.exp(-(ease + np.array(skills)[:, None])))

    def tally(masks: int, share: float) -> Tally:
        found = np.round(masks * share * np.linspace(1, 0.3, 19))
        missed, false, sums = masks - found, np.round((masks - found) / 2), [found * share] * 4
        counts = [int(column[9]) for column in (found, missed, false)]
        return {
            "masks": np.array([masks, masks]),
            "hota": np.column_stack([found, missed, false, *sums]),
            "clear": np.array([*counts, 5, 0, 0, 0, 0, found[9] * share]),
            "identity": np.array(counts),
        }

    return [[tally(*one) for one in zip(lengths, row, strict=True)] for row in quality]


def report_of(tallies: list[Tally]) -> Report:
    return Report("standard", {str(n): {"mouse": one} for n, one in enumerate(tallies)}, [])


def coverage(sequences: int, seed: int) -> tuple[float, float]:
    """The share of intervals that hold the true HOTA, and of ranges that hold the true rank."""
    random = np.random.default_rng([seed, sequences])
    population = simulated_tallies(random, SKILLS, POPULATION)
    truths = [report_of(tallies).combined["HOTA"] for tallies in population]
    true_ranks = 1 + np.argsort(np.argsort(truths)[::-1])
    covered, ranked = [], []
    for _ in range(TRIALS):
        chosen = random.integers(POPULATION, size=sequences)
        reports = (report_of([tallies[n] for n in chosen]) for tallies in population)
        teams = [one for report in reports if (one := bootstrap.resample(report))]
        for team, place, truth, rank in zip(
            teams, bootstrap.places(teams), truths, true_ranks, strict=True
        ):
            covered.append(team.intervals["HOTA"][0] <= truth <= team.intervals["HOTA"][1])
            ranked.append(place.best_rank <= rank <= place.worst_rank)
    return float(np.mean(covered)), float(np.mean(ranked))

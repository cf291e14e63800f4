import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evaluator
from evaluator import Report
from evaluator.reports import bootstrap
from tests.support import as_json, box, dataset, track


def simulated_tallies(random, skills, count):
    """For each skill, the tallies of `count` sequences. A sequence is hard or easy for all."""
    lengths = random.integers(1, 7, count) * 600
    ease = random.normal(0, 0.6, count) + random.normal(0, 0.25, (len(skills), count))
    quality = 1 / (1 + np.exp(-(ease + np.array(skills)[:, None])))

    def tally(masks, share):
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


def report_of(tallies):
    return Report("standard", {str(n): {"mouse": one} for n, one in enumerate(tallies)}, [])


@given(st.lists(st.integers(0, 3), min_size=3, max_size=3).filter(any))
def test_a_draw_scores_as_a_file_with_those_sequences_would(counts):
    def files(sequences):
        truths, tracks = [], []
        for name, n in enumerate(sequences):
            truths.append(track(name, [box(1, 1)] * 3, category_id=1 + n % 2))
            tracks.append(track(name, [box(1, 1 + n), None, box(1, 2)], category_id=1 + n % 2))
            tracks.append(track(name, [box(9, 9)] * n + [None] * (3 - n)))
        lengths = dict.fromkeys(range(len(sequences)), 3)
        return as_json(dataset(truths, lengths, categories="ab")), as_json(tracks)

    drawn = evaluator.evaluate(*files(range(3))).weighted(np.array([counts]))

    expected = evaluator.evaluate(*files(np.repeat(range(3), counts).tolist())).combined
    assert {name: values[0] for name, values in drawn.items()} == pytest.approx(
        {name: expected[name] for name in drawn}
    )


@pytest.mark.full
@pytest.mark.parametrize("sequences", [3, 6, 20])
def test_intervals_and_rank_ranges_cover_the_truth_of_a_simulated_population(sequences):
    random, skills, trials = np.random.default_rng(sequences), [0.7, 0.5, 0.49], 200
    population = simulated_tallies(random, skills, 3000)
    truths = [report_of(tallies).combined["HOTA"] for tallies in population]
    true_ranks = 1 + np.argsort(np.argsort(truths)[::-1])
    covered, ranked = [], []
    for _ in range(trials):
        chosen = random.integers(3000, size=sequences)
        teams = [bootstrap.resample(report_of([one[n] for n in chosen])) for one in population]
        for team, place, truth, rank in zip(
            teams, bootstrap.places(teams), truths, true_ranks, strict=True
        ):
            covered.append(team.intervals["HOTA"][0] <= truth <= team.intervals["HOTA"][1])
            ranked.append(place.best_rank <= rank <= place.worst_rank)

    assert 0.89 <= np.mean(covered) <= 0.99
    assert np.mean(ranked) >= 0.92


def test_pairing_tells_a_steady_lead_from_a_tie_although_the_intervals_overlap():
    [tallies] = simulated_tallies(np.random.default_rng(0), [0.5], 6)
    worse = [one | {"hota": one["hota"] * [1, 1, 1.1, 1, 1, 1, 1]} for one in tallies]
    teams = [bootstrap.resample(report_of(one)) for one in (tallies, worse, worse)]

    assert teams[0].intervals["HOTA"][0] < teams[1].score
    assert bootstrap.places(teams) == [(1, 1, 1), (2, 3, 0), (2, 3, 0)]
    assert bootstrap.are_ahead(teams).diagonal(1).tolist() == [True, False]
    assert bootstrap.resample(report_of(tallies[:1])) is None

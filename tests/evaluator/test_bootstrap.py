import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evaluator
from benchmarks.coverage import coverage, report_of, simulated_tallies
from evaluator.reports import bootstrap
from tests.support import as_json, box, dataset, track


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


@pytest.mark.slow
@pytest.mark.parametrize("sequences", [3, 6, 20])
def test_intervals_and_rank_ranges_cover_the_truth_of_a_simulated_population(sequences):
    covered, ranked = coverage(sequences, seed=0)

    assert 0.89 <= covered <= 0.99
    assert ranked >= 0.92


def test_pairing_tells_a_steady_lead_from_a_tie_although_the_intervals_overlap():
    [tallies] = simulated_tallies(np.random.default_rng(0), [0.5], 6)
    worse = [one | {"hota": one["hota"] * [1, 1, 1.1, 1, 1, 1, 1]} for one in tallies]
    teams = [bootstrap.resample(report_of(one)) for one in (tallies, worse, worse)]

    assert teams[0].intervals["HOTA"][0] < teams[1].score
    assert bootstrap.places(teams) == [(1, 1, 1), (2, 3, 0), (2, 3, 0)]
    assert bootstrap.are_ahead(teams).diagonal(1).tolist() == [True, False]
    assert bootstrap.resample(report_of(tallies[:1])) is None

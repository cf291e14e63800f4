"""The protocol `youtube-vis`: the official figures, TrackMAP, and cases worked by hand."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evaluator
from evaluator.crosscheck.comparing import differences
from evaluator.diagnosis.text import diagnosis_text
from evaluator.metrics import ap
from tests.evaluator.test_against_trackeval import SIZE, random_masks, random_tracks
from tests.support import VIDEO_AP, as_json, box, dataset, track

FILES = VIDEO_AP / "annotations.json", VIDEO_AP / "results.json"
HERE, THERE, NOTHING = [box(1, 1)], [box(10, 20)], [box(0, 0, 0, 0)]


def scored(truth, tracks, videos=(1,)):
    labels = dataset(truth, dict.fromkeys(videos, 1))
    return evaluator.evaluate(as_json(labels), as_json(tracks), "youtube-vis").combined


@pytest.mark.parametrize(("case", "videos"), [("all", None), ("videos 1 to 8", range(1, 9))])
def test_the_official_figures(case, videos):
    expected = json.loads((VIDEO_AP / "expected.json").read_text())[case]
    stored = json.dumps(evaluator.evaluate(*FILES, "youtube-vis").to_tallies())

    for report in (
        evaluator.evaluate(*FILES, "youtube-vis", videos),
        evaluator.Report.from_tallies(
            "youtube-vis", json.loads(stored), videos and map(str, videos)
        ),
    ):
        assert report.combined == pytest.approx(expected["combined"], abs=1e-9)
        found = {name: report.class_scores[name]["AP"] for name in expected["classes"]}
        assert found == pytest.approx(expected["classes"], abs=1e-9)


@given(st.integers(0, 2**32))
def test_random_scenes_equal_track_map(seed):
    random = np.random.default_rng(seed)
    pool, lengths = random_masks(random, 4), {10: 2, 9: 3, 11: 1}

    def side(most, extra):
        return [
            track(video, masks, category_id=category, **extra())
            for video, length in lengths.items()
            for category, masks in random_tracks(random, pool, random.integers(most), length)
        ]

    truth = side(4, lambda: {"iscrowd": int(random.random() < 0.2)})
    tracks = side(15, lambda: {"score": int(random.integers(5)) / 4})
    files = as_json(dataset(truth, lengths, SIZE, ("cat", "dog"))), as_json(tracks)

    assert differences(evaluator.evaluate(*files, "youtube-vis"), *files) == []


def test_the_cross_check_notices_other_scores():
    fewer = evaluator.evaluate(*FILES, "youtube-vis", min_score=0.5)
    assert any(line.startswith("combined: AP is") for line in differences(fewer, *FILES))


def test_any_number_of_tracks_may_take_a_crowd_which_is_never_missed():
    truth = [track(1, HERE), track(1, THERE, iscrowd=1)]
    on_the_crowd = [track(1, THERE, score=0.9)] * 2

    assert scored(truth, [*on_the_crowd, track(1, HERE, score=0.5)]) == {
        "AP": 1, "AP50": 1, "AP75": 1, "AR1": 0, "AR10": 1,
    }  # fmt: skip
    assert scored(truth, [track(1, HERE, score=0.5)])["AP"] == 1


def test_of_equal_scores_the_lower_video_id_comes_first():
    tracks = [track(10, HERE, score=0.5), track(9, HERE, score=0.5)]

    assert scored([track(9, HERE)], tracks, (10, 9))["AP"] == 1
    assert scored([track(10, HERE)], tracks, (10, 9))["AP"] == 0.5


def test_of_equal_ious_the_later_object_is_taken():
    left, middle, right = ([box(1, column)] for column in (1, 3, 5))  # IoUs of 0.5 with the middle
    tracks = [track(1, middle, score=0.9), track(1, left, score=0.8)]

    assert scored([track(1, left), track(1, right)], tracks)["AP50"] == 1
    assert scored([track(1, right), track(1, left)], tracks)["AP50"] == pytest.approx(51 / 101)


@pytest.mark.parametrize(("before", "expected"), [(99, 0.01), (100, 0)])
def test_only_the_best_100_count(before, expected):
    tracks = [track(1, HERE, score=0.1), *[track(1, THERE, score=0.9)] * before]
    assert scored([track(1, HERE)], tracks)["AP"] == pytest.approx(expected)


@pytest.mark.parametrize("masks", [NOTHING, [None]])
def test_a_track_with_no_pixels_is_false_or_missed(masks):
    right = track(1, HERE, score=0.5)

    assert scored([track(1, HERE)], [track(1, masks, score=0.9), right])["AP"] == 0.5
    assert scored([track(1, masks), track(1, HERE)], [right])["AR10"] == 0.5


def test_an_object_with_the_id_0_is_matched():
    assert scored([track(1, HERE, id=0)], [track(1, HERE, score=1)])["AP"] == 1


@pytest.mark.parametrize("extra", [{}, {"score": None}, {"score": "high"}, {"score": "inf"}])
def test_a_check_without_labels_refuses_a_track_with_no_score(extra):
    manifest = evaluator.load_ground_truth(as_json(dataset([], {1: 1}))).manifest

    with pytest.raises(evaluator.InvalidInput, match=r"track 0: .* finite number as its `score`"):
        evaluator.check(manifest, as_json([track(1, HERE, **extra)]), "youtube-vis")


def test_a_video_that_is_drawn_twice_counts_as_two():
    truth, tracks = (json.loads(path.read_text()) for path in FILES)
    tracks = [one | {"score": one["score"] + n * 1e-6} for n, one in enumerate(tracks)]  # no ties
    weights = np.ones((1, len(truth["videos"])))
    weights[0, :2] = 2, 0
    drawn = evaluator.evaluate(as_json(truth), as_json(tracks), "youtube-vis").weighted(weights)

    def first_for_second(rows, key):
        copies = [one | {"id": -n, key: 2} for n, one in enumerate(rows, 1) if one[key] == 1]
        return [one for one in rows if one[key] != 2] + copies

    truth["videos"] = first_for_second(truth["videos"], "id")
    truth["annotations"] = first_for_second(truth["annotations"], "video_id")
    doubled = as_json(truth), as_json(first_for_second(tracks, "video_id"))
    expected = evaluator.evaluate(*doubled, "youtube-vis").combined
    assert {name: row[0] for name, row in drawn.items()} == pytest.approx(expected, abs=1e-9)


def test_the_diagnosis_names_false_tracks_and_missed_objects():
    truth = [track(1, HERE), track(1, THERE), track(1, [box(10, 1)], iscrowd=1)]
    tracks = [
        track(1, NOTHING, score=0.2, instance_id=7),
        track(1, HERE, score=0.5, instance_id=8),
        track(1, HERE, score=0.9, instance_id=9),
        track(1, [box(10, 1)], score=0.8, instance_id=10),
    ]

    found = evaluator.diagnose(as_json(dataset(truth, {1: 1})), as_json(tracks), "youtube-vis")

    assert [(one.kind, one.truth_id, one.track_id, one.score) for one in found.errors] == [
        ("miss", 2, None, None), ("false", None, 8, 0.5), ("false", None, 7, 0.2),
    ]  # fmt: skip
    assert found.report.combined == scored(truth, tracks)
    assert diagnosis_text(found).splitlines()[3].split()[:5] == ["false", "1", "mouse", "8", "0.5"]
    gain = scored(truth, [*tracks, track(1, THERE, score=1)])["AP"] - scored(truth, tracks)["AP"]
    assert [one.cost for one in found.errors] == pytest.approx([gain, 0, 0])


def test_the_curves_average_to_the_scores():
    report = evaluator.evaluate(*FILES, "youtube-vis")
    curves = report.mean_over_classes(lambda own: ap.curves([one["ap"] for one in own]))
    assert [curves.mean(), curves[5].mean()] == pytest.approx(
        [0.3486727006544947, 0.26307634279911507]
    )

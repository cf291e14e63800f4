"""The protocols `davis` and `davis-unsupervised`."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evaluator
from tests.evaluator import plain_jf
from tests.support import (
    as_json,
    as_zip,
    assert_same_scores,
    mousesis_text,
    png_files,
    reference_data,
    small_videos,
    track,
)

TRUTH = as_zip(png_files(small_videos()))


def random_video(random, shape, ids):
    """Rectangles that often touch the frame's edges, or fill it, and specks."""
    video = np.zeros(shape, np.uint8)
    for frame in video:
        for value in ids:
            if random.random() < 0.7:
                (top, bottom), (left, right) = (
                    np.sort(random.integers(-side // 2, 1.5 * side + 1, 2).clip(0))
                    for side in shape[1:]
                )
                frame[top:bottom, left:right] = value
            if random.random() < 0.2:
                frame[random.random(frame.shape) < 10 / frame.size] = value
    return video


def close(rows, expected):
    return rows.keys() == expected.keys() and all(
        rows[name] == pytest.approx(row, abs=1e-9, rel=0) for name, row in expected.items()
    )


@given(st.integers(0, 2**32), st.sampled_from([(1, 1), (1, 9), (7, 1), (6, 8), (130, 9), (5, 260)]))
def test_both_equal_a_plain_version_on_pixels(seed, size):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 8), *size
    truth = random_video(random, shape, [1, 2, 4, 255])
    truth[-1, 0, 0] = 1
    moved = np.roll(np.where(truth == 255, 1, truth), random.integers(0, 4, 2), (1, 2))
    other = random_video(random, shape, plain_jf.objects(truth))
    results = np.where(random.random((len(truth), 1, 1)) < 0.6, moved, other)
    labels = evaluator.load_ground_truth(as_zip(png_files({"a": truth})))

    if len(truth) > 2:
        report = evaluator.evaluate(labels, as_zip(png_files({"a": results})), "davis")
        expected = plain_jf.davis(truth, results)
        assert close(report.objects["a"], expected)
        for name, value in report.combined.items():
            assert value == pytest.approx(np.mean([one[name] for one in expected.values()] or 0))

    results = np.append(0, random.integers(0, 6, 4))[results]
    report = evaluator.evaluate(labels, as_zip(png_files({"a": results})), "davis-unsupervised")
    assert any(close(report.objects["a"], one) for one in plain_jf.unsupervised(truth, results))


@pytest.mark.full
@pytest.mark.parametrize("protocol", ["davis", "davis-unsupervised"])
def test_real_results_get_the_official_programs_scores(protocol):
    folder = reference_data() / "davis-2017"
    expected = json.loads((folder / "expected.json").read_text())[protocol]

    report = evaluator.evaluate(
        folder / "labels.zip", folder / expected["results"], protocol, expected["sequences"]
    )

    assert_same_scores(report.to_dict(), expected)


@pytest.mark.parametrize("length", [1, 2])
def test_labels_with_only_a_first_and_a_last_frame_are_refused_under_davis(length):
    videos = small_videos()
    labels = as_zip(png_files({"cats": videos["cats"][:3], "dog": videos["dog"][:length]}))

    with pytest.raises(evaluator.InvalidInput, match=r"^Ground truth: Sequence dog has no frame"):
        evaluator.evaluate(labels, labels, "davis")
    assert evaluator.evaluate(labels, labels, "davis-unsupervised").combined["J&F"] == 1


def test_decay_is_right_past_256_frames():
    truth = np.ones((402, 2, 2), np.uint8)
    results = truth * (np.arange(402) <= 300)[:, None, None]

    report = evaluator.evaluate(
        *(as_zip(png_files({"a": one})) for one in (truth, results)), "davis"
    )

    assert report.combined["J-Decay"] == pytest.approx(1 - 1 / 101)


def test_combined_is_the_mean_of_objects_and_survives_storing():
    results = as_zip(png_files({"cats": small_videos()["cats"]}))

    report = evaluator.evaluate(TRUTH, results, "davis")

    assert report.combined["J&F"] == pytest.approx(2 / 3)
    assert "no tracks for sequence dog" in report.warnings[0]
    stored = evaluator.Report.from_tallies("davis", json.loads(json.dumps(report.to_tallies())))
    assert stored.to_dict()["objects"] == report.objects
    assert report.weighted(np.array([[1.0, 2.0]]))["J"] == pytest.approx([2 / 4])


@pytest.mark.parametrize(
    ("protocol", "left_out", "is_refused"),
    [
        ("davis", ("00000", "00003"), False),
        ("davis", ("00002",), True),
        ("davis-unsupervised", ("00000",), True),
        ("standard", ("00003",), True),
    ],
)
def test_only_frames_that_are_not_scored_may_be_missing(protocol, left_out, is_refused):
    files = {
        name: one for name, one in png_files(small_videos()).items() if name[-9:-4] not in left_out
    }

    if is_refused:
        with pytest.raises(evaluator.InvalidInput, match=f"no PNG. Add {left_out[0]}.png"):
            evaluator.evaluate(TRUTH, as_zip(files), protocol)
    else:
        assert evaluator.evaluate(TRUTH, as_zip(files), protocol).combined["J&F"] == 1


@pytest.mark.parametrize(
    ("protocol", "value", "cause"),
    [("davis", 2, "ids of the first masks: 1."), ("davis-unsupervised", 21, "20 tracks at most")],
)
def test_a_wrong_id_is_refused_without_the_labels_too(protocol, value, cause):
    results = as_zip(png_files({"dog": value * small_videos()["dog"]}))
    manifest = evaluator.load_ground_truth(TRUTH).manifest_for(protocol, None).to_dict()

    for attempt in (evaluator.evaluate, evaluator.check):
        with pytest.raises(evaluator.InvalidInput, match=rf"dog/0000.\.png.*id {value}.*{cause}"):
            attempt(TRUTH if attempt is evaluator.evaluate else manifest, results, protocol)
    assert ("objects" in manifest["sequences"][0]) == (protocol == "davis")


def test_json_enters_by_its_instance_ids_however_its_runs_are_cut():
    def in_halves(pixels):
        numbers = list(map(int, mousesis_text(pixels).split()))
        runs = zip(numbers[::2], numbers[1::2], strict=True)
        return " ".join(f"{start} 2 {start + 2} {length - 2}" for start, length in runs)

    videos = small_videos(shift=1)
    tracks = [
        track(
            "cats",
            [one == n if (one == n).any() else None for one in videos["cats"]],
            in_halves,
            instance_id=n,
            id=7 + n,
        )
        for n in (2, 1)
    ]

    report = evaluator.evaluate(TRUTH, as_json(tracks), "davis", ["cats"])

    assert close(report.objects["cats"], plain_jf.davis(small_videos()["cats"], videos["cats"]))
    with pytest.raises(evaluator.InvalidInput, match="needs an `instance_id`"):
        evaluator.evaluate(TRUTH, as_json([track("dog", videos["dog"])]), "davis")


def test_the_diagnosis_has_the_worst_object_first(run, tmp_path):
    videos = small_videos()
    videos["dog"][2] = np.roll(videos["dog"][2], 7)
    for name, content in {"truth": TRUTH, "results": as_zip(png_files(videos))}.items():
        (tmp_path / f"{name}.zip").write_bytes(content)
    files = tmp_path / "truth.zip", tmp_path / "results.zip"

    diagnosis = evaluator.diagnose(*files, "davis")
    status, text, _ = run(*files, "--protocol=davis", "--errors", "--report", tmp_path / "r.html")

    worst = diagnosis.curves[0]
    assert (worst.sequence, worst.worst_frame, worst.j) == ("dog", 2, [100, 0])
    assert [(one.kind, one.first_frame) for one in diagnosis.errors] == [("miss", 2), ("false", 2)]
    assert (status, text.index("dog 1") < text.index("cats 1")) == (0, True)
    assert 'points="0,0 1,100 "' in (tmp_path / "r.html").read_text()

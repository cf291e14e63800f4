import json

import numpy as np
import pytest

import evaluator
from evaluator.formats import format_of
from evaluator.formats.files import open_files
from tests.support import (
    VIDEO_AP,
    as_json,
    as_zip,
    box,
    dataset,
    mots_line,
    png_files,
    small_submission,
    small_truth,
    small_videos,
    track,
)


@pytest.mark.parametrize("name", ["results.json", "results.json.gz"])
def test_written_masks_score_like_the_same_masks_from_pycocotools(tmp_path, name):
    writer = evaluator.SubmissionWriter({"03": 3, "12": 3})
    for frame in (2, 0, 1):
        writer.add(3, frame, np.int64(1), box(2, 1 + frame).astype(bool, order="C"))
    writer.add("03", 0, "other", box(11, 20) * 255)
    writer.add("03", 1, "other", box(0, 0, 0, 0))
    writer.add("03", 2, "other", box(12, 20).astype(float))
    writer.add(12, 0, 1, box(6, 5))
    writer.add(12, 1, 1, box(6, 6).tolist())
    writer.write(tmp_path / name)

    truth = as_json(small_truth())
    expected = evaluator.evaluate(truth, as_json(small_submission()))
    assert evaluator.evaluate(truth, tmp_path / name).to_dict() == expected.to_dict()
    assert json.loads(writer.to_bytes())[0] == {**small_submission()[0], "score": 1}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((4, 0, 1, box(1, 1)), "not one of 03"),
        ((3, -1, 1, box(1, 1)), "frames run from 0 to 2"),
        ((3, 0, 1, box(1, 1)), "already has a mask"),
        ((3, 1, 1, np.stack([box(1, 1)] * 2)), "shape"),
        ((3, 1, 1, box(1, 1).T), "swapped"),
        ((3, 1, 1, None, 1, None, [0, 0, 1, 1]), "a box will not do"),
        ((3, 1, 1, box(1, 1) - 0.3), "Threshold it"),
    ],
)
def test_mistakes_are_refused(arguments, cause):
    writer = evaluator.SubmissionWriter({"03": 3})
    writer.add(3, 0, 1, box(1, 1))

    with pytest.raises(evaluator.InvalidInput, match=cause):
        writer.add(*arguments)


class Tensor:
    """Only NumPy's protocol."""

    def __init__(self, pixels):
        self.pixels = pixels

    def __array__(self, *_, **__):
        return self.pixels


VIDEOS, SHIFTED = small_videos(), small_videos(shift=1)
MASKS = [
    (name, frame, int(number), ids == number)
    for name, frames in VIDEOS.items()
    for frame, ids in enumerate(frames)
    for number in np.unique(ids)[1:]
]
LABELS = {
    "json": as_json(
        dataset(
            [track(name, one == n) for name, one in VIDEOS.items() for n in (1, 2)],
            dict.fromkeys(VIDEOS, 4),
        )
    ),
    "png": as_zip(png_files(VIDEOS, step=5)),
    "mots": as_zip(
        {
            f"{name}/gt/gt.txt": "".join(
                mots_line(f + 1, n, 2, m) for own, f, n, m in MASKS if own == name
            )
            for name in VIDEOS
        }
    ),
    "mot": as_zip(
        {
            f"{name}/gt/gt.txt": "".join(
                f"{f + 1},{n},{m.any(0).argmax()},{m.any(1).argmax()},6,6,1,1,1\n"
                for own, f, n, m in MASKS
                if own == name
            )
            for name in VIDEOS
        }
    ),
}


@pytest.mark.parametrize("name", LABELS)
def test_a_manifest_decides_the_format_and_scoring_needs_no_file(tmp_path, name):
    truth = evaluator.load_ground_truth(LABELS[name])
    (tmp_path / "manifest.json").write_text(json.dumps(truth.manifest.to_dict()))
    writer = evaluator.SubmissionWriter(tmp_path / "manifest.json")
    for frame in range(4):
        writer.add_frame("cats", frame, Tensor(SHIFTED["cats"][frame][None].astype(np.int64)))
        writer.add("dog", frame, np.int64(1), Tensor(SHIFTED["dog"][frame][None] > 0), score=0.5)
    writer.write(path := tmp_path / ("a.json" if name == "json" else "a.zip"))

    expected = evaluator.evaluate(LABELS["png"], as_zip(png_files(SHIFTED, step=5))).sequences
    for submission in (writer, path, writer.to_bytes()):
        assert evaluator.evaluate(truth, submission).sequences == expected
    with open_files(path, 2**20) as files:
        assert format_of(files).name == name
    assert evaluator.diagnose(truth, writer).errors == []


def test_boxes_keep_their_scores():
    truth = evaluator.load_ground_truth(LABELS["mot"])
    writer = evaluator.SubmissionWriter(truth.manifest)
    writer.add("dog", 0, 7, box=[5, 5, 6, 6.5], score=0.25)
    writer.add("dog", 1, 7, box=np.array([6, 5, 6, 6]), score=0.75)

    for submission in (writer, writer.to_bytes()):
        found = [
            evaluator.evaluate(truth, submission, min_score=x).combined["CLR_TP"] for x in (0, 0.5)
        ]
        assert found == [2, 1]


def test_a_list_of_tracks_scores_as_its_file():
    tracks = json.loads((VIDEO_AP / "results.json").read_text())
    truth = evaluator.load_ground_truth(VIDEO_AP / "annotations.json")

    for protocol in ("youtube-vis", "standard"):
        reports = [
            evaluator.evaluate(truth, one, protocol, None, 0.2) for one in (tracks, as_json(tracks))
        ]
        assert reports[0].classes == reports[1].classes
    arrays = [{"video_id": 12, "segmentations": [box(5, 5), None, box(5, 7) > 0]}]
    assert evaluator.evaluate(as_json(small_truth()), arrays).combined["CLR_TP"] == 2


def test_a_negative_frame_is_refused_where_the_labels_state_no_length():
    truth = evaluator.load_ground_truth(as_zip({"a.txt": mots_line(0, 1, 1, box(1, 1))}))

    with pytest.raises(evaluator.InvalidInput, match=r"frames run from 0\.$"):
        evaluator.SubmissionWriter(truth.manifest).add("a", -1, 1, box(1, 1))

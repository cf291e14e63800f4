import json

import numpy as np
import pytest

import evaluator
from tests.support import as_json, box, small_submission, small_truth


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
        ((3, 1, 1, box(1, 1)[None]), "shape"),
        ((3, 1, 1, box(1, 1) - 0.3), "Threshold it"),
    ],
)
def test_mistakes_are_refused(arguments, cause):
    writer = evaluator.SubmissionWriter({"03": 3})
    writer.add(3, 0, 1, box(1, 1))

    with pytest.raises(evaluator.InvalidInput, match=cause):
        writer.add(*arguments)

import json

import pytest

import evaluator
from tests.support import CONFORMANCE, assert_same_scores, reference_data


@pytest.mark.parametrize("protocol", ["standard", "mousesis-2025"])
@pytest.mark.parametrize("case", ["image-borders", "last-frame", "ties-and-gaps", "typical"])
def test_mousesis_cases(case, protocol):
    folder = CONFORMANCE / case
    report = evaluator.evaluate(
        folder / "annotations.json", folder / "final_results.json", protocol
    )

    expected = json.loads((folder / "expected.json").read_text())[protocol]
    assert report.protocol == protocol
    assert_same_scores(report.to_dict(), expected)
    assert_same_scores(report.classes["mouse"], expected)


@pytest.mark.full
def test_kitti_mots():
    folder = reference_data() / "kitti-mots"
    report = evaluator.evaluate(folder / "gt", folder / "track_rcnn")

    expected = json.loads((folder / "expected.json").read_text())["classes"]
    assert report.protocol == "mots"
    assert list(report.classes) == ["car", "pedestrian"]
    for name, scores in report.classes.items():
        rows = expected[name]["sequences"].items()
        filled = {key: row for key, row in rows if row["IDTP"] + row["IDFN"] + row["IDFP"]}
        assert_same_scores(scores, expected[name] | {"sequences": filled})

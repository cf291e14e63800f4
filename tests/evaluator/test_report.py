import json

import pytest

import evaluator
from tests.support import TYPICAL, as_json, box, dataset, track


def test_an_absent_class_adds_its_counts_and_lowers_no_rate():
    mouse = track("a", [box(1, 1)] * 2)
    rat = track("b", [box(1, 1)] * 2, category_id=2)
    truth = dataset([mouse, rat], {"a": 2, "b": 2}, categories=["mouse", "rat", "vole"])
    false_rat = track("a", [box(9, 9)] * 2, category_id=2)

    report = evaluator.evaluate(as_json(truth), as_json([mouse, false_rat]))

    assert (report.sequences["a"]["HOTA"], report.sequences["a"]["CLR_FP"]) == (1, 2)
    assert report.combined["HOTA"] == 0.5
    assert report.combined["MOTA"] == (1 - 1) / 2
    assert type(report.combined["CLR_TP"]) is int


def test_part_of_a_report_equals_scoring_only_those_sequences():
    truth = evaluator.load_ground_truth(TYPICAL / "annotations.json")
    results = TYPICAL / "final_results.json"

    stored = json.dumps(evaluator.evaluate(truth, results).to_tallies())

    part = evaluator.Report.from_tallies("standard", json.loads(stored), ["12"])

    assert part.classes == evaluator.evaluate(truth, results, sequences=[12]).classes
    assert list(part.sequences) == ["12"]


def test_unknown_names_are_refused():
    files = TYPICAL / "annotations.json", TYPICAL / "final_results.json"

    with pytest.raises(evaluator.InvalidInput, match=r"no sequence 7\. It has 03, 12"):
        evaluator.evaluate(*files, sequences=["3", "7"])
    with pytest.raises(evaluator.InvalidInput, match="Use one of: standard, mousesis-2025, mots"):
        evaluator.evaluate(*files, protocol="kitti")

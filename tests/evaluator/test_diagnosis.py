import json
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evaluator
from evaluator import cli
from tests.support import (
    CONFORMANCE,
    as_json,
    box,
    dataset,
    frames_zip,
    reference_data,
    small_submission,
    small_truth,
    track,
)

A, B, STRAY = box(1, 1), box(10, 20), box(12, 2)
ROUGH = box(2, 1)
TRUTH = as_json(dataset([track("s", [A] * 6), track("s", [B, B, None, B, B, B])], {"s": 6}))
FAULTY = {
    "a": [ROUGH, ROUGH, None, None, None, None],
    "b": [None, None, None, None, A, A],
    "c": [B, None, None, None, B, B],
    "d": [None, STRAY, STRAY, STRAY, None, STRAY],
}


def submission(tracks):
    return as_json([track("s", masks, instance_id=name) for name, masks in tracks.items()])


def assert_adds_up(diagnosis):
    for sequence, scores in diagnosis.report.sequences.items():
        frames = Counter()
        for error in diagnosis.to_dict()["errors"]:
            if error["sequence"] == sequence:
                frames[error["kind"]] += error["last_frame"] - error["first_frame"] + 1
        expected = [scores[name] for name in ("IDSW", "CLR_FN", "CLR_FP")]
        assert [frames[kind] for kind in ("switch", "miss", "false")] == expected


def test_errors_name_their_frames_and_ids():
    errors = evaluator.diagnose(TRUTH, submission(FAULTY)).to_dict()["errors"]

    assert list(errors[0]) == [
        "kind",
        "sequence",
        "first_frame",
        "last_frame",
        "truth_id",
        "track_id",
    ]
    assert [tuple(error.values()) for error in errors] == [
        ("miss", "s", 1, 1, 2, None),
        ("false", "s", 1, 3, None, "d"),
        ("miss", "s", 2, 3, 1, None),
        ("miss", "s", 3, 3, 2, None),
        ("switch", "s", 4, 4, 1, "b"),
        ("false", "s", 5, 5, None, "d"),
    ]


def test_each_what_if_is_the_score_of_the_file_corrected_by_hand():
    corrected = {
        "identities": {"a": [ROUGH, ROUGH, None, None, A, A], "b": [None] * 6},
        "false": {"d": [None] * 6},
        "misses": {"a": [ROUGH, ROUGH, A, A, None, None], "c": [B, B, None, B, B, B]},
        "outlines": {"a": [A, A, None, None, None, None]},
    }
    expected = {
        fix: evaluator.evaluate(TRUTH, submission(FAULTY | changes)).combined["HOTA"]
        for fix, changes in corrected.items()
    }
    assert evaluator.diagnose(TRUTH, submission(FAULTY)).what_if == pytest.approx(expected)


@given(st.integers(0, 2**32), st.integers(0, 4), st.integers(0, 6))
def test_on_random_scenes_errors_add_up_and_scores_are_the_plain_ones(seed, objects, tracks):
    random = np.random.default_rng(seed)

    def some(count):
        return [
            track(
                "s",
                [
                    box(*random.integers(0, 4, 2)) if random.random() < 0.7 else None
                    for _ in range(9)
                ],
            )
            | {"category_id": int(random.integers(1, 3))}
            for _ in range(count)
        ]

    files = as_json(dataset(some(objects), {"s": 9}, categories="ab")), as_json(some(tracks))
    diagnosis = evaluator.diagnose(*files)

    assert_adds_up(diagnosis)
    report = diagnosis.report
    assert report.to_dict() == evaluator.evaluate(*files).to_dict()
    assert all(0 <= hota <= 1 for hota in diagnosis.what_if.values())
    assert report.curves()["HOTA"].mean() == pytest.approx(report.combined["HOTA"])


@pytest.mark.parametrize("protocol", ["standard", "mousesis-2025"])
@pytest.mark.parametrize("case", [path.name for path in CONFORMANCE.iterdir() if path.is_dir()])
def test_errors_add_up_on_the_conformance_cases(case, protocol):
    files = (CONFORMANCE / case / name for name in ("annotations.json", "final_results.json"))
    assert_adds_up(evaluator.diagnose(*files, protocol))


@pytest.mark.full
def test_errors_add_up_on_kitti():
    kitti = reference_data() / "kitti-mots"
    assert_adds_up(evaluator.diagnose(kitti / "gt", kitti / "track_rcnn"))


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    hostile = [one | {"instance_id": "</script><b>"} for one in small_submission(3)]
    files = {"truth": small_truth(), "a": small_submission(), "b": hostile, "c": []}
    for name, content in files.items():
        (tmp_path / f"{name}.json").write_bytes(as_json(content))

    def run(words, status=0):
        options = cli.build_parser("").parse_intermixed_args(["truth.json", *words.split()])
        assert cli.run(options) == status
        output = capsys.readouterr()
        return output.err if status else output.out

    return run


def test_the_command_lists_errors_only_on_request(command):
    assert "errors" not in json.loads(command("a.json --json"))
    assert len(json.loads(command("a.json --errors --json"))["errors"]) == 1
    assert re.search(
        r"miss +12 +2 +3\n\nWhat would help most:\n +Perfect outlines", command("a.json --errors")
    )


@pytest.mark.parametrize(
    "tags",
    [
        "3: [Low light, one]\n12: low light",
        "phases:\n- tags: {3: [Low light, one], 12: [Low light], 9: [x]}",
    ],
)
def test_scores_by_condition_combine_the_tagged_sequences(command, tmp_path, tags):
    (tmp_path / "tags.yaml").write_text(tags)

    scores = json.loads(command("a.json --json --tags tags.yaml"))

    assert scores["conditions"] == {
        "Low light": scores["combined"],
        "one": scores["sequences"]["03"],
    }
    (tmp_path / "tags.yaml").write_text("9: [x]")
    assert "no sequence 9" in command("a.json --tags tags.yaml", status=1)


def test_a_report_is_one_file_in_which_names_stay_text(command, tmp_path):
    (tmp_path / "frames.zip").write_bytes(frames_zip())

    command("a.json b.json --report both.html --frames frames.zip")
    command("c.json --report empty.html")

    page = (tmp_path / "both.html").read_text()
    assert "Where they differ" in page
    assert page.count("</script>") == 1
    assert all(url.startswith(("data:", "#")) for url in re.findall(r'(?:src|href)="([^"]*)', page))
    assert "one or two" in command("a.json b.json c.json --report x.html", status=2)
    assert "no JPEG or PNG frames" in command(
        "a.json --report x.html --frames truth.json", status=1
    )

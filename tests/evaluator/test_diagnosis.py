import json
import re
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evaluator
from evaluator import cli
from tests.support import (
    CONFORMANCE,
    as_json,
    as_zip,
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

    keys = "first_frame", "kind", "last_frame", "truth_id", "track_id"
    assert sorted(tuple(error[key] for key in keys) for error in errors) == [
        (1, "false", 3, None, "d"),
        (1, "miss", 1, 2, None),
        (2, "miss", 3, 1, None),
        (3, "miss", 3, 2, None),
        (4, "switch", 4, 1, "b"),
        (5, "false", 5, None, "d"),
    ]
    assert [one["previous_track_id"] for one in errors if one["kind"] == "switch"] == ["a"]


def test_a_cost_is_the_gain_of_mending_that_error_by_hand():
    mended = {
        ("false", 1): {"d": [None] * 5 + [STRAY]},
        ("false", 5): {"d": [None, STRAY, STRAY, STRAY, None, None]},
        ("miss", 1): {"c": [B, B, None, None, B, B]},
        ("miss", 2): {"a": [ROUGH, ROUGH, A, A, None, None]},
        ("miss", 3): {"c": [B, None, None, B, B, B]},
        ("switch", 4): {"a": [ROUGH, ROUGH, None, None, A, A], "b": [None] * 6},
    }
    found = evaluator.diagnose(TRUTH, submission(FAULTY))

    gains = {
        error: evaluator.evaluate(TRUTH, submission(FAULTY | changes)).combined["HOTA"]
        - found.report.combined["HOTA"]
        for error, changes in mended.items()
    }
    costs = {(one.kind, one.first_frame): one.cost for one in found.errors}
    assert costs == pytest.approx(gains)
    assert list(costs.values()) == sorted(costs.values(), reverse=True)


@pytest.mark.full
def test_costs_are_near_real_repairs_of_a_real_tracker():
    truth = evaluator.load_ground_truth(reference_data() / "mot17/labels.zip")
    results = zipfile.Path(reference_data() / "mot17/mpntrack.zip")
    path = next(Path(name) for name in results.root.namelist() if name.endswith("05-SDP.txt"))
    rows = np.loadtxt((results / str(path)).read_text().splitlines(), delimiter=",")

    def file(rows):
        return as_zip({path.name: "".join(",".join(map(str, row)) + "\n" for row in rows)})

    found = evaluator.diagnose(truth, file(rows), sequences=[path.stem])
    switches = [one for one in found.errors if one.kind == "switch"]
    gains = []
    for one in switches:
        later = [x.first_frame for x in switches if x.truth_id == one.truth_id]
        end = min((frame for frame in later if frame > one.first_frame), default=np.inf)
        mended, during = rows.copy(), (one.first_frame <= rows[:, 0]) & (rows[:, 0] < end)
        mended[during & (rows[:, 1] == one.track_id), 1] = one.previous_track_id
        mended[during & (rows[:, 1] == one.previous_track_id), 1] = one.track_id
        hota = evaluator.evaluate(truth, file(mended), sequences=[path.stem]).combined["HOTA"]
        gains.append(hota - found.report.combined["HOTA"])
    assert len(gains) > 10
    deviations = np.abs(np.subtract([one.cost for one in switches], gains))
    assert np.quantile(deviations, 0.9) < max(gains) / 10
    assert deviations.max() < max(gains) / 2


def test_the_best_threshold_is_the_best_of_all_that_could_be_tried():
    scores = {"a": 0.9, "b": 0.7, "c": 0.4, "d": 0.2}
    tracks = as_json(
        [track("s", masks, instance_id=name, score=scores[name]) for name, masks in FAULTY.items()]
    )

    found = evaluator.diagnose(TRUTH, tracks)

    tried = {
        least: evaluator.evaluate(TRUTH, tracks, min_score=least).combined["HOTA"]
        for least in scores.values()
    }
    assert found.best_threshold == max(tried, key=tried.get) == 0.4
    assert found.what_if["threshold"] == pytest.approx(tried[0.4])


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


def test_the_command_tells_which_submissions_differ_from_the_best(command, tmp_path):
    names = "abcd"
    truth = dataset([track(name, [A] * 4) for name in names], dict.fromkeys(names, 4))
    (tmp_path / "truth.json").write_bytes(as_json(truth))
    for file, found in {"a": (4, 3, 4, 3), "b": (3, 4, 3, 3), "c": (1, 0, 1, 0)}.items():
        tracks = [track(x, [A] * n + [None] * (4 - n)) for x, n in zip(names, found, strict=True)]
        (tmp_path / f"{file}.json").write_bytes(as_json(tracks))

    verdicts = re.findall(
        r"(\w).json +[\d.]+ +[\d.]+ to [\d.]+ +(\w+)", command("c.json b.json a.json")
    )

    assert verdicts == [("a", "the"), ("b", "cannot"), ("c", "worse")]


def test_the_command_lists_errors_only_on_request(command):
    assert "errors" not in json.loads(command("a.json --json"))
    assert len(json.loads(command("a.json --errors --json"))["errors"]) == 1
    assert re.search(
        r"miss +12 +2 +3 +[\d.]+\n\nWhat would help most:\n +Perfect outlines",
        command("a.json --errors"),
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
    command("a.json b.json c.json --report all.html")
    assert (tmp_path / "all.html").read_text().count("<canvas") == 3
    assert "no JPEG or PNG frames" in command(
        "a.json --report x.html --frames truth.json", status=1
    )


def test_a_report_leaves_out_a_class_that_only_some_submissions_name(command, tmp_path):
    found, false = track("s", [A], score=0.9), track("s", [B], score=0.5, category_id=2)
    truth = dataset([found], {"s": 1}, categories=("mouse", "zebra"))
    files = {"truth": truth, "a": [found, false], "b": [found], "c": [found, false]}
    for name, content in files.items():
        (tmp_path / f"{name}.json").write_bytes(as_json(content))

    command("a.json b.json c.json --protocol youtube-vis --report all.html")

    by_class = (tmp_path / "all.html").read_text().partition("By class")[2].partition("</table>")[0]
    assert "mouse" in by_class
    assert "zebra" not in by_class

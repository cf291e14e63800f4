"""Files in the forms that other people's tools write, through the command."""

import gzip
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco

import evaluator
from evaluator.diagnosis.findings import findings_of
from evaluator.geometry import rle
from evaluator.reports import report as reports
from tests.support import (
    as_json,
    box,
    coco_string,
    dataset,
    scoring_case,
    small_submission,
    small_truth,
    track,
)


@pytest.fixture
def files(tmp_path):
    def write(truth, tracks):
        (tmp_path / "truth.json").write_bytes(as_json(truth))
        (tmp_path / "tracks.json").write_bytes(as_json(tracks))
        return tmp_path / "truth.json", tmp_path / "tracks.json"

    return write


@pytest.mark.parametrize(
    "case",
    [
        "empty-rle-means-absent",
        "many-categories-table",
        "video-without-length",
        "polygon-ground-truth",
        "coco-video-ground-truth",
        "topk-low-scores --min-score 0.05",
    ],
)
def test_a_right_result_gets_100_in_a_table_of_a_few_lines(run, case):
    name, *options = case.split()
    truth, results = scoring_case(name)

    status, output, errors = run(truth, results, "--cross-check", *options)

    assert (status, errors) == (0, "Cross-check passed: TrackEval gives the same scores.\n")
    assert output.splitlines()[-1].split()[:2] == ["combined", "100.00"]
    assert len(output.splitlines()) == 6
    assert evaluator.evaluate(truth, truth).combined["HOTA"] == 1


def test_results_counted_from_0_are_refused_against_motchallenges_layout(run):
    truth, results = scoring_case("frames-from-0-no-seqinfo")

    status, _, errors = run(truth, results)

    assert status == 1
    assert "counts frames from 0, but the labels count from 1" in errors


def test_the_viewer_starts_motchallenges_layout_at_frame_1():
    truth, _ = scoring_case("frames-from-0-no-seqinfo")

    packed = findings_of(evaluator.diagnose(truth, truth)).masks["s"]

    header = json.loads(gzip.decompress(packed).partition(b"\n")[0])
    assert (header["first"], header["last"]) == (1, 6)


def test_a_least_score_keeps_tracks_at_it_and_needs_scores(run, files):
    truth, results = scoring_case("topk-low-scores")

    assert evaluator.evaluate(truth, results, min_score=0.01).combined["CLR_FP"] == 54
    assert evaluator.evaluate(truth, results, min_score=0.9).combined["HOTA"] == 1
    assert "No track has a score of 5 or more" in run(truth, results, "--min-score", 5)[2]
    assert (
        json.loads(run(truth, results, "--min-score=.5", "--errors", "--json")[1])["errors"] == []
    )
    assert (
        "no number as its `score`"
        in run(*files(small_truth(), small_submission()), "--min-score=0")[2]
    )
    assert (
        "cannot apply to MOTS text"
        in run(*scoring_case("frames-from-0-no-seqinfo"), "--min-score=0")[2]
    )


def with_a_false_class():
    mouse = track("a", [box(1, 1)] * 4)
    false = track("a", [box(9, 9)] * 4, category_id=2)
    return dataset([mouse], {"a": 4, "b": 4}, categories=["mouse", "rat", "vole"]), [mouse, false]


def test_false_masks_in_a_class_with_no_object_cost_in_the_pooled_row(run, files, tmp_path):
    paths = files(*with_a_false_class())

    _, output, errors = run(*paths, "--cross-check")

    rows = [line.split() for line in output.partition("all classes")[2].splitlines()]
    assert ["combined", *["100.00"] * 6] in rows
    assert ["pooled", "70.71", "50.00", "100.00", "100.00", "0.00", "66.67", "0", "0", "4"] in rows
    assert "passed" in errors
    classes = json.loads(run(*paths, "--json")[1])["classes"]
    assert {name: list(one["sequences"]) for name, one in classes.items()} == {
        "mouse": ["a"],
        "rat": ["a"],
    }
    assert re.search(
        r"pooled.*\n-+\n.* 70.71", run(*paths, paths[0], "--csv", tmp_path / "t.csv")[1]
    )
    assert "pooled_HOTA" in (tmp_path / "t.csv").read_text()


@pytest.mark.parametrize("row", ["combined", "pooled"])
def test_the_cross_check_compares_both_totals(run, files, monkeypatch, row):
    other = {"combined": "pooled", "pooled": "combined"}[row]
    monkeypatch.setattr(reports.Report, row, property(lambda report: getattr(report, other)))

    status, _, errors = run(*files(*with_a_false_class()), "--cross-check")

    assert status == 1
    assert f"\n{row}: HOTA is" in errors


def test_many_sequences_are_printed_only_on_request_and_stored_by_their_masks(run, files):
    tracks = [track(n, [box(1, 1)], category_id=1 + n % 3) for n in range(120)]
    truth = dataset(tracks, dict.fromkeys(range(120), 1), categories=map(str, range(5000)))
    paths = files(truth, tracks)

    short, long = (run(*paths, *more)[1].splitlines() for more in ([], ["--per-sequence"]))

    assert [line.split()[0] for line in short if "100.00" in line] == [*"012", "combined", "pooled"]
    assert sum("100.00" in line for line in long) == 120 + 3 + 2
    assert sum("class" in one for one in evaluator.evaluate(*paths).to_tallies()) == 120


def test_a_sequence_with_no_mask_keeps_its_row_and_its_viewer(run, files, tmp_path):
    paths = files(dataset([], {"a": 2}), [])

    status, output, _ = run(*paths, "--cross-check", "--report", tmp_path / "r.html", "--json")

    report = json.loads(output)
    assert (status, report["classes"], list(report["sequences"])) == (0, {}, ["a"])
    assert report["combined"] == report["pooled"] == report["sequences"]["a"]


@pytest.mark.parametrize("absent", [None, box(0, 0, 0, 0)])
def test_annotations_with_one_id_are_one_object(run, files, absent):
    mask = box(1, 1)
    parts = [track("a", [mask, absent], id=7), track("a", [absent, mask], id="7")]
    paths = files(dataset(parts, {"a": 2}), [track("a", [mask, mask])])

    for submission in paths:
        report = json.loads(run(paths[0], submission, "--json", "--cross-check")[1])
        assert (report["combined"]["HOTA"], report["warnings"]) == (1, [])


def test_annotations_with_one_id_stay_two_if_they_share_a_frame_or_differ_in_class(run, files):
    tracks = [
        track("a", [box(1, 1), box(1, 1)], id=7),
        track("a", [None, box(9, 9)], id=7),
        track("a", [box(9, 9), None], id=7, category_id=2),
    ]

    _, output, errors = run(*files(dataset(tracks, {"a": 2}, categories="mr"), tracks), "--json")

    assert json.loads(output)["combined"]["HOTA"] == 1
    assert errors.count("Warning: Ground truth: Sequence a: annotations with the id 7 have") == 1


def test_a_video_with_no_length_or_file_names_takes_that_of_its_tracks():
    truth = small_truth()
    for video in truth["videos"]:
        del video["length"]

    assert [
        one.length for one in evaluator.load_ground_truth(as_json(truth)).manifest.sequences
    ] == [3, 3]
    with pytest.raises(evaluator.InvalidInput, match="Video 03 has no `length`"):
        evaluator.load_ground_truth(as_json(truth | {"annotations": []}))


def test_categories_of_one_name_are_told_apart_by_id():
    truth = dataset([], {"a": 1}, categories=["bat", "ball", "bat"])

    names = evaluator.load_ground_truth(as_json(truth)).manifest.categories.values()

    assert list(names) == ["bat (1)", "ball", "bat (3)"]


def coco_video(frame_key="frame_id", step=1, start=0, id_key="instance_id"):
    """`small_truth`, with its images in reverse and its sizes only on them."""
    truth = small_truth()
    images = [
        {"id": f"{name}/{n}", "video_id": name, frame_key: start + step * n}
        | {"height": 20, "width": 30}
        for name in ("03", "12")
        for n in (2, 1, 0)
    ]
    annotations = [
        {"image_id": f"{one['video_id']}/{n}", id_key: one["id"] % 2, "category_id": 1}
        | {"segmentation": mask}
        for one in truth["annotations"]
        for n, mask in enumerate(one["segmentations"])
        if mask
    ]
    return truth | {
        "videos": [{"id": "03"}, {"id": "12"}],
        "images": images,
        "annotations": annotations,
    }


@pytest.mark.parametrize(
    "labels",
    [
        coco_video(),
        coco_video(start=1, id_key="track_id"),
        coco_video("frame_index", step=30, id_key="track_id"),
        {key: value for key, value in coco_video().items() if key != "videos"},
        small_truth() | {"images": [{"id": 1}]},
    ],
)
def test_dialects_of_coco_video_score_as_the_same_tracks_do(labels):
    tracks = as_json(small_submission())

    report = evaluator.evaluate(as_json(labels), tracks)

    assert report.to_dict() == evaluator.evaluate(as_json(small_truth()), tracks).to_dict()


@pytest.mark.parametrize(
    ("part", "change", "cause"),
    [
        ("annotations", {"instance_id": None}, "has no `instance_id`"),
        ("annotations", {"image_id": 9}, "image_id 9, which `images` lacks"),
        ("annotations", {"segmentation": []}, "boxes only"),
        ("images", {"frame_id": None}, "has no `frame_id`"),
        ("images", {"frame_id": 0}, "has frame 0 twice"),
        ("images", {"id": 1}, "Several images have the id 1"),
        ("images", {"height": None}, "needs a `height`"),
    ],
)
def test_ambiguous_coco_video_is_refused(part, change, cause):
    labels = coco_video()
    labels[part] = [one | change for one in labels[part]]

    with pytest.raises(evaluator.InvalidInput, match=cause):
        evaluator.load_ground_truth(as_json(labels))


POINTS = st.lists(st.tuples(st.floats(-9, 40), st.floats(-9, 30)), min_size=3, max_size=7)


@given(st.lists(POINTS.map(lambda points: np.ravel(points).tolist()), min_size=1, max_size=3))
def test_polygons_have_the_pixels_that_pycocotools_draws(polygons):
    pixels = coco.decode(coco.frPyObjects(polygons, 20, 30)).any(axis=2)
    truth = dataset([track("a", [pixels])], {"a": 1})

    report = evaluator.evaluate(
        as_json(truth), as_json([{"video_id": "a", "segmentations": [polygons]}])
    )

    assert (report.combined["MOTP"], report.combined["CLR_FP"]) == (int(pixels.any()), 0)


@given(st.tuples(st.integers(1, 1500), st.integers(1, 1500)))
def test_the_empty_mask_is_spelt_as_pycocotools_spells_it(size):
    assert rle.empty_mask(size) == coco_string(np.zeros(size))

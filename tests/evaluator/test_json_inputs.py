"""What each kind of JSON input gets: the table in docs/scoring.md."""

import gzip
import io
import json
import math
import pickle
import zipfile

import pytest

import evaluator
from tests.support import (
    HEIGHT,
    INPUTS,
    WIDTH,
    as_json,
    as_tar_gz,
    as_zip,
    box,
    coco_list,
    dataset,
    mousesis_text,
    small_submission,
    small_truth,
    track,
)

CLEAN = as_json(small_submission())
SIZE = [HEIGHT, WIDTH]


@pytest.fixture(scope="module")
def truth():
    return evaluator.load_ground_truth(as_json(small_truth()))


def edited(**changes):
    return as_json([{**one, **changes} for one in small_submission()])


def without(key):
    return as_json([{k: v for k, v in one.items() if k != key} for one in small_submission()])


def with_video_ids(spell):
    return as_json([{**one, "video_id": spell(one["video_id"])} for one in small_submission()])


def with_instance_ids(*ids):
    tracks = zip(small_submission(), ids, strict=True)
    return as_json([{**one, "instance_id": name} for one, name in tracks])


def with_mask(mask):
    tracks = small_submission()
    tracks[1]["segmentations"][2] = mask
    return as_json(tracks)


def with_counts(counts):
    return with_mask({"size": SIZE, "counts": counts})


def refusal(truth, submission, **options):
    """Checking with the manifest alone must refuse in the same words as scoring."""
    with pytest.raises(evaluator.InvalidInput) as scoring:
        evaluator.evaluate(truth, submission, **options)
    with pytest.raises(evaluator.InvalidInput) as checking:
        evaluator.check(truth.manifest.to_dict(), submission, **options)
    assert str(checking.value) == str(scoring.value)
    return str(scoring.value)


SAME_AS_CLEAN = {
    "integer video_id": with_video_ids(int),
    "float video_id": with_video_ids(float),
    "unpadded video_id": with_video_ids(lambda name: str(int(name))),
    "indented": as_json(small_submission(), indent=4),
    "sorted keys": as_json(small_submission(), sort_keys=True),
    "crlf": as_json(small_submission(), indent="\t").replace(b"\n", b"\r\n"),
    "bom": b"\xef\xbb\xbf" + CLEAN,
    "extra keys": edited(score=0.5, note={"é": [1, None]}, bboxes=[[1, 2, 3, 4]]),
    "no instance_id": without("instance_id"),
    "no category_id": without("category_id"),
    "string ids": with_instance_ids("a", "b", "a"),
    "huge ids": with_instance_ids(10**30, 10**30 + 1, -1),
    "floats": edited(category_id=1.0).replace(b"[20, 30]", b"[20.0, 30.0]"),
    "string category": edited(category_id="1"),
    "list counts": with_counts(coco_list(box(12, 20))),
    "float list counts": with_counts([float(run) for run in coco_list(box(12, 20))]),
    "polygons": with_mask([[20, y, 26, y, 26, y + 3, 20, y + 3] for y in (12, 15)] + [[1, 1]]),
    "text counts": with_counts(mousesis_text(box(12, 20))),
    "gzip": gzip.compress(CLEAN),
    "gzip in two members": gzip.compress(CLEAN[:50]) + gzip.compress(CLEAN[50:]),
    "zip": as_zip({"final_results.json": CLEAN}),
    "zip from a Mac": as_zip({
        "run/deep/RESULTS.JSON": CLEAN,
        "run/.DS_Store": "x",
        "run/notes.txt": "my notes",
        "__MACOSX/run/deep/._RESULTS.JSON": "x",
    }),
    "zip from Windows": as_zip({"run\\": "", "run\\results.json": CLEAN}),
}  # fmt: skip


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_spellings_of_one_file_score_the_same(truth, name):
    report = evaluator.evaluate(truth, SAME_AS_CLEAN[name])

    assert report.to_dict() == evaluator.evaluate(truth, CLEAN).to_dict()
    assert report.combined["CLR_TP"] == 7
    assert list(report.sequences) == ["03", "12"]
    assert evaluator.check(truth.manifest, SAME_AS_CLEAN[name]) == report.warnings == []


def test_paths_folders_and_streams_score_the_same(truth, tmp_path):
    (tmp_path / "results.json").write_bytes(CLEAN)
    expected = evaluator.evaluate(truth, CLEAN).to_dict()

    for source in (tmp_path, str(tmp_path / "results.json"), io.BytesIO(CLEAN)):
        assert evaluator.evaluate(truth, source).to_dict() == expected


def test_the_ground_truth_scores_one(truth):
    report = evaluator.evaluate(truth, as_json(small_truth()))

    assert [report.combined[name] for name in ("HOTA", "MOTA", "IDF1")] == [1, 1, 1]


def test_an_empty_submission_scores_zero_with_a_warning(truth):
    report = evaluator.evaluate(truth, b"[]")

    assert (report.combined["HOTA"], report.combined["CLR_FN"]) == (0, 8)
    assert all(math.isfinite(value) for value in report.combined.values())
    assert "no tracks for sequence 03, 12" in report.warnings[0]


def test_other_sequences_are_ignored_with_a_warning(truth):
    report = evaluator.evaluate(truth, as_json([*small_submission(), track(99, [None])]))

    assert report.combined == evaluator.evaluate(truth, CLEAN).combined
    assert report.warnings == ["Ignored sequences that are not scored here: 99."]


def test_a_shared_instance_id_makes_two_tracks_and_a_warning(truth):
    report = evaluator.evaluate(truth, edited(instance_id=7))

    assert report.combined == evaluator.evaluate(truth, CLEAN).combined
    assert "Sequence 03: several tracks have instance_id 7" in report.warnings[0]


def test_only_mousesis_2025_accepts_a_track_that_is_one_entry_short(truth):
    def cut(count):
        return as_json(
            [{**t, "segmentations": t["segmentations"][:count]} for t in small_submission()]
        )

    short = evaluator.evaluate(truth, cut(2), "mousesis-2025")

    assert short.to_dict() == evaluator.evaluate(truth, CLEAN, "mousesis-2025").to_dict()
    assert "has 2 entries, but the sequence has 3 frames" in refusal(truth, cut(2))
    assert "has 1 entries" in refusal(truth, cut(1), protocol="mousesis-2025")


@pytest.mark.parametrize("mask", [{"size": SIZE, "counts": ""}, {"size": None, "counts": None}])
def test_empty_counts_mean_absent_on_either_side(truth, mask):
    labels = small_truth()
    labels["annotations"][1]["segmentations"][1] = mask

    report = evaluator.evaluate(as_json(labels), with_mask(mask))

    assert report.to_dict() == evaluator.evaluate(truth, with_mask(None)).to_dict()


@pytest.mark.parametrize("counts", [[600], "hb0", [300, 0, 300], "5 0"])
def test_a_mask_without_pixels_is_an_object_only_under_mousesis_2025(truth, counts):
    labels, tracks = small_truth(), small_submission()
    labels["annotations"][1]["segmentations"][1] = {"size": SIZE, "counts": counts}
    tracks[1]["segmentations"][1] = {"size": SIZE, "counts": counts}

    report = evaluator.evaluate(as_json(labels), as_json(tracks))

    assert report.to_dict() == evaluator.evaluate(truth, CLEAN).to_dict()
    assert evaluator.evaluate(truth, as_json(tracks), "mousesis-2025").combined["CLR_FP"] == 1


def test_masks_without_pixels_do_not_crowd_a_frame(truth):
    absent = [track("03", [box(0, 0, 0, 0)] * 3)] * 1500

    report = evaluator.evaluate(truth, as_json(absent + small_submission()))

    assert report.combined == evaluator.evaluate(truth, CLEAN).combined


def test_a_speck_of_a_polygon_is_absent_with_a_warning(truth):
    report = evaluator.evaluate(truth, with_mask([[3, 3, 4, 4]]))

    assert report.combined == evaluator.evaluate(truth, with_mask(None)).combined
    assert "frame 2: no polygon has three points" in report.warnings[0]


def test_crowd_tracks_are_scored_like_any_other(truth):
    labels = small_truth()
    labels["annotations"][2]["iscrowd"] = 1

    assert evaluator.evaluate(as_json(labels), CLEAN).combined["CLR_FN"] == 1


BAD_MASKS = {
    "swapped": with_mask({"size": SIZE[::-1], "counts": "0"}),
    "size is [10, 10], but the frames are [20, 30]": with_mask({"size": [10, 10], "counts": "T3"}),
    "no `size`": with_mask({"counts": "hb0"}),
    "do not add up to the frame's 600 pixels": with_counts("55"),
    "do not add up": with_counts([10, 10**30]),
    "negative run": with_counts([610, -10]),
    "negative or cut short": with_counts("5h"),
    "damaged": with_counts("oooooooooooooooooooo0"),
    "invalid character '!' at position 2": with_counts("55!"),
    "invalid character 'é' at position 0": with_counts("é"),
    "counts.decode()": with_counts("b'hb0'"),
    "found a box": with_mask([1, 1, 5, 5]),
    "in pixels": with_mask([[1, 1, "nan", 1, 5, 5]]),
    "as [x, y, x, y": with_mask([[1, 1, 5, 1, 5, 5, 1]]),
    "far outside the frame": with_mask([[1, 1, 5e12, 1, 5, 5]]),
    "outline is longer than the limit": with_mask([[0, 0, 9000, 9000] * 100]),
    "holds a polygon": with_counts([[1, 1, 5, 1, 5, 5]]),
    "missing required field `counts`": with_mask({"bbox": [1, 2, 3, 4]}),
    "odd count": with_counts("1 2 3"),
    "out of order": with_counts("10 5 12 5"),
    "past the frame's 600 pixels": with_counts("599 2"),
}


@pytest.mark.parametrize("cause", BAD_MASKS)
def test_a_bad_mask_is_refused_with_place_and_cause(truth, cause):
    message = refusal(truth, BAD_MASKS[cause])

    assert message.startswith("Sequence 03, track 1 (instance_id 2), frame 2: ")
    assert cause in message


BAD_FILES = {
    "category_id 0 is unknown. Use one of: 1 (mouse)": edited(category_id=0),
    "no `segmentations`": without("segmentations"),
    "boxes only": edited(segmentations=[None] * 3, bboxes=[[1, 2, 3, 4]] * 3),
    "missing required field `video_id`": without("video_id"),
    "Expected a number or a string - at `$[0].video_id`": edited(video_id=None),
    "sequences 103, 112, but those to be scored are 03, 12. Is this the wrong split?": (
        with_video_ids(lambda name: "1" + name)
    ),
    "line 1, column 101 (byte 100): the JSON is truncated": CLEAN[:100],
    "line 2, column 12 (byte 13): NaN is not a JSON number": b'[\n {"score": NaN}]',
    "Infinity is not a JSON number": edited(score=-math.inf),
    "line 1, column 1 (byte 0): not valid JSON": b"video_id,frame",
    "is a web page": b"<!DOCTYPE html>",
    "is a tar archive. Unpack it": as_tar_gz(CLEAN),
    "is a PNG image. A submission is a JSON list": (INPUTS / "labels-void-255/images/00000.png"),
    "is a Python pickle": pickle.dumps(small_submission()),
    "an archive inside an archive": as_zip({"results.zip": as_zip({"a.json": CLEAN})}),
    "is JSON Lines": b"\n".join(map(as_json, small_submission())),
    "is empty": b"\n",
    "(byte 0): the file is not UTF-8": CLEAN.decode().encode("utf-16"),
    "(byte 1): the file is not UTF-8": CLEAN.decode().encode("utf-16-le"),
    "(byte 11): the file is not UTF-8": '[{"note": "é"}]'.encode("latin-1"),
    "A submission is a JSON list of tracks": b'{"results": []}',
    "several JSON files: a.json, old/b.json": as_zip({"a.json": CLEAN, "old/b.json": CLEAN}),
    "Expected one .json file, but found no file": as_zip({}),
    "damaged or truncated (File is not a zip": as_zip({"a.json": CLEAN})[:-30],
    "damaged or truncated (Compressed file ended": gzip.compress(CLEAN)[:-30],
    "unusual compression": as_zip({"a.json": CLEAN}, zipfile.ZIP_BZIP2),
    "is boxes, but this ground truth is JSON": as_zip({"03.txt": "1,1,0,0,5,5,1,-1,-1,-1"}),
    "no-such-file.json: No such file": "no-such-file.json",
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(truth, cause):
    assert cause in refusal(truth, BAD_FILES[cause])


def test_problems_of_every_kind_and_sequence_are_listed_together(truth):
    tracks = small_submission()
    tracks[0]["category_id"] = 5
    tracks[1]["segmentations"][0]["counts"] = "55"
    tracks[2]["segmentations"].append(None)

    places = [line.split(" (")[0] for line in refusal(truth, as_json(tracks)).splitlines()]

    assert places == ["Sequence 03, track 0", "Sequence 03, track 1", "Sequence 12, track 2"]


def test_a_fault_that_repeats_is_reported_once_with_its_count(truth):
    short = [track("03", [box(1, 1)])] * 50 + [track("12", [box(1, 1)] * 2)] * 10
    swapped = [track("12", [box(1, 1).T] * 3)] * 30

    first, second = refusal(truth, as_json(short + swapped)).splitlines()

    assert first.startswith("Sequence 03, track 0: `segmentations` has 1 entries")
    assert first.endswith("This occurs 60 times.")
    assert second.startswith("Sequence 12, track 60, frame 0: the mask's size")
    assert second.endswith("This occurs 90 times.")


@pytest.mark.parametrize("name", [*SAME_AS_CLEAN, *BAD_MASKS])
def test_a_large_sequence_is_read_mask_by_mask_to_the_same_end(truth, name, monkeypatch):
    def outcome():
        if name in BAD_MASKS:
            return refusal(truth, BAD_MASKS[name])
        return evaluator.evaluate(truth, SAME_AS_CLEAN[name]).to_dict()

    expected = outcome()
    monkeypatch.setattr("evaluator.formats.json.masks.DECODED_AT_ONCE", 0)

    assert outcome() == expected


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (small_submission(), "It comes first, and the submission second"),
        (dataset([], {}), "no sequence"),
        (dataset([], {"3": 1, "03": 1}), "Several sequences have the id 3"),
        (dataset([], {"03": 1}, categories=[]), "`categories` needs entries"),
        (dataset([track("04", [None])], {"03": 1}), "video_id 04, which `videos` does not list"),
        (dataset([track("03", [None])], {"03": 2}), "has 1 entries"),
    ],
)
def test_bad_ground_truth_is_named_as_such(labels, cause):
    with pytest.raises(evaluator.InvalidInput, match=r"^Ground truth: ") as error:
        evaluator.load_ground_truth(json.dumps(labels).encode())

    assert cause in str(error.value)

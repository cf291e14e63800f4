"""Inputs past a limit are refused in a process whose memory and processor time are capped."""

import gzip
import resource
import struct
import subprocess
import sys
import zipfile

import pytest

import evaluator
from evaluator import limits
from tests.support import (
    ROOT,
    as_json,
    as_zip,
    box,
    coco_list,
    coco_string,
    dataset,
    mots_line,
    mousesis_text,
    small_submission,
    small_truth,
    track,
)

MIB = 2**20
FULL_FRAME = box(0, 0, 20, 30)

# Loads everything first, so that the caps apply to the refusal alone.
CAPPED = """
import resource, sys, time, psutil
from evaluator import cli, warmup
warmup.warm_up()
for limit, value in (
    (resource.RLIMIT_DATA, psutil.Process().memory_info().data + 350 * 2**20),
    (resource.RLIMIT_CPU, int(time.process_time()) + 10),
):
    resource.setrlimit(limit, (value, value))
cli.main(sys.argv[1:], "evaluate")
"""


def sparse_file(path):
    with path.open("wb") as file:
        file.truncate(600 * MIB)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b" " * (8 * MIB)) * 1000)


def zip_bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("results.json", "w") as entry,
    ):
        for _ in range(520):
            entry.write(b" " * MIB)


def zip_bomb_that_lies_about_its_size(path):
    zip_bomb(path)
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 520 * MIB), struct.pack("<I", 99)))


def writing(make):
    return lambda path: path.write_bytes(make())


JSON_TRUTH = as_json(small_truth())
MOTS_TRUTH = as_zip({"0.txt": mots_line(0, 1, 1, FULL_FRAME)})
TRACK = as_json(track("03", [None] * 3))
CASES = {
    "large file": (JSON_TRUTH, sparse_file, "limit is 512 MiB"),
    "gzip bomb": (JSON_TRUTH, gzip_bomb, "limit is 512 MiB"),
    "zip bomb": (JSON_TRUTH, zip_bomb, "limit is 512 MiB"),
    "lying zip bomb": (JSON_TRUTH, zip_bomb_that_lies_about_its_size, "damaged"),
    "too many files": (
        JSON_TRUTH,
        writing(lambda: as_zip({f"{n:01000}": "" for n in range(10_000)})),
        "too many files",
    ),
    "a million tracks": (
        JSON_TRUTH,
        writing(lambda: b"[" + b",".join([TRACK] * 10**6) + b"]"),
        "limit of 100,000 tracks",
    ),
    "a million MOTS tracks": (
        MOTS_TRUTH,
        writing(lambda: as_zip({"0.txt": "".join(f"{n} {n} 1 20 30 hb0\n" for n in range(10**6))})),
        "limit of 100,000 tracks",
    ),
    "millions of lines": (
        MOTS_TRUTH,
        writing(lambda: as_zip({"0.txt": "0 1 1 20 30 hb0\n" * 5_000_000})),
        "limit of 1,000,000 lines",
    ),
    "thousands of full-frame masks": (
        JSON_TRUTH,
        writing(lambda: as_json([track("03", [None, FULL_FRAME, None])] * 5000)),
        "frame 1: the frame has more than the limit of 1,000 masks",
    ),
    "thousands of full-frame MOTS masks": (
        MOTS_TRUTH,
        writing(lambda: as_zip({"0.txt": "".join(f"0 {n} 1 20 30 0hb0\n" for n in range(5000))})),
        "limit of 1,000 masks",
    ),
    "nesting": (
        JSON_TRUTH,
        writing(lambda: b'[{"video_id": 3, "segmentations": ' + b"[" * 10**7),
        "nested too deeply",
    ),
    "frame size": (
        as_json(dataset([], {"03": 1}, size=(100_000, 100_000))),
        writing(lambda: b"[]"),
        "limit of 1 to 16,384 pixels",
    ),
}


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux enforces the memory cap")
@pytest.mark.parametrize("case", CASES)
def test_refused_within_the_caps(case, tmp_path):
    truth, write, cause = CASES[case]
    (tmp_path / "truth").write_bytes(truth)
    write(tmp_path / "submission")

    line = [sys.executable, "-c", CAPPED, tmp_path / "truth", tmp_path / "submission"]
    done = subprocess.run(line, cwd=ROOT, capture_output=True, text=True)
    (tmp_path / "submission").unlink()

    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert cause in done.stderr


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux enforces the memory cap")
@pytest.mark.parametrize("tracks", [1, 250])
def test_masks_of_alternating_pixels_are_refused_before_they_are_decoded(tmp_path, tracks):
    """230 MB of them, which would take 1.9 GB."""
    size = 720, 1280
    masks = [{"size": size, "counts": "111" + "0" * (720 * 1280 - 3)}] * (250 // tracks)
    (tmp_path / "truth").write_bytes(as_json(dataset([], {1: len(masks)}, size)))
    content = as_json([{"video_id": 1, "segmentations": masks}] * tracks)
    (tmp_path / "submission").write_bytes(gzip.compress(content, 1))

    line = [sys.executable, "-c", CAPPED, tmp_path / "truth", tmp_path / "submission"]
    done = subprocess.run(line, cwd=ROOT, capture_output=True, text=True)

    assert "frame 0: the mask has more than the limit of 200,000 runs" in done.stderr


@pytest.mark.parametrize("encode", [coco_string, coco_list, mousesis_text])
@pytest.mark.parametrize(("limit", "runs"), [("RUNS_PER_MASK", 6), ("RUNS_PER_SEQUENCE", 18)])
def test_runs_are_limited_in_submissions_and_not_in_labels(monkeypatch, encode, limit, runs):
    tracks = [track("03", [box(1, 1)] * 3, encode)]
    monkeypatch.setattr(limits, limit, runs - 1)
    truth = evaluator.load_ground_truth(as_json(dataset(tracks, {"03": 3})))

    with pytest.raises(evaluator.InvalidInput, match="runs of pixels"):
        evaluator.evaluate(truth, as_json(tracks))
    monkeypatch.setattr(limits, limit, runs)
    assert evaluator.evaluate(truth, as_json(tracks)).combined["HOTA"] == 1


def test_ids_do_not_count_towards_the_limit_on_tracks(monkeypatch):
    monkeypatch.setattr(limits, "TRACKS", 3)
    assert evaluator.evaluate(as_json(small_truth()), as_json(small_submission())).combined["HOTA"]

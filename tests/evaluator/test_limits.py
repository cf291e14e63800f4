"""Inputs past a limit are refused in a process whose memory and processor time are capped."""

import functools
import gzip
import io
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

pytestmark = pytest.mark.slow

MIB = 2**20
FULL_FRAME = box(0, 0, 20, 30)
HD = 720, 1280

# Loads everything once and forks for each folder, so that the caps apply to the refusal alone.
CAPPED = """
import os, resource, sys, psutil
from evaluator import cli, warmup
warmup.warm_up()
for line in sys.stdin:
    if os.fork():
        print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
        continue
    os.chdir(line.strip())
    sys.stdout = sys.stderr = open("output", "w")
    memory = psutil.Process().memory_info().data + 350 * 2**20
    for limit, value in ((resource.RLIMIT_DATA, memory), (resource.RLIMIT_CPU, 10)):
        resource.setrlimit(limit, (value, value))
    cli.main(["truth", "submission"], "evaluate")
"""


@pytest.fixture(scope="module")
def capped():
    """Scores a folder's `submission` against its `truth`. Gives the exit status and the output."""
    if not hasattr(resource, "prlimit"):
        pytest.skip("only Linux enforces the memory cap")

    def score(folder):
        print(folder, file=process.stdin, flush=True)
        return int(process.stdout.readline()), (folder / "output").read_text()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", CAPPED], cwd=ROOT, text=True, **pipes) as process:
        yield score


def sparse_file(path):
    with path.open("wb") as file:
        file.truncate(600 * MIB)


def gzip_bomb():
    return gzip.compress(b" " * (8 * MIB)) * 1000


@functools.cache
def zip_bomb():
    with (
        zipfile.ZipFile(
            packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as archive,
        archive.open("results.json", "w") as entry,
    ):
        for _ in range(520):
            entry.write(b" " * MIB)
    return packed.getvalue()


def zip_bomb_that_lies_about_its_size():
    return zip_bomb().replace(struct.pack("<I", 520 * MIB), struct.pack("<I", 99))


def alternating_pixels(tracks):
    """230 MB in 250 masks, which would take 1.9 GB if decoded. Each is a gzip member."""
    mask = gzip.compress(as_json({"size": HD, "counts": "111" + "0" * (720 * 1280 - 3)}))
    comma, begin, end = map(gzip.compress, (b",", b'{"video_id": 1, "segmentations": [', b"]}"))
    one = begin + comma.join([mask] * (250 // tracks)) + end
    return gzip.compress(b"[") + comma.join([one] * tracks) + gzip.compress(b"]")


def writing(make):
    return lambda path: path.write_bytes(make())


JSON_TRUTH = as_json(small_truth())
MOTS_TRUTH = as_zip({"0.txt": mots_line(0, 1, 1, FULL_FRAME)})
TRACK = as_json(track("03", [None] * 3))
CASES = {
    "large file": (JSON_TRUTH, sparse_file, "limit is 512 MiB"),
    "gzip bomb": (JSON_TRUTH, writing(gzip_bomb), "limit is 512 MiB"),
    "zip bomb": (JSON_TRUTH, writing(zip_bomb), "limit is 512 MiB"),
    "lying zip bomb": (JSON_TRUTH, writing(zip_bomb_that_lies_about_its_size), "damaged"),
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
    "alternating pixels in one track": (
        as_json(dataset([], {1: 250}, HD)),
        writing(lambda: alternating_pixels(1)),
        "frame 0: the mask has more than the limit of 200,000 runs",
    ),
    "alternating pixels in many tracks": (
        as_json(dataset([], {1: 1}, HD)),
        writing(lambda: alternating_pixels(250)),
        "frame 0: the mask has more than the limit of 200,000 runs",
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


@pytest.mark.parametrize("case", CASES)
def test_refused_within_the_caps(case, capped, tmp_path):
    truth, write, cause = CASES[case]
    (tmp_path / "truth").write_bytes(truth)
    write(tmp_path / "submission")

    status, output = capped(tmp_path)
    (tmp_path / "submission").unlink()

    assert status == 1
    assert "Traceback" not in output
    assert cause in output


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


def test_as_many_tracks_as_the_limit_are_scored(monkeypatch):
    truth, tracks = evaluator.load_ground_truth(JSON_TRUTH), small_submission()
    monkeypatch.setattr(limits, "TRACKS", len(tracks))

    assert evaluator.evaluate(truth, as_json(tracks)).combined["CLR_TP"] == 7
    with pytest.raises(evaluator.InvalidInput, match="limit of 3 tracks"):
        evaluator.evaluate(truth, as_json([*tracks, tracks[0]]))

"""PNG masks as people save them, and submissions in another format than their labels."""

import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import evaluator
from evaluator import limits
from evaluator.formats.digests import content_digest
from tests.support import (
    as_json,
    as_png,
    as_zip,
    box,
    dataset,
    mots_line,
    png_files,
    scoring_case,
    small_videos,
    track,
)

VIDEOS, SHIFTED = small_videos(), small_videos(shift=1)
TRUTH = as_zip(png_files(VIDEOS))


def as_tracks(videos):
    return [
        track(name, frames == number, instance_id=int(number))
        for name, frames in videos.items()
        for number in np.unique(frames)[1:]
    ]


def as_text(videos, first=0, step=1):
    return {
        f"{name}.txt": "".join(
            mots_line(first + step * frame, number, 1, ids == number)
            for frame, ids in enumerate(frames)
            for number in np.unique(ids)[1:]
        )
        for name, frames in videos.items()
    }


def refusal(truth, results, *arguments):
    with pytest.raises(evaluator.InvalidInput) as caught:
        evaluator.evaluate(truth, results, *arguments)
    return str(caught.value)


JSON_TRUTH = as_json(dataset(as_tracks(VIDEOS), dict.fromkeys(VIDEOS, 4)))
EXPECTED = evaluator.evaluate(JSON_TRUTH, as_json(as_tracks(SHIFTED))).sequences


@pytest.mark.parametrize(("name", "protocol"), [("davis", "standard"), ("mots", "mots")])
def test_the_examples_are_perfect(run, name, protocol):
    files = scoring_case(f"{name}-png-folders")

    report = evaluator.evaluate(*files)

    assert report.protocol == protocol
    assert {one["HOTA"] for one in report.class_scores.values()} == {1}
    assert "Cross-check passed" in run(*files, "--cross-check")[2]


@pytest.mark.parametrize("truth", ["json", "text", "png", "png from 1", "sparse"])
@pytest.mark.parametrize("results", ["json", "text", "P", "L", "I;16"])
def test_every_format_answers_every_other(truth, results):
    numbers = {"png from 1": {"first": 1}, "sparse": {"step": 5}}.get(truth, {})
    labels = {"json": JSON_TRUTH, "text": as_zip(as_text(VIDEOS))}.get(truth)
    given = {"json": as_json(as_tracks(SHIFTED)), "text": as_zip(as_text(SHIFTED, **numbers))}

    report = evaluator.evaluate(
        labels or as_zip(png_files(VIDEOS, **numbers)),
        given.get(results) or as_zip(png_files(SHIFTED, results, **numbers)),
    )

    assert (report.sequences, report.warnings) == (EXPECTED, [])


def test_frames_that_could_be_matched_in_two_ways_are_refused():
    late = as_text({name: frames[1:3] for name, frames in VIDEOS.items()}, first=1)
    short = png_files({"dog": VIDEOS["dog"][:3]})

    assert "from 0 or from 1" in refusal(JSON_TRUTH, as_zip(late))
    assert "3 PNGs, which cannot be matched" in refusal(JSON_TRUTH, as_zip(short))
    stated = as_text(SHIFTED, first=1) | {"a.seqmap": "cats empty 1 4\ndog empty 1 4"}
    assert evaluator.evaluate(JSON_TRUTH, as_zip(stated)).sequences == EXPECTED


def test_folders_as_they_are_downloaded():
    beside = {"meta.json": b'{"videos": {}}', "ImageSets/val.txt": b"cats", "JPEG/cats/0.jpg": b""}
    labels = {f"Annotations/480p/{name}": one for name, one in png_files(VIDEOS, step=2).items()}
    dense = png_files({name.upper(): frames.repeat(2, 0) for name, frames in SHIFTED.items()})
    results = {name.replace("/0000", "/").replace("png", "PNG"): one for name, one in dense.items()}

    report = evaluator.evaluate(as_zip(labels | beside), as_zip(results | {"results.csv": b""}))

    assert (report.sequences, report.warnings) == (EXPECTED, [])


@pytest.mark.parametrize("names", [("cats", "dog"), ("0001", "0002"), ("001", "002")], ids=str)
def test_a_folder_for_each_object_is_named_as_the_cause(names):
    videos = dict(zip(names, VIDEOS.values(), strict=True))
    labels = as_zip(png_files(videos))
    by_object = as_zip(png_files({f"{name}/001": ids == 1 for name, ids in videos.items()}))

    for files in ((labels, by_object), (by_object, labels)):
        assert "a folder for each object" in refusal(*files)
    in_a_run = as_zip(png_files({f"1/{name}": ids for name, ids in videos.items()}))
    assert evaluator.evaluate(labels, in_a_run).combined["HOTA"] == 1


def test_a_short_palette_is_read_by_its_indices():
    def packed(ids):
        image = Image.fromarray(ids)
        image.putpalette([9, 9, 9] * 3)
        image.save(content := io.BytesIO(), "PNG")
        return content.getvalue()

    files = {
        f"{name}/{n}.png": packed(ids) for name in SHIFTED for n, ids in enumerate(SHIFTED[name])
    }

    assert {content[24] for content in files.values()} == {2}  # bits
    assert evaluator.evaluate(TRUTH, as_zip(files)).sequences == EXPECTED


@pytest.mark.parametrize(
    ("mode", "values", "protocol", "objects"),
    [
        ("L", [255], "standard", {"object": 1}),
        ("1", [1], "standard", {"object": 1}),
        ("L", [3, 255], "standard", {"object": 1}),
        ("P", [3, 7, 255], "standard", {"object": 2}),
        ("I;16", [1001, 2001, 2002, 10_000], "mots", {"car": 1, "pedestrian": 2}),
        ("I;16", [255, 1001, 10_000], "standard", {"object": 3}),
    ],
)
def test_what_a_value_of_the_labels_means(mode, values, protocol, objects):
    labels = as_zip({"a/0.png": as_png([[0, *values]], mode)})

    report = evaluator.evaluate(labels, as_zip({"a/0.png": as_png([[0] * (1 + len(values))])}))

    assert report.protocol == protocol
    assert {name: one["CLR_FN"] for name, one in report.class_scores.items()} == objects


def test_black_and_white_is_object_1_under_davis():
    labels = as_zip(png_files({"dog": 255 * VIDEOS["dog"]}, "L"))

    for results in (labels, as_zip(png_files({"dog": VIDEOS["dog"]}))):
        assert evaluator.evaluate(labels, results, "davis").objects["dog"]["1"]["J"] == 1


def test_mots_values_have_classes_and_ignore_regions():
    labels = as_zip({"a/0.png": as_png([[1001, 2001, 10_000, 0]], "I;16")})

    report = evaluator.evaluate(
        labels, as_zip({"a/0.png": as_png([[1007, 1008, 2001, 3001]], "I;16")})
    )

    counts = {name: (one["CLR_TP"], one["CLR_FP"]) for name, one in report.class_scores.items()}
    assert counts == {"car": (1, 1), "pedestrian": (0, 0)}
    assert "ignored the value 3001" in report.warnings[0]
    assert "names no class" in refusal(labels, as_zip({"a/0.png": as_png([[1, 2, 0, 0]])}))


def with_size(png, width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (as_png(box(1, 1), "RGB"), "colours or opacity, which are no ids. Save .*putpalette"),
        (as_png(box(1, 1), "RGBA"), "colours"),
        (as_png(box(1, 1).T), "is 20x30, but the frames are 30x20"),
        (with_size(as_png(box(1, 1)), 60_000, 60_000), "is 60000x60000, but the frames"),
        (as_png(box(1, 1))[:-30], "damaged"),
        (b"\xff\xd8\xff" + bytes(40), "is a JPEG image, and no PNG"),
        (b"", "damaged"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_wrong_image_is_refused_with_its_name(content, cause):
    results = as_zip(png_files(VIDEOS) | {"dog/00002.png": content})

    with pytest.raises(evaluator.InvalidInput, match=rf"dog \(dog/00002.png\): .*{cause}"):
        evaluator.evaluate(TRUTH, results)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"0.png": as_png([[1]]), "1.png": as_png([[1]])}, "lies in no folder"),
        ({"x/a/0.png": as_png([[1]]), "y/a/0.png": as_png([[1]])}, "sequence a: x/a and y/a"),
        ({"a/1.png": as_png([[1]]), "a/01.png": as_png([[1]])}, "several files for one frame"),
        ({"a/0.png": as_png([[0]])}, "holds no object"),
        ({"a/0.png": as_png([[1]], "RGB")}, "colours"),
        ({"a/0.png": with_size(as_png([[1]]), 9000, 9000)}, "limit of 67,108,864 pixels"),
        (
            {f"a/{n}.png": with_size(as_png([[1]]), 8000, 8000) for n in range(3200)},
            "pixels in all",
        ),
        ({"a/0.png": as_png(np.random.default_rng(0).integers(0, 9, (200, 200)))}, "photograph"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_labels_are_refused(files, cause):
    assert cause in refusal(as_zip(files), b"[]")


def test_too_many_images_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "PNG_FRAMES", 7)

    assert "There are 8 images, and the limit is 7" in refusal(TRUTH, b"[]")


@given(st.integers(0, 2**32), st.sampled_from(["P", "L", "I;16"]))
def test_a_damaged_image_is_refused_or_read_as_it_was(seed, mode):
    random, files = np.random.default_rng(seed), png_files(SHIFTED, mode)
    content = bytearray(files["dog/00001.png"])
    content[-random.integers(1, min(len(content), 110))] ^= 1 << random.integers(8)

    try:
        report = evaluator.evaluate(TRUTH, as_zip(files | {"dog/00001.png": bytes(content)}))
    except evaluator.InvalidInput as error:
        assert "dog/00001.png" in str(error)
    else:
        assert report.sequences == EXPECTED


def test_the_same_images_in_other_sequences_are_other_content():
    swapped = png_files({"cats": VIDEOS["dog"], "dog": VIDEOS["cats"]})
    deeper = {f"results/{name}": one for name, one in png_files(VIDEOS).items()}

    digests = [
        content_digest(io.BytesIO(one), "a.zip") for one in (TRUTH, as_zip(deeper), as_zip(swapped))
    ]

    assert digests[0] == digests[1] != digests[2]


def test_text_answers_sparse_labels_by_their_numbers_whatever_its_seqmap():
    labels, text = as_zip(png_files(VIDEOS, first=5, step=5)), as_text(SHIFTED, first=5, step=5)

    for seqmap in ("", "cats empty 5 20\ndog empty 0 30"):
        assert evaluator.evaluate(labels, as_zip(text | {"a.seqmap": seqmap})).sequences == EXPECTED

"""Small inputs, and the data folders, for tests of every package."""

import io
import json
import os
import tarfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco

ROOT = Path(__file__).parent.parent
CONFORMANCE = ROOT / "tests/data/mousesis-conformance"
INPUTS = ROOT / "tests/data/inputs"
RELEASE = ROOT / "tests/data/release-0.3.0"
VIDEO_AP = ROOT / "tests/data/video-ap"
TYPICAL = CONFORMANCE / "typical"
HEIGHT, WIDTH = 20, 30


def reference_data():
    folder = os.environ.get("SIS_REFERENCE_DATA")
    assert folder, "Set SIS_REFERENCE_DATA: see CONTRIBUTING.md."
    return Path(folder).resolve()


def box(top, left, height=6, width=6, size=(HEIGHT, WIDTH)):
    pixels = np.zeros(size, np.uint8, order="F")
    pixels[top : top + height, left : left + width] = 1
    return pixels


def coco_string(pixels):
    return coco.encode(np.asfortranarray(pixels, np.uint8))["counts"].decode()


def run_edges(pixels):
    return np.flatnonzero(np.diff(pixels.ravel(order="F").astype(int), prepend=0, append=0))


def coco_list(pixels):
    counts = np.diff(run_edges(pixels), prepend=0, append=pixels.size).tolist()
    return counts if counts[-1] else counts[:-1]


def mousesis_text(pixels):
    return " ".join(f"{start} {end - start}" for start, end in run_edges(pixels).reshape(-1, 2))


def track(video_id, masks, encode=coco_string, **extra):
    segmentations = [
        None if pixels is None else {"size": list(pixels.shape), "counts": encode(pixels)}
        for pixels in masks
    ]
    return {"video_id": video_id, "category_id": 1, "segmentations": segmentations, **extra}


def dataset(annotations, lengths, size=(HEIGHT, WIDTH), categories=("mouse",)):
    return {
        "videos": [
            {"id": name, "height": size[0], "width": size[1], "length": length}
            for name, length in lengths.items()
        ],
        "annotations": [{"id": number, **one} for number, one in enumerate(annotations, 1)],
        "categories": [{"id": number, "name": name} for number, name in enumerate(categories, 1)],
    }


def small_truth():
    """Two sequences of three frames, with three animals in all."""
    tracks = [
        track("03", [box(1, 1), box(1, 2), box(1, 3)]),
        track("03", [box(10, 20), None, box(11, 20)]),
        track("12", [box(5, 5), box(5, 6), box(5, 7)]),
    ]
    return dataset(tracks, {"03": 3, "12": 3})


def small_submission(shift=1):
    """Follows the animals of `small_truth`, `shift` pixels too low."""
    return [
        track("03", [box(1 + shift, 1), box(1 + shift, 2), box(1 + shift, 3)], instance_id=1),
        track("03", [box(10 + shift, 20), None, box(11 + shift, 20)], instance_id=2),
        track("12", [box(5 + shift, 5), box(5 + shift, 6), None], instance_id=1),
    ]


def mots_line(frame, track_id, category, pixels):
    return f"{frame} {track_id} {category} {len(pixels)} {len(pixels[0])} {coco_string(pixels)}\n"


def scoring_case(name):
    """The labels and the results of a folder of `INPUTS`."""
    return [next((INPUTS / name).glob(f"{side}*")) for side in ("gt", "results")]


def as_json(document, **options):
    return json.dumps(document, **options).encode()


def as_zip(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def as_png(ids, mode="P"):
    image = Image.fromarray(np.asarray(ids, {"I;16": np.uint16, "1": bool}.get(mode, np.uint8)))
    if mode == "P":
        image.putpalette(bytes(range(256)) * 3)
    image.convert(mode).save(packed := io.BytesIO(), "PNG")
    return packed.getvalue()


def png_files(videos, mode="P", first=0, step=1):
    return {
        f"{name}/{first + step * number:05}.png": as_png(ids, mode)
        for name, frames in videos.items()
        for number, ids in enumerate(frames)
    }


def small_videos(shift=0):
    """Two sequences of four frames. The second object of `cats` enters late."""
    return {
        "cats": np.array([box(1 + shift, n) + 2 * box(10, 20) * (n > 0) for n in range(4)], "u1"),
        "dog": np.array([box(5 + shift, 5 + n) for n in range(4)]),
    }


def as_tar_gz(content):
    packed, files = (
        io.BytesIO(),
        content if isinstance(content, dict) else {"results.json": content},
    )
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def assert_same_scores(scores, expected):
    """`expected` has `combined` and `sequences`. Rates agree to 1e-9, and counts exactly."""
    assert scores["sequences"].keys() == expected["sequences"].keys()
    assert scores["combined"] == pytest.approx(expected["combined"], abs=1e-9, rel=0)
    for name, row in expected["sequences"].items():
        assert scores["sequences"][name] == pytest.approx(row, abs=1e-9, rel=0), name


def frames_zip():
    """Blue pictures for sequence 03 of `small_truth`."""
    picture = io.BytesIO()
    Image.new("RGB", (WIDTH, HEIGHT), "blue").save(picture, "PNG")
    return as_zip({f"frames/3/{number}.png": picture.getvalue() for number in range(3)})


def event_labels(t, instance, **others):
    """The bytes of an HDF5 file. A column that is None is left out."""
    columns = dict.fromkeys("xyp", np.zeros(len(t), np.uint8)) | {"t": t, "instance": instance}
    packed = io.BytesIO()
    with h5py.File(packed, "w") as file:
        file.update({name: one for name, one in (columns | others).items() if one is not None})
    return packed.getvalue()


def as_npz(arrays):
    packed = io.BytesIO()
    np.savez_compressed(packed, **arrays)
    return packed.getvalue()

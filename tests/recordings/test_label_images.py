import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco

from recordings import Dataset
from tests.recordings.files import INPUTS


def convert(run, source, folder):
    run("convert", source / "images", folder / "a.h5", "--labels", source / "labels")
    document = json.loads((folder / "a_annotations.json").read_text())
    names = {one["id"]: one["name"] for one in document["categories"]}
    return document, {one["id"]: names[one["category_id"]] for one in document["annotations"]}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("labels-void-255", {1: "object"}),
        ("labels-mots-ignore-10000", {1001: "car", 2001: "pedestrian"}),
    ],
)
def test_the_examples_give_their_objects_as_coco_masks(run, tmp_path, name, expected):
    document, objects = convert(run, INPUTS / name, tmp_path)

    assert objects == expected
    assert Dataset(tmp_path / "a.h5").labels("a").instances == list(expected)
    images = [np.asarray(Image.open(path)) for path in sorted((INPUTS / name).glob("labels/*"))]
    for track in document["annotations"]:
        for mask, image in zip(track["segmentations"], images, strict=True):
            np.testing.assert_array_equal(coco.decode(mask), image == track["id"])
    (tmp_path / "same.json").write_text(json.dumps(document["annotations"]))
    words = "-m", "evaluator", tmp_path / "a_annotations.json", tmp_path / "same.json"
    table = subprocess.check_output([sys.executable, *words], text=True)
    assert "100.0" in table and "MouseSIS" not in table


@pytest.mark.parametrize(
    ("kind", "suffix", "frames", "expected"),
    [
        ("uint8", "png", [[255], [0]], {255: "object"}),
        ("bool", "png", [[1], [1]], {255: "object"}),
        ("uint8", "png", [[255], [3]], {3: "object"}),
        ("palette", "png", [[255], [0]], {}),
        ("uint8", "bmp", [[1, 2], [255]], {1: "object", 2: "object"}),
        ("uint16", "png", [[1000, 3002], [10_000]], {1000: "car", 3002: "class 3"}),
        ("uint16", "png", [[1001, 10_000], [255]], dict.fromkeys([255, 1001, 10_000], "object")),
        ("int32", "tif", [[255], [70_000]], {255: "object", 70_000: "object"}),
    ],
)
def test_the_whole_folder_decides_what_a_value_means(run, tmp_path, kind, suffix, frames, expected):
    for folder in ("images", "labels"):
        (tmp_path / folder).mkdir()
    for number, values in enumerate(frames):
        pixels = np.zeros((8, 8), kind.replace("palette", "uint8"))
        pixels[0, : len(values)] = values
        image = Image.fromarray(pixels)
        if kind == "palette":
            image.putpalette(bytes(range(256)) * 3)
        image.save(tmp_path / f"labels/{number}.{suffix}")
        Image.new("RGB", (8, 8)).save(tmp_path / f"images/{number}.png")

    assert convert(run, tmp_path, tmp_path)[1] == expected

"""`classic` on videos and folders of images, with no option."""

import csv
import json
from collections import Counter
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from pycocotools import mask as coco

import evaluator
from baseline.cli import main
from tests.services import program
from tests.support import reference_data


def scene(frame, animals=3):
    """Bright, simulated animals that circle on a dark floor. The first hardly moves."""
    image = np.random.default_rng(frame).normal(60, 2, (180, 320)).astype(np.uint8)
    for number in range(animals):
        turn = frame / 8 + number
        radius = 25 if number else 6
        centre = round(60 + 100 * number + radius * np.cos(turn)), round(90 + radius * np.sin(turn))
        cv2.ellipse(image, centre, (16, 7), np.degrees(turn) + 90, 0, 360, 200, -1)
    return image


def write_images(folder, images):
    folder.mkdir(parents=True)
    for number, image in enumerate(images):
        cv2.imwrite(str(folder / f"{number}.png"), image)
    return folder


def track(footage, folder, *words):
    out = ["--out", folder / "tracks.json", "--csv", folder / "tracks.csv"]
    assert main(list(map(str, ["run", "classic", footage, *out, *words]))) == 0
    return list(csv.DictReader((folder / "tracks.csv").read_text().splitlines()))


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    return write_images(tmp_path_factory.mktemp("clips") / "arena", map(scene, range(50)))


def test_it_finds_the_polarity_and_the_count_and_keeps_a_still_animal(arena, tmp_path, capsys):
    rows = track(arena, tmp_path)

    assert "brighter" in capsys.readouterr().out
    assert list(Counter(row["id"] for row in rows).values()) == [50] * 3
    first = sorted((float(row["x"]), float(row["y"])) for row in rows if row["frame"] == "0")
    assert np.allclose(first, [(66, 90), (174, 111), (250, 113)], atol=3)


def test_dark_animals_are_found_on_bright_litter_and_in_a_dim_corner(tmp_path, capsys):
    floor = np.full((180, 320), 70, np.uint8)
    floor[:, 215:] = 22
    for left in range(20, 200, 24):
        for top in range(50, 140, 24):
            floor[top : top + 8, left : left + 8] = 255
    images = (
        np.where(scene(n) > 150, 3, floor) + np.random.default_rng(n).integers(0, 3, floor.shape)
        for n in range(50)
    )

    rows = track(
        write_images(tmp_path / "cage", (one.clip(0, 255).astype("u1") for one in images)), tmp_path
    )

    assert "darker" in capsys.readouterr().out
    assert list(Counter(row["id"] for row in rows).values()) == [50] * 3


def test_a_shelter_at_whose_edge_an_animal_stirs_is_no_animal(tmp_path):
    images = [scene(frame) for frame in range(50)]
    for image in images:
        image[40:92, 30:84] = 190

    rows = track(write_images(tmp_path / "cage", images), tmp_path)

    assert max(int(row["area"]) for row in rows) < 600
    assert list(Counter(row["id"] for row in rows).values()).count(50) >= 2


def test_a_given_count_is_never_passed_and_idle_stages_can_be_adjusted(arena, tmp_path):
    rows = track(arena, tmp_path, "--animals=2", "--set=interpolate.longest=5")

    assert len({row["id"] for row in rows}) == 2


@pytest.mark.parametrize("to", ["png", "mots", "mot"])
def test_it_writes_any_format(arena, tmp_path, to):
    assert main(["run", "classic", str(arena), "--out", str(tmp_path / "a.zip"), "--to", to]) == 0

    assert evaluator.load_ground_truth(tmp_path / "a.zip").manifest.format == to


def test_it_says_why_it_cannot_track(arena, tmp_path, capsys):
    floor = cv2.resize(np.random.default_rng(0).integers(0, 255, (20, 80), np.uint8), (800, 180))
    clips, out = tmp_path / "clips", str(tmp_path / "a.json")
    write_images(clips / "panning", (floor[:, 8 * n : 8 * n + 320] for n in range(40)))
    write_images(clips / "empty", (scene(n, animals=0) for n in range(20)))

    assert main(["run", "classic", str(clips), "--out", out]) == 1
    said = "".join(capsys.readouterr())
    assert "camera" in said
    assert "Nothing that moves" in said
    assert not Path(out).exists()
    write_images(clips / "arena", map(scene, range(30)))
    assert main(["run", "classic", str(clips), "--out", out]) == 0


@pytest.mark.full
def test_chromium_plays_the_video(arena, tmp_path):
    track(arena, tmp_path, "--video", tmp_path / "a.mp4")
    (tmp_path / "a.html").write_text('<video src="a.mp4" muted autoplay></video>')

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.goto((tmp_path / "a.html").as_uri())
        page.wait_for_function("document.querySelector('video').currentTime > 0.1")
        assert page.evaluate("document.querySelector('video').videoWidth") == 320


CHANGES = {
    "inverted": lambda image: 255 - image,
    "halved": lambda image: cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
}


@pytest.mark.full
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(
    ("name", "animals"), [("one-mouse.mp4", 1), ("eight-zebrafish.avi", 8), ("three-flies.mp4", 3)]
)
def test_the_first_frames_of_real_videos(tmp_path, name, animals, change):
    folder = reference_data() / "animal-videos"
    with av.open(folder / name) as video:
        frames = zip(range(40), video.decode(video=0), strict=False)
        images = [CHANGES[change](frame.to_ndarray(format="bgr24")) for _, frame in frames]

    rows = track(write_images(tmp_path / "clip", images), tmp_path)

    lengths = Counter(row["id"] for row in rows)
    assert len(lengths) == animals
    assert min(lengths.values()) >= 38
    if "flies" in name:
        tracks = json.loads((tmp_path / "tracks.json").read_text())
        zoom, hits = 2 if change == "halved" else 1, Counter()
        for row in csv.DictReader((folder / "three-flies.csv").read_text().splitlines()):
            x, y, frame = (
                int(float(row["x"]) / zoom),
                int(float(row["y"]) / zoom),
                int(row["frame"]),
            )
            for number, one in enumerate(tracks if frame < 40 else []):
                hits[row["animal"], number] += int(coco.decode(one["segmentations"][frame])[y, x])
        assert sorted(fly for (fly, _), count in hits.items() if count >= 38) == ["1", "2", "3"]

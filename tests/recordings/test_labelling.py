"""Each stage of labelling by colour, alone."""

import colorsys

import cv2
import numpy as np
import pytest

from benchmarks.peers.plain_labelling import develop_plainly, find_suits_plainly
from recordings import Events, InvalidInput
from recordings.cli import main
from recordings.events.representations import values_at
from recordings.files.raw_frames import RawFormat
from recordings.labelling import timing
from recordings.labelling.developing import develop
from recordings.labelling.scenarios import read_sequences
from recordings.labelling.suits import Thresholds, find_suits

REGIONS = "frame,x,y,width,height\n0,2,2,8,8\n0,22,2,8,8\n1,42,2,8,8\n1,2,2,8,8\n"


def rgb(hue, saturation=0.9, value=0.8):
    return np.round(255 * np.array(colorsys.hsv_to_rgb(hue % 360 / 360, saturation, value)))


def packed(mosaic, stride):
    rows = [
        bytes(
            byte
            for a, b in zip(row[::2], row[1::2], strict=True)
            for byte in (a >> 4, b >> 4, (b & 15) << 4 | a & 15)
        ).ljust(stride, b"\xff")
        for row in mosaic.tolist()
    ]
    return b"".join(rows)


@pytest.mark.parametrize("pattern", ["BGGR", "GBRG", "GRBG", "RGGB"])
def test_a_plain_colour_develops_to_the_value_worked_out_by_hand(pattern):
    levels = {"R": 256 + 1913, "G": 256 + 958, "B": 200}
    mosaic = np.tile(np.reshape([levels[one] for one in pattern], (2, 2)), (6, 7))
    matrix = ((1, 0, 0), (0.5, 1, 0), (0, 0, 1))
    raw = RawFormat(14, 12, pattern=pattern, matrix=matrix, gamma=2, crop=(8, 4))

    image = develop(packed(mosaic, 32), raw)

    assert image.shape == (4, 8, 3)
    assert (image == [180, 180, 0]).all()


def test_developing_agrees_with_a_plain_version():
    mosaic = np.random.default_rng(0).integers(0, 4096, (120, 160))
    matrix = ((1.8, -0.5, -0.3), (-0.2, 1.4, -0.2), (0, -0.6, 1.6))
    raw = RawFormat(160, 120, 250, matrix=matrix, crop=(140, 100), red_scale=1.01, blue_scale=0.99)
    data = packed(mosaic, 250)

    assert np.abs(develop(data, raw) - develop_plainly(data, raw).astype(int)).max() <= 2


def test_masks_agree_with_a_plain_version():
    random = np.random.default_rng(0)
    patches = random.integers(0, 256, (60, 80, 3), np.uint8)
    image = cv2.resize(patches, None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST)
    image[random.random(image.shape[:2]) < 0.02] = 0
    hues, static = np.array([3.31, 18.07, 200.53, 351.77]), random.random(image.shape[:2]) < 0.9
    thresholds = Thresholds(hue=25, saturation=40.1)

    found = find_suits(image, hues, thresholds, static)

    assert set(found.ravel()) == {0, 1, 2, 3, 4}
    assert np.array_equal(found, find_suits_plainly(image, hues, thresholds) * static)


@pytest.fixture
def frames(tmp_path):
    """Red on both sides of 0, orange and blue, on grass. Returns the folder and the true ids."""
    image, ids = np.tile(rgb(100, 0.7), (40, 60, 1)), np.zeros((40, 60), np.uint8)
    for left, hues, number in ((0, (352, 2), 3), (20, (22, 26), 1), (40, (220, 224), 2)):
        image[:6, left : left + 12], image[6:12, left : left + 12] = map(rgb, hues)
        ids[:12, left : left + 12] = number
    image[20:23, 2:5] = rgb(222)  # too small
    image[20:22, 10:40] = rgb(222)  # too thin
    image[28:36, 2:10], image[28:36, 20:28] = rgb(222, 0.45), rgb(222, 0.9, 0.08)
    (tmp_path / "frames").mkdir()
    for name in ("shot9.png", "shot10.PNG"):
        cv2.imwrite(tmp_path / "frames" / name, image[..., ::-1].astype(np.uint8))
    return tmp_path / "frames", ids


def masks(folder, regions, colours=3, out="masks"):
    (folder.parent / "regions.csv").write_bytes(regions.encode())
    words = ["masks", folder, "--regions", folder.parent / "regions.csv", "--colours", colours]
    return main([*map(str, words), "--out", str(folder.parent / out)])


@pytest.mark.parametrize(
    "regions",
    [
        REGIONS,
        REGIONS.partition("\n")[2],
        "\ufeffMy regions\r\n\r\n"
        + REGIONS.upper().replace(",", ";").replace("\n", "\r\n;;;;\r\n"),
        REGIONS.replace(",", "\t").replace("8", "8.0"),
        REGIONS.replace("0,22,2,8,8", "0,22,2,12,11"),  # with some grass in it
    ],
)
def test_masks_have_ids_by_ascending_hue(frames, regions):
    folder, ids = frames

    assert masks(folder, regions) == 0

    written = sorted((folder.parent / "masks").iterdir())
    assert [path.name for path in written] == ["shot10.png", "shot9.png"]
    assert np.array_equal(cv2.imread(written[0], cv2.IMREAD_UNCHANGED), ids)
    assert cv2.imread(folder.parent / "masks-hues.png") is not None


@pytest.mark.parametrize(
    ("regions", "options", "cause"),
    [
        (REGIONS + "2,0,0,5,5\n", {}, "line 6: the region lies outside"),
        (REGIONS + "0,58,0,5,5\n", {}, "line 6: the region lies outside"),
        (REGIONS + "0,3,29,5,5\n", {}, "line 6: the region is too grey"),
        (REGIONS + "0,3,a,5,5\n", {}, "line 6: Expected `int`"),
        (REGIONS.replace("width", "w"), {}, "needs a header"),
        (REGIONS, {"colours": 4}, "fewer than 4 colours"),
        (REGIONS, {"colours": 5}, "Mark each of 5 suits"),
        (REGIONS, {"out": "frames"}, "holds the frames themselves"),
    ],
)
def test_bad_regions_are_refused(frames, capsys, regions, options, cause):
    assert masks(frames[0], regions, **options) == 1

    assert cause in capsys.readouterr().err


def test_a_suit_too_many_is_pointed_out(frames, capsys):
    assert masks(frames[0], REGIONS, colours=2) == 0

    assert "fits no suit" in capsys.readouterr().err


def test_a_video_gives_a_mask_for_each_frame(frames):
    folder, ids = frames
    video = cv2.VideoWriter(folder.parent / "a.avi", cv2.VideoWriter.fourcc(*"FFV1"), 40, (60, 40))
    for _ in range(3):
        video.write(cv2.imread(folder / "shot9.png"))
    video.release()

    assert masks(folder.parent / "a.avi", REGIONS) == 0

    assert np.array_equal(cv2.imread(folder.parent / "masks/000002.png", 0), ids)


def test_pairing_survives_dropped_frames():
    clock = 9_000_000 + 25_000 * np.array([0, 1, 2, 4, 5, 9, 10])
    times = timing.on_the_event_clock(clock, timing.Cue(frame=1, seconds=0.026), 100_000)

    frames = timing.pair(times, 100_000, 12)

    assert frames.tolist() == [0, 1, 2, 2, 3, 4, 4, -1, -1, 5, 6, 6]


def test_an_event_gets_the_label_at_its_nearest_pixel():
    events = Events([0, 1.6, 2.4, -1, 2.6], [0, 0.6, 0, 0, 0], range(5), [1] * 5)

    assert values_at(events, np.array([[1, 2, 3], [4, 5, 6]], np.uint8)).tolist() == [1, 6, 3, 0, 0]


SCENARIOS = """Recording;Start;End;Quality;Annotations
a;0;10;1;red walking
a;4;6,5;;BLUE, Crossing
a;10;12;2;red
a;12;15;1;BACKGROUND
b;0;5;1;red blue walking crossing
"""


def test_scenarios_give_tags_and_the_papers_tables(tmp_path, capsys):
    (path := tmp_path / "scenarios.csv").write_text(SCENARIOS)

    assert main(["scenarios", str(path)]) == 0

    first, second = capsys.readouterr().out.split("Quality 2", 1)
    for row in (
        "|  |  | 3.0 | 3.0 |",
        "| • |  | 7.5 | 7.5 |",
        "| • | • | 7.5 | 7.5 |",
        "| RED | 2 | 7.5 | 15.0 |",
        "| BLUE | 2 | 3.8 | 7.5 |",
        "| CROSSING | 2 |",
    ):
        assert row in first
    assert "| RED | 1 | 2.0 | 2.0 |" in second
    sequences = read_sequences(path)
    assert [one.id for one in sequences] == ["a-001", "a-002", "a-003", "b-001"]
    assert sequences[0].tags == ["quality 1", "walking", "crossing"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a;9;11;1;", "lines 2 and 7"),
        ("a;3;2;;", "must come after"),
        ("c;0;1;4;", "<= 3"),
        ("c;0;1;1;red;blue", "more cells"),
        ("aa;0;1;;meet", "line 7: it lies in no"),
        ("#REF!;#REF!;1;1;", "line 7"),
    ],
)
def test_bad_scenarios_are_refused(tmp_path, row, cause):
    (path := tmp_path / "scenarios.csv").write_text(SCENARIOS + row)

    with pytest.raises(InvalidInput, match=cause):
        read_sequences(path)

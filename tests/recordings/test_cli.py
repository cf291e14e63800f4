import json
import subprocess
import sys

import cv2
import faery
import numpy as np
import pytest
from PIL import Image

from recordings import Dataset, Recording
from tests.recordings import files
from tests.support import reference_data


def test_simulate_makes_a_train_and_a_val_split(run, tmp_path):
    words = "-m", "recordings", "simulate", tmp_path, "--frames", "2", "--size", "96x64"
    assert "Simulated" in subprocess.check_output([sys.executable, *words], text=True)

    facts = json.loads(run("info", tmp_path, "--json"))
    assert [one["split"] for one in facts["sequences"]] == ["train"] * 3 + ["val"] * 2
    assert facts["frames"] == 10


def test_info_describes_and_checks_a_file(run, shape, tmp_path):
    data = files.columns()
    assert shape(files.write(tmp_path / "a.h5", data)) == [6, 600, 32, 24]
    data["t"][-2] = 0
    assert "`t` is not sorted" in run("info", files.write(tmp_path / "b.h5", data), status=1)
    data = files.columns(events=2000)
    data["img_ts"] /= 1e6
    assert "must be microseconds" in run("info", files.write(tmp_path / "s.h5", data), status=1)
    assert "no such file" in run("info", tmp_path / "c.h5", status=1)


@pytest.mark.parametrize(
    ("name", "version"), [("a.raw", "evt2"), ("a.RAW", "evt3"), ("a.aedat4", None)]
)
def test_convert_keeps_every_event_of_a_camera_file(run, shape, tmp_path, name, version):
    data = files.columns()
    table = np.zeros(600, faery.EVENTS_DTYPE)
    table["t"], table["on"] = data["t"], data["p"]
    table["x"], table["y"] = np.arange(600) % 64, np.arange(600) % 48
    stream = faery.events_stream_from_array(table, (64, 48))
    stream.to_file(tmp_path / name.lower(), version=version, zero_t0=False)

    run("convert", (tmp_path / name.lower()).rename(tmp_path / name), tmp_path / "a.h5")

    events = Recording(tmp_path / "a.h5").events[:]
    assert shape(tmp_path / "a.h5") == [6, 600, 64, 48]
    for column in "xytp":
        np.testing.assert_array_equal(getattr(events, column), table[column])


@pytest.mark.parametrize("name", ["a.raw", "a.aedat4", "a.mp4", "a.txt"])
def test_convert_refuses_nonsense_and_leaves_no_file(run, tmp_path, name):
    (tmp_path / name).write_bytes(b"nonsense" * 99)
    assert name in run("convert", tmp_path / name, tmp_path / "a.h5", status=1)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_convert_takes_images_in_counting_order_with_their_labels(run, tmp_path):
    for folder in ("frames", "labels"):
        (tmp_path / folder).mkdir()
    for number in (1, 2, 10):
        Image.new("RGB", (40, 30), (20 * number, 0, 0)).save(tmp_path / f"frames/f{number}.PNG")
        Image.fromarray(7 * np.eye(30, 40, number, "u1")).save(tmp_path / f"labels/{number}.png")
    words = "convert", tmp_path / "frames", tmp_path / "a.h5", "--labels", tmp_path / "labels"

    run(*words, "--simulate-events", "--fps", 10)

    dataset = Dataset(tmp_path / "a.h5")
    recording = dataset["a"]
    assert [recording.frame(n)[0, 0].tolist() for n in (1, 2)] == [[40, 0, 0], [200, 0, 0]]
    assert recording.frame_times.tolist() == [0, 100_000, 200_000]
    assert recording.events_before(2).p.mean() > 0.99
    assert [mask.left for mask in dataset.labels("a").of_instance(7).values()] == [1, 2, 10]
    assert "exists already" in run(*words, status=1)
    Image.new("L", (9, 9)).save(tmp_path / "frames/f11.png")
    assert "f11.png is 9x9" in run("convert", tmp_path / "frames", tmp_path / "b.h5", status=1)


def test_a_rendered_video_can_be_converted(run, shape, simulated, tmp_path):
    run("render", simulated, tmp_path / "a.mp4", "--sequence", 3, "--start", 30)
    run("convert", tmp_path / "a.mp4", tmp_path / "a.h5")
    assert shape(tmp_path / "a.h5") == [10, 0, 640, 180]


def test_render_colours_predictions_and_outlines_the_truth(run, simulated, tmp_path):
    labels = json.loads((simulated / "val_annotations.json").read_text())
    (tmp_path / "one.json").write_text(json.dumps(labels["annotations"][:1]))
    words = "--sequence", 3, "--predictions", tmp_path / "one.json", "--frames", 3, "--no-events"

    for name in ("a.png", "a.gif", "folder"):
        run("render", simulated, tmp_path / name, *words)

    picture = cv2.imread(tmp_path / "a.png")
    first, second, _ = Dataset(simulated).labels(3).in_frame(0).values()
    coloured = np.ptp(picture, axis=2) > 0
    assert coloured[first.window][first.pixels].mean() > 0.3
    assert not coloured[second.window][second.pixels].any()
    assert picture[second.window][second.pixels].max() == 255
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == len(list((tmp_path / "folder").iterdir())) == 3


@pytest.mark.full
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("events/evt2.raw", [3, 521_252, 640, 480]),
        ("events/sample.aedat4", [4, 6_676, 346, 260]),
        ("davis-bmx-trees/frames", [80, 0, 854, 480]),
    ],
)
def test_real_files_convert(run, shape, tmp_path, source, expected):
    run("convert", reference_data() / source, tmp_path / "a.h5")
    assert shape(tmp_path / "a.h5") == expected

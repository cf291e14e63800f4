import json

import h5py
import numpy as np
import pytest

import evaluator
from recordings import Dataset, Events, InvalidInput, Mask, event_frame
from recordings.simulation import random_scene, simulate_dataset
from recordings.simulation.sensors import THRESHOLD, EventCamera


def test_files_have_the_mousesis_layout(simulated):
    with h5py.File(simulated / "top/val/seq03.h5") as file:
        types = {name: str(file[name].dtype) for name in file}
        t, x, times, last = (file[name][:] for name in ("t", "x", "img_ts", "img2event"))
        assert file["images"].shape == (40, 180, 320, 3)
    assert types == {
        "images": "uint8", "img_ts": "float64", "img2event": "int64",
        "t": "uint32", "p": "uint8", "x": "float64", "y": "float64",
    }  # fmt: skip
    assert (t[1:] >= t[:-1]).all()
    np.testing.assert_array_equal(last, t.searchsorted(times) - 1)
    assert (x % 1 > 0).mean() > 0.5
    assert x.min() < -0.5

    labels = simulated / "val_annotations.json"
    assert evaluator.load_ground_truth(labels).is_mousesis_text
    assert evaluator.evaluate(labels, labels).combined["HOTA"] == 1
    first = json.loads(labels.read_text())["annotations"][0]
    mask = Dataset(simulated).labels(3).of_instance(first["id"])[0]
    assert first["areas"][0] == mask.area
    assert first["bboxes"][0] == [mask.left, mask.top, *mask.pixels.shape[::-1]]


def test_masks_lie_on_dark_animals_and_events_near_them(simulated):
    dataset = Dataset(simulated)
    recording, animals = dataset[1], np.zeros(dataset[1].size, bool)
    for mask in dataset.labels(1).in_frame(20).values():
        animals |= mask.to_array(recording.size)
    gray = recording.gray(20)
    fired = event_frame(recording.events_before(20), recording.size) != 0

    assert np.median(gray[animals]) < 0.4 * np.median(gray)
    assert fired[animals].mean() > 10 * fired[~animals].mean()


def test_a_seed_decides_everything_and_nothing_is_overwritten(tmp_path):
    def made(name, seed):
        simulate_dataset(tmp_path / name, {"val": 1}, 3, seed, (72, 128))
        recording = Dataset(tmp_path / name)[1]
        labels = (tmp_path / name / "val_annotations.json").read_bytes()
        return labels, recording.frame(2).tobytes(), recording.events[:].t.tobytes()

    first = made("a", 1)
    assert made("b", 1) == first
    assert not set(made("c", 2)) & set(first)
    with pytest.raises(InvalidInput, match="already holds a dataset"):
        made("a", 1)


@pytest.mark.slow
def test_sizes_and_speeds_are_those_of_real_mice_and_animals_hide_and_cross():
    sides, speeds, hidden, crossed = [], [], 0, 0
    for seed in range(6):
        scene = random_scene(np.random.default_rng(seed), 600, 6, (360, 640))
        for frame in range(0, 599, 15):
            now, then = (Mask.from_labels(scene.paint(frame + step)[1]) for step in (0, 1))
            hidden += len(now) < 6
            centres = scene.poses.centres[frame + 1]
            crossed += (np.abs(centres[:, None] - centres) < 20).sum() > 6
            for animal in now.keys() & then.keys():
                sides += now[animal].pixels.shape
                move = np.subtract(now[animal].box, then[animal].box)
                speeds.append(np.hypot(*(move[:2] + move[2:]) / 2))

    assert 2 * np.percentile(sides, [5, 50, 95]) == pytest.approx([71, 156, 278], rel=0.2)
    assert 2 * np.percentile(speeds, [50, 95, 99]) == pytest.approx([3, 20, 38], rel=0.3)
    assert hidden and crossed


def test_events_count_thresholds_of_log_intensity_which_differ_by_pixel():
    light = np.full((60, 60), 1000.0)
    camera = EventCamera(np.random.default_rng(0), light, 0, noise=0)
    events = Events.join(camera.watch(light * np.exp(step / 2), 1000 * step) for step in range(9))

    counts = event_frame(events, light.shape)
    assert counts.mean() == pytest.approx(4 / THRESHOLD, rel=0.05)
    assert counts.std() > 1
    assert np.median(events.t) == pytest.approx(4000, rel=0.1)

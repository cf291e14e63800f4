"""From a simulated rig's raw bytes to a bundle."""

import io
import json
import zipfile

import h5py
import numpy as np
import pytest
import yaml

import evaluator
from recordings import Annotations, Recording
from recordings.cli import main
from recordings.labelling.calibration import calibrate
from recordings.simulation.rig import CLOCK_OFFSET

pytestmark = pytest.mark.slow


def columns(source):
    with h5py.File(source) as file:
        return {name: file[name][:] for name in file}


@pytest.fixture(scope="module")
def calibrate_once():
    """Finding chessboards is slow, and every test shows the same ones."""
    known = {}

    def remembered(boards, corners):
        if (key := (boards.path.resolve(), corners)) not in known:
            known[key] = calibrate(boards, corners)
        return known[key]

    return remembered


@pytest.fixture
def label(rig, tmp_path, calibrate_once, monkeypatch):
    """Runs the command on the rig's files, with sections of its config changed or left out."""
    monkeypatch.setattr("recordings.labelling.calibration.calibrate", calibrate_once)
    for path in rig.iterdir():
        if path.name not in ("bundle", "config.yaml"):
            (tmp_path / path.name).symlink_to(path)

    def run(park=None, without=None, **changes):
        config = yaml.safe_load((rig / "config.yaml").read_text())
        config["recordings"]["park"] |= park or {}
        config.pop(without, None)
        config |= {name: config[name] | change for name, change in changes.items()}
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
        return main(["label", str(tmp_path / "config.yaml")])

    return run


def test_each_persons_events_match_the_simulators_truth(rig):
    truth, made = columns(rig / "truth.h5"), columns(rig / "bundle/labels/park-002.h5")

    kept = truth["t"] >= truth["t"][0] + 150_000
    for name in "xytp":
        assert np.array_equal(made[name], truth[name][kept])
    for person in range(1, 5):
        true, found = truth["instance"][kept] == person, made["instance"] == person
        assert (true & found).sum() / (true | found).sum() >= 0.95


def test_calibration_finds_the_simulated_lenses(rig):
    report = json.loads((rig / "bundle/calibration.json").read_text())

    for camera, focal, bending in (("colour", 890, -0.12), ("events", 400, -0.22)):
        assert report[camera]["matrix"][0][0] == pytest.approx(focal, rel=0.02)
        assert report[camera]["distortion"][0] == pytest.approx(bending, abs=0.02)
    assert max(report["ground"]["residuals"].values()) < 1.5


def test_participants_get_the_events_and_no_labels(rig):
    with zipfile.ZipFile(rig / "bundle/recordings.zip") as archive:
        assert archive.namelist() == ["park-002.h5"]
        public = columns(io.BytesIO(archive.read("park-002.h5")))

    assert public.keys() == {"x", "y", "t", "p"}
    assert np.array_equal(public["t"], columns(rig / "bundle/labels/park-002.h5")["t"])


def test_masks_come_with_grey_frames_and_a_gap_in_the_frames_is_left_out(label, rig, tmp_path):
    times = np.loadtxt(rig / "times.csv", np.int64, delimiter=",", skiprows=1)
    times[-3:, 1] += 10**6
    np.savetxt(tmp_path / "late.csv", times, "%d", ",")

    assert label({"times": "late.csv"}, export={"labels": "masks", "qualities": [1, 3]}) == 0

    zipfile.ZipFile(tmp_path / "bundle/recordings.zip").extractall(tmp_path)
    recording = Recording(tmp_path / "park-002.h5")
    masks = Annotations(tmp_path / "bundle/labels.json").of(recording)
    assert 20 <= len(recording) < 24
    assert np.ptp(recording.frame(5), axis=2).max() == 0
    assert len(masks.in_frame(5)) == 4
    manifest = evaluator.load_ground_truth(tmp_path / "bundle/labels.json").manifest
    assert [one.id for one in manifest.sequences] == ["park-001", "park-002"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"park": {"cue": None}}, "Check the recording's `cue`"),
        ({"park": {"events": "times.csv"}}, "not an HDF5 file"),
        ({"raw": {"stride": 1600}}, "stride of 1600"),
        ({"suits": {"colors": 4}}, "unknown field `colors`"),
        ({"calibration": {"event_boards": "nowhere"}}, "no such file"),
        ({"calibration": {"colour_boards": "event_boards"}}, "differ in size"),
        ({"export": {"qualities": [2]}}, "No sequence has"),
        ({"export": {"out": "times.csv"}}, "exists already"),
    ],
)
def test_a_bad_config_is_refused_and_leaves_nothing(label, tmp_path, capsys, changes, cause):
    assert label(**changes) == 1

    assert cause in capsys.readouterr().err
    assert not [path for path in tmp_path.iterdir() if path.is_dir() and not path.is_symlink()]


def test_converted_events_need_no_cue_on_a_shared_clock_and_no_scenarios(label, rig, tmp_path):
    events, made = columns(rig / "events.h5"), columns(rig / "bundle/labels/park-002.h5")
    rows = np.c_[events["x"], events["y"], events["t"] + CLOCK_OFFSET, events["p"]]
    np.savetxt(tmp_path / "events.csv", rows, "%d", ",", header="x,y,t,p")
    assert main(["convert", f"{tmp_path}/events.csv", f"{tmp_path}/a.h5", "--size=384x320"]) == 0

    assert label({"events": "a.h5", "cue": None}, without="scenarios") == 0

    ids = columns(tmp_path / "bundle/labels/park.h5")["instance"]
    assert len(ids) == len(events["t"])
    assert (ids[-len(made["t"]) :] == made["instance"]).mean() > 0.99

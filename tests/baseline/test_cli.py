import json
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import h5py
import numpy as np
import pytest

import evaluator
from baseline.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def command(*words, status=0):
        assert main(list(map(str, words))) == status, capsys.readouterr().err
        return "".join(capsys.readouterr())

    return command


def hota(dataset, results="final_results.json"):
    return evaluator.evaluate(dataset / "val_annotations.json", results).combined["HOTA"]


def test_classic_tracks_simulated_mice_without_pytorch(simulated, tmp_path):
    program = (
        "import sys, baseline.cli as c; c.main(sys.argv[1:]); assert 'torch' not in sys.modules"
    )
    words = ["run", "classic", simulated, "--split", "val", "--out", tmp_path / "a.json"]
    subprocess.run([sys.executable, "-c", program, *words], check=True)

    assert hota(simulated, tmp_path / "a.json") > 0.5
    assert [path.name for path in tmp_path.iterdir()] == ["a.json"]


def test_a_preset_file_of_an_earlier_release_still_runs(run, simulated):
    run("run", Path(__file__).parents[1] / "data/release-0.3.0/preset.yaml", simulated)

    assert hota(simulated) > 0.5


def test_the_command_that_trains_missing_weights_has_no_single_quotes(run, simulated):
    Path("learner.py").write_text(
        "from baseline.detect.blobs import Blobs\n"
        "class Learner(Blobs):\n    def weights_file(self): return 'blobs.bin'"
    )
    words = "--set", "blobs.use=learner.Learner", "--weights", "my weights"

    advice = run("run", "classic", simulated, *words, status=1)

    assert '--out "my weights" --only blobs' in advice
    assert "'" not in advice


def test_classic_needs_no_frames(run, simulated, tmp_path):
    shutil.copytree(simulated / "top/val", tmp_path / "val")
    for path in (tmp_path / "val").iterdir():
        with h5py.File(path, "r+") as file:
            file["images"][:] = np.zeros(file["images"].shape, np.uint8)

    run("run", "classic", "val", "--without", "background")

    assert hota(simulated) > 0.4


OWN_STAGE = """
    from dataclasses import dataclass
    from pathlib import Path
    import numpy as np
    from baseline.frames import Detection
    from baseline.stages import Detector

    @dataclass
    class Corner(Detector):
        side: int = 10
        calls = 0

        def detect(self, images):
            self.calls += len(images)
            if self.calls > 50 and Path("interrupt").exists():
                raise KeyboardInterrupt
            return [[Detection(np.array([0, 0, self.side, self.side]), 0.9)] for _ in images]
"""


@pytest.mark.slow
def test_a_stage_of_ones_own_runs_and_an_interrupted_run_resumes(run, simulated, tmp_path):
    (tmp_path / "my_stage.py").write_text(textwrap.dedent(OWN_STAGE))
    (tmp_path / "mine.yaml").write_text(
        "base: classic\ndetect:\n  blobs: {use: my_stage.Corner, side: 12}\nsegment:\n  split:\n"
    )
    words = "run", "mine.yaml", simulated
    (tmp_path / "interrupt").touch()
    run(*words, status=130)
    assert "already" not in run(*words, "--set", "blobs.side=13", status=130)
    assert not (tmp_path / "final_results.json").exists()

    assert "Sequence 03: tracked already" in run(*words)

    resumed = (tmp_path / "final_results.json").read_bytes()
    assert [all(track["segmentations"]) for track in json.loads(resumed)] == [True, True]
    (tmp_path / "interrupt").unlink()
    assert "already" not in run(*words)
    assert (tmp_path / "final_results.json").read_bytes() == resumed


@pytest.mark.slow
def test_ablate_prints_a_row_for_each_stage_that_can_go(run, simulated):
    lines = run("ablate", "classic", simulated, "--sequences", 3).splitlines()

    rows = {cells[1].strip(): cells[2] for line in lines if len(cells := line.split("|")) > 2}
    assert {"classic", "without background", "without split", "without identities"} < rows.keys()
    assert "without blobs" not in rows
    assert float(rows["without bytetrack"]) != float(rows["classic"])


@pytest.mark.parametrize(
    ("preset", "options", "message"),
    [
        ("clasic", [], "nor one of classic"),
        ("classic", ["--set", "blobs.treshold=1"], "no option treshold. It has view, threshold"),
        ("classic", ["--set", "blobs.threshold=high"], "Expected `float"),
        ("classic", ["--set", "blobs"], "STAGE.OPTION=VALUE"),
        ("classic", ["--set", "blobs.use=pathlib.Path"], "must implement"),
        ("classic", ["--set", "blobs.use=nowhere.Stage"], "No module named 'nowhere'"),
        ("classic", ["--without", "sam"], "no stage sam"),
        ("classic", ["--without", "background,activity"], "makes the view `darkness`"),
        ("classic", ["--split", "test"], "no split `test`"),
        ("classic", ["--out", "results.txt"], "name a .json"),
    ],
)
def test_a_mistake_is_named(run, simulated, preset, options, message):
    assert message in run("run", preset, simulated, *options, status=1)


def test_the_annotations_are_never_overwritten(run, simulated):
    words = "run", "classic", simulated, "--out", simulated / "val_annotations.json"
    assert "other than the annotations" in run(*words, status=1)


@pytest.mark.slow
def test_tune_writes_the_best_preset_and_scores_it_on_other_sequences(run, simulated):
    tries = "blobs.smallest=5,0.12", "bytetrack.buffer=1,30"

    printed = run("tune", "classic", simulated, "--try", *tries)

    assert "the best of 4: blobs.smallest=0.12 " in printed
    unseen, claimed = re.search(
        r"On (\S+), which had no part.* is ([\d.]+)\. That", printed
    ).groups()
    run("run", "tuned.yaml", simulated)
    report = evaluator.evaluate(simulated / "val_annotations.json", "final_results.json")
    assert f"{100 * report.sequences[unseen]['HOTA']:.2f}" == claimed
    assert f"HOTA on {unseen}" not in printed

"""Training and running the fusion segmenter and the learned reconstruction."""

import re

import numpy as np
import pytest

import evaluator
from baseline.cli import main
from baseline.running.preset import Preset
from baseline.training.trainer import train
from recordings import Dataset, Recording

pytestmark = pytest.mark.full

QUICK = ["--set=fusion.crop=64", "--set=fusion.training_batch=4"]


def baseline(*words):
    assert main(list(map(str, words))) == 0


def test_the_network_overfits_one_batch():
    import torch

    from baseline.fusion.network import FusionNetwork

    torch.manual_seed(0)
    truth = torch.zeros(2, 48, 48)
    truth[0, 4:20, 6:30], truth[1, 20:44, 24:36] = 1, 1
    truths = [truth, truth.roll(2, 2), truth.mT, truth.mT.roll(2, 1)]
    images = torch.stack([-one.sum(0, keepdim=True) for one in truths]) + torch.randn(4, 1, 48, 48)
    voxels = torch.randn(4, 10, 48, 48)
    network = FusionNetwork("resnet18", levels=3, channels=32, layers=1, queries=4)
    optimizer = torch.optim.Adam(network.parameters(), 0.003)

    for _ in range(120):
        optimizer.zero_grad()
        sum(network.loss(images, voxels, truths, torch.ones(4, 2)).values()).backward()
        optimizer.step()

    found, _ = network.eval()(images[:2], voxels[:2])
    masks = found.masks[1, found.motion[1] > 0] > 0
    assert len(masks) == 2
    for true in truths[1][:, ::2, ::2].bool():
        assert max((mask & true).sum() / (mask | true).sum() for mask in masks) > 0.9


def test_fusion_trains_with_validation_and_feeds_either_tracker(
    simulated, few_frames, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("baseline.training.validation.VALIDATION_FRAMES", 40)  # the first sequence
    baseline(
        "train", "fusion-small", simulated, "--out", tmp_path, "--set=fusion.steps=160", *QUICK
    )

    scores = re.findall(r"Validation HOTA after \d+ steps: ([0-9.]+)", capsys.readouterr().err)
    assert len(scores) == 4
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "fusion.json", "fusion.png", "fusion.safetensors",
    ]  # fmt: skip
    truth, out = simulated / "val_annotations.json", tmp_path / "a.json"
    baseline("run", "fusion-small", simulated, "--sequences=3", "--weights", tmp_path, "--out", out)
    hota = evaluator.evaluate(truth, out, sequences=[3]).combined["HOTA"]
    assert hota == pytest.approx(float(scores[-1]), abs=0.001)
    assert hota > 0.3

    capsys.readouterr()
    options = "--small", "--set=memory.size=128", "--only=fusion,memory", "--against=classic"
    baseline("ablate", "mysterypeople", few_frames, "--weights", tmp_path, *options)

    rows = dict(re.findall(r"^\| (.+?) \| ([0-9.]+) ", capsys.readouterr().out, re.MULTILINE))
    switches = "fusion.frames", "fusion.events", "fusion.boxes", "memory", "memory.propagate"
    assert list(rows) == ["mysterypeople", *(f"without {one}" for one in switches), "classic"]
    assert float(rows["mysterypeople"]) > 0.1
    assert rows["without fusion.frames"] != rows["mysterypeople"]


@pytest.mark.parametrize("stage", ["fusion", "reconstruct"])
def test_an_interrupted_training_ends_with_the_same_weights(
    stage, simulated, tmp_path, monkeypatch
):
    from safetensors.numpy import load_file

    from baseline.networks import curves

    preset = Preset.read("fusion-small" if stage == "fusion" else "events-only")
    preset = preset.changed(stage, {"steps": 4, "crop": 32, "training_batch": 2})
    dataset = Dataset(simulated, sequences=[1])
    if stage == "reconstruct":  # which needs no annotations
        (tmp_path / "alone.h5").symlink_to(dataset[1].path)
        dataset = Dataset(tmp_path / "alone.h5")
    [whole] = train(preset, dataset, tmp_path / "whole", only=[stage])
    steps_drawn = []

    def interrupt(history, _):
        steps_drawn.append(len(history))
        if steps_drawn == [1, 2]:
            raise KeyboardInterrupt

    monkeypatch.setattr("baseline.networks.loop.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(curves, "draw", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(preset, dataset, tmp_path / "parts", only=[stage])
    [resumed] = train(preset, dataset, tmp_path / "parts", only=[stage])

    assert steps_drawn == [1, 2, 3, 4]
    np.testing.assert_equal(load_file(resumed), load_file(whole))
    assert not list(resumed.parent.glob("*.checkpoint"))


def test_an_events_only_entry_reads_no_frame(simulated, few_frames, tmp_path, monkeypatch):
    from baseline.enhance.recurrent import LearnedReconstruction

    options = "--set=reconstruct.steps=80", "--set=reconstruct.length=8", "--set=fusion.steps=4"
    options += "--set=reconstruct.crop=48", "--no-validation", *QUICK
    baseline("train", "events-only", simulated, "--out", tmp_path, *options)
    dataset = Dataset(simulated, "val")

    monkeypatch.delattr(Recording, "frame")
    baseline("run", "events-only", few_frames, "--weights", tmp_path, "--out", tmp_path / "a.json")

    method = LearnedReconstruction.load(tmp_path / "reconstruction.safetensors")
    *_, image = method.frames(dataset[3])
    animals = [mask.to_array(image.shape) for mask in dataset.labels(3).in_frame(39).values()]
    assert image[np.any(animals, axis=0)].mean() < 0.7 * np.median(image)


def test_other_weights_are_refused(few_frames, tmp_path, capsys):
    (tmp_path / "fusion.safetensors").write_text("nonsense")
    words = "run", "fusion-small", few_frames, "--weights", tmp_path, "--out", tmp_path / "a.json"

    assert main(list(map(str, words))) == 1

    assert "holds no weights of this stage" in capsys.readouterr().err

"""The learned event models, trained by their command and scored on unseen sequences."""

import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.baselines import FRAMES, WEIGHTS, measure
from benchmarks.measuring import Targets, print_table, python
from evaluator.support.arrays import Array
from recordings import Dataset, LeakyIntegrator, Reconstruction
from recordings.simulation import simulate_dataset

PARTS = ["fusion", "low-light", "reconstruction"]
INTEGRATOR = "--set=reconstruct.use=baseline.enhance.reconstruction.Reconstruct"
NO_EVENTS = "--set=fusion.events=false"


def run(parts: list[str], seed: int, targets: Targets) -> None:
    with tempfile.TemporaryDirectory() as name:
        for part, work in zip(PARTS, (_fusion, _low_light, _reconstruction), strict=True):
            if part in parts:
                work(Path(name, part), seed, targets)


def _trained(name: str, preset: str, dataset: Path, *options: str) -> str:
    """The option that names the weights. Those that exist are kept."""
    python("-m", "baseline", "train", preset, dataset, "--out", WEIGHTS / name, *options)
    return f"--weights={WEIGHTS / name}"


def _fusion(folder: Path, seed: int, targets: Targets) -> None:
    simulate_dataset(folder / "train", {"train": 80, "val": 2}, 10, 1)
    simulate_dataset(folder / "simulated", {"val": 5}, FRAMES, seed)
    weights = _trained("fusion", "fusion-small", folder / "train", "--minutes=10")
    rows: list[dict[str, str]] = []
    hota, _ = measure(rows, "fusion-small", folder / "simulated", "fusion-small", weights)
    print_table("The fusion segmenter", rows)
    targets.at_least("fusion-small after 10 minutes: HOTA", hota, 0.5, "")
    simulate_dataset(folder / "short", {"val": 1}, 40, seed + 1, animals=4)
    words = "ablate", "mysterypeople", folder / "short", "--small", weights, "--only=fusion,memory"
    print("", python("-m", "baseline", *words), sep="\n")


def _low_light(folder: Path, seed: int, targets: Targets) -> None:
    """Each network is trained for the same steps on what it then sees."""
    simulate_dataset(folder / "train", {"train": 60}, 8, 3, light="dark")
    simulate_dataset(folder / "dark", {"val": 4}, 100, seed, animals=4, light="dark")
    rows: list[dict[str, str]] = []
    hotas = []
    for name, options in (("frames", [NO_EVENTS]), ("both", [])):
        steps = "--set=fusion.steps=1000"
        weights = _trained(f"dark-{name}", "fusion-small", folder / "train", steps, *options)
        hotas.append(measure(rows, name, folder / "dark", "fusion-small", weights, *options)[0])
    print_table("In the dark", rows)
    targets.at_least("In the dark: HOTA with events, against frames alone", hotas[1], hotas[0], "")


def _reconstruction(folder: Path, seed: int, targets: Targets) -> None:
    """The detector sees no events. It is trained on frames, and again on each reconstruction."""
    from baseline.enhance.recurrent import LearnedReconstruction

    train, unseen = folder / "train", folder / "simulated"
    simulate_dataset(train, {"train": 20}, 45, 2)
    simulate_dataset(unseen, {"val": 5}, FRAMES, seed)
    steps = NO_EVENTS, "--set=fusion.steps=800"
    _trained("frames", "fusion-small", train, *steps)
    of_frames = f"--set=fusion.weights={WEIGHTS / 'frames/fusion.safetensors'}"
    rows: list[dict[str, str]] = []
    results: dict[str, list[float]] = {}
    for name, option in (("integrator", INTEGRATOR), ("learned", "--set=reconstruct.steps=1500")):
        words = _trained(name, "events-only", train, *steps, option), *steps, option
        for seen, extra in (("frames", [of_frames]), ("it", [])):
            label = f"{name}, detector trained on {seen}"
            hota, _ = measure(rows, label, unseen, "events-only", *words, *extra)
            results.setdefault(f"HOTA of a detector trained on {seen}", []).append(hota)
        method: Reconstruction = LeakyIntegrator(memory=0.5)
        if name == "learned":
            method = LearnedReconstruction.load(WEIGHTS / name / "reconstruction.safetensors")
        for place, ssim in zip(
            ("", " on the animals"), _ssims(method, Dataset(unseen)), strict=True
        ):
            results.setdefault(f"SSIM{place}", []).append(ssim)
    print_table("Reconstructions", rows)
    for name, (integrator, learned) in results.items():
        targets.at_least(f"Learned reconstruction: {name}", learned, integrator, "")


def _ssims(method: Reconstruction, dataset: Dataset) -> Array:
    """Of every tenth frame, at half its size. Both images are scaled to one mean brightness."""
    from skimage.metrics import structural_similarity

    def levelled(image: Array) -> Array:
        small = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return np.asarray(small * (100 / small.mean())).clip(0, 255)

    values = []
    for recording in dataset:
        labels = dataset.labels(recording.id)
        for index, image in enumerate(method.frames(recording)):
            if labels and index % 10 == 9 and (masks := labels.in_frame(index).values()):
                pair = levelled(recording.gray(index)), levelled(image)
                mean, each = structural_similarity(*pair, data_range=255, full=True)
                animals = np.any([mask.to_array(recording.size) for mask in masks], axis=0)
                values.append((mean, each[animals[::2, ::2]].mean()))
    means: Array = np.mean(values, axis=0)
    return means

"""The presets with real networks: YOLO trained here, and SAM from the hub."""

import re
import shlex
import shutil

import numpy as np
import pytest

import evaluator
from baseline.cli import main
from baseline.frames import Frame
from baseline.running.preset import Preset
from baseline.support.matching import mask_ious
from baseline.training import provenance
from baseline.training.trainer import train
from recordings import Dataset, Mask
from recordings.files.images import read_image, read_labels
from tests.baseline.tiny import options_for
from tests.support import reference_data

pytestmark = pytest.mark.full

TINY_SAM = "facebook/sam2.1-hiera-tiny"


def baseline(*words, status=0):
    assert main(list(map(str, words))) == status


@pytest.mark.parametrize("preset", ["emilmed", "enidx"])  # test_starter_kit.py runs modelmixsort
def test_a_preset_trains_and_runs(preset, few_frames, tiny_weights, tmp_path):
    weights, out = tiny_weights(preset), tmp_path / "results.json"

    baseline("run", preset, few_frames, "--weights", weights, "--out", out, *options_for(preset))

    files = sorted(path.name for path in weights.iterdir() if path.suffix not in (".json", ".png"))
    assert files == ["sam.safetensors", "yolo_e2vid.pt", "yolo_frame.pt"]
    assert evaluator.evaluate(few_frames / "val_annotations.json", out).combined["HOTA"] > 0.05


def test_missing_weights_get_the_command_that_makes_them(few_frames, tmp_path, capsys):
    (tmp_path / "yolo_frame.pt").touch()

    baseline("run", "emilmed", few_frames, "--weights", tmp_path, status=1)

    message = capsys.readouterr().err
    expected = ["train", "emilmed", str(few_frames), "--out", str(tmp_path)]
    assert shlex.split(message.splitlines()[-1])[3:] == [*expected, "--only", "yolo_e2vid,sam"]


def test_weights_that_saw_other_images_are_named(few_frames, tiny_weights):
    weights, dataset = tiny_weights("emilmed") / "sam.safetensors", Dataset(few_frames)

    def warnings(preset):
        return " ".join(provenance.mismatches(weights, Preset.read(preset, True), "sam", dataset))

    assert warnings("emilmed") == ""
    assert re.search("trained with enhancement.*Equalize.*now gets.*Clahe", warnings("enidx"))


def mean_iou(sam, image, truths):
    [masks] = sam.segment([image], [[np.array(one.box, float) for one in truths]])
    return np.diag(mask_ious(masks, truths)).mean()


@pytest.mark.parametrize(("model", "size"), [(TINY_SAM, 512), ("facebook/sam-vit-base", 1024)])
def test_sam_outlines_real_mice(model, size):
    from baseline.segment.sam import Sam

    image = read_image(reference_data() / "mousesis-real/frame.png")[..., 0].copy()
    labels, _ = read_labels(reference_data() / "mousesis-real/labels.png", image.shape)
    sam = Sam(model=model, size=size)
    sam.load(None)

    assert mean_iou(sam, image, list(Mask.from_labels(labels).values())) > 0.6


def test_fine_tuning_raises_the_iou_on_unseen_sequences(simulated, tmp_path):
    preset = Preset.read("emilmed", small=True).without(["equalize"])
    preset = preset.changed("sam", {"size": 256, "epochs": 1})
    [weights] = train(preset, Dataset(simulated, "train", [1]), tmp_path, only=["sam"])

    unseen, ious = Dataset(simulated, "val"), []
    for file in (None, weights):
        sam = preset.build()["sam"]
        sam.load(file)
        cases = [
            (one.gray(n), unseen.labels(one.id).in_frame(n)) for one in unseen for n in (0, 20, 39)
        ]
        ious.append(np.mean([mean_iou(sam, image, list(masks.values())) for image, masks in cases]))

    assert ious[1] > ious[0] + 0.03


def test_the_video_memory_follows_animals_by_itself(simulated):
    from baseline.track.video_memory import MemorySort

    dataset, tracker = Dataset(simulated), MemorySort(model=TINY_SAM, size=256)
    tracker.load(None)
    memory, labels = tracker.new_memory(), dataset.labels(1)
    first = labels.in_frame(0)

    for index in range(18):
        masks = memory.predict(Frame(dataset[1], index))
        memory.remember(masks or first)

    truths = [labels.in_frame(17)[animal] for animal in first]
    followed, left = (np.diag(mask_ious(list(one.values()), truths)) for one in (masks, first))
    assert followed.mean() > left.mean() + 0.15


def test_classic_sam_needs_no_training(few_frames, tmp_path):
    baseline("run", "classic-sam", few_frames, "--small", "--out", tmp_path / "a.json")

    scores = evaluator.evaluate(few_frames / "val_annotations.json", tmp_path / "a.json").combined
    assert scores["LocA"] > 0.6
    assert scores["DetRe"] > 0.3


def test_prompted_follows_the_first_masks_of_a_real_video(tmp_path):
    source = reference_data() / "davis-bmx-trees"
    for kind, pattern in (("frames", "*.jpg"), ("labels", "*.png")):
        (tmp_path / kind / "bmx").mkdir(parents=True)
        for file in sorted(source.rglob(pattern))[:3]:
            shutil.copy(file, tmp_path / kind / "bmx")
    options = "--small", "--first-masks", tmp_path / "labels", "--out", tmp_path / "a.zip"

    baseline("run", "prompted", tmp_path / "frames", *options)

    assert (
        evaluator.evaluate(tmp_path / "labels", tmp_path / "a.zip", "davis").combined["J&F"] > 0.6
    )

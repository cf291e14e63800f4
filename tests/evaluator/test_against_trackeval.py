"""Random scenes on a coarse grid, where ties, gaps, overlaps and empty sequences abound."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
import trackeval
from hypothesis import example, given
from hypothesis import strategies as st

import evaluator
from tests.evaluator import oracle
from tests.support import (
    as_json,
    assert_same_scores,
    box,
    coco_list,
    coco_string,
    dataset,
    mots_line,
    mousesis_text,
    track,
)

SIZE = (6, 8)
seeds = st.integers(0, 2**32)
sides = st.sampled_from([0, 1, 2, 3, 5, 9, 14])
sequence_shapes = st.lists(st.tuples(st.integers(1, 8), sides, sides), min_size=1, max_size=3)


def random_masks(random, count):
    return [
        box(*random.integers(0, 5, 2), *random.integers(1, 7, 2), size=SIZE)
        if random.random() < 0.8
        else (random.random(SIZE) < random.choice([0.5, 0.9])).astype(np.uint8)
        for _ in range(count)
    ]


def random_tracks(random, pool, count, length):
    """Tracks draw on few masks, and some copy each other, so equal scores are common."""
    tracks = []
    for _ in range(count):
        if tracks and random.random() < 0.25:
            tracks.append(tracks[random.integers(len(tracks))])
            continue
        presence = random.choice([0.0, 0.5, 0.9, 1.0], p=[0.05, 0.25, 0.3, 0.4])
        choices = random.choice(len(pool), 2)
        masks = [
            pool[random.choice(choices)] if random.random() < presence else None
            for _ in range(length)
        ]
        tracks.append((1 if random.random() < 0.85 else 2, masks))
    return tracks


def assert_same_report(report, expected):
    assert report.classes.keys() == expected["classes"].keys()
    for name, scores in expected["classes"].items():
        assert_same_scores(report.classes[name], scores)
    assert report.combined == pytest.approx(expected["combined"], abs=1e-9, rel=0)
    assert report.pooled == pytest.approx(expected["pooled"], abs=1e-9, rel=0)


@given(seeds, sequence_shapes, st.sampled_from([coco_string, coco_list, mousesis_text]))
@example(0, [(7, 14, 14)], coco_string)  # the last bit of a sum decides a tie
def test_standard_equals_youtube_vis(seed, shapes, encode):
    random = np.random.default_rng(seed)
    pool = random_masks(random, random.integers(2, 9))
    if encode is not mousesis_text:  # which has no spelling for a mask with no pixels
        pool.append(np.zeros(SIZE, np.uint8))
    lengths, true_tracks, predicted_tracks = {}, [], []
    for number, (length, truths, predictions) in enumerate(shapes):
        name = f"0{number}"
        lengths[name] = length
        true_tracks += [(name, *one) for one in random_tracks(random, pool, truths, length)]
        predicted_tracks += [
            (name, *one) for one in random_tracks(random, pool, predictions, length)
        ]

    def written(tracks, encode):
        return [track(name, masks, encode, category_id=kind) for name, kind, masks in tracks]

    def with_null_for_empty(tracks):
        return [
            (name, kind, [mask if np.any(mask) else None for mask in masks])
            for name, kind, masks in tracks
        ]

    def truth(tracks, encode):
        return dataset(written(tracks, encode), lengths, SIZE, ["mouse", "rat"])

    report = evaluator.evaluate(
        as_json(truth(true_tracks, encode)), as_json(written(predicted_tracks, encode))
    )

    with tempfile.TemporaryDirectory() as folder:
        expected = oracle.youtube_vis(
            Path(folder),
            truth(with_null_for_empty(true_tracks), coco_list),
            written(with_null_for_empty(predicted_tracks), coco_string),
        )
    assert_same_report(report, expected)


@given(seeds)
def test_labels_in_parts_equal_youtube_vis(seed):
    random = np.random.default_rng(seed)
    pool, parts = random_masks(random, 4), []
    for number, (kind, masks) in enumerate(random_tracks(random, pool, 4, 6)):
        owners = random.integers(3, size=6)
        for part in range(3):
            own = [
                mask if owner == part else None for mask, owner in zip(masks, owners, strict=True)
            ]
            parts.append(track("s", own, coco_list, category_id=kind, id=number))
    truth = dataset(random.permutation(parts), {"s": 6}, SIZE, ["mouse", "rat"])
    tracks = [track("s", m, category_id=kind) for kind, m in random_tracks(random, pool, 5, 6)]

    report = evaluator.evaluate(as_json(truth), as_json(tracks))

    with tempfile.TemporaryDirectory() as folder:
        assert_same_report(report, oracle.youtube_vis(Path(folder), truth, tracks))


def label_images(random, length, objects):
    """Later boxes cover earlier ones, so masks never overlap. Label 0 is the background."""
    images = np.zeros((length, *SIZE), int)
    for label in range(1, objects + 1):
        pool = random_masks(random, 2)
        for image in images:
            if random.random() < 0.8:
                image[pool[random.integers(2)] > 0] = label
    return images


def mots_text(random, images, first_frame, classes):
    lines = [
        mots_line(frame, 1000 + label, classes[label % len(classes)], image == label)
        for frame, image in enumerate(images, first_frame)
        for label in np.unique(image[image > 0])
    ]
    return "".join(random.permutation(lines))


@pytest.mark.parametrize("benchmark", ["kitti", "mots20"])
@given(seeds, sequence_shapes)
def test_mots_equals_trackeval(benchmark, seed, shapes):
    random = np.random.default_rng(seed)
    first_frame, classes = (0, [1, 2]) if benchmark == "kitti" else (1, [2])
    lengths = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number, (length, truths, predictions) in enumerate(shapes):
            sequence = f"000{number}"
            lengths[sequence] = length + 1
            truth = label_images(random, length, truths)
            predicted = label_images(random, length, predictions)
            predicted = np.where(
                random.random(truth.shape) < random.random() * 1.5, truth, predicted
            )
            text = mots_text(random, truth, first_frame, [*classes, 10])
            if number == 0:  # so that every class occurs
                for kind in classes:
                    text += mots_line(first_frame + length, kind, kind, box(0, kind, 1, 1, SIZE))
            ignored = (truth[0] == 0) & (random.random((2, *SIZE)) < 0.5)
            text += "".join(mots_line(first_frame, 10000, 10, region) for region in ignored)
            path = f"label_02/{sequence}.txt" if benchmark == "kitti" else f"{sequence}/gt/gt.txt"
            oracle.write(folder / "gt" / path, text)
            oracle.write(
                folder / f"runs/run/data/{sequence}.txt",
                mots_text(random, predicted, first_frame, classes),
            )

        report = evaluator.evaluate(folder / "gt", folder / "runs/run/data")

        if benchmark == "kitti":
            expected = oracle.mots(trackeval.datasets.KittiMOTS, folder, lengths)
        else:
            dataset_class = trackeval.datasets.MOTSChallenge
            expected = oracle.mots(dataset_class, folder, lengths, SKIP_SPLIT_FOL=True)
    assert_same_report(report, expected)

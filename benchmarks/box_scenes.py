"""A simulated crowd of boxes, as dense as MOT20's."""

from pathlib import Path

import numpy as np

PEOPLE, STAY = 200, 600  # in each frame, and frames for each


def write_crowd(folder: Path, length: int, seed: int) -> tuple[Path, Path]:
    """People drift over 1920x1080. The tracker is noisy, misses a tenth, and loses identities."""
    random = np.random.default_rng(seed)
    frames, slots = np.divmod(np.arange(length * PEOPLE), PEOPLE)
    turns, ages = np.divmod(frames + random.integers(0, STAY, PEOPLE)[slots], STAY)
    ids = turns * PEOPLE + slots
    starts, speeds, sizes = (
        random.uniform(low, high, (ids.max() + 1, 2))[ids]
        for low, high in np.array(
            [[0, 0, 1850, 930], [-0.5, -0.5, 0.5, 0.5], [45, 110, 75, 170]]
        ).reshape(3, 2, 2)
    )
    boxes = np.column_stack([starts + speeds * ages[:, None], sizes]).round()
    is_person = slots >= 5  # the others are distractors
    labels = [frames + 1, ids + 1, *boxes.T, is_person, np.where(is_person, 1, 7)]
    found = boxes + random.normal(0, 4, boxes.shape)
    results = np.column_stack([frames + 1, 3 * ids + ages * 3 // STAY, found])
    (sequence := folder / "labels/crowd/gt").mkdir(parents=True)
    (sequence.parent / "seqinfo.ini").write_text(f"[Sequence]\nseqLength={length}\n")
    np.savetxt(sequence / "gt.txt", np.column_stack(labels), "%d," * 8 + "1")
    (folder / "results").mkdir()
    line = "%d,%d" + ",%.3f" * 4 + ",1,-1,-1,-1"
    np.savetxt(folder / "results/crowd.txt", results[random.random(len(results)) > 0.1], line)
    return folder / "labels", folder / "results"

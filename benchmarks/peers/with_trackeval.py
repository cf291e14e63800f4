"""TrackEval as installed, less its printing and plots. Run as a script, it is a whole process."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import trackeval
from trackeval.eval import eval_sequence

Scorer = Callable[[], list[float]]  # from the submission's file to the HOTA of each class
QUIET = {"PRINT_CONFIG": False}


def youtube_vis(folder: Path) -> Any:
    folders = {"GT_FOLDER": f"{folder}/gt/", "TRACKERS_FOLDER": f"{folder}/runs/"}
    return trackeval.datasets.YouTubeVIS({**folders, "SPLIT_TO_EVAL": "val", **QUIET})


def kitti_mots(folder: Path) -> Any:
    files = sorted((folder / "gt").glob("*.txt"))
    last_lines = {file.stem: file.read_bytes().rstrip().rpartition(b"\n")[2] for file in files}
    config = {
        "GT_FOLDER": str(folder / "gt"),
        "GT_LOC_FORMAT": "{gt_folder}/{seq}.txt",
        "TRACKERS_FOLDER": str(folder),
        "TRACKERS_TO_EVAL": ["track_rcnn"],
        "TRACKER_SUB_FOLDER": "",
        "SEQ_INFO": {name: int(line.split()[0]) + 1 for name, line in last_lines.items()},
    }
    return trackeval.datasets.KittiMOTS({**config, **QUIET})


def score(dataset: Any) -> list[float]:
    metrics = trackeval.metrics
    families = [metrics.HOTA(), metrics.CLEAR(dict(QUIET)), metrics.Identity(dict(QUIET))]
    names = [family.get_name() for family in families]
    [tracker], classes = dataset.tracker_list, dataset.class_list
    results = {
        sequence: eval_sequence(sequence, dataset, tracker, classes, families, names)
        for sequence in dataset.seq_list
    }
    combined = [
        [
            family.combine_sequences({key: one[category][name] for key, one in results.items()})
            for family, name in zip(families, names, strict=True)
        ]
        for category in classes
    ]
    return [float(hota["HOTA"].mean()) for hota, _, _ in combined]


def load_json(folder: Path, submission: Path) -> Scorer:
    dataset = youtube_vis(folder)

    def scorer() -> list[float]:
        dataset.tracker_data["run"] = json.loads(submission.read_bytes())
        return score(dataset)

    return scorer


def load_kitti(folder: Path) -> Scorer:
    dataset = kitti_mots(folder)
    read = dataset._load_raw_file
    truth = {name: read(None, name, is_gt=True) for name in dataset.seq_list}
    dataset._load_raw_file = lambda tracker, name, is_gt: (
        truth[name] if is_gt else read(tracker, name, is_gt)
    )
    return lambda: score(dataset)


if __name__ == "__main__":
    load = {"json": youtube_vis, "mots": kitti_mots}[sys.argv[1]]
    print(score(load(Path(sys.argv[2]))))

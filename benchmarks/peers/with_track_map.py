"""TrackEval's TrackMAP, without its ranges of size. Run as a script, it is a whole process."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import trackeval
from trackeval.eval import eval_sequence

from benchmarks.peers.with_trackeval import QUIET, youtube_vis


def score(dataset: Any) -> float:
    dataset.global_tid_counter = 1  # from 0, it would let a second track take the first's object
    metric = trackeval.metrics.TrackMAP(
        {"USE_AREA_RANGES": False, "USE_TIME_RANGES": False, **QUIET}
    )
    results = {
        video: eval_sequence(video, dataset, "run", dataset.class_list, [metric], ["AP"])
        for video in dataset.seq_list
    }
    classes = {
        name: metric.combine_sequences({key: one[name]["AP"] for key, one in results.items()})
        for name in dataset.class_list
    }
    return float(metric.combine_classes_class_averaged(classes)["AP_all"].mean())


def load(folder: Path, submission: Path) -> Callable[[], float]:
    dataset = youtube_vis(folder)

    def scorer() -> float:
        dataset.tracker_data["run"] = json.loads(submission.read_bytes())
        return score(dataset)

    return scorer


if __name__ == "__main__":
    print(score(youtube_vis(Path(sys.argv[1]))))

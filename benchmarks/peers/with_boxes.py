"""motrics and TrackEval on MOTChallenge's folders: `PEER LABELS RESULTS`. Prints HOTA."""

import configparser
import sys
from pathlib import Path


def with_motrics(labels: Path, results: Path) -> float:
    import motrics

    from benchmarks.peers.with_motrics import combined_hota

    found = []
    for folder in labels.iterdir():
        truth = motrics.load_motchallenge_gt(folder / "gt/gt.txt")
        tracks = motrics.load_motchallenge(results / f"{folder.name}.txt")
        true_ids, true, ids, boxes = motrics.preprocess_motchallenge(truth, tracks)
        found.append(motrics.evaluate(motrics.Frames(true_ids, true), motrics.Frames(ids, boxes)))
    return combined_hota([one.hota for one in found])


def with_trackeval(labels: Path, results: Path) -> float:
    import trackeval

    from benchmarks.peers.with_trackeval import QUIET, score

    config = {
        "GT_FOLDER": str(labels),
        "TRACKERS_FOLDER": str(results.parent),
        "TRACKERS_TO_EVAL": [results.name],
        "TRACKER_SUB_FOLDER": "",
        "SKIP_SPLIT_FOL": True,
        "SEQ_INFO": {folder.name: _length(folder) for folder in labels.iterdir()},
    }
    return score(trackeval.datasets.MotChallenge2DBox(config | QUIET))[0]


def _length(folder: Path) -> int:
    (info := configparser.ConfigParser()).read(folder / "seqinfo.ini")
    return info.getint("Sequence", "seqLength")


if __name__ == "__main__":
    peer = {"motrics": with_motrics, "TrackEval": with_trackeval}[sys.argv[1]]
    print(peer(*map(Path, sys.argv[2:])))

"""Load or compile every kernel now, so that no submission waits for it later."""

import json

import numpy as np

from evaluator.formats.events.format import EventLabels
from evaluator.formats.events.masks import as_tracks
from evaluator.formats.files import zipped
from evaluator.formats.png.writing import encoded
from evaluator.scoring import evaluate


def warm_up() -> None:
    track = {"video_id": 1, "score": 1, "segmentations": [{"size": [4, 4], "counts": "1 2"}] * 2}
    truth = {
        "videos": [{"id": 1, "height": 4, "width": 4, "length": 2}],
        "categories": [{"id": 1}],
        "annotations": [track],
    }
    # The twin tracks make a tie, which loads SciPy's solvers.
    files = json.dumps(truth).encode(), json.dumps([track, track]).encode()
    evaluate(*files, "mousesis-2025")
    evaluate(*files, "youtube-vis").to_dict()
    pixels = np.array([[1, 255], [1, 1]], np.uint8)
    labels, masks = (zipped([("a/0.png", encoded(one))]) for one in (pixels, np.ones_like(pixels)))
    evaluate(labels, masks, "davis-unsupervised")
    boxes = zipped([("a.txt", b"1,1,0,0,2,2,1,1")])
    evaluate(boxes, boxes)
    ids = np.ones(1, np.uint8)
    as_tracks(ids, EventLabels(ids, np.arange(2)), "1")


if __name__ == "__main__":
    warm_up()

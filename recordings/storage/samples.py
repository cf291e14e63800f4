"""A dataset as one list of frames, which is all that PyTorch's DataLoader asks for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evaluator.support.arrays import Array
from recordings.events.columns import Events
from recordings.events.representations import voxel_grid
from recordings.storage.dataset import Dataset

Sample = dict[str, Any]


class Samples:
    """A dataset's frames as a list. DataLoader can batch those of one frame size.

    A sample has `sequence`, `frame`, `image` (3, height, width), `events` as `representation`
    makes them, and `instances` (height, width). There 0 is the background, n the sequence's nth
    instance, and -1 fills a frame that has no labels.
    """

    def __init__(
        self,
        dataset: Dataset,
        representation: Callable[[Events, tuple[int, int]], Array] = voxel_grid,
        transform: Callable[[Sample], Any] | None = None,
    ) -> None:
        self.dataset, self.representation, self.transform = dataset, representation, transform
        self._starts = np.cumsum([0, *map(len, dataset)])
        for recording in dataset:
            dataset.labels(recording.id)  # read now, so that forked workers share them

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, index: int) -> Any:
        index = range(len(self))[index]
        number = int(self._starts.searchsorted(index, "right")) - 1
        recording, frame = self.dataset.recordings[number], index - int(self._starts[number])
        labels = self.dataset.labels(recording.id)
        instances = np.full(recording.size, 0 if labels else -1, np.int16)
        if labels:
            for instance, mask in labels.in_frame(frame).items():
                instances[mask.window][mask.pixels] = labels.instances.index(instance) + 1
        sample = {
            "sequence": recording.id,
            "frame": frame,
            "image": recording.frame(frame).transpose(2, 0, 1),
            "events": self.representation(recording.events_before(frame), recording.size),
            "instances": instances,
        }
        return self.transform(sample) if self.transform else sample

"""Each object's first mask, from PNG masks that may hold later ones too."""

from pathlib import Path

import numpy as np

from baseline.frames import Untrackable
from evaluator import limits
from evaluator.errors import InvalidInput
from evaluator.formats.files import File, open_files
from evaluator.formats.png.format import PNG
from evaluator.geometry.tracks import decode_rows
from evaluator.manifest import id_key
from recordings import Mask, Recording


def first_masks(path: Path, recording: Recording) -> dict[int, dict[int, Mask]]:
    """By frame and id. PNGs that lie in no folder are for any sequence."""
    with open_files(path, limits.GROUND_TRUTH_BYTES) as files:
        own = [
            File("own" / one.path.relative_to(one.path.parent), one.size, one.read)
            for one in files
            if one.suffix == ".png" and id_key(one.path.parent.name) in ("", id_key(recording.id))
        ]
        if not own:
            raise Untrackable(f"{path} has no first masks for it.")
        contents = PNG.read_truth(own)
    [sequence], tracks = contents.manifest.sequences, decode_rows(contents.sequences["own"]())
    if sequence.size != recording.size:
        raise InvalidInput(
            f"The masks in {path} and the frames of {recording.path} differ in size."
        )
    frames = {id_key(name): number for number, name in enumerate(recording.frame_names)}
    found: dict[int, dict[int, Mask]] = {}
    for mask in np.flatnonzero(tracks.first_masks()):
        assert sequence.frames
        name = sequence.frames[tracks.frames[mask] - sequence.first_frame]
        if id_key(name) not in frames:
            raise InvalidInput(f"{recording.path} has no frame {name}, which has a first mask.")
        track = int(str(tracks.given_ids[tracks.ids[mask]]))
        found.setdefault(frames[id_key(name)], {})[track] = Mask.from_tracks(tracks, int(mask))
    return found

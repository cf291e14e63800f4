"""Frames and events in the MouseSIS layout: reading, representing, importing and simulating."""

import sys

from evaluator.errors import InvalidInput as InvalidInput
from evaluator.support.extras import advice_for

try:
    from recordings.events.columns import Events as Events
    from recordings.events.representations import VoxelGrids as VoxelGrids
    from recordings.events.representations import event_frame as event_frame
    from recordings.events.representations import polarity_counts as polarity_counts
    from recordings.events.representations import time_surface as time_surface
    from recordings.events.representations import values_at as values_at
    from recordings.events.representations import voxel_grid as voxel_grid
    from recordings.rendering.contrast import clahe as clahe
    from recordings.rendering.contrast import equalize as equalize
    from recordings.rendering.reconstruction import E2vidFrames as E2vidFrames
    from recordings.rendering.reconstruction import LeakyIntegrator as LeakyIntegrator
    from recordings.rendering.reconstruction import Reconstruction as Reconstruction
    from recordings.storage.annotations import Annotations as Annotations
    from recordings.storage.dataset import Dataset as Dataset
    from recordings.storage.masks import Mask as Mask
    from recordings.storage.recording import Recording as Recording
    from recordings.storage.samples import Samples as Samples
    from recordings.storage.writer import RecordingWriter as RecordingWriter
except ModuleNotFoundError as error:
    # `python -m recordings` runs this file before its own, and meanwhile argv[0] is "-m".
    if sys.argv[:1] == ["-m"] and (advice := advice_for(error)):
        sys.exit(advice)
    raise

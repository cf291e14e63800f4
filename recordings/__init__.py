"""Frames and events in the MouseSIS layout: reading, representing, importing and simulating."""

from evaluator.errors import InvalidInput
from recordings.events.columns import Events
from recordings.events.representations import (
    VoxelGrids,
    event_frame,
    polarity_counts,
    time_surface,
    values_at,
    voxel_grid,
)
from recordings.rendering.contrast import clahe, equalize
from recordings.rendering.reconstruction import E2vidFrames, LeakyIntegrator, Reconstruction
from recordings.storage.annotations import Annotations
from recordings.storage.dataset import Dataset
from recordings.storage.masks import Mask
from recordings.storage.recording import Recording
from recordings.storage.samples import Samples
from recordings.storage.writer import RecordingWriter

__all__ = [
    "Annotations",
    "Dataset",
    "E2vidFrames",
    "Events",
    "InvalidInput",
    "LeakyIntegrator",
    "Mask",
    "Reconstruction",
    "Recording",
    "RecordingWriter",
    "Samples",
    "VoxelGrids",
    "clahe",
    "equalize",
    "event_frame",
    "polarity_counts",
    "time_surface",
    "values_at",
    "voxel_grid",
]

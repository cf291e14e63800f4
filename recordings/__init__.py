"""Frames and events in the MouseSIS layout: reading, representing, importing and simulating."""

from evaluator.errors import InvalidInput
from recordings.annotations import Annotations
from recordings.contrast import clahe, equalize
from recordings.dataset import Dataset
from recordings.events import Events
from recordings.masks import Mask
from recordings.reconstruction import E2vidFrames, LeakyIntegrator, Reconstruction
from recordings.recording import Recording
from recordings.representations import (
    VoxelGrids,
    event_frame,
    polarity_counts,
    time_surface,
    values_at,
    voxel_grid,
)
from recordings.samples import Samples
from recordings.writer import RecordingWriter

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

"""Other people's files become recordings."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, pairwise
from pathlib import Path

import cv2
import numpy as np

from evaluator import limits
from evaluator.errors import InvalidInput
from evaluator.jit import Array
from recordings import cameras, event_tables, videos
from recordings.annotations import AnnotationWriter
from recordings.dataset import own_annotations
from recordings.events import Events
from recordings.images import image_files, read_image, read_labels
from recordings.masks import Mask
from recordings.progress import counter, progress
from recordings.reconstruction import LeakyIntegrator
from recordings.recording import sequence_id
from recordings.simulation.sensors import EventCamera
from recordings.writer import RecordingWriter

FPS = 30
SECOND = 10**6


def import_camera_file(
    source: Path, out: Path, fps: float | None = None, size: tuple[int, int] | None = None
) -> None:
    """A file with no frames gets `fps` of them a second, reconstructed from its events."""
    with cameras.open_camera_file(source, size) as (size, packets):
        _import_events(source, out, fps, size, ((packet, None) for packet in packets))


def import_event_table(
    source: Path, out: Path, fps: float | None, size: tuple[int, int],
    headers: Mapping[str, str], unit: str,
) -> None:  # fmt: skip
    _import_events(source, out, fps, size, event_tables.read_events(source, headers, unit))


def _import_events(
    source: Path, out: Path, fps: float | None, size: tuple[int, int],
    packets: Iterable[tuple[Events | cameras.Frame, Array | None]],
) -> None:  # fmt: skip
    with (
        RecordingWriter.open(out, size) as writer,
        counter(f"Reading {source.name}", "events") as bar,
    ):
        origin = None
        for packet, instances in packets:
            if origin is None:  # clocks that count from 1970 would not fit 32 bits
                first = packet.time if isinstance(packet, cameras.Frame) else int(packet.t[0])
                origin = (first // SECOND - (first >= SECOND)) * SECOND
            if isinstance(packet, cameras.Frame):
                writer.add_frame(packet.image, packet.time - origin)
            else:
                packet.t -= origin
                writer.add_events(packet, instances)
                bar.update(len(packet))
        bar.close()
        story = f"Imported from {source.name}, with times counted from {origin} µs"
        writer.describe(
            story + ("" if writer.frames else ", and frames made from the events"), origin or 0
        )
        if not writer.frames:
            _add_reconstruction(writer, size, SECOND / (fps or FPS), source)


def _add_reconstruction(
    writer: RecordingWriter, size: tuple[int, int], period: float, source: Path
) -> None:
    events = writer.events()
    if not len(events):
        raise InvalidInput(f"{source} holds no events.")
    start = events.time_of(0)
    frames = int((events.time_of(len(events) - 1) - start) // period) + 1
    if frames > limits.FRAMES:
        raise InvalidInput(
            f"{source} would make {frames:,} frames, over the limit of {limits.FRAMES:,}. "
            "Lower --fps."
        )
    times = start + period * np.arange(frames + 1)
    windows = ((time, events.during(before, time)) for before, time in pairwise(times))
    images = LeakyIntegrator().integrate(windows, size)
    for time, image in zip(progress("Reconstructing", times[1:]), images, strict=True):
        writer.add_frame(image, time)


def import_video(
    source: Path,
    out: Path,
    fps: float | None = None,
    simulate_events: bool = False,
    labels: Path | None = None,
) -> None:
    """From a video or a folder of images. `labels` holds an image of instance ids for each."""
    images, stated, stated_fps = _open_folder(source) if source.is_dir() else _open_video(source)
    first = next(images, None)
    if first is None:
        raise InvalidInput(f"{source} is not a video, or it is damaged.")
    size, period = (len(first), len(first[0])), SECOND / (fps or stated_fps or FPS)
    label_files = image_files(labels) if labels else []
    origin = f"Imported from {source.name}" + ", with simulated events" * simulate_events
    camera = EventCamera(np.random.default_rng(0), _gray(first), 0) if simulate_events else None
    with RecordingWriter.open(out, size, origin) as writer:
        for image in progress(f"Reading {source.name}", chain([first], images), total=stated):
            if camera and writer.frames:
                writer.add_events(camera.watch(_gray(image), writer.frames * period))
            writer.add_frame(image, writer.frames * period)
        if writer.frames < stated - 1:  # some formats only estimate their length
            print(
                f"Warning: {source} states {stated:,} frames, but has only {writer.frames:,}.",
                file=sys.stderr,
            )
        if labels:
            if len(label_files) != writer.frames:
                raise InvalidInput(
                    f"{labels} has {len(label_files)} images for {writer.frames} frames."
                )
            annotations = AnnotationWriter(f"Imported from {labels.name}", category="object")
            masks = (Mask.from_labels(read_labels(path, size)) for path in label_files)
            annotations.add(sequence_id(out), size, masks)
            annotations.write(own_annotations(out))


def _gray(image: Array) -> Array:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def _open_folder(folder: Path) -> tuple[Iterator[Array], int, float]:
    files = image_files(folder)
    height, width, _ = read_image(files[0]).shape
    return (read_image(path, (height, width)) for path in files), len(files), FPS


def _open_video(path: Path) -> tuple[Iterator[Array], int, float]:
    if path.suffix.lower() not in videos.SUFFIXES:
        known = ", ".join(cameras.SUFFIXES + event_tables.SUFFIXES + videos.SUFFIXES)
        raise InvalidInput(f"{path}: the source must be a folder of images, or end in {known}.")
    video = videos.open_video(path)
    stated, fps = video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)
    return videos.frames_of(path, count()), max(int(stated), 0), max(fps, 0)

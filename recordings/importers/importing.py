"""Other people's files become recordings."""

from collections.abc import Iterator
from itertools import chain, count, pairwise
from pathlib import Path

import cv2
import numpy as np

from evaluator import limits
from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings.events.columns import Frame, Source
from recordings.events.ordering import in_order
from recordings.files import videos
from recordings.files.images import open_folder, read_image
from recordings.importers.label_images import LabelImages
from recordings.progress import progress, warn
from recordings.rendering.reconstruction import LeakyIntegrator
from recordings.simulation.sensors import EventCamera
from recordings.storage.annotations import AnnotationWriter
from recordings.storage.layout import own_annotations
from recordings.storage.masks import Mask
from recordings.storage.recording import sequence_id
from recordings.storage.writer import RecordingWriter

FPS = 30
SECOND = 10**6


def import_events(path: Path, source: Source, out: Path, fps: float | None = None) -> None:
    """Writes a recording. With no frames, `fps` a second are reconstructed from the events."""
    packets = iter(source.packets)
    if (first := next(packets, None)) is None:
        raise InvalidInput(f"{path} holds no events.")
    start = first.time if isinstance(first, Frame) else int(first.events.t[0])
    origin = (start // SECOND - (start >= SECOND)) * SECOND  # times since 1970 overflow 32 bits
    (height, width), outside = source.size, 0
    with (
        RecordingWriter.open(out, source.size) as writer,
        progress(f"Reading {path.name}", unit="events") as bar,
    ):
        for packet in in_order(chain([first], packets), path):
            if isinstance(packet, Frame):
                writer.add_frame(packet.image, packet.time - origin)
            else:
                events = packet.events
                events.t -= origin
                x, y = events.x, events.y
                outside += int(np.count_nonzero((x < 0) | (y < 0) | (x >= width) | (y >= height)))
                writer.add_events(events, packet.instances)
                bar.update(len(events))
        bar.close()
        if outside:
            fault = f"{path}: {outside:,} events lie outside {width}x{height}. Check the --size"
            if not source.may_leave_frame:
                raise InvalidInput(f"{fault}, or the size in the file's header.")
            warn(f"{fault}, and which column is x.")
        story = f"Imported from {path.name}, with times counted from {origin} µs"
        writer.describe(
            story + ("" if writer.frames else ", and frames made from the events"), origin
        )
        if not writer.frames:
            _add_reconstruction(writer, source.size, SECOND / (fps or FPS), path)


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
    """Writes a recording of a video or of images. `labels` holds an image of ids for each."""
    if source.is_dir():
        files, size = open_folder(source)
        images: Iterator[Array] = (read_image(path, size) for path in files)
        stated = len(files)
    else:
        video = videos.Reader(source)
        images, size, stated = video.images(count()), video.size, video.stated_length
        fps = fps or video.fps
    period, camera = SECOND / (fps or FPS), None
    label_images = LabelImages(labels, size) if labels else None
    origin = f"Imported from {source.name}" + ", with simulated events" * simulate_events
    with RecordingWriter.open(out, size, origin) as writer:
        for image in progress(f"Reading {source.name}", images, total=stated):
            if simulate_events:
                gray = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
                if camera:
                    writer.add_events(camera.watch(gray, writer.frames * period))
                camera = camera or EventCamera(np.random.default_rng(0), gray, 0)
            writer.add_frame(image, writer.frames * period)
        if labels and label_images:
            if len(label_images.files) != writer.frames:
                raise InvalidInput(
                    f"{labels} has {len(label_images.files)} images for {writer.frames} frames."
                )
            annotations = AnnotationWriter(f"Imported from {labels.name}", "object", Mask.to_coco)
            annotations.add(sequence_id(out), size, label_images.masks(), label_images.categories)
            annotations.write(own_annotations(out))

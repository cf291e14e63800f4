"""Pictures of frames, events and masks, and the files that show them."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from PIL import Image

from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from evaluator.support.colours import track_colour
from recordings.events.representations import event_frame
from recordings.files.atomic import whole_or_nothing
from recordings.storage.annotations import Instance, SequenceMasks
from recordings.storage.masks import Mask
from recordings.storage.recording import Recording

# The codec, its pixels and its options. Browsers play VP9.
CODECS = {
    ".mp4": ("libvpx-vp9", "yuv420p", {"deadline": "realtime", "cpu-used": "8", "crf": "28"}),
    ".avi": ("mjpeg", "yuvj420p", {"qmax": "4"}),
}
WHITE = (255, 255, 255)
GIF_PIXELS = 10**9  # a GIF is held in memory until it is written


def pictures(
    recording: Recording,
    frames: Iterable[int],
    truth: SequenceMasks | None = None,
    predicted: SequenceMasks | None = None,
    events: bool = True,
) -> Iterator[Array]:
    """RGB. The frame with its masks is on the left, and the events before it on the right.

    Predicted masks get the colours, and the truth is then a white outline.
    """
    coloured = predicted or truth
    colours = {
        name: track_colour(n) for n, name in enumerate(coloured.instances if coloured else [])
    }
    for frame in frames:
        picture = recording.frame(frame)
        if coloured:
            fill(picture, coloured.in_frame(frame), colours)
        if truth and predicted:
            for mask in truth.in_frame(frame).values():
                _outline(picture, mask, WHITE)
        if events and len(recording.events):
            signs = np.sign(event_frame(recording.events_before(frame), recording.size))
            gray = np.clip(128 + 128 * signs, 0, 255).astype(np.uint8)
            picture = np.hstack([picture, cv2.cvtColor(gray, cv2.COLOR_GRAY2RGB)])
        yield picture


def save(path: Path, images: Iterator[Array], fps: float, width: int | None = None) -> None:
    """As a video, a GIF, one PNG (the first image) or, with no suffix, a folder of JPEGs."""
    suffix = path.suffix.lower()
    check_name(path)
    width = width or (960 if suffix == ".gif" else None)
    images = (_narrowed(image, width) for image in images)
    if not suffix:
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise InvalidInput(f"{path} is not empty. Name another folder.")
        for number, image in enumerate(images):
            Image.fromarray(image).save(path / f"{number:06d}.jpg", quality=85)
        return
    with whole_or_nothing(path) as partial:
        if suffix == ".png":
            Image.fromarray(next(images)).save(partial)
        elif suffix == ".gif":
            _save_gif(partial, images, fps)
        else:
            _save_video(partial, images, fps)


def check_name(path: Path) -> None:
    if path.suffix.lower() not in (*CODECS, ".gif", ".png", ""):
        raise InvalidInput(f"{path}: name an .mp4, .avi, .gif or .png file, or a folder.")


def _save_gif(path: Path, images: Iterator[Array], fps: float) -> None:
    frames: list[Image.Image] = []
    for image in images:
        frames.append(Image.fromarray(image).quantize())
        if len(frames) * image.size // 3 > GIF_PIXELS:
            raise InvalidInput("That is too much for a GIF. Use --frames, --width or an .mp4 file.")
    milliseconds = max(20, round(1000 / fps, -1))  # browsers slow anything quicker down
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)


def _save_video(path: Path, images: Iterator[Array], fps: float) -> None:
    codec, pixels, options = CODECS[path.suffix.lower()]
    with av.open(str(path), "w") as video:
        stream: Any = video.add_stream(codec, Fraction(fps).limit_denominator(1001), options)
        for number, image in enumerate(images):
            if not number:
                encoder = stream.codec_context
                encoder.height, encoder.width, encoder.pix_fmt = *image.shape[:2], pixels
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        video.mux(stream.encode())


def _narrowed(image: Array, width: int | None) -> Array:
    if not width or image.shape[1] <= width:
        return image
    height = max(1, round(len(image) * width / image.shape[1]))
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def fill[Name: Instance](
    picture: Array, masks: Mapping[Name, Mask], colours: Mapping[Name, tuple[int, ...]]
) -> None:
    text_size = max(0.35, len(picture) / 1000)
    for name, mask in masks.items():
        window = picture[mask.window]
        window[mask.pixels] = 0.65 * window[mask.pixels] + 0.35 * np.array(colours[name])
        _outline(picture, mask, colours[name])
        rows, columns = mask.pixels.nonzero()
        middle = mask.left + int(np.median(columns)), mask.top + int(np.median(rows))
        cv2.putText(picture, str(name), middle, cv2.FONT_HERSHEY_SIMPLEX, text_size, WHITE)


def _outline(picture: Array, mask: Mask, colour: tuple[int, ...]) -> None:
    contours, _ = cv2.findContours(mask.pixels.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    cv2.drawContours(picture, contours, -1, colour, 1, offset=(mask.left, mask.top))

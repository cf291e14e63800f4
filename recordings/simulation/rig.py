"""What a colour camera above an event camera records of the park, and all that labelling needs."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import msgspec
import numpy as np
import yaml

from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings.events.columns import Events
from recordings.events.representations import values_at
from recordings.files.csv_tables import write_rows
from recordings.files.images import write_image
from recordings.files.raw_frames import WHITE, RawFormat
from recordings.progress import progress
from recordings.simulation.park import SUIT_HUES, Park, Viewpoint
from recordings.simulation.sensors import EventCamera
from recordings.storage.writer import write_event_truth

PERIOD, STEP = 25_000, 3_125  # microseconds between frames, and between paintings for events
CLOCK_OFFSET = 1_700_000_000_123_456  # of the colour camera
MATRIX = ((1.9, -0.5, -0.1), (-0.3, 1.5, -0.2), (0.0, -0.6, 2.0))
CORNERS, BOARDS = (9, 6), 13
DROPPED = 0.04  # the share of colour frames


def simulate_rig(folder: Path, frames: int = 80, seed: int = 0, small: bool = False) -> None:
    """Writes a rig's files, and `truth.h5` with the person who caused or stood on each event."""
    if folder.exists() and any(folder.iterdir()):
        raise InvalidInput(f"{folder} is not empty. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    random, scale = np.random.default_rng(seed), 0.5 if small else 1
    raw = RawFormat(
        int(2028 * scale), int(1520 * scale), matrix=MATRIX, red_scale=1.0012, blue_scale=0.9988,
        crop=(int(2000 * scale), int(1500 * scale)),
    )  # fmt: skip
    # People are about 52 pixels tall to the event camera, as in N-MuPeTS.
    event_view = _viewpoint((int(640 * scale), int(768 * scale)), 800 * scale, -0.22, 0, 0, scale)
    colour_view = _viewpoint(raw.crop[::-1], 1780 * scale, -0.12, 0.06, 0.012, scale)
    park = Park(random, np.array([0, 22 * scale, 0]), scale * np.array([7, 5, 0]))
    lamp_on = 3 * PERIOD + random.uniform(0, PERIOD)
    times = PERIOD * (np.arange(frames) + 0.5) + random.normal(0, 300, frames)
    times = times[(random.random(frames) > DROPPED) | (np.arange(frames) < 6)]

    _record_frames(random, folder / "frames.raw", park, colour_view, raw, times, lamp_on)
    caused = _events(random, park, event_view, frames * PERIOD, lamp_on)
    write_event_truth(caused, folder / "truth.h5", folder / "events.h5")
    write_rows(folder / "times.csv", "frame,t", enumerate(CLOCK_OFFSET + times.astype(int)))
    write_rows(folder / "regions.csv", "frame,x,y,width,height", _regions(park, colour_view, times))
    ground = random.uniform([-9, 15, 0], [9, 34, 0], (16, 3)) * scale
    pairs = np.c_[colour_view.project(ground), event_view.project(ground)]
    pairs = pairs[((pairs > 0) & (pairs < [*raw.crop, *event_view.size[::-1]])).all(axis=1)]
    write_rows(
        folder / "ground.csv", "colour_x,colour_y,event_x,event_y", pairs.round().astype(int)
    )
    for name, view in (("colour_boards", colour_view), ("event_boards", event_view)):
        _photograph_boards(random, folder / name, view)
    seconds, everyone = frames * PERIOD / 1e6, "RED ORANGE CYAN BLUE"
    spans = [(0, 0.15, 3, everyone), (0.15, seconds, 1, f"{everyone} WALKING")]  # after the lamp
    header = "recording,start,end,quality,annotations"
    write_rows(folder / "scenarios.csv", header, (("park", *span) for span in spans))
    cue = {"frame": int(times.searchsorted(lamp_on)), "seconds": round(lamp_on / 1e6, 4)}
    take = {"frames": "frames.raw", "times": "times.csv", "events": "events.h5", "cue": cue}
    config = {
        "recordings": {"park": take},
        "raw": msgspec.json.decode(msgspec.json.encode(raw)) | {"stride": raw.row_bytes},
        "suits": {"colours": len(SUIT_HUES), "regions": "regions.csv"},
        "calibration": {
            "corners": list(CORNERS),
            "colour_boards": "colour_boards",
            "event_boards": "event_boards",
            "ground_points": "ground.csv",
        },
        "scenarios": "scenarios.csv",
        "export": {"out": "bundle", "slug": "park", "title": "People in a simulated park"},
    }
    (folder / "config.yaml").write_text(
        yaml.safe_dump(config, sort_keys=False, default_flow_style=None)
    )


def _viewpoint(
    size: tuple[int, int], focal: float, bending: float, above: float, roll: float, scale: float
) -> Viewpoint:
    matrix = np.array([[focal, 0, 0.51 * size[1]], [0, focal, 0.49 * size[0]], [0, 0, 1]])
    rotation = cv2.Rodrigues(np.array([np.pi / 2 + 0.46, roll, roll]))[0]
    lens = np.array([bending, 0.05, 0.001, -0.001])
    return Viewpoint(size, matrix, lens, rotation, np.array([0, 0, 11 * scale + above]))


def _painted(
    park: Park, view: Viewpoint, empty: Array, time: float, lamp_on: float
) -> tuple[Array, Array]:
    """The light at each pixel, and the number of the person there."""
    light, (height, width) = empty.copy(), view.size
    labels = park.paint(view, light, time / 1e6)
    if time >= lamp_on:
        light[height // 20 : height // 12, width // 2 : width // 2 + height // 30] = 1
    return light, labels


def _record_frames(
    random: np.random.Generator, path: Path, park: Park, view: Viewpoint, raw: RawFormat,
    times: Array, lamp_on: float,
) -> None:  # fmt: skip
    empty = park.empty(view)
    with path.open("wb") as file:
        for time in progress("Simulating frames", times):
            light, _ = _painted(park, view, empty, time, lamp_on)
            file.write(_expose(random, light, raw).tobytes())


def _expose(random: np.random.Generator, light: Array, raw: RawFormat) -> Array:
    """A frame's packed rows, from light through the lens and the BGGR mosaic, with noise."""
    (width, height), planes = raw.crop, []
    for plane, scale in zip(cv2.split(light), (raw.red_scale, 1, raw.blue_scale), strict=True):
        zoom = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), 0, scale)
        zoom[:, 2] += (raw.width - width) // 2, (raw.height - height) // 2
        planes.append(cv2.warpAffine(plane, zoom, (raw.width, raw.height)))
    sensed = cv2.transform(cv2.merge(planes), np.linalg.inv(raw.matrix) * (WHITE - raw.black_level))
    mosaic = sensed[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = sensed[::2, ::2, 2], sensed[1::2, 1::2, 0]
    mosaic += random.standard_normal(mosaic.shape, np.float32) * np.sqrt(4 + 0.25 * mosaic.clip(0))
    levels = (mosaic + raw.black_level).round().clip(0, WHITE).astype(np.uint16)
    first, second = levels[:, ::2], levels[:, 1::2]
    packed = np.dstack([first >> 4, second >> 4, (second & 15) << 4 | first & 15]).astype(np.uint8)
    return np.pad(packed.reshape(raw.height, -1), [(0, 0), (0, raw.row_bytes - raw.width * 3 // 2)])


def _events(
    random: np.random.Generator, park: Park, view: Viewpoint, end: int, lamp_on: float
) -> Iterator[tuple[Events, Array]]:
    empty = park.empty(view).mean(axis=2)
    light, before = _painted(park, view, empty, 0, lamp_on)
    camera = EventCamera(random, 255 * light, 0, noise=3)
    for time in progress("Simulating events", range(STEP, end + 1, STEP), "steps"):
        light, labels = _painted(park, view, empty, time, lamp_on)
        events = camera.watch(255 * light, time)
        events = events[values_at(events, np.ones(view.size, np.uint8)) > 0]
        yield events, values_at(events, np.where(labels, labels, before))
        before = labels


def _regions(park: Park, view: Viewpoint, times: Array) -> Iterable[tuple[int, ...]]:
    """A region on each trunk that nobody hides, in three frames."""
    for frame in (0, len(times) // 2, len(times) - 1):
        labels = park.paint(view, np.zeros(view.size, np.float32), times[frame] / 1e6)
        for person in range(len(SUIT_HUES)):
            trunk = park.limbs(person, times[frame] / 1e6)[0][0].mean(axis=0)
            x, y = view.project(trunk)[0].astype(int) - 5
            if (labels[y : y + 10, x : x + 10] == person + 1).all():
                yield frame, x, y, 10, 10


def _photograph_boards(random: np.random.Generator, folder: Path, view: Viewpoint) -> None:
    """Writes grey images of a chessboard, as an event camera gives or reconstructs them."""
    squares = np.indices((CORNERS[1] + 1, CORNERS[0] + 1)).sum(axis=0) % 2
    board = np.kron(np.pad(20 + 210 * squares, 20, constant_values=230), np.ones((16, 16)))
    folder.mkdir()
    for number in range(BOARDS):
        row, column = (
            np.array([0.19 + 0.31 * (number // 4 % 3), 0.19 + 0.207 * (number % 4)]) * view.size
        )
        turn = cv2.Rodrigues(random.uniform(-0.45, 0.45, 3) * [1, 1, 0.3])[0]
        right, down, _ = turn @ view.rotation * 0.0019 * view.size[1] / view.matrix[0, 0]
        centre = view.position + view.rays[int(row), int(column)]
        corner = centre - (right * board.shape[1] + down * board.shape[0]) / 2
        image = view.look_at(board.astype(np.float32), corner, right, down)
        image = cv2.GaussianBlur(image, (0, 0), 0.7)
        write_image(folder / f"{number:02d}.png", image.round().astype(np.uint8))

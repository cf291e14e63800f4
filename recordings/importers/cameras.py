"""The files of event cameras, Prophesee RAW and AEDAT4, as Faery decodes them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from evaluator.errors import InvalidInput, shown
from evaluator.support.arrays import Array
from recordings.events.columns import Batch, Events, Frame, Source
from recordings.files.kinds import it_is

EVT2_PERIOD = 2**34  # microseconds
# Older RAW files state no size, but their plugin's name tells the sensor.
SENSORS = {rb"gen1": (240, 304), rb"gen3": (480, 640), rb"gen4|imx636": (720, 1280)}


@contextmanager
def open_camera_file(path: Path, size: tuple[int, int] | None) -> Iterator[Source]:
    """Opens a RAW or AEDAT4 file. `size` serves if it states none."""
    import faery  # the extra `cameras`

    try:
        if path.suffix.lower() == ".raw":
            size = size or _size_by_sensor(path)
            with faery.evt.Decoder(path, size and size[::-1], None) as raw:
                packets = (packet["events"] for packet in raw if "events" in packet)
                yield Source(raw.dimensions[::-1], _raw_batches(packets))
        else:
            with faery.aedat.Decoder(path) as aedat:
                tracks = [track for track in aedat.tracks() if track.data_type == "events"]
                if not tracks or not tracks[0].dimensions:
                    raise InvalidInput(f"{path} holds no events.")
                yield Source(tracks[0].dimensions[::-1], _aedat_packets(aedat, tracks[0]))
    except BaseException as error:
        # A panic in Faery's Rust is not an Exception, and its class cannot be imported.
        if type(error).__name__ not in ("RuntimeError", "PanicException"):
            raise
        is_about_size = re.search("no size|[xy] overflow", str(error))
        hint = (
            "Give the sensor's --size, such as 640x480"
            if is_about_size
            else "It may be damaged, cut short, or in a format that Faery lacks, such as EVT 2.1"
        )
        raise InvalidInput(
            f"{path} cannot be decoded ({shown(error, 200)}).{it_is(path)} {hint}."
        ) from None


def _size_by_sensor(path: Path) -> tuple[int, int] | None:
    with path.open("rb") as file:
        header = file.read(4096)
    for name, size in SENSORS.items():
        if re.search(rb"% plugin_name \S*(?:" + name + rb")", header):
            return size
    return None


def _raw_batches(packets: Iterator[Array]) -> Iterator[Batch]:
    """A RAW file's events, less the wraps that Faery sees in any fall of EVT 2.0's time."""
    last = None
    for batch in map(_events, filter(len, packets)):
        t = batch.events.t
        steps = np.diff(t, prepend=t[0] if last is None else last)
        t -= EVT2_PERIOD * ((steps + EVT2_PERIOD // 2) // EVT2_PERIOD).cumsum()
        last = t[-1]
        yield batch


def _aedat_packets(decoder: Any, events: Any) -> Iterator[Batch | Frame]:
    """An AEDAT4 file's events and frames. Of several cameras, only the first is read."""
    frames = [
        track.id
        for track in decoder.tracks()
        if track.data_type == "frame" and track.dimensions == events.dimensions
    ]
    for track, packet in decoder:
        if isinstance(packet, np.ndarray):
            if track.id == events.id and len(packet):
                yield _events(packet)
        elif track.id in frames[:1]:
            image = packet.pixels >> 8 if packet.pixels.itemsize == 2 else packet.pixels
            image = image[..., :3] if image.ndim == 3 else image
            yield Frame(image.astype(np.uint8), packet.exposure_start_t or packet.t)


def _events(packet: Array) -> Batch:
    return Batch(Events(packet["x"], packet["y"], packet["t"], packet["on"]))

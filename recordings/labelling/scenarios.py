"""A CSV cuts recordings into sequences, and says what happens in them."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import msgspec
from PIL import ImageColor

from evaluator.errors import InvalidInput, listed, shown
from recordings.files.csv_tables import read_rows

Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Quality = Annotated[int, msgspec.Meta(ge=1, le=3)]


class Span(msgspec.Struct):
    """A row. With a quality it is a sequence, and without it annotates a part of some."""

    recording: str
    start: Seconds  # since the recording's first event
    end: Seconds
    quality: Quality | None = None
    annotations: str = ""

    def __post_init__(self) -> None:
        if self.end <= self.start:
            raise ValueError("`end` must come after `start`")

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(re.findall(r"[^\s,;|+]+", self.annotations.upper())))


@dataclass(frozen=True)
class Sequence:
    id: str
    recording: str
    start: float
    end: float
    quality: int
    spans: dict[int, Span]  # by line: all that overlap it, its own too

    @property
    def annotations(self) -> list[str]:
        return list(dict.fromkeys(word for span in self.spans.values() for word in span.words))

    @property
    def tags(self) -> list[str]:
        """Its quality and scenarios. Colours would tell how many people the labels hold."""
        scenarios = [word.lower() for word in self.annotations if not is_colour(word)]
        return [f"quality {self.quality}", *scenarios]


def is_colour(annotation: str) -> bool:
    return annotation.lower() in ImageColor.colormap.keys() - {"snow"}


def read_sequences(path: Path) -> list[Sequence]:
    """A table's sequences. An id is the recording's name and a count in order of time."""
    by_recording: dict[str, dict[int, Span]] = {}
    for line, span in read_rows(path, Span).items():
        by_recording.setdefault(span.recording.casefold(), {})[line] = span
    sequences = []
    for recording, spans in by_recording.items():
        rows = sorted((span.start, span.end, line) for line, span in spans.items() if span.quality)
        for (_, end, line), (start, _, later) in pairwise(rows):
            if start < end:
                raise InvalidInput(
                    f"{path}, lines {line} and {later}: two sequences of {shown(recording)} "
                    "overlap. Leave the quality empty in a row that only annotates."
                )
        for number, (start, end, line) in enumerate(rows, 1):
            own = {n: span for n, span in spans.items() if span.start < end and start < span.end}
            name, quality = f"{recording}-{number:03d}", spans[line].quality or 1
            sequences.append(Sequence(name, recording, start, end, quality, own))
    used = {line for sequence in sequences for line in sequence.spans}
    if unused := sorted(line for spans in by_recording.values() for line in spans.keys() - used):
        raise InvalidInput(
            f"{path}, line {listed(unused)}: it lies in no sequence. Check its recording and "
            "times, or give it a `quality` from 1 to 3."
        )
    return sequences

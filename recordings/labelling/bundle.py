"""Labelled sequences become a challenge, with recordings that tell nothing of them."""

import zipfile
from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path

import yaml

from recordings.events.representations import values_at
from recordings.labelling.config import Export
from recordings.labelling.mapping import grown
from recordings.labelling.scenarios import Sequence
from recordings.labelling.takes import Window
from recordings.rendering.reconstruction import LeakyIntegrator
from recordings.storage.annotations import AnnotationWriter
from recordings.storage.masks import Mask
from recordings.storage.writer import RecordingWriter, write_event_truth

DESCRIPTION = "Labelled automatically, by the colours of suits"


class Bundle:
    def __init__(self, folder: Path, export: Export, size: tuple[int, int], grow: int) -> None:
        self._folder, self._export, self._size, self._grow = folder, export, size, grow
        self._annotations = AnnotationWriter(DESCRIPTION, category="person")
        self._tags: dict[str, list[str]] = {}

    def add(self, sequence: Sequence, windows: Iterable[Window]) -> None:
        self._tags[sequence.id] = sequence.tags
        public = self._folder / f"{sequence.id}.h5"
        if self._export.labels == "masks":
            self._annotations.add(sequence.id, self._size, self._masks(windows, public))
        else:
            (self._folder / "labels").mkdir(exist_ok=True)
            parts = ((w.events, values_at(w.events, grown(w.labels, self._grow))) for w in windows)
            write_event_truth(parts, self._folder / "labels" / public.name, public)
        with zipfile.ZipFile(self._folder / "recordings.zip", "a") as archive:
            archive.write(public, public.name)
        public.unlink()

    def finish(self) -> None:
        labels = "labels.json" if self._export.labels == "masks" else "labels"
        if self._export.labels == "masks":
            self._annotations.write(self._folder / labels)
        challenge = {
            "slug": self._export.slug,
            "title": self._export.title,
            "draft": True,
            "description": f"{DESCRIPTION}.",
            "downloads": [{"title": "Recordings", "file": "recordings.zip"}],
            "phases": [
                {"slug": "test", "title": "Test", "ground_truth": labels, "tags": self._tags}
            ],
        }
        text = yaml.safe_dump(
            challenge, sort_keys=False, allow_unicode=True, default_flow_style=None
        )
        (self._folder / "challenge.yaml").write_text(text, "utf-8")

    def _masks(self, windows: Iterable[Window], public: Path) -> Iterator[dict[int, Mask]]:
        """Each window's masks. Frames are made from events, as colours would give labels away."""
        own, shared = tee(windows)
        images = LeakyIntegrator().integrate(((one.end, one.events) for one in shared), self._size)
        with RecordingWriter.open(public, self._size, "Frames made from the events") as writer:
            for window, image in zip(own, images, strict=True):
                writer.add_events(window.events)
                writer.add_frame(image, window.end)
                yield Mask.from_labels(window.labels)

"""A folder of recordings, their splits, and their annotations."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from evaluator.errors import InvalidInput, listed
from evaluator.formats.files import is_hidden
from evaluator.manifest import Manifest, Sequence, id_key
from recordings.progress import warn
from recordings.storage import hdf5, layout
from recordings.storage.annotations import Annotations, SequenceMasks
from recordings.storage.clips import clips_in
from recordings.storage.layout import SPLITS, annotation_paths
from recordings.storage.recording import Recording

# The first of these that holds recordings counts.
PLACES = (["top/*/*"], ["top/*"], [f"{split}/*" for split in SPLITS], ["*"], ["*/*"])


class Dataset:
    """A dataset folder, a folder in one, or an HDF5 file. `split` and `sequences` keep a part.

    With `takes_clips`, it may also be a video, a folder of images, or a folder of such.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        split: str | None = None,
        sequences: Iterable[str | int] | None = None,
        takes_clips: bool = False,
    ) -> None:
        self.path = Path(path)
        self.recordings = _find(self.path, takes_clips)
        self._listed_splits: dict[Path, dict[str, str]] = {}
        self._searched: set[Path] = set()
        self._needs_splits = bool(split)
        if split:
            splits = self.splits
            self.recordings = [one for one in self if self.split_of(one) == split.lower()]
            if not self.recordings:
                raise InvalidInput(
                    f"{path} has no split `{split}`. It has {listed(splits) or 'none'}."
                )
        self._by_id = {id_key(one.id): one for one in self}
        for one in self:
            if (twin := self._by_id[id_key(one.id)]) is not one:
                raise InvalidInput(f"{one.path} and {twin.path} are both sequence {one.id}.")
        if sequences is not None:
            self.recordings = list(dict.fromkeys(map(self.__getitem__, sequences)))
            self._by_id = {id_key(one.id): one for one in self}
        self._annotations: dict[Path, Annotations] = {}

    def __len__(self) -> int:
        return len(self.recordings)

    def __iter__(self) -> Iterator[Recording]:
        return iter(self.recordings)

    def __getitem__(self, sequence: str | int) -> Recording:
        """A recording by its sequence id, in any spelling."""
        if id_key(sequence) not in self._by_id:
            known = listed(one.id for one in self)
            raise InvalidInput(f"{self.path} has no sequence {sequence}. It has {known}.")
        return self._by_id[id_key(sequence)]

    @property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.split_of, self))))

    def split_of(self, recording: Recording) -> str | None:
        """A recording's split: by its folder or, where all lie in one, by dataset_info.csv."""
        if split := layout.split_by_folder(recording):
            return split
        if (root := layout.root_of(recording)) not in self._listed_splits:
            try:
                self._read_split_table(root)
            except InvalidInput as error:
                if self._needs_splits:
                    raise
                warn(f"the splits are unknown. {error}")
        return self._listed_splits[root].get(id_key(recording.id)) or None

    @property
    def manifest(self) -> Manifest:
        """What a submission for these recordings must fit."""
        sequences = tuple(Sequence(one.id, len(one), one.size) for one in self)
        return Manifest("json", "standard", sequences, {"1": "mouse"})

    def annotations(self, sequence: str | int) -> Annotations | None:
        """The file that holds a sequence's labels, if there is one."""
        for path in filter(Path.is_file, annotation_paths(self[sequence])):
            annotations = self._annotations.setdefault(path, Annotations(path))
            if sequence in annotations:
                return annotations
        self._warn_of_stray_labels(self[sequence])
        return None

    def labels(self, sequence: str | int) -> SequenceMasks | None:
        annotations = self.annotations(sequence)
        return annotations.of(self[sequence]) if annotations else None

    def _read_split_table(self, root: Path) -> None:
        self._listed_splits[root] = {}
        if not (table := root / "dataset_info.csv").is_file():
            return
        self._listed_splits[root] = layout.read_splits(table)
        own = (one for one in self if layout.root_of(one) == root)
        if lost := [one.id for one in own if self.split_of(one) not in SPLITS]:
            warn(f"{table} puts these sequences in none of {listed(SPLITS)}: {listed(lost)}.")

    def _warn_of_stray_labels(self, recording: Recording) -> None:
        own = layout.own_annotations(layout.folder_of(recording) / recording.path.name)
        if own in self._annotations and own not in self._searched:
            known = listed(one.id for one in self._annotations[own].manifest.sequences)
            warn(f"{own} has no sequence {recording.id}, only {known}. Correct the video's `id`.")
        if own.parent not in self._searched and (strays := layout.stray_labels(recording)):
            root = layout.root_of(recording)
            warn(
                f"sequence {recording.id} has no labels, and what looks like them is not read: "
                f"{listed(path.relative_to(root) for path in strays)}. Name the file "
                f"annotations.json or SPLIT_annotations.json, in {root}."
            )
        self._searched |= {own, own.parent}


def _find(path: Path, takes_clips: bool) -> list[Recording]:
    if not path.exists():
        raise InvalidInput(f"{path}: no such file or folder.")
    for place in PLACES if path.is_dir() else ():
        if files := [
            file
            for file in sorted(file for pattern in place for file in path.glob(pattern))
            if file.suffix.lower() in hdf5.SUFFIXES and not is_hidden(file.relative_to(path))
        ]:
            return list(map(Recording, files))
    if takes_clips and (clips := clips_in(path)):
        return clips
    if not path.is_dir():
        return [Recording(path)]
    others = " Nor does it hold videos, images, or folders of images." * takes_clips
    raise InvalidInput(f"{path} holds no recordings. They lie at top/SPLIT/seqNN.h5.{others}")

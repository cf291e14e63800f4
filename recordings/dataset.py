"""A folder of recordings, their splits, and their annotations."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from evaluator.errors import InvalidInput, listed
from evaluator.files import is_litter
from evaluator.manifest import Manifest, Sequence, id_key
from recordings import hdf5
from recordings.annotations import Annotations, SequenceMasks
from recordings.recording import Recording

SPLITS = ("train", "val", "test")
# The first of these that holds recordings counts.
PLACES = (["top/*/*"], ["top/*"], [f"{split}/*" for split in SPLITS], ["*"], ["*/*"])


class Dataset:
    """A dataset folder, a folder in one, or an HDF5 file. `split` and `sequences` keep a part."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        split: str | None = None,
        sequences: Iterable[str | int] | None = None,
    ) -> None:
        self.path = Path(path)
        self.recordings = [Recording(file) for file in _find_files(self.path)]
        if split:
            splits = self.splits
            self.recordings = [one for one in self if split_of(one) == split.lower()]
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
        """By sequence id, in any spelling."""
        if id_key(sequence) not in self._by_id:
            known = listed(one.id for one in self)
            raise InvalidInput(f"{self.path} has no sequence {sequence}. It has {known}.")
        return self._by_id[id_key(sequence)]

    @property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(split_of, self))))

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
        return None

    def labels(self, sequence: str | int) -> SequenceMasks | None:
        annotations = self.annotations(sequence)
        return annotations.of(self[sequence]) if annotations else None


def split_of(recording: Recording) -> str | None:
    folder = _folder_of(recording).name.lower()
    return folder if folder in SPLITS else None


def own_annotations(file: Path) -> Path:
    """Where the labels of a file outside any dataset lie."""
    return file.with_name(f"{file.stem}_annotations.json")


def _folder_of(recording: Recording) -> Path:
    return Path(os.path.abspath(recording.path)).parent  # noqa: PTH100 (links must stay links)


def _find_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InvalidInput(f"{path}: no such file or folder.")
    if not path.is_dir():
        return [path]
    for place in PLACES:
        if files := [
            file
            for file in sorted(file for pattern in place for file in path.glob(pattern))
            if file.suffix.lower() in hdf5.SUFFIXES and not is_litter(file.relative_to(path))
        ]:
            return files
    raise InvalidInput(f"{path} holds no recordings. They lie at top/SPLIT/seqNN.h5.")


def annotation_paths(recording: Recording) -> Iterator[Path]:
    yield own_annotations(recording.path)
    root, split = _folder_of(recording), split_of(recording)
    if split:
        root = root.parent
    if root.name == "top":
        root = root.parent
    for name in [split] if split else SPLITS:
        yield root / f"{name}_annotations.json"
    yield root / "annotations.json"

"""What the files around a recording say of it: its split, and where its labels lie."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from evaluator.errors import InvalidInput, shown
from evaluator.formats.files import is_hidden
from evaluator.manifest import id_key
from recordings.files.csv_tables import read_rows
from recordings.storage import hdf5
from recordings.storage.recording import Recording, sequence_id

SPLITS = ("train", "val", "test")
SPLIT_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
LABEL_NAMES = ("annotations.json", "annotation.json")
NEAR_NAME = re.compile(r"(an+ot|label|ground.?truth|(?<![a-z])gt(?![a-z])).*\.json|^annotations?$")


class InfoRow(msgspec.Struct):
    sample_id: str
    split: str = ""


def folder_of(recording: Recording) -> Path:
    return Path(os.path.abspath(recording.path)).parent  # noqa: PTH100 (links must stay links)


def split_by_folder(recording: Recording) -> str | None:
    folder = folder_of(recording).name.lower()
    return folder if folder in SPLITS else None


def root_of(recording: Recording) -> Path:
    root = folder_of(recording).parent if split_by_folder(recording) else folder_of(recording)
    return root.parent if root.name == "top" else root


def read_splits(table: Path) -> dict[str, str]:
    """The splits of a dataset_info.csv, by the `id_key` of each sequence."""
    splits: dict[str, str] = {}
    for line, row in read_rows(table, InfoRow).items():
        split = SPLIT_SPELLINGS.get(row.split.lower(), row.split.lower())
        if splits.setdefault(id_key(sequence_id(Path(row.sample_id))), split) != split:
            raise InvalidInput(
                f"{table}, line {line}: sequence {shown(row.sample_id)} is in two splits. Keep one."
            )
    return splits


def own_annotations(file: Path) -> Path:
    """Where the labels of a file outside any dataset lie."""
    return file.with_name(f"{file.stem}_annotations.json")


def annotation_paths(recording: Recording) -> Iterator[Path]:
    root, split = root_of(recording), split_by_folder(recording)
    for name in LABEL_NAMES:
        yield folder_of(recording) / f"{recording.path.stem}_{name}"
    for prefix in [*(f"{one}_" for one in ([split] if split else SPLITS)), ""]:
        for name in LABEL_NAMES:
            yield root / f"{prefix}{name}"


def stray_labels(recording: Recording) -> list[Path]:
    """What looks like labels, from the recording's folder up to the root, and is never read."""
    folder, root = folder_of(recording), root_of(recording)
    strays = []
    for place in (one for one in (folder, *folder.parents) if one.is_relative_to(root)):
        paths = sorted(place.glob("*"))
        prefixes = [f"{path.stem}_" for path in paths if path.suffix.lower() in hdf5.SUFFIXES]
        prefixes += ["", *(f"{split}_" for split in SPLITS)] if place == root else []
        read = {prefix + name for prefix in prefixes for name in LABEL_NAMES}
        near = (path for path in paths if NEAR_NAME.search(path.name.lower()))
        strays += [one for one in near if one.name not in read and not is_hidden(Path(one.name))]
    return strays

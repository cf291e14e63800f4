"""The files of a bundle. Nothing outside its folder can be reached through here."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.core.files import File

from evaluator import limits
from evaluator.errors import listed, shown

MANIFEST = "challenge.yaml"
LABEL_SUFFIXES = (".txt", ".ini", ".json")


class InvalidBundle(Exception):
    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


@contextmanager
def bundle_folder(source: Path | IO[bytes]) -> Iterator[Path]:
    """The folder that holds challenge.yaml, given as that file, a folder or a zip."""
    if isinstance(source, Path) and source.is_file() and source.name == MANIFEST:
        source = source.parent
    if isinstance(source, Path) and source.is_dir():
        yield _root(source)
        return
    with tempfile.TemporaryDirectory() as folder:
        _extract(source, folder)
        yield _root(Path(folder))


def _extract(source: Path | IO[bytes], folder: str) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            entries = archive.infolist()
            if sum(entry.file_size for entry in entries) > 2 * limits.GROUND_TRUTH_BYTES:
                raise InvalidBundle("The bundle unpacks to more than the limit of 4 GiB.")
            if any(entry.compress_type not in (0, zipfile.ZIP_DEFLATED) for entry in entries):
                raise InvalidBundle("The bundle must be an ordinary zip (deflate).")
            archive.extractall(folder)  # drops `..` and roots from names, and makes no links
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InvalidBundle(f"Cannot read the bundle as a folder or a zip: {error}.") from None


def _root(folder: Path) -> Path:
    if (folder / MANIFEST).is_file():
        return folder.resolve()
    found = [path.parent for path in folder.rglob(MANIFEST) if "__MACOSX" not in path.parts]
    if len(found) != 1:
        names = listed(path.relative_to(folder) for path in found)
        raise InvalidBundle(f"A bundle has one {MANIFEST}, but found {names or 'none'}.")
    return found[0].resolve()


def inside(root: Path, name: str | Path) -> Path:
    path = None if "\0" in str(name) else (root / name).resolve()
    if path is None or not path.is_relative_to(root):
        raise InvalidBundle(f"{shown(name, 200)} lies outside the bundle. Copy it in.")
    if not path.exists():
        raise InvalidBundle(f"{shown(name, 200)} is missing from the bundle.")
    return path


def open_labels(root: Path, name: str) -> "File[Any]":
    """A folder becomes a zip that has the same bytes each time, so a change can be told."""
    path = inside(root, name)
    if not path.is_dir():
        return File(path.open("rb"), path.name)
    packed = tempfile.TemporaryFile()  # noqa: SIM115
    with zipfile.ZipFile(packed, "w") as archive:
        for file in sorted(path.rglob("*")):
            if file.is_file() and (file.suffix.lower() in LABEL_SUFFIXES or "seqmap" in file.name):
                entry = zipfile.ZipInfo(file.relative_to(path.parent).as_posix())
                content = inside(root, file.relative_to(root)).read_bytes()
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    packed.seek(0)
    return File(packed, f"{path.name}.zip")

"""The files of a bundle. Nothing outside its folder can be reached through here."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files import File

from evaluator import limits
from evaluator.errors import InvalidInput, listed, shown
from evaluator.formats.files import DAMAGE, open_zip
from evaluator.formats.packing import pack

MANIFEST = "challenge.yaml"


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
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        _extract(source, folder)
        yield _root(Path(folder))


def _extract(source: Path | IO[bytes], folder: str) -> None:
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as stream:
            archive = open_zip(stream, "The bundle", 2 * limits.GROUND_TRUTH_BYTES)
            archive.extractall(folder)  # drops `..` and roots from names, and makes no links
    except (OSError, InvalidInput, *DAMAGE) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG):
            raise
        raise InvalidBundle(f"Cannot read the bundle as a folder or a zip: {error}") from None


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
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        raise InvalidBundle(f"{shown(name, 200)} is missing from the bundle.")
    return path


def open_file(root: Path, name: str, suffixes: tuple[str, ...]) -> File[Any]:
    """A folder becomes a zip of its files with these suffixes."""
    path = inside(root, name)
    if not path.is_dir():
        return File(path.open("rb"), path.name)
    for file in path.rglob("*"):
        inside(root, file.relative_to(root))
    packed = tempfile.TemporaryFile()  # noqa: SIM115
    return File(packed, pack(path, packed, suffixes))

"""Packing a file or a folder for the way."""

import gzip
import re
import shutil
from pathlib import Path
from typing import IO

from evaluator import limits
from evaluator.formats import format_of, submission_format
from evaluator.formats.files import open_files, packing_of, write_zip
from evaluator.manifest import Manifest


def submission_suffixes(path: Path, manifest: Manifest) -> tuple[str, ...]:
    """Those of the files in a folder that belong to the submission."""
    if not path.is_dir():
        return ()
    with open_files(path, limits.SUBMISSION_BYTES) as files:
        return submission_format(files, manifest).submission_suffixes


def pack(path: Path, packed: IO[bytes], suffixes: tuple[str, ...] = ()) -> str:
    """Writes a folder as a zip and a plain file as gzip, and returns a name for the result.

    Of a folder it takes the files with `suffixes`, by default those of a ground truth.
    The same content gives the same bytes each time.
    """
    if path.is_dir():
        with open_files(path, limits.GROUND_TRUTH_BYTES) as files:
            if suffixes:
                kept = [one for one in files if one.suffix in suffixes]
            else:
                wanted = re.compile(format_of(files).truth_files, re.IGNORECASE)
                kept = [one for one in files if wanted.search(one.path.name)]
            write_zip(((str(one.path), one.read()) for one in kept), packed)
        name = f"{path.resolve().name}.zip"
    else:
        with path.open("rb") as source:
            name = path.name if packing_of(source) else f"{path.name}.gz"
            if name == path.name:
                shutil.copyfileobj(source, packed)
            else:
                with gzip.GzipFile("", "wb", 3, packed, mtime=0) as target:
                    shutil.copyfileobj(source, target)
    packed.seek(0)
    return name

"""Packing files for the way, and recognizing the same content in any packing."""

import gzip
import hashlib
import shutil
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from evaluator import formats, limits
from evaluator.errors import InvalidInput
from evaluator.formats.events.format import TRUTH_SUFFIXES
from evaluator.formats.files import (
    DAMAGE,
    GZIP_MAGIC,
    ZIP_MAGIC,
    is_litter,
    open_files,
    open_zip,
    sequence_name,
)
from evaluator.manifest import id_key

MASK_SUFFIXES = (".txt", ".ini", ".json")


def pack(path: Path, packed: IO[bytes], suffixes: tuple[str, ...] = ()) -> str:
    """Writes a folder as a zip and a plain file as gzip, and returns a name for the result.

    Of a folder it takes the files with `suffixes`, by default those of masks or event labels.
    The same content gives the same bytes each time.
    """
    path = path.resolve() if path.is_dir() else path
    if path.is_dir():
        with (
            open_files(path, limits.GROUND_TRUTH_BYTES) as files,
            zipfile.ZipFile(packed, "w") as archive,
        ):
            if not suffixes:
                suffixes = TRUTH_SUFFIXES if formats.is_event_labels(files) else MASK_SUFFIXES
            for file in files:
                if file.suffix in suffixes or "seqmap" in file.path.name.lower():
                    entry = zipfile.ZipInfo(str(file.path))
                    archive.writestr(entry, file.read(), zipfile.ZIP_DEFLATED)
        suffix = ".zip"
    else:
        with path.open("rb") as source:
            is_packed = source.peek(4).startswith((GZIP_MAGIC, *ZIP_MAGIC))
            if is_packed:
                shutil.copyfileobj(source, packed)
            else:
                with gzip.GzipFile("", "wb", 3, packed, mtime=0) as target:
                    shutil.copyfileobj(source, target)
        suffix = "" if is_packed else ".gz"
    packed.seek(0)
    return path.name + suffix


def content_digest(stream: IO[bytes], name: str) -> str:
    """MOTS files and arrays count with their sequence's name."""
    parts = sorted(
        digest + (id_key(sequence_name(path)) if path.suffix.lower() in (".txt", ".npy") else "")
        for path, digest in member_digests(stream, name, limits.SUBMISSION_BYTES)
    )
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()


def member_digests(
    stream: IO[bytes], name: str, limit: int = sys.maxsize
) -> list[tuple[PurePosixPath, str]]:
    """Streams the content, so memory stays flat. A zip that is damaged, or unpacks to more than
    `limit` bytes, counts as a plain file.
    """
    try:
        return [(path, _digest(content)) for path, content in _members(stream, name, limit)]
    except (InvalidInput, *DAMAGE):
        stream.seek(0)
        return [(PurePosixPath(name), _digest(stream))]


def _members(
    stream: IO[bytes], name: str, limit: int
) -> Iterator[tuple[PurePosixPath, IO[bytes] | gzip.GzipFile]]:
    stream.seek(0)
    magic = stream.read(4)
    stream.seek(0)
    if magic.startswith(ZIP_MAGIC):
        archive = open_zip(stream, name, limit)
        for entry in archive.infolist():
            if entry.file_size and not is_litter(path := PurePosixPath(entry.filename)):
                yield path, archive.open(entry)
    elif magic.startswith(GZIP_MAGIC):
        yield PurePosixPath(name.removesuffix(".gz")), gzip.GzipFile(fileobj=stream, mode="rb")
    else:
        yield PurePosixPath(name), stream


def _digest(content: IO[bytes] | gzip.GzipFile) -> str:
    digest = hashlib.sha256()
    while content.tell() <= limits.SUBMISSION_BYTES and (chunk := content.read(2**20)):
        digest.update(chunk)
    return digest.hexdigest()

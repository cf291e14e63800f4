"""Recognizing the same content in any packing."""

import gzip
import hashlib
import sys
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

from evaluator import limits
from evaluator.errors import InvalidInput
from evaluator.formats import FORMATS
from evaluator.formats.files import DAMAGE, open_zip, packing_of, zip_members
from evaluator.manifest import id_key


def content_digest(stream: IO[bytes], name: str) -> str:
    """A hash of a submission. A file that is named after its sequence counts with that name."""
    named = {one.named_suffix: one.named for one in FORMATS.values() if one.named_suffix}
    parts = sorted(
        digest + (id_key(named[path.suffix.lower()](path)) if path.suffix.lower() in named else "")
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
    if (packing := packing_of(stream)) == "zip":
        archive = open_zip(stream, name, limit)
        for path, entry in zip_members(archive):
            if entry.file_size:
                yield path, archive.open(entry)
    elif packing:
        yield PurePosixPath(name.removesuffix(".gz")), gzip.GzipFile(fileobj=stream, mode="rb")
    else:
        yield PurePosixPath(name), stream


def _digest(content: IO[bytes] | gzip.GzipFile) -> str:
    digest = hashlib.sha256()
    while content.tell() <= limits.SUBMISSION_BYTES and (chunk := content.read(2**20)):
        digest.update(chunk)
    return digest.hexdigest()

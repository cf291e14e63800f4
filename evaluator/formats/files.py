"""A path or a stream becomes a list of files: plain, gzipped, or those of a zip or a folder."""

import codecs
import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

from evaluator import limits
from evaluator.errors import InvalidInput, listed, shown
from evaluator.formats.file_kinds import GZIP, ZIP, kind_of
from evaluator.manifest import id_key

Source = str | os.PathLike[str] | bytes | IO[bytes]

UNPACKED_ON_TRUST = 64 * 2**20
DAMAGE = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    ValueError,
)


@dataclass(frozen=True)
class File:
    path: PurePosixPath
    size: int
    read: Callable[[], bytes]

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def loaded(self) -> File:
        """The same, in memory. A zip is closed before its files are used, and not thread-safe."""
        data = self.read()
        return File(self.path, self.size, lambda: data)

    def utf8(self, expected: str = "") -> bytes:
        """The content, known to be UTF-8, without a byte-order mark.

        `expected` is a sentence on what the file should hold.
        """
        data = self.read()
        try:
            if not data.isascii():
                data.decode()
        except UnicodeDecodeError as error:
            self.refuse_other_kinds(data, expected)
            raise InvalidInput(
                f"{self.place(data, error.start)}: the file is not UTF-8 text. Save it as UTF-8."
            ) from None
        return data.removeprefix(codecs.BOM_UTF8)

    def refuse_other_kinds(self, data: bytes, expected: str) -> None:
        """Refuses content that is of a known other kind, and says which."""
        if kind := kind_of(data):
            raise InvalidInput(f"{self} is {kind[0]}. {kind[1] or expected}".strip())

    def place(self, data: bytes, offset: int) -> str:
        line = data.count(b"\n", 0, offset) + 1
        column = offset - data.rfind(b"\n", 0, offset)
        return f"{self}, line {line}, column {column} (byte {offset})"

    def __str__(self) -> str:
        return shown(self.path, 120)


def described(files: list[File]) -> str:
    """The files' names and, for a lone one, what it is."""
    kind = kind_of(files[0].read()) if len(files) == 1 else None
    return f"{files[0]}, which is {kind[0]}" if kind else listed(files) or "no file"


@contextmanager
def open_files(source: Source, limit: int) -> Iterator[list[File]]:
    """The files in `source`, less hidden ones. `limit` bounds their bytes."""
    with ExitStack() as stack:
        if isinstance(source, bytes):
            files = _unpack(io.BytesIO(source), "file", limit)
        elif not isinstance(source, str | os.PathLike):
            files = _unpack(source, Path(str(getattr(source, "name", "file"))).name, limit)
        elif (path := Path(source)).is_dir():
            files = _list_folder(path, limit)
        else:
            with _reading(source):
                files = _unpack(stack.enter_context(path.open("rb")), path.name, limit)
        yield files


@contextmanager
def _reading(name: object) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise InvalidInput(f"{shown(name, 200)}: {error.strerror}.") from None


@contextmanager
def _unpacking(name: object) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise InvalidInput(
            f"{shown(name)}: the archive is damaged or truncated ({shown(error)}). Pack it again."
        ) from None


def _check_size(name: object, size: int, limit: int) -> None:
    if size > limit:
        raise InvalidInput(
            f"{shown(name)} is too large: the limit is {limit // 2**20:,} MiB, packed or "
            "unpacked. Write JSON without indentation or with fewer tracks, and ids of events in "
            "a small integer type."
        )


def is_hidden(path: PurePath) -> bool:
    return any(map(_is_hidden_name, path.parts))


def _is_hidden_name(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name != "..")


def counting_order(name: str) -> list[int | str]:
    """A key that puts 2.png before 10.png."""
    parts = re.split(r"([0-9]+)", name.lower())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def sequence_name(path: PurePosixPath) -> str:
    """The sequence of `SEQUENCE.txt` or `SEQUENCE/gt/gt.txt`."""
    in_gt_folder = len(path.parts) > 2 and path.stem.lower() == path.parent.name.lower() == "gt"
    return path.parts[-3] if in_gt_folder else path.stem


def by_sequence(files: list[File]) -> dict[str, File]:
    by_key: dict[str, File] = {}
    for file in files:
        first = by_key.setdefault(id_key(sequence_name(file.path)), file)
        if first is not file:
            name = shown(sequence_name(file.path))
            raise InvalidInput(
                f"Found several files for sequence {name}: {first} and {file}. Keep one."
            )
    return {sequence_name(file.path): file for file in by_key.values()}


def _list_folder(folder: Path, limit: int) -> list[File]:
    def read(path: str, size: int) -> bytes:
        _check_size(path, size, limit)
        with _reading(path), open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read()

    def below(parent: str, name: PurePosixPath) -> Iterator[File]:
        """Without pathlib, which would take as long as decoding a PNG."""
        with _reading(parent):
            entries = sorted(os.scandir(parent), key=lambda entry: entry.name)
        for entry in entries:
            if _is_hidden_name(entry.name):
                continue
            if entry.is_file():
                size = entry.stat().st_size
                yield File(name / entry.name, size, partial(read, entry.path, size))
            elif entry.is_dir(follow_symlinks=False):
                yield from below(entry.path, name / entry.name)

    return list(below(str(folder), PurePosixPath()))


def packing_of(stream: IO[bytes]) -> str:
    """One of "zip", "gzip" and "". The stream is left at its start."""
    stream.seek(0)
    magic = stream.read(4)
    stream.seek(0)
    return "zip" if re.match(ZIP, magic) else "gzip" if re.match(GZIP, magic) else ""


def write_zip(files: Iterable[tuple[str, bytes]], target: IO[bytes]) -> None:
    """Writes a zip with no dates, so that the same content gives the same bytes."""
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in files:
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    write_zip(files, packed := io.BytesIO())
    return packed.getvalue()


def _unpack(stream: IO[bytes], name: str, limit: int) -> list[File]:
    if not stream.seekable():
        stream = io.BytesIO(stream.read(limit + 1))
    size = stream.seek(0, os.SEEK_END)
    _check_size(name, size, limit)
    if (packing := packing_of(stream)) == "zip":
        return _list_zip(stream, name, limit)
    data = _gunzip(stream, name, limit) if packing else stream.read(size)
    return [File(PurePosixPath(name.removesuffix(".gz")), len(data), lambda: data)]


def _gunzip(stream: IO[bytes], name: str, limit: int) -> bytes:
    with _unpacking(name), gzip.open(stream) as unpacked:
        data = unpacked.read(UNPACKED_ON_TRUST)
        if len(data) < UNPACKED_ON_TRUST:
            return data
        # Gzip states no size that can be trusted, so measure it before spending memory on it.
        while unpacked.read(2**20):
            _check_size(name, unpacked.tell(), limit)
        size = unpacked.tell()
        unpacked.seek(0)
        return unpacked.read(size)


class _DirectoryGuard:
    """A stream that refuses the one large read in which zipfile takes a zip's directory."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name, self.is_reading_directory = stream, name, True
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable

    def read(self, size: int = -1) -> bytes:
        if self.is_reading_directory and size > limits.ZIP_DIRECTORY_BYTES:
            raise InvalidInput(
                f"{shown(self._name)} holds too many files. Pack only what is needed."
            )
        return self._stream.read(size)


def open_zip(stream: IO[bytes], name: str, limit: int) -> zipfile.ZipFile:
    """A zip whose directory is of a sane size, and which unpacks to `limit` bytes at most."""
    with _unpacking(name):
        archive: zipfile.ZipFile = zipfile.ZipFile(guard := _DirectoryGuard(stream, name))
        guard.is_reading_directory = False
        size = stream.seek(0, os.SEEK_END)
        if not all(0 <= entry.header_offset < size for entry in archive.infolist()):
            raise zipfile.BadZipFile("an entry lies outside the file")
    for entry in archive.infolist():
        # zipfile unpacks other methods without bound, whatever size an entry declares.
        if entry.flag_bits & 1 or entry.compress_type not in (0, zipfile.ZIP_DEFLATED):
            raise InvalidInput(
                f"{shown(name)} has a password or an unusual compression method. "
                "Make an ordinary zip (deflate) with no password."
            )
    _check_size(name, sum(entry.file_size for entry in archive.infolist()), limit)
    return archive


def zip_members(archive: zipfile.ZipFile) -> list[tuple[PurePosixPath, zipfile.ZipInfo]]:
    """Its files, less hidden ones. Some tools on Windows write backslashes."""
    names = ((entry.filename.replace("\\", "/"), entry) for entry in archive.infolist())
    files = ((PurePosixPath(name), entry) for name, entry in names if not name.endswith("/"))
    return [(path, entry) for path, entry in files if not is_hidden(path)]


def _list_zip(stream: IO[bytes], name: str, limit: int) -> list[File]:
    def read(entry: zipfile.ZipInfo) -> bytes:
        with _unpacking(name):
            return archive.open(entry).read(entry.file_size)

    archive = open_zip(stream, name, limit)
    return [File(path, one.file_size, partial(read, one)) for path, one in zip_members(archive)]

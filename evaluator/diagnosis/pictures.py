"""The frames behind the viewer's outlines: a folder or zip of SEQUENCE/NUMBER.jpg or .png."""

import io
import re
from pathlib import PurePosixPath

import numpy as np
from PIL import Image

from evaluator import limits
from evaluator.errors import InvalidInput, listed, shown
from evaluator.formats.files import File, counting_order
from evaluator.manifest import Manifest, id_key

SUFFIXES = (".jpeg", ".jpg", ".png")
LONGEST_SIDE = 640
LIMIT = limits.GROUND_TRUTH_BYTES


def by_sequence(files: list[File], manifest: Manifest) -> dict[str, list[File]]:
    """The pictures in counting order. A sequence has one for each frame, or none."""
    known = manifest.by_key()
    found: dict[str, list[File]] = {}
    for file in sorted(files, key=lambda file: counting_order(file.path.name)):
        keys = [key for key in _folder_keys(file.path) if key in known]
        if len(known) == 1 and str(file.path.parent) in (".", "img1"):
            keys = list(known)
        if keys and file.suffix in SUFFIXES:
            found.setdefault(known[keys[-1]].id, []).append(file)
    if not found:
        names = listed(one.id for one in manifest.sequences)
        raise InvalidInput(f"There are no JPEG or PNG frames in folders named {names}.")
    for one in manifest.sequences:
        if one.frames and len(found.get(one.id, ())) > len(one.frames):  # labels can be sparse
            labelled = set(map(id_key, one.frames))
            found[one.id] = [file for file in found[one.id] if id_key(file.path.stem) in labelled]
        if one.id in found and one.length and len(found[one.id]) != one.length:
            raise InvalidInput(
                f"Sequence {shown(one.id)} has {one.length} frames, "
                f"but {len(found[one.id])} pictures."
            )
    return found


def as_small_jpeg(file: File) -> bytes:
    data, small = file.read(), io.BytesIO()
    try:
        with Image.open(io.BytesIO(data), formats=["JPEG", "PNG"]) as image:
            if image.format == "JPEG" and max(image.size) <= LONGEST_SIDE:
                return data
            image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), reducing_gap=1)
            image.convert("RGB").save(small, "JPEG", quality=70)
    except (OSError, Image.DecompressionBombError) as error:
        raise InvalidInput(f"{file} is not a picture that can be read ({shown(error)}).") from None
    return small.getvalue()


def pack_pictures(files: list[File]) -> bytes:
    """The bytes for viewer.js: the count and the sizes in 32 bits each, and then the JPEGs."""
    pictures = list(map(as_small_jpeg, files))
    return b"".join([np.array([len(pictures), *map(len, pictures)], "<u4").tobytes(), *pictures])


def _folder_keys(path: PurePosixPath) -> list[str]:
    """The likeliest comes last."""
    spellings = ((re.sub(r"(?i)^seq_?", "", part), part) for part in path.parts[:-1])
    return [id_key(name) for pair in spellings for name in pair]

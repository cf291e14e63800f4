"""`python -m evaluator.convert`: masks from one format to another."""

import argparse
import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from evaluator import formats, limits
from evaluator.errors import InvalidInput, Problems, listed, shown
from evaluator.formats.contents import Contents, Reading
from evaluator.formats.files import open_files
from evaluator.formats.format import Format
from evaluator.formats.json.format import JSON, own_manifest
from evaluator.formats.writing import save, with_length
from evaluator.geometry.rows import Rows
from evaluator.geometry.tracks import Tracks, decode_rows
from evaluator.manifest import Manifest, Sequence, id_key
from evaluator.support.jit import announce_compiling
from evaluator.truth import GroundTruth, load_ground_truth

WRITABLE = [name for name, one in formats.FORMATS.items() if one.write and one.geometry == "masks"]
LOSSLESS = Reading(drops_nothing=True)


class Masks(NamedTuple):
    format: Format
    manifest: Manifest
    tracks: dict[str, Tracks]
    are_labels: bool
    warnings: list[str]


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m evaluator.convert",
        description="Change a submission or ground truth from one format of masks to another.",
    )
    add = parser.add_argument
    add("source", metavar="IN", type=Path, help="JSON, or a folder or zip of MOTS text or PNGs")
    add("target", metavar="OUT", type=Path, help="a .json, a .json.gz, a .zip or a new folder")
    add("--to", choices=WRITABLE, help="for a zip or folder; default: TRUTH's, if IN's is another")
    add("--like", metavar="TRUTH", help="the labels that IN answers, for what IN does not tell")
    add("--labels", action="store_true", help="IN is ground truth, in spite of --like")
    options = parser.parse_args(arguments)
    try:
        with announce_compiling():
            like = load_ground_truth(options.like) if options.like else None
            masks = read(options.source, like, options.labels)
            target = _target_format(options.target, options.to, masks.format, like)
            warnings = write(masks, target, options.target, like)
    except (InvalidInput, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    kind = "ground truth" if masks.are_labels else "a submission"
    print(f"Wrote {options.target}: {kind} as {target.title}.")
    return 0


def read(source: Path, like: GroundTruth | None, are_labels: bool) -> Masks:
    """Only JSON tells whether it is ground truth. Any other is, unless there are labels for it."""
    with open_files(source, limits.GROUND_TRUTH_BYTES) as files:
        given = formats.format_of(files)
        if not {given.name, like.manifest.format if like else given.name} <= {*WRITABLE}:
            raise InvalidInput(f"Only masks can be converted: {listed(WRITABLE)}.")
        contents: Contents[Rows]
        if given is JSON:
            own, are_labels = own_manifest(files)
            manifest = like.manifest if like and not are_labels else own
            if not manifest:
                raise InvalidInput(f"{source} has no tracks. Name its sequences with --like.")
            contents = given.read_submission(files, manifest, LOSSLESS)
        elif like and not are_labels:
            contents = given.read_submission(files, like.manifest, LOSSLESS)
        else:
            contents, are_labels = given.read_truth(files), True
    found = contents.map(lambda _, rows: (decode_rows(rows), rows.warnings))
    warnings = [*contents.warnings, *Problems.joined(own for _, own in found.values())]
    tracks = {name: own.where(own.areas > 0) for name, (own, _) in found.items()}
    return Masks(given, contents.manifest, tracks, are_labels, [] if are_labels else warnings)


def write(masks: Masks, target: Format, path: Path, like: GroundTruth | None) -> list[str]:
    """Writes all or nothing, and returns the warnings."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InvalidInput(f"{path} exists already. Remove it, or name another.")
    warnings = [*masks.warnings]
    sequences = tuple(_completed(one, masks, like) for one in masks.manifest.sequences)
    if target is not JSON:
        _refuse_what_needs_json(masks)
        if _has_scores(masks):
            warnings.append("The tracks' scores are left out. Only JSON can hold them.")
    if masks.are_labels and sequences != masks.manifest.sequences and not like:
        warnings.append("No length is stated, so each sequence ends at its last mask.")
    assert target.write
    manifest = replace(masks.manifest, sequences=sequences)
    save(dict(target.write(manifest, masks.tracks, masks.are_labels)), path, target is JSON)
    return warnings


def _target_format(path: Path, name: str | None, given: Format, like: GroundTruth | None) -> Format:
    is_json = path.name.lower().endswith((".json", ".json.gz"))
    if name and is_json != (name == "json"):
        raise InvalidInput("A name that ends in .json or .json.gz is for JSON, and JSON needs one.")
    if is_json:
        return JSON
    wanted = [like.manifest.format, "png", "mots"] if like else ["png", "mots"]
    others = (one for one in wanted if one not in ("json", given.name))
    return formats.FORMATS[name or next(others)]


def _completed(sequence: Sequence, masks: Masks, like: GroundTruth | None) -> Sequence:
    """With a length and, if `like` has them, the names of its frames."""
    frames = [masks.tracks[sequence.id].frames]
    if like and (other := like.manifest.by_key().get(id_key(sequence.id))):
        if other.length is not None and masks.are_labels:
            frames.append(np.array([sequence.first_frame + other.length - 1]))
        if other.frames and not sequence.frames and other.length == sequence.length:
            sequence = replace(sequence, frames=other.frames)
        frames.append(like.tracks[other.id].frames - other.first_frame + sequence.first_frame)
    return with_length(sequence, *frames)


def _refuse_what_needs_json(masks: Masks) -> None:
    for name, own in masks.tracks.items():
        if re.search(r"^\.|^$|[/\\:\0]", name):
            raise InvalidInput(f"The sequence {shown(name)} has a name that no file can have.")
        if masks.are_labels and own.listing and own.listing.is_crowd.any():
            raise InvalidInput(f"Sequence {shown(name)} has crowds, which only JSON can mark.")


def _has_scores(masks: Masks) -> bool:
    """Scores that are all equal tell nothing."""
    scores = (one for own in masks.tracks.values() if own.listing for one in own.listing.scores)
    return len(set(filter(np.isfinite, scores))) > 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

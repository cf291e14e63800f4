"""PNG masks: which file is which frame of which sequence."""

import math
import re
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

from evaluator import limits
from evaluator.errors import InvalidInput, Problems, listed, shown
from evaluator.formats.contents import Contents, Reading, coverage_warnings
from evaluator.formats.files import File, counting_order, described
from evaluator.formats.format import LIKELY, Format, Instructions
from evaluator.formats.mots.classes import class_name
from evaluator.formats.png import images, sequences, values, writing
from evaluator.formats.png.sequences import Masks, Picture
from evaluator.formats.png.values import IGNORE_VALUE, PER_CLASS, VOID_VALUE
from evaluator.geometry.rows import IGNORE_REGION, VOID, Rows
from evaluator.manifest import Manifest, Sequence, frame_numbers, id_key
from evaluator.protocols import PROTOCOLS

Frames = dict[str, File]  # by the key of their names, in counting order

LAYOUT = "Put each sequence's PNGs into a folder of its name, and give the folder or zip above."
OBJECT_FOLDER = re.compile("[0-9]{3}")  # as SAM 2 names it
ONE_PER_FRAME = (
    "Save one PNG for each frame, as SEQUENCE/FRAME.png, with each object's id as its pixels' "
    "value. In SAM 2, leave out --per_obj_png_file."
)
BYTES_PER_PIXEL = 0.02  # of JSON that takes as long to read


def read_truth(files: list[File]) -> Contents[Rows]:
    folders = _by_folder(files)
    folders = {
        name: own
        for name, own in folders.items()
        if name.name and not _is_beside_ids(name, folders)
    } or folders
    _check_count(sum(map(len, folders.values())), limits.PNG_FRAMES, "images")
    pictures, found = {}, []
    for name, frames in _by_sequence(folders).items():
        if not name:
            raise InvalidInput(f"{next(iter(frames.values()))} lies in no folder. {LAYOUT}")
        names = tuple(file.path.stem for file in frames.values())
        numbers = frame_numbers(names)
        first = numbers[0] if numbers and numbers[-1] - numbers[0] < len(numbers) else 0
        pictures[name] = [
            Picture(n, one, one.read()) for n, one in enumerate(frames.values(), first)
        ]
        size = sequences.size_of(name, pictures[name][0])
        found.append(Sequence(name, len(names), size, first, frames=names))
    manifest = Manifest("png", "standard", tuple(found), values.PLAIN)
    masks = _contents(manifest, pictures).map(lambda _, one: one)
    held = {value for one in masks.values() for value in one.values}
    if values.are_mots(held, {mode for one in masks.values() for mode in one.modes}):
        classes = sorted({value // PER_CLASS for value in held - {IGNORE_VALUE}})
        manifest = Manifest("png", "mots", tuple(found), {str(c): class_name(c) for c in classes})
    if not held - {IGNORE_VALUE} or not manifest.categories:
        raise InvalidInput("The ground truth holds no object.")
    readers = {name: partial(_true_rows, one, manifest) for name, one in masks.items()}
    return Contents(manifest, readers, sum(len(c) for one in masks.values() for c in one.counts))


def read_submission(files: list[File], manifest: Manifest, reading: Reading) -> Contents[Rows]:
    if not (folders := _by_folder(files)):
        raise InvalidInput(
            "These labels are PNG masks, so a submission is a folder or zip of SEQUENCE/FRAME.png "
            f"for {listed(one.id for one in manifest.sequences)}. Found {described(files)}."
        )
    known = manifest.by_key()
    _refuse_folders_of_objects(folders, known)
    if list(folders) == [PurePosixPath()]:
        if len(known) > 1:
            raise InvalidInput(f"The PNGs lie in no folder. {LAYOUT}")
        known = {"": manifest.sequences[0]}
    wanted = {folder: own for folder, own in folders.items() if id_key(folder.name) in known}
    foreign = [folder.name for folder in folders if folder not in wanted and folder.name]
    found = {known[id_key(name)].id: own for name, own in _by_sequence(wanted).items()}
    warnings = coverage_warnings(manifest, set(found), foreign, reading.drops_nothing)
    problems, ignored, pictures = Problems(), Problems(), {}
    for one in manifest.sequences:
        try:
            chosen = _choose(found[one.id], one, reading, ignored) if one.id in found else {}
            pictures[one.id] = [Picture(frame, file, file.read()) for frame, file in chosen.items()]
        except InvalidInput as error:
            problems.add(f"Sequence {shown(one.id)}", str(error))
    problems.refuse()
    masks = _contents(manifest, pictures)

    def read(name: str) -> Rows:
        return _predicted_rows(masks.sequences[name](), manifest, reading)

    readers = {name: partial(read, name) for name in pictures}
    return Contents(manifest, readers, masks.size, [*warnings, *ignored])


def _by_folder(files: list[File]) -> dict[PurePosixPath, list[File]]:
    folders: dict[PurePosixPath, list[File]] = {}
    for file in files:
        if file.suffix == ".png":
            folders.setdefault(file.path.parent, []).append(file)
    return folders


def _refuse_folders_of_objects(
    folders: dict[PurePosixPath, list[File]], known: dict[str, Sequence]
) -> None:
    """SEQUENCE/001/ is one, unless 001 is a sequence or SEQUENCE/ has frames of its own."""
    ids = {one.id for one in known.values()}
    for folder in folders:
        is_in_sequence = id_key(folder.parent.name) in known and folder.parent not in folders
        if is_in_sequence and OBJECT_FOLDER.fullmatch(folder.name) and folder.name not in ids:
            raise InvalidInput(
                f"The PNGs lie in a folder for each object, such as {shown(folder, 120)}. "
                + ONE_PER_FRAME
            )


def _is_beside_ids(folder: PurePosixPath, folders: dict[PurePosixPath, list[File]]) -> bool:
    """Whether it holds a sequence's frames in colour, and another folder its labels."""
    twins = (own for other, own in folders.items() if other.name == folder.name)
    return not _has_ids(folders[folder]) and any(map(_has_ids, twins))


def _has_ids(folder: list[File]) -> bool:
    with suppress(InvalidInput):
        return bool(images.header_of(folder[0].read()))
    return False


def _by_sequence(folders: dict[PurePosixPath, list[File]]) -> dict[str, Frames]:
    firsts: dict[str, PurePosixPath] = {}
    found: dict[str, Frames] = {}
    for folder in sorted(folders, key=lambda folder: counting_order(folder.name)):
        if (first := firsts.setdefault(id_key(folder.name), folder)) != folder:
            advice = "Give a folder or zip with only one."
            if OBJECT_FOLDER.fullmatch(folder.name):
                advice += f" Is there a folder for each object? {ONE_PER_FRAME}"
            raise InvalidInput(
                f"Found several folders for sequence {shown(folder.name)}: {shown(first, 120)} "
                f"and {shown(folder, 120)}. {advice}"
            )
        frames = found[folder.name] = {}
        for file in sorted(folders[folder], key=lambda file: counting_order(file.path.name)):
            if (twin := frames.setdefault(id_key(file.path.stem), file)) is not file:
                raise InvalidInput(f"Found several files for one frame: {twin} and {file}.")
    return found


def _choose(
    frames: Frames, sequence: Sequence, reading: Reading, warnings: Problems
) -> dict[int, File]:
    """The file of each scored frame."""
    first = sequence.first_frame
    if sequence.frames:
        names = dict(enumerate(sequence.frames, first))
    elif sequence.length is None and (numbers := frame_numbers(frames)) and numbers[0] >= first:
        _check_count(numbers[-1], limits.PNG_FRAMES, "frames")
        names = {number: str(number) for number in range(first, numbers[-1] + 1)}
    elif len(frames) == sequence.length:
        return dict(enumerate(frames.values(), first))
    else:
        raise InvalidInput(
            f"the folder has {len(frames)} PNGs, which cannot be matched with the sequence's "
            f"{sequence.length or 'numbered'} frames. Give one for each, numbered from {first}."
        )
    extra = [frames[key] for key in sorted(frames.keys() - map(id_key, names.values()))]
    if extra and (reading.drops_nothing or not sequence.sparse_numbers):
        reading.ignore("this frame, which has no labels", str(extra[0]), warnings, len(extra))
    given = min((sequence.objects or {}).values(), default=first)
    scored = range(given + reading.spares_first_frame, first + len(names) - reading.spare_frames)
    if missing := [f"{names[n]}.png" for n in scored if id_key(names[n]) not in frames]:
        raise InvalidInput(
            f"some frames have no PNG. Add {listed(missing, 5)}, all 0 if nothing is in them."
        )
    return {number: frames[id_key(names[number])] for number in scored}


def _contents(manifest: Manifest, pictures: dict[str, list[Picture]]) -> Contents[Masks]:
    readers, pixels = {}, 0
    for one in manifest.sequences:
        own = pictures[one.id]
        size = one.size or (sequences.size_of(one.id, own[0]) if own else (1, 1))
        readers[one.id] = partial(sequences.decode, one, size, own)
        pixels += len(own) * math.prod(size)
    _check_count(pixels, limits.ALL_PNG_PIXELS, "pixels in all images")
    return Contents(manifest, readers, int(pixels * BYTES_PER_PIXEL))


def _check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InvalidInput(f"There are {count:,} {things}, and the limit is {limit:,}.")


def _true_rows(masks: Masks, manifest: Manifest) -> Rows:
    numbers, has_void = manifest.category_numbers(), values.has_void({*masks.values}, masks.modes)

    def category(value: int) -> int:
        if values.tell_classes(manifest):
            return IGNORE_REGION if value == IGNORE_VALUE else numbers[str(value // PER_CLASS)]
        return VOID if has_void and value == VOID_VALUE else 0

    warnings = Problems()
    if masks.modes == {"L"} and {VOID_VALUE - 1, VOID_VALUE} <= {*masks.values}:
        cause = "255 is void beside other values. If white is the object, save only 0 and 255."
        warnings.add(f"Sequence {shown(masks.sequence.id)}", cause)
    return masks.rows(category, warnings)


def _predicted_rows(masks: Masks, manifest: Manifest, reading: Reading) -> Rows:
    numbers, warnings, name = manifest.category_numbers(), Problems(), masks.sequence.id
    found, has_classes = {*masks.values}, values.tell_classes(manifest)
    if manifest.format == "mot" and values.are_mots(found, masks.modes):
        has_classes = True  # pedestrians are 2 in MOTS, and 1 among boxes
        numbers = {"2": 0} if any(value // PER_CLASS == 2 for value in found) else numbers
    if VOID_VALUE in found and values.has_void(found, masks.modes):
        warnings.add(f"Sequence {shown(name)}", "255 counts as a track. Only in labels is it void.")

    def category(value: int) -> int | None:
        if value < PER_CLASS and len(numbers) > 1:
            raise sequences.refusal(
                name,
                masks.pictures[masks.values.index(value)].file,
                f"the value {value} names no class, and these labels have several. Save 16-bit "
                "grey PNGs whose values are class * 1000 + instance.",
            )
        if value < PER_CLASS or not has_classes:
            return 0
        number = None if value == IGNORE_VALUE else numbers.get(str(value // PER_CLASS))
        if number is None:
            what = f"the value {value}, whose class is not scored"
            reading.ignore(what, f"Sequence {shown(name)}", warnings)
        return number

    return masks.rows(category, warnings)


def _claim(files: list[File]) -> int:
    """Pictures in colour are likelier to be plots or frames."""
    folders = _by_folder(files)
    return LIKELY if any(map(_has_ids, folders.values())) else any(one.name for one in folders)


def _instructions(manifest: Manifest) -> Instructions:
    first, rules = manifest.sequences[0], PROTOCOLS[manifest.protocol]
    if values.tell_classes(manifest):
        meaning = "It is 16-bit grey, and a pixel holds class * 1000 + instance, or 0."
    else:
        meaning = "It has a palette or is grey, and a pixel holds the id of its object, or 0."
    if rules.gives_first_masks:
        meaning += " Start from each object's first mask, which is a download, and keep its id."
    elif rules.highest_id:
        meaning += f" In each sequence, ids go from 1 to {rules.highest_id} at most."
    return Instructions(
        f"A zip with a folder for each sequence, and in it a PNG for each frame. {meaning}",
        "\n".join(f"{first.id}/{name}.png" for name in (first.frames or ())[:2]) + "\n…",
    )


PNG = Format(
    "png", "PNG masks", _claim, read_truth, read_submission, writing.sample, _instructions,
    ".zip", (".png",), r"\.png$", named_suffix=".png", write=writing.write,
    named=lambda path: f"{id_key(path.parent.name)}/{id_key(path.stem)}",
)  # fmt: skip

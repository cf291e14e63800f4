"""The classes of MOTS."""

from evaluator.errors import InvalidInput, shown
from evaluator.manifest import Manifest

IGNORE_CLASS = 10


def class_name(number: int) -> str:
    return {1: "car", 2: "pedestrian"}.get(number, f"class {number}")


def class_numbers(manifest: Manifest) -> dict[int, int]:
    """From each class's own number to its place in the manifest."""
    keys = enumerate(manifest.categories)
    return {int(key): place for place, key in keys if key.removeprefix("-").isdecimal()}


def written_classes(manifest: Manifest, allowed: range) -> list[int]:
    """The number to write for each category of the manifest, and last for ignore regions."""
    numbers = {place: number for number, place in class_numbers(manifest).items()}
    for place, key in enumerate(manifest.categories):
        if numbers.get(place, IGNORE_CLASS) == IGNORE_CLASS or numbers[place] not in allowed:
            raise InvalidInput(
                f"The class {shown(key)} cannot be written: here a class is a number from "
                f"{allowed[0]} to {allowed[-1]:,}, and {IGNORE_CLASS} marks ignore regions."
            )
    return [*numbers.values(), IGNORE_CLASS]

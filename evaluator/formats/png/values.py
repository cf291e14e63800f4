"""What the value of a pixel means."""

from collections.abc import Set as AbstractSet

from evaluator.manifest import Manifest

VOID_VALUE, IGNORE_VALUE, PER_CLASS = 255, 10_000, 1000
PLAIN = {"1": "object"}  # the categories of labels that have no classes


def are_mots(values: AbstractSet[int], modes: AbstractSet[str]) -> bool:
    """Whether labels hold class times 1000 plus instance.

    `modes` are Pillow's, here and below, and of the images that have a value other than 0.
    """
    return any(mode.startswith("I;16") for mode in modes) and min(values, default=0) >= PER_CLASS


def is_one_object(values: AbstractSet[int], modes: AbstractSet[str]) -> bool:
    """Whether a sequence is black and white."""
    return values == {VOID_VALUE} and modes == {"L"}


def has_void(values: AbstractSet[int], modes: AbstractSet[str]) -> bool:
    """Whether 255 is no object in a sequence's labels."""
    return modes <= {"L", "P"} and not is_one_object(values, modes)


def tell_classes(manifest: Manifest) -> bool:
    """Whether the values of a submission for these labels name a class."""
    is_mots = manifest.format == "mots" or (
        manifest.format == "png" and manifest.categories != PLAIN
    )
    return is_mots or len(manifest.categories) > 1

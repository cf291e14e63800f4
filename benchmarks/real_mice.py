"""Sequences made from one real MouseSIS frame: its mice are cut out and moved over its floor."""

from pathlib import Path

import cv2
import numpy as np

from evaluator.support.arrays import Array
from recordings import Mask
from recordings.files.images import read_image, read_labels
from recordings.simulation import Scene, record
from recordings.simulation.bodies import sprite
from recordings.simulation.cage import Cage
from recordings.simulation.motion import wander
from recordings.storage.annotations import AnnotationWriter

FLOOR = 140 + 70j, 1050 + 710j  # its corners in that frame
BEDDING = np.s_[205:335, 392:530]  # a patch with nothing on it
SHADOW_REACH = 45


def write_dataset(source: Path, folder: Path, animals: list[int], frames: int, seed: int) -> None:
    gray = read_image(source / "frame.png")[..., 0].astype(np.float32)
    labels, _ = read_labels(source / "labels.png", (len(gray), len(gray[0])))
    empty, light = _empty_cage(gray, labels > 0)
    cage = Cage(light, empty, np.zeros(gray.shape, bool), FLOOR)
    sprites = [_cut_out(gray / light, mask) for mask in Mask.from_labels(labels).values()]
    annotations = AnnotationWriter("Real mice from one MouseSIS frame, in simulated motion")
    for number, count in enumerate(animals, 1):
        random = np.random.default_rng([seed, number])
        chosen = [sprites[index] for index in random.permutation(len(sprites))[:count]]
        scene = Scene(cage, chosen, wander(random, np.ones(count), cage, frames + 1), [], -12 + 9j)
        masks = record(random, scene, folder / f"top/val/seq{number:02d}.h5")
        annotations.add(f"{number:02d}", (len(gray), len(gray[0])), masks)
    annotations.write(folder / "val_annotations.json")


def _empty_cage(gray: Array, mice: Array) -> tuple[Array, Array]:
    """Mice and their shadows are covered with bedding, as bright as what is around them."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (SHADOW_REACH, SHADOW_REACH))
    holes = cv2.dilate(mice.view(np.uint8), disc).astype(np.float32)
    light = cv2.GaussianBlur(gray * (1 - holes), (0, 0), 40) / cv2.GaussianBlur(
        1 - holes, (0, 0), 40
    )
    patch = gray[BEDDING] / gray[BEDDING].mean()
    bedding = np.pad(
        patch, [(0, side) for side in np.subtract(gray.shape, patch.shape)], "symmetric"
    )
    blend = np.maximum(cv2.GaussianBlur(holes, (0, 0), 4), mice)
    return blend * bedding * light + (1 - blend) * gray, light


def _cut_out(shade: Array, mask: Mask) -> Array:
    """Turned so that the tail, which pulls the centroid towards it, lies to the left."""
    depth = cv2.distanceTransform(np.pad(mask.pixels, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    body = Mask.crop(depth > depth.max() / 2, mask.top, mask.left).centroid
    heading = np.angle(complex(*(body - mask.centroid)), deg=True)
    size = 441, 261
    turn: Array = cv2.getRotationMatrix2D(body.tolist(), float(heading), 1)
    turn[:, 2] += np.subtract(size, 1) / 2 - body
    cover = mask.to_array((len(shade), len(shade[0]))).astype(np.float32)
    return sprite(cv2.warpAffine(shade, turn, size), cv2.warpAffine(cover, turn, size), 1)

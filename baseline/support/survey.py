"""What a few frames tell: the empty scene, and the animals' polarity, contrast and size."""

from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from baseline.frames import Survey
from evaluator.support.arrays import Array
from evaluator.support.parallel import on_threads

BLACK_LEVEL = 0.5
DARKEST = 2.5  # more tells nothing, and would make a black animal unlike a grey one
FAINTEST = 0.12  # the least contrast of an animal
OUTLINE = 0.25  # of an animal's contrast
MOUSE = Survey(area=0.0068, contrast=2.3, slimness=1.9)  # in MouseSIS, for want of a survey


def blurred(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def disc(diameter: float) -> Array:
    side = 2 * round(diameter / 2) + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))


def camera_moves(samples: Array) -> bool:
    """Whether a usual frame differs from the median one nearly everywhere."""
    small = np.stack([_resized(one, 160).astype(np.float32) for one in samples])
    small *= small.mean() / (small.mean(axis=(1, 2), keepdims=True) + 1e-3)
    changed = np.abs(small - np.median(small, axis=0)) > 12
    cells = [
        cv2.resize(one.astype(np.float32), (6, 6), interpolation=cv2.INTER_AREA) for one in changed
    ]
    return bool(np.median((np.array(cells) > 0.05).mean(axis=(1, 2))) > 0.65)


def are_bright(samples: Array) -> bool:
    """Each patch in which a sample differs from the median image has two votes.

    One is by its area. That misleads where an animal has left the place of a long rest, so the
    other asks whether the patch stands out more from its surroundings in the sample or in the
    median image. That alone misleads where a dark animal crosses a bright object.
    """
    levels = np.stack([blurred(_resized(one, 480).astype(np.float32), 0.8) for one in samples])
    usual = np.sort(levels, axis=0)[len(levels) // 2]
    least = 0.35 * np.median(np.abs(levels - usual).max(axis=(1, 2)))

    def votes(level: Array, sign: int) -> Array:
        count, patches = cv2.connectedComponents((sign * (level - usual) > least).view(np.uint8))
        near, far = (cv2.dilate(patches.astype(np.uint16), disc(side)) for side in (3, 7))
        areas, inside = _means([level, usual], patches, count)
        own, other = np.abs(inside - _means([level, usual], far * (near == 0), count)[1])
        return np.array([sign * areas, sign * areas * (own - other)])

    every = np.hstack(on_threads(lambda one: votes(*one), list(product(levels, (1, -1)))))
    return bool(np.sum(every.sum(axis=1) / (np.abs(every).sum(axis=1) + 1e-9)) > 0)


def _means(images: list[Array], labels: Array, count: int) -> tuple[Array, Array]:
    """Each label's area, and its mean in each image."""
    inside = np.flatnonzero(labels > 0)
    own = labels.flat[inside]
    areas = np.bincount(own, None, count)
    sums = np.array([np.bincount(own, one.flat[inside], count) for one in images])
    return areas, sums / areas.clip(1)


def empty_scene(samples: Array, quantile: float) -> Array:
    """The mean of the samples where they are bright, less any animal that stays in its place."""
    levels = np.stack([blurred(sample, 1.5) for sample in samples])
    place = round(quantile * (len(samples) - 1))
    bright = np.sort(levels, axis=0)[place]
    empty: Array = np.mean(samples, axis=0, where=levels >= 0.88 * bright - 4 * BLACK_LEVEL)
    floor = _floor(empty)
    return np.where(_resting(empty, floor, levels), np.maximum(empty, floor), empty)


def darkness_of(image: Array, empty: Array) -> Array:
    """It works in one array, since it runs on every frame."""
    darkness: Array = np.add(image, BLACK_LEVEL, dtype=np.float32)
    np.divide(empty + BLACK_LEVEL, darkness, out=darkness)
    return cv2.log(darkness, darkness).clip(-np.inf, DARKEST, out=darkness)


def _resting(empty: Array, floor: Array, levels: Array) -> Array:
    """Dark patches with something stirring at their edge in most samples.

    A shelter has that too, but it is much larger than the animals that run about.
    """
    level = blurred(empty, 1.5)
    stirring = [darkness_of(one + 3, level + 3) for one in levels]
    depth = darkness_of(level + 3, floor + 3)
    contrast = max(float(np.median([one.max() for one in stirring])), FAINTEST)
    dark = (depth > OUTLINE * contrast).view(np.uint8)
    count, patches, facts, _ = cv2.connectedComponentsWithStats(dark)
    edges = cv2.dilate(patches.astype(np.float32), disc(4)).astype(int)
    needed = 0.15 * np.sqrt(facts[:, cv2.CC_STAT_AREA]) + 2
    stirs = [
        np.bincount(edges[one > OUTLINE * contrast], minlength=count) > needed for one in stirring
    ]
    deep = np.bincount(patches[depth > 0.6 * contrast], minlength=count) > 0  # type: ignore[arg-type]
    deep[0] = False
    corners = facts[:, :2], facts[:, :2] + facts[:, 2:4]
    sides = (corners[0] == 0).sum(axis=1) + (corners[1] == empty.shape[::-1]).sum(axis=1)
    is_animal = (
        (np.mean(stirs, axis=0) > 0.7)
        & deep
        & (facts[:, 2:4].max(axis=1) < max(empty.shape) / 2)
        & (sides < 2)
        & (facts[:, cv2.CC_STAT_AREA] < 2.5 * _running_area(stirring, contrast, deep[edges]))
    )
    return cv2.dilate(is_animal[patches].view(np.uint8), disc(min(empty.shape) / 40)).view(bool)


def _running_area(stirring: list[Array], contrast: float, near_patches: Array) -> float:
    """That of the largest body in the open, or infinity unless a third of the samples has one."""
    largest = []
    for one in stirring:
        count, bodies = cv2.connectedComponents((one > OUTLINE * contrast).view(np.uint8))
        areas = np.bincount(bodies[bodies > 0], minlength=count)  # type: ignore[arg-type]
        areas[np.bincount(bodies[one > 0.6 * contrast], minlength=count) == 0] = 0  # type: ignore[arg-type]
        areas[bodies[near_patches].astype(int)] = 0
        largest += [areas.max()] * bool(areas.any())
    return float(np.median(largest)) if len(largest) > len(stirring) / 3 else np.inf


def census(darknesses: list[Array]) -> Survey:
    """From the patches that look most like one body."""
    contrast = float(np.median([blurred(one, 1).max() for one in darknesses]))
    patches: list[Array] = [(one > OUTLINE * contrast).view(np.uint8) for one in darknesses]
    holes = disc(0.3 * _depth(patches))  # on a rough floor, the darkness of a body has some
    patches = [cv2.morphologyEx(one, cv2.MORPH_CLOSE, holes) for one in patches]
    neck = disc(0.7 * _depth(patches))
    bodies = [
        _bodies(cv2.morphologyEx(one, cv2.MORPH_OPEN, neck), darkness > 0.35 * contrast)
        for one, darkness in zip(patches, darknesses, strict=True)
    ]
    found = np.concatenate(bodies)
    if contrast < FAINTEST or len(found) < len(darknesses) / 4:
        return replace(MOUSE, problem="Nothing that moves stands out from the floor.")
    least = np.quantile(found[:, 0], 0.5, weights=found[:, 0], method="inverted_cdf") / 5
    found = found[found[:, 0] >= least]
    area, _, slimness = np.median(found[found[:, 1] >= np.median(found[:, 1])], axis=0)
    total = np.median([own[own[:, 0] >= least, 0].sum() for own in bodies])
    pixels = darknesses[0].size
    return Survey(area / pixels, contrast, float(np.clip(slimness, 1.2, 8)), total / pixels)


def _depth(patches: list[Array]) -> float:
    """Half the width of the thickest patch in a usual frame."""
    depths = [cv2.distanceTransform(one, cv2.DIST_L2, 3).clip(0, len(one)).max() for one in patches]
    return float(np.median(depths))


def _bodies(patches: Array, cores: Array) -> Array:
    """For each patch with a core: its area, how like an ellipse it is, and its slimness."""
    rows = []
    for outline in cv2.findContours(patches, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        own = np.zeros((height, width), np.uint8)
        cv2.fillPoly(own, [outline], 1, offset=(-left, -top))
        if (own & cores[top : top + height, left : left + width]).any():
            moments = cv2.moments(own)
            spread = [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
            across, along = np.sqrt(np.linalg.eigvalsh(spread) / moments["m00"] + 1 / 12)
            rows.append(
                [moments["m00"], moments["m00"] / (4 * np.pi * across * along), along / across]
            )
    return np.reshape(rows, (-1, 3))


def _floor(image: Array) -> Array:
    """The image without anything that is small beside the frame."""
    small = _resized(image, 128).round().astype(np.uint8)
    return cv2.resize(cv2.medianBlur(small, 37).astype(np.float32), image.shape[::-1])


def _resized(image: Array, longest: int) -> Array:
    size = np.maximum(np.array(image.shape[::-1]) * longest // max(*image.shape, longest), 1)
    return cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA)

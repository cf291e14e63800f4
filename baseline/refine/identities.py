"""Tracklets become a fixed number of identities, by their motion, shape and look together.

Costs are negative log-likelihoods, roughly.
"""

import logging
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from baseline.frames import Track, Untrackable
from baseline.stages import Count, Refiner, Share
from evaluator.support.arrays import Array

logger = logging.getLogger(__name__)

BEAM = 40  # ways to assign the pieces so far that are kept in the running
CONTACT = 1.1  # the distance of two bodies that may be mixed up, in roots of an animal's area
NEW, LEFT_OUT = 3.0, 1.0  # the costs of a late first sighting, and of each frame that is dropped
FRAMES_PER_LOOK, MOST_LOOKS = 12, 4  # looks change slowly, so only so many frames are independent
SURE = 0.7  # a score
UNLIKE = 9.0  # the most that a look can cost


class _Piece(NamedTuple):
    """A stretch of one track, between two meetings with others."""

    track: int
    frames: Array
    bodies: Array  # for each frame: x, y, area, score, and the look or NaN


@dataclass
class Identities(Refiner):
    """Assumes that no animal enters or leaves, although one may hide."""

    animals: Count | None = None  # by default, as many as `seen` of the frames show at once
    seen: Share = 0.2
    jump: float = 1.0  # the cost of going on with another track
    looks: float = 1.0  # the weight of shape and look

    def refine(self, tracks: list[Track], size: tuple[int, int]) -> list[Track]:
        tracks = [one for one in tracks if one]
        if not tracks:
            raise Untrackable("No animal was found.")
        wholes = _wholes(tracks)
        area = float(np.median(np.concatenate([one.bodies[:, 2] for one in wholes])))
        animals = self.animals or self._count(tracks, wholes, size)
        logger.info("  There %s.", "is 1 animal" if animals == 1 else f"are {animals} animals")
        pieces = sorted(_cut(wholes, np.sqrt(area), animals), key=lambda one: one.frames[0])
        joined = [Track() for _ in range(animals)]
        for piece, owner in zip(pieces, self._assign(pieces, animals, area), strict=True):
            if owner < animals:
                joined[owner].packed |= {
                    n: tracks[piece.track].packed[n] for n in piece.frames.tolist()
                }
        return [one for one in joined if one]

    def _count(self, tracks: list[Track], wholes: list[_Piece], size: tuple[int, int]) -> int:
        """What is doubtful or cut off by the frame has no say: it may be a mirror image."""
        seen = np.zeros(max(one.frames[-1] for one in wholes) + 1, int)
        for track, whole in zip(tracks, wholes, strict=True):
            boxes = np.array([track.packed[frame][:4] for frame in whole.frames])
            corners, far = whole.bodies[:, 1::-1], boxes[:, :2] + boxes[:, 2:]
            reach = np.sqrt(whole.bodies[:, 2:3]) / 2
            is_cut = ((boxes[:, :2] <= 1) & (corners < reach)) | (
                (far >= np.subtract(size, 1)) & (corners > size - reach)
            )
            seen[whole.frames] += (whole.bodies[:, 3] >= SURE) & ~is_cut.any(axis=1)
        return max(round(np.quantile(seen, 1 - self.seen)), 1)

    def _assign(self, pieces: list[_Piece], animals: int, area: float) -> list[int]:
        """Each piece's identity, or `animals` to drop it, by a beam search."""
        motion, (looks, weights) = _Motion(pieces, np.sqrt(area), self.jump), _looks(pieces)
        costs, lasts = np.zeros(1), np.full((1, animals), -1)
        sums, known = np.zeros((1, animals, looks.shape[1])), np.zeros((1, animals))
        choices = []
        for number, piece in enumerate(pieces):
            steps = motion.costs(lasts, number)
            is_unused = lasts < 0
            steps[is_unused] = np.where(
                is_unused.cumsum(axis=1) == 1, NEW * (piece.frames[0] > 0), np.inf
            )[is_unused]
            gaps = ((sums / np.maximum(known, 1e-9)[..., None] - looks[number]) ** 2).sum(axis=2)
            trust = np.minimum(known, MOST_LOOKS) * weights[number]
            trust /= np.minimum(known, MOST_LOOKS) + weights[number] + 1e-9
            unlike = self.looks * np.minimum(trust * gaps / 2, UNLIKE)
            steps += unlike
            dropped = (
                LEFT_OUT
                * (np.minimum(piece.bodies[:, 2] / area, 1) * piece.bodies[:, 3] ** 2).sum()
            )
            totals = costs[:, None] + np.column_stack([steps, dropped + unlike.max(axis=1)])
            best = np.argsort(totals, axis=None, kind="stable")[:BEAM]
            ways, owners = np.divmod(best[np.isfinite(totals.flat[best])], animals + 1)
            costs, lasts, sums, known = totals[ways, owners], lasts[ways], sums[ways], known[ways]
            kept = np.flatnonzero(owners < animals), owners[owners < animals]
            lasts[kept] = number
            sums[kept] += weights[number] * looks[number]
            known[kept] += weights[number]
            choices.append((ways, owners))
        way, assigned = 0, []
        for ways, owners in reversed(choices):
            assigned.append(int(owners[way]))
            way = ways[way]
        return assigned[::-1]


class _Motion:
    def __init__(self, pieces: list[_Piece], side: float, jump: float) -> None:
        self.jump, self.tracks = jump, np.array([one.track for one in pieces])
        self.starts, self.ends = np.array([one.frames[[0, -1]] for one in pieces]).T
        places = [(one.bodies[:, 0] + 1j * one.bodies[:, 1]) / side for one in pieces]
        self.firsts, self.lasts = np.array([one[[0, -1]] for one in places]).T
        self.speeds = np.array([(one[-1] - one[-4:][0]) / 3 for one in places])

    def costs(self, earlier: Array, later: int) -> Array:
        """An animal strays the farther, the longer it is not seen."""
        gaps = self.starts[later] - self.ends[earlier]
        frames = np.maximum(gaps, 1)
        expected = self.lasts[earlier] + self.speeds[earlier] * np.minimum(frames, 3)
        spread = 0.4 * np.sqrt(np.minimum(frames, 100))
        misses = np.abs(self.firsts[later] - expected) / spread
        costs = self.jump + 2 * np.log1p(misses**2) + np.log(spread / 0.4)
        costs[(self.tracks[earlier] == self.tracks[later]) & (gaps < 3)] = 0
        return np.where(gaps > 0, costs, np.inf)


def _wholes(tracks: list[Track]) -> list[_Piece]:
    bodies = [[track.body(frame) for frame in track] for track in tracks]
    width = max(len(body) for own in bodies for body in own)
    return [
        _Piece(
            number,
            np.array(list(track)),
            np.array([(*one, *[np.nan] * (width - len(one))) for one in own]),
        )
        for number, (track, own) in enumerate(zip(tracks, bodies, strict=True))
    ]


def _cut(wholes: list[_Piece], side: float, animals: int) -> list[_Piece]:
    """At gaps, where two tracks come closest in a meeting, and where a near one starts or ends.

    All are cut where there begin or cease to be too many.
    """
    too_many = np.bincount(np.concatenate([one.frames for one in wholes])) > animals
    changes = set(np.flatnonzero(np.diff(too_many, prepend=False)).tolist())
    cuts = [changes | set(one.frames[1:][np.diff(one.frames) > 2].tolist()) for one in wholes]
    for one, other in _at_one_time(wholes):
        frames, ones, others = np.intersect1d(one.frames, other.frames, True, True)
        distances = np.hypot(*(one.bodies[ones, :2] - other.bodies[others, :2]).T)
        edges = np.flatnonzero(np.diff(distances < CONTACT * side, prepend=False, append=False))
        for begin, end in edges.reshape(-1, 2):
            found = {int(frames[begin + distances[begin:end].argmin()])}
            found |= {int(frames[0])} if begin == 0 else set()
            found |= {int(frames[-1]) + 1} if end == len(frames) else set()
            cuts[one.track] |= found
            cuts[other.track] |= found
    return [
        _Piece(whole.track, whole.frames[begin:end], whole.bodies[begin:end])
        for whole, own in zip(wholes, cuts, strict=True)
        for begin, end in pairwise([0, *whole.frames.searchsorted(sorted(own)), len(whole.frames)])
        if begin < end
    ]


def _at_one_time(wholes: list[_Piece]) -> list[tuple[_Piece, _Piece]]:
    pairs: list[tuple[_Piece, _Piece]] = []
    running: list[_Piece] = []
    for whole in sorted(wholes, key=lambda one: one.frames[0]):
        running = [one for one in running if one.frames[-1] >= whole.frames[0]]
        pairs += [(one, whole) for one in running]
        running.append(whole)
    return pairs


def _looks(pieces: list[_Piece]) -> tuple[Array, Array]:
    """Each piece's shape and look, in units of how much one animal's varies, and its weight."""
    every = [np.column_stack([np.log(one.bodies[:, 2]), one.bodies[:, 4:]]) for one in pieces]
    every = [one[~np.isnan(one).any(axis=1)] for one in every]
    width = every[0].shape[1]
    means = np.array([np.median(one, axis=0) if len(one) else np.zeros(width) for one in every])
    deviations = np.concatenate([one - mean for one, mean in zip(every, means, strict=True)])
    spread = deviations.T @ deviations / max(len(deviations), 1) + 0.02**2 * np.eye(width)
    weights = np.minimum([len(one) / FRAMES_PER_LOOK for one in every], MOST_LOOKS)
    return means @ np.linalg.cholesky(np.linalg.inv(spread)), weights

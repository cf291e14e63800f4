"""A box that moves at a steady speed, with the noise model of DeepSORT and ByteTrack."""

import numpy as np

from evaluator.support.arrays import Array

POSITION_NOISE, SPEED_NOISE = 1 / 20, 1 / 160  # in heights of the box
STEP = np.eye(8) + np.eye(8, k=4)


class MovingBox:
    """A Kalman filter of a box's centre, width / height and height, and the speed of each."""

    def __init__(self, box: Array) -> None:
        self._state = np.concatenate([_measured(box), np.zeros(4)])
        self._covariance = self._noise((2 * POSITION_NOISE, 1e-2), (10 * SPEED_NOISE, 1e-5))

    @property
    def box(self) -> Array:
        centre, (aspect, height) = self._state[:2], self._state[2:4]
        reach = np.array([aspect * height, height]) / 2
        return np.concatenate([centre - reach, centre + reach])

    def advance(self, keep_height: bool) -> None:
        if keep_height:
            self._state[7] = 0
        noise = self._noise((POSITION_NOISE, 1e-2), (SPEED_NOISE, 1e-5))
        self._state = STEP @ self._state
        self._covariance = STEP @ self._covariance @ STEP.T + noise

    def correct(self, box: Array) -> None:
        doubt = self._covariance[:4, :4] + self._noise((POSITION_NOISE, 1e-1))
        gain = np.linalg.solve(doubt, self._covariance[:4]).T
        self._state = self._state + gain @ (_measured(box) - self._state[:4])
        self._covariance = self._covariance - gain @ doubt @ gain.T

    def _noise(self, *spreads: tuple[float, float]) -> Array:
        """A covariance. Each pair is the spread of the lengths, in heights, and of the aspect."""
        height = self._state[3]
        rows = [[length * height] * 2 + [aspect, length * height] for length, aspect in spreads]
        return np.diag(np.ravel(rows) ** 2)


def _measured(box: Array) -> Array:
    width, height = box[2:] - box[:2]
    return np.array([box[0] + width / 2, box[1] + height / 2, width / height, height])

"""A box that moves at a steady speed, with the noise model of DeepSORT and ByteTrack."""

from evaluator.support.arrays import Array

POSITION_NOISE, SPEED_NOISE = 1 / 20, 1 / 160  # in heights of the box
ASPECT = 2


class _Number:
    """A Kalman filter of one number and its speed. Noises are standard deviations."""

    def __init__(self, value: float, noise: float, speed_noise: float) -> None:
        self.value, self.speed = value, 0.0
        self.variance, self.covariance, self.speed_variance = noise**2, 0.0, speed_noise**2

    def advance(self, noise: float, speed_noise: float) -> None:
        self.value += self.speed
        self.variance += 2 * self.covariance + self.speed_variance + noise**2
        self.covariance += self.speed_variance
        self.speed_variance += speed_noise**2

    def correct(self, measured: float, noise: float) -> None:
        doubt, error = self.variance + noise**2, measured - self.value
        gain, speed_gain = self.variance / doubt, self.covariance / doubt
        self.value += gain * error
        self.speed += speed_gain * error
        self.speed_variance -= speed_gain * self.covariance
        self.variance, self.covariance = (1 - gain) * self.variance, (1 - gain) * self.covariance


class MovingBox:
    """Filters a box's centre, width / height and height, each on its own."""

    def __init__(self, box: Array) -> None:
        values = _measured(box)
        noises = 2 * POSITION_NOISE * values[3], 10 * SPEED_NOISE * values[3]
        self._numbers = [
            _Number(value, *((1e-2, 1e-5) if place == ASPECT else noises))
            for place, value in enumerate(values)
        ]

    @property
    def box(self) -> list[float]:
        x, y, aspect, height = (one.value for one in self._numbers)
        return [x - aspect * height / 2, y - height / 2, x + aspect * height / 2, y + height / 2]

    def advance(self, keep_height: bool) -> None:
        if keep_height:
            self._numbers[3].speed = 0
        noises = POSITION_NOISE * self._numbers[3].value, SPEED_NOISE * self._numbers[3].value
        for place, one in enumerate(self._numbers):
            one.advance(*((1e-2, 1e-5) if place == ASPECT else noises))

    def correct(self, box: Array) -> None:
        noise = POSITION_NOISE * self._numbers[3].value
        for place, (one, value) in enumerate(zip(self._numbers, _measured(box), strict=True)):
            one.correct(value, 1e-1 if place == ASPECT else noise)


def _measured(box: Array) -> tuple[float, float, float, float]:
    left, top, right, bottom = box.tolist()
    return (left + right) / 2, (top + bottom) / 2, (right - left) / (bottom - top), bottom - top

"""The colour of a track, the same in every picture."""

import colorsys


def track_colour(number: int) -> tuple[int, ...]:
    """RGB. Hues are a golden angle apart, so that neighbours differ most, and none is red."""
    hue = 0.08 + 0.78 * ((0.5 + 0.382 * number) % 1)
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.7, 0.95 - number % 2 / 8))

"""Kernels that paint an animal on a frame, and its number on the pixels that it covers."""

import numpy as np

from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

SHADOW_DEPTH = 0.68


@kernel
def paint_body(
    canvas: Array, labels: Array, light: Array, roofs: Array, number: int, sprite: Array,
    centre: complex, heading: float, bend: float, stretch: float, shadow_offset: complex,
) -> None:  # fmt: skip
    """Paints a sprite: turned, stretched, and bent along a parabola."""
    height, width = canvas.shape
    rows, columns, _ = sprite.shape
    length, breadth = stretch * columns / 2, rows / 2 + abs(bend) * (columns / 3) ** 2
    back, margin = np.exp(-1j * heading), abs(shadow_offset) / 2
    reach_x = abs(back.real) * length + abs(back.imag) * breadth + margin
    reach_y = abs(back.imag) * length + abs(back.real) * breadth + margin
    left, right = max(int(centre.real - reach_x), 0), min(int(centre.real + reach_x) + 1, width)
    aside, shrink = shadow_offset * back, 1 / stretch

    def shadow_at(u: float, v: float) -> float:
        inside = 0 <= u < columns - 1 and 0 <= v < rows - 1
        return float(sprite[np.uint32(v), np.uint32(u), 2]) if inside else 0.0

    def bilinear(u: float, v: float, layer: int) -> float:
        u0, v0, u1, v1 = np.uint32(u), np.uint32(v), np.uint32(u + 1), np.uint32(v + 1)
        upper = sprite[v0, u0, layer] + (u - u0) * (sprite[v0, u1, layer] - sprite[v0, u0, layer])
        lower = sprite[v1, u0, layer] + (u - u0) * (sprite[v1, u1, layer] - sprite[v1, u0, layer])
        return float(upper + (v - v0) * (lower - upper))

    for y in range(max(int(centre.imag - reach_y), 0), min(int(centre.imag + reach_y) + 1, height)):
        for x in range(left, right):
            if roofs[y, x]:
                continue
            place = (complex(x, y) - centre) * back
            u = place.real * shrink + (columns - 1) / 2
            v = place.imag - 0.5 * bend * place.real * place.real + (rows - 1) / 2
            canvas[y, x] *= 1 - SHADOW_DEPTH * shadow_at(u - aside.real, v - aside.imag)
            if shadow_at(u, v) > 0.05:  # the animal itself lies well within its blurred shape
                cover = bilinear(u, v, 1)
                canvas[y, x] += cover * (bilinear(u, v, 0) * light[y, x] - canvas[y, x])
                if cover >= 0.5:
                    labels[y, x] = number


@kernel
def paint_line(
    canvas: Array, labels: Array, light: Array, roofs: Array, number: int,
    joints: Array, radii: Array, shade: float,
) -> None:  # fmt: skip
    """A tapering tail or, with the number 0, the shadow of one."""
    height, width = canvas.shape
    softness = 1.0 if number else 2 * radii[0]
    reach = radii[0] + softness
    left, right = max(int(joints.real.min() - reach), 0), int(joints.real.max() + reach) + 2
    top, bottom = max(int(joints.imag.min() - reach), 0), int(joints.imag.max() + reach) + 2
    right, bottom = max(min(right, width), left), max(min(bottom, height), top)
    depths = np.full((bottom - top, right - left), -softness, np.float32)
    for joint in range(len(joints) - 1):
        start, link = joints[joint], joints[joint + 1] - joints[joint]
        middle, near = start + link / 2, abs(link) / 2 + reach
        for y in range(max(int(middle.imag - near), top), min(int(middle.imag + near) + 1, bottom)):
            for x in range(
                max(int(middle.real - near), left), min(int(middle.real + near) + 1, right)
            ):
                share = min(max(((complex(x, y) - start) / (link + 1e-9)).real, 0), 1)
                gap = complex(x, y) - start - share * link
                depth = radii[joint] + share * (radii[joint + 1] - radii[joint])
                depth -= np.sqrt(gap.real**2 + gap.imag**2)
                depths[y - top, x - left] = max(depths[y - top, x - left], depth)
    for y in range(top, bottom):
        for x in range(left, right):
            cover = min(depths[y - top, x - left] / softness + 0.5, 1)
            if cover > 0 and not roofs[y, x]:
                target = shade * (light[y, x] if number else canvas[y, x])
                canvas[y, x] += cover * (target - canvas[y, x])
                if number and cover >= 0.5:
                    labels[y, x] = number

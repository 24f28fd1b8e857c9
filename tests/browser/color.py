"""Contrast and colour difference, with and without colour blindness."""

from __future__ import annotations

import math
import re

Color = tuple[float, ...]

# Machado, Oliveira and Fernandes (2009), at full severity. They apply to linear RGB.
VISIONS = {
    "typical": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "protanopia": (
        (0.152286, 1.052583, -0.204868),
        (0.114503, 0.786281, 0.099216),
        (-0.003882, -0.048116, 1.051998),
    ),
    "deuteranopia": (
        (0.367322, 0.860646, -0.227968),
        (0.280085, 0.672501, 0.047413),
        (-0.011820, 0.042940, 0.968881),
    ),
    "tritanopia": (
        (1.255528, -0.076749, -0.178779),
        (-0.078411, 0.930809, 0.147602),
        (0.004733, 0.691367, 0.303900),
    ),
}
TO_XYZ = ((0.4124, 0.3576, 0.1805), (0.2126, 0.7152, 0.0722), (0.0193, 0.1192, 0.9505))


def parse(css: str) -> Color:
    match = re.fullmatch(r"rgb\((\d+), (\d+), (\d+)\)", css)
    if not match:
        raise ValueError(f"not an opaque colour: {css}")
    return tuple(int(channel) / 255 for channel in match.groups())


def blend(front: Color, opacity: float, back: Color) -> Color:
    return tuple(a * opacity + b * (1 - opacity) for a, b in zip(front, back))


def linear(color: Color) -> Color:
    return tuple(c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color)


def transform(matrix: tuple[Color, ...], color: Color) -> Color:
    return tuple(sum(weight * c for weight, c in zip(row, color)) for row in matrix)


def luminance(color: Color) -> float:
    return transform(TO_XYZ, linear(color))[1]


def contrast(a: Color, b: Color) -> float:
    """WCAG's ratio, from 1 to 21."""
    darker, lighter = sorted((luminance(a), luminance(b)))
    return (lighter + 0.05) / (darker + 0.05)


def lab(color: Color, vision: str) -> Color:
    seen = tuple(min(max(c, 0), 1) for c in transform(VISIONS[vision], linear(color)))
    shares = (c / sum(row) for c, row in zip(transform(TO_XYZ, seen), TO_XYZ))
    x, y, z = (t ** (1 / 3) if t > 0.008856 else 7.787 * t + 16 / 116 for t in shares)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def difference(a: Color, b: Color, vision: str) -> float:
    """The distance in CIELAB, where about 2 can just be noticed."""
    return math.dist(lab(a, vision), lab(b, vision))

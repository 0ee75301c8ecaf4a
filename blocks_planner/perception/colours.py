"""The names of colours, and how far apart two paints are under any light."""

import colorsys
import math
from functools import lru_cache

from blocks_planner.perception.pose import Vector

COLOURS = {
    "red": "#d62728",
    "orange": "#ff7f0e",
    "yellow": "#f2d21b",
    "green": "#2ca02c",
    "cyan": "#17becf",
    "blue": "#1f5fd6",
    "purple": "#8a3fd1",
    "magenta": "#d62fc0",
    "pink": "#f78fb3",
    "brown": "#8c564b",
    "white": "#f2f2f2",
    "grey": "#808080",
    "gray": "#808080",
    "black": "#1a1a1a",
}
RARE = {"cyan": 2.0, "magenta": 2.0, "pink": 1.5, "brown": 1.3}
"""People keep these names for a narrow range, so a colour must be this much nearer to them."""
VIVID = 0.2
"""The saturation from which a paint has its hue in full."""
DARK = 0.15
"""Added to a paint's value to take its saturation: near black, noise decides the hue."""
SATURATION, VALUE, GREY_VALUE = 0.6, 0.25, 0.9
"""What these weigh against a radian of hue. Shade changes the value, but greys have no more."""


def rgb_of(code: str) -> Vector:
    """Red, green and blue from 0 to 1, of ``#rrggbb``."""
    red, green, blue = (byte / 255 for byte in bytes.fromhex(code[1:]))
    return red, green, blue


_NAMED = {name: rgb_of(code) for name, code in COLOURS.items()}


def colour_name(colour: Vector) -> str:
    """The nearest of ``COLOURS``."""
    gaps = {name: difference(colour, own) * RARE.get(name, 1) for name, own in _NAMED.items()}
    return min(gaps, key=gaps.__getitem__)


def difference(a: Vector, b: Vector) -> float:
    """About the angle between the hues of two vivid paints, in radians."""
    return math.dist(appearance(a), appearance(b))


def vividness(colour: Vector) -> float:
    """How far a paint has a hue: from 0 for white, grey and black, to 1."""
    return min(1.0, (max(colour) - min(colour)) / (max(colour) + DARK) / VIVID) ** 2


@lru_cache(1024)
def appearance(colour: Vector) -> tuple[float, ...]:
    """A point in the space in which ``difference`` is the distance."""
    hue, saturation, value = colorsys.rgb_to_hsv(*colour)
    vivid = vividness(colour)
    x, y = vivid * math.cos(math.tau * hue), vivid * math.sin(math.tau * hue)
    return x, y, SATURATION * saturation * vivid, VALUE * value, GREY_VALUE * value * (1 - vivid)

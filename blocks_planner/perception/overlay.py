"""Draws detected blocks over the colour image."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from blocks_planner.perception.cube import Array, corners
from blocks_planner.perception.detector import Detection
from blocks_planner.perception.optics import Camera

SEEN, INFERRED = (80, 255, 120), (255, 190, 40)
_EDGES = [[a, b] for a, b in combinations(range(8), 2) if (a ^ b).bit_count() == 1]
_ANGLES = np.linspace(0, 2 * np.pi, 25)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES])


def overlay(
    camera: Camera, colour: NDArray[np.uint8], blocks: Mapping[str, Detection]
) -> Image.Image:
    """Each block's edges, in green or, if it is only inferred, amber; and the top ones' names."""
    picture = Image.fromarray(colour)
    pen = ImageDraw.Draw(picture)
    for name in sorted(blocks, key=lambda name: blocks[name].box.pose.position[2]):
        ink = INFERRED if blocks[name].inferred else SEEN
        for line in _lines(blocks[name]):
            pen.line(camera.project(line).ravel().tolist(), ink)
    for name, block in blocks.items():
        if not block.covered:
            outline = camera.project(corners(block.box))
            x, y = outline[:, 0].min(), outline[:, 1].max() + 2
            pen.text((x + 1, y + 1), name, "black")
            pen.text((x, y), name, "white")
    return picture


def _lines(block: Detection) -> Array:
    """Rows of points: a box's edges, or a cylinder's rims."""
    if not block.round:
        return corners(block.box)[_EDGES]
    pose, size = block.box
    rims = np.array([np.add(_CIRCLE, (0, 0, end)) for end in (-1, 1)])
    return pose.position + rims * size / 2

"""Draws detected blocks over the colour image."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from blocks_planner.perception.cube import corners
from blocks_planner.perception.detector import Detection
from blocks_planner.perception.optics import Camera

SEEN, INFERRED = (80, 255, 120), (255, 190, 40)
_EDGES = [(a, b) for a, b in combinations(range(8), 2) if (a ^ b).bit_count() == 1]


def overlay(
    camera: Camera, colour: NDArray[np.uint8], blocks: Mapping[str, Detection]
) -> Image.Image:
    """Each block's edges, in green or, if it is only inferred, amber; and the top ones' names."""
    picture = Image.fromarray(colour)
    pen = ImageDraw.Draw(picture)
    outlines = {name: camera.project(corners(block.box)) for name, block in blocks.items()}
    for name in sorted(blocks, key=lambda name: blocks[name].box.pose.position[2]):
        ink = INFERRED if blocks[name].inferred else SEEN
        for edge in _EDGES:
            pen.line(outlines[name][list(edge)].ravel().tolist(), ink)
    for name, block in blocks.items():
        if not block.covered:
            x, y = outlines[name][:, 0].min(), outlines[name][:, 1].max() + 2
            pen.text((x + 1, y + 1), name, "black")
            pen.text((x, y), name, "white")
    return picture

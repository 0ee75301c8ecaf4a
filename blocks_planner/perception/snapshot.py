"""The blocks in one pair of images from a camera whose pose is unknown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocks_planner.errors import InputError
from blocks_planner.perception.cube import extent, upright
from blocks_planner.perception.detector import Detection, Detector
from blocks_planner.perception.optics import Camera
from blocks_planner.perception.pose import Box, Vector
from blocks_planner.perception.table import find_table

NEAREST, FARTHEST = 0.1, 3.0
"""Metres between which a depth camera can see blocks on a table."""
BORDER = 0.04
"""Radians around a crop that are looked at too, so that what it cuts is seen whole."""

Crop = tuple[int, int, int, int]
"""The left, top, right and bottom of a part of an image, in pixels."""


class Snapshot(NamedTuple):
    """The ``blocks`` on a table at z = 0, and the ``camera`` over its origin."""

    camera: Camera
    blocks: dict[str, Detection]


def snapshot(
    camera: Camera,
    colour: NDArray[np.uint8],
    depth: NDArray[np.float32],
    kinds: Sequence[Vector],
    crop: Crop | None = None,
) -> Snapshot:
    """The blocks of ``kinds`` on the largest plane in ``crop``. The camera's pose is ignored."""
    left, top, right, bottom = crop or (0, 0, camera.width, camera.height)
    inner = np.s_[top:bottom, left:right]
    plane = find_table(camera.cropped(*inner), depth[inner], None)
    if plane is None:
        raise InputError("the depth shows no table: too little of it lies in one plane")
    if not NEAREST < plane.height < FARTHEST:
        raise InputError(
            f"the table is {plane.height:.3g} m from the camera, not {NEAREST:g} to {FARTHEST:g}; "
            "the depth is probably in another unit, which --depth-unit sets"
        )
    camera, border = camera._replace(pose=plane.camera_pose()), round(BORDER * camera.focal[0])
    outer = np.s_[
        max(top - border, 0) : min(bottom + border, camera.height),
        max(left - border, 0) : min(right + border, camera.width),
    ]
    detector = Detector(kinds=kinds)
    detector.detect(camera.cropped(*outer), colour[outer], depth[outer])
    blocks = {}
    for name, block in detector.detections.items():
        x, y = top_pixel(camera, block.box)
        if left <= x < right and top <= y < bottom:
            blocks[name] = block
    return Snapshot(camera, blocks)


def top_pixel(camera: Camera, box: Box) -> tuple[float, float]:
    """Where the middle of the face that is most up appears."""
    up = upright(box.pose.orientation)[:, 2]
    x, y = camera.project([box.pose.position + extent(box, up) * up])[0].tolist()
    return x, y

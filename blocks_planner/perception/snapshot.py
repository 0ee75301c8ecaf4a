"""The blocks in one pair of images from a camera whose pose is unknown."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocks_planner.perception.cube import Array, extent, upright
from blocks_planner.perception.detector import Detection, Detector
from blocks_planner.perception.locating import locate
from blocks_planner.perception.optics import Camera
from blocks_planner.perception.pose import Box
from blocks_planner.perception.table import over_table

BORDER = 0.04
"""Radians around a crop that are looked at too, so that what it cuts is seen whole."""

Crop = tuple[int, int, int, int]
"""The left, top, right and bottom of a part of an image, in pixels."""


class Snapshot(NamedTuple):
    """The ``blocks`` on a table at z = 0, and the ``camera`` with its pose."""

    camera: Camera
    blocks: dict[str, Detection]


def snapshot(
    camera: Camera,
    colour: NDArray[np.uint8],
    depth: NDArray[np.float32],
    detector: Detector,
    crop: Crop | None = None,
    arm: Array | None = None,
) -> Snapshot:
    """What a new ``detector`` finds on the largest plane in ``crop``.

    The camera's pose is ignored. The world is that of the points on the ``arm``, if there are any,
    and else has its origin under the camera.
    """
    left, top, right, bottom = crop or (0, 0, camera.width, camera.height)
    inner = np.s_[top:bottom, left:right]
    camera = camera._replace(pose=over_table(camera.cropped(*inner), depth[inner]))
    border = round(BORDER * camera.focal[0])
    if arm is not None:
        camera = camera._replace(pose=locate(camera, depth, arm))
    outer = np.s_[
        max(top - border, 0) : min(bottom + border, camera.height),
        max(left - border, 0) : min(right + border, camera.width),
    ]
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

"""A calibrated camera: which ray each pixel sees, and where a point appears."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blocks_planner.perception.cube import Array, pose_of, rotation
from blocks_planner.perception.pose import Pose, Vector

UNDISTORTING = 8
"""Rounds of the fixed-point iteration that inverts the lens model, which has no closed form."""


class Camera(NamedTuple):
    """``pose`` is the optical frame in the world: x right, y down and z forward.

    ``focal`` and ``centre`` are in pixels, and the first pixel's centre is (0, 0). ``distortion``
    is k1, k2, p1, p2, k3, k4, k5, k6 of the rational polynomial model, or the first few of them.
    """

    width: int
    height: int
    focal: tuple[float, float]
    centre: tuple[float, float]
    pose: Pose
    distortion: tuple[float, ...] = ()

    def corners(self) -> tuple[Vector, ...]:
        """The points that the image's corners show at a depth of one metre, in order around it."""
        rays = rays_of(self, ([0, 0, -1, -1], [0, -1, -1, 0]))
        return tuple((x, y, z) for x, y, z in (self.pose.position + rays).tolist())

    def project(self, points: ArrayLike) -> Array:
        """The column and the row at which each of ``points`` appears: NaN behind the camera."""
        local = np.subtract(points, self.pose.position) @ rotation(self.pose.orientation)
        xy = local[:, :2] / np.where(local[:, 2:] > 0, local[:, 2:], np.nan)
        if any(self.distortion):
            scale, shift = _distortion(xy, self.distortion)
            xy = xy * scale + shift
        return xy * self.focal + self.centre

    def window(self, points: ArrayLike) -> tuple[slice, slice]:
        """The rows and columns that cover ``points``: all, if one is behind the camera."""
        xs, ys = self.project(points).T.tolist()
        if math.isnan(sum(xs)):
            return slice(0, self.height), slice(0, self.width)
        left, top = max(0, int(min(xs))), max(0, int(min(ys)))
        right, bottom = max(0, int(max(xs)) + 2), max(0, int(max(ys)) + 2)
        return slice(top, min(bottom, self.height)), slice(left, min(right, self.width))

    def cropped(self, rows: slice, columns: slice) -> "Camera":
        """The camera that takes only that part of the image."""
        centre = self.centre[0] - columns.start, self.centre[1] - rows.start
        width, height = columns.stop - columns.start, rows.stop - rows.start
        return self._replace(width=width, height=height, centre=centre)


def slopes_of(camera: Camera) -> NDArray[np.float32]:
    """For each row and column, the x and y that it shows at a depth of one metre."""
    return _slopes(camera._replace(pose=Pose((0.0, 0.0, 0.0))))


def rays_of(camera: Camera, where: Any = ...) -> Array:
    """The direction in the world of the pixels ``where``: a point is camera + depth × ray."""
    axes = rotation(camera.pose.orientation)
    return slopes_of(camera)[where] @ axes[:, :2].T + axes[:, 2]


@lru_cache(maxsize=2)
def _slopes(camera: Camera) -> NDArray[np.float32]:
    (fx, fy), (cx, cy) = camera.focal, camera.centre
    xy = seen = np.empty((camera.height, camera.width, 2), np.float32)
    seen[..., 0] = (np.arange(camera.width) - cx) / fx
    seen[..., 1] = (np.arange(camera.height)[:, None] - cy) / fy
    for _ in range(UNDISTORTING if any(camera.distortion) else 0):
        scale, shift = _distortion(xy, camera.distortion)
        xy = ((seen - shift) / scale).astype(np.float32)
    return xy


def looking(eye: Vector, target: Vector) -> Pose:
    """The optical frame at ``eye`` that faces ``target`` with the world's z upwards."""
    forward = np.subtract(target, eye)
    right = np.cross(forward, (0.0, 0.0, 1.0))
    axes = np.column_stack([right, np.cross(forward, right), forward])
    return pose_of(np.column_stack([axes / np.linalg.norm(axes, axis=0), eye]))


def _distortion(xy: NDArray[Any], coefficients: tuple[float, ...]) -> tuple[Array, Array]:
    """The lens shows the point ``xy`` of the plane z = 1 at xy × scale + shift."""
    k1, k2, p1, p2, k3, k4, k5, k6 = (*coefficients, *[0.0] * 8)[:8]
    r2 = (xy * xy).sum(axis=-1, keepdims=True)
    scale = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
    return scale, 2 * xy * (xy @ (p2, p1))[..., None] + r2 * (p2, p1)

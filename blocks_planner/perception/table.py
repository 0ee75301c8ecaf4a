"""Finds the table's plane in a depth image."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocks_planner.errors import InputError
from blocks_planner.perception.cube import Array, pose_of, rotation
from blocks_planner.perception.optics import Camera, slopes_of
from blocks_planner.perception.pose import Pose

SAMPLES, TRIALS = 3000, 120
"""About how many pixels are looked at, and how many planes through three of them are tried."""
FLAT = 0.005
"""A point lies in a plane if it is this near, as a share of the depth: so any unit will do."""
LEAST_SHARE = 0.04
"""A plane that fills less of the image is no table."""
EDGE_ON = 0.15
"""Nor is one that is seen at a slope below this."""
ON_TABLE, PARALLEL = 0.01, 0.9
"""Metres from z = 0 within which a point is on the table, and the cosine of a like plane's tilt."""
MISPLACED = 0.05
"""Metres from z = 0 within which the table is sought, where the camera's pose is given."""
NEAREST, FARTHEST = 0.1, 3.0
"""Metres between which a depth camera can see blocks on a table."""


class Plane(NamedTuple):
    """In the camera's frame: the normal ``up``, and the camera's ``height`` above the plane.

    ``roughness`` is the standard deviation of the points in it.
    """

    up: Array
    height: float
    roughness: float = 0.0

    @classmethod
    def under(cls, pose: Pose) -> "Plane":
        """The plane z = 0, for a camera at ``pose``."""
        return cls(rotation(pose.orientation)[2], pose.position[2])

    def heights(self, points: Array) -> Array:
        """How far ``points`` are above it."""
        return points @ self.up + self.height

    def camera_pose(self) -> Pose:
        """The camera's pose over the origin, if this plane is z = 0 and x runs to its right."""
        right = np.array([1.0, 0.0, 0.0]) - self.up[0] * self.up
        right /= np.linalg.norm(right)
        axes = np.array([right, np.cross(self.up, right), self.up])
        return pose_of(np.column_stack([axes, (0.0, 0.0, self.height)]))


def sample_points(camera: Camera, depth: NDArray[np.float32]) -> Array:
    """What a grid of pixels shows, in the camera's frame. Those without depth are left out."""
    grid = np.s_[:: _stride(depth), :: _stride(depth)]
    known = (depth[grid] > 0) & np.isfinite(depth[grid])
    depths = depth[grid][known].astype(float)
    return np.column_stack([slopes_of(camera)[grid][known] * depths[:, None], depths])


def find_table(camera: Camera, depth: NDArray[np.float32], near: Plane | None) -> Plane | None:
    """The largest plane in view, or the largest one ``near`` another, by RANSAC."""
    points = sample_points(camera, depth)
    if near is not None:
        points = points[np.abs(near.heights(points)) < MISPLACED]
    least = _least(depth)
    if len(points) < least:
        return None
    tolerance = FLAT * float(np.median(points[:, 2]))
    a, b, c = points[np.random.default_rng(0).integers(len(points), size=(3, TRIALS))]
    normals = np.cross(b - a, c - a)
    with np.errstate(invalid="ignore"):
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    inliers = np.abs(normals @ points.T - (normals * a).sum(axis=1, keepdims=True)) < tolerance
    # A camera is aimed at the table, so the floor around it counts for less.
    slopes = points[:, :2] / points[:, 2:]
    weights = np.exp(-(((slopes - slopes.mean(axis=0)) / (slopes.std(axis=0) + FLAT)) ** 2).sum(1))
    inside = inliers[np.argmax(inliers @ weights)]
    for _ in range(3):
        if inside.sum() < least:
            return None
        plane = _through(points[inside])
        inside = np.abs(plane.heights(points)) < tolerance
    return plane if plane.height > EDGE_ON * np.median(points[:, 2]) else None


def over_table(camera: Camera, depth: NDArray[np.float32], unit: str = "--depth-unit") -> Pose:
    """The ``camera_pose`` of the largest plane. ``unit`` is what an error tells the user to set."""
    plane = find_table(camera, depth, None)
    if plane is None:
        raise InputError("the depth shows no table: too little of it lies in one plane")
    if not NEAREST < plane.height < FARTHEST:
        raise InputError(
            f"the table is {plane.height:.3g} m from the camera, not {NEAREST:g} to {FARTHEST:g}; "
            f"the depth is probably in another unit, which {unit} sets"
        )
    return plane.camera_pose()


def check_table(camera: Camera, depth: NDArray[np.float32]) -> None:
    """Raise ``InputError`` with the likely cause, unless the depth shows a table at z = 0."""
    given = Plane.under(camera.pose)
    on_table = np.abs(given.heights(sample_points(camera, depth))) < ON_TABLE
    if on_table.sum() >= _least(depth):
        return
    found = find_table(camera, depth, None)
    if found and found.up @ given.up > PARALLEL and not 0.5 < found.height / given.height < 2:
        raise InputError(
            f"the depth puts the table {found.height:.3g} m below the camera, and camera_pose "
            f"{given.height:.3g} m; the depth is probably in another unit, which depth_unit sets"
        )
    raise InputError(
        "the images show no table at z = 0; is the view clear, and is camera_pose that "
        "of the optical frame (x right, y down, z forward)?"
    )


def _least(depth: NDArray[np.float32]) -> float:
    return max(LEAST_SHARE * depth.size / _stride(depth) ** 2, 3)


def _stride(depth: NDArray[np.float32]) -> int:
    return max(1, round(math.sqrt(depth.size / SAMPLES)))


def _through(points: Array) -> Plane:
    middle = points.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(points.T))
    up = axes[:, 0] * -math.copysign(1, axes[:, 0] @ middle)
    return Plane(up, -float(up @ middle), math.sqrt(max(variances[0], 0.0)))

"""The geometry of a box. A cube looks the same in 24 orientations, and other boxes in fewer."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import permutations, product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blocks_planner.perception.pose import Box, Pose, Quaternion, Vector

Array = NDArray[np.float64]

FLAT = math.radians(10)
"""A cube that is tilted less than this lies on a face. Leaning on another takes more."""
SAME_EDGE = 0.001
"""Metres within which two edges are equal."""
CUBE = (1.0, 1.0, 1.0)
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_UNAMBIGUOUS = math.cos(math.radians(45) / 2)
"""The ``closeness`` from which no other naming of a cube's axes can be nearer."""
_TIE_BREAK = 1e-6
"""The weight of x among the four namings with the same face up; too small to change the face."""
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(3, 9)
"""Makes of a vector the matrix of its cross product, since ``np.cross`` is slow."""
_PARALLEL = 1e-3
"""The sine below which two edges are parallel, and their cross product is only noise."""
_GRAZING = 1e-12
"""The slope that stands in for none, where a ray runs along a face."""


def rotation(quaternion: Quaternion) -> Array:
    """The rotation matrix of a unit quaternion. Its columns are the cube's axes."""
    x, y, z, w = quaternion
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    )


def quaternion(matrix: Array) -> Quaternion:
    """The unit quaternion of a rotation matrix."""
    (a, b, c), (d, e, f), (g, h, i) = matrix[:3, :3].tolist()
    # Each row is the answer times one of its components: the largest is the best conditioned.
    rows = (
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    )
    return unit(rows[max(range(4), key=lambda k: rows[k][k])])


def unit(q: Quaternion) -> Quaternion:
    """``q`` scaled to length 1. It must not be zero."""
    norm = math.hypot(*q)
    return q[0] / norm, q[1] / norm, q[2] / norm, q[3] / norm


def about_z(yaw: float) -> Quaternion:
    """The turn by ``yaw`` radians about the vertical, anticlockwise from above."""
    return 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)


def from_rotation_vector(turn: Array) -> Quaternion:
    """The turn about the direction of ``turn``, by its length in radians."""
    angle = math.hypot(*turn)
    x, y, z = (turn * (math.sin(angle / 2) / angle if angle else 0.0)).tolist()
    return x, y, z, math.cos(angle / 2)


def from_rpy(roll: float, pitch: float, yaw: float) -> Quaternion:
    """Turns about the fixed x, y and z axes, in that order, as in a URDF."""
    x = rotation((math.sin(roll / 2), 0.0, 0.0, math.cos(roll / 2)))
    y = rotation((0.0, math.sin(pitch / 2), 0.0, math.cos(pitch / 2)))
    return quaternion(rotation(about_z(yaw)) @ y @ x)


def transform(pose: Pose) -> Array:
    """The 4x4 matrix of ``pose``."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation(pose.orientation), pose.position
    return matrix


def pose_of(matrix: Array) -> Pose:
    """The pose of a 4x4 or 3x4 matrix; the inverse of ``transform``."""
    x, y, z = matrix[:3, 3].tolist()
    return Pose((x, y, z), quaternion(matrix))


def moved(motion: Pose, pose: Pose) -> Pose:
    """``pose`` after a rigid ``motion``. It needs no arrays, as it runs for every frame."""
    (dx, dy, dz), (a, b, c, d) = motion
    (x, y, z), (i, j, k, r) = pose
    u, v, w = 2 * (b * z - c * y), 2 * (c * x - a * z), 2 * (a * y - b * x)
    return Pose(
        (
            dx + x + d * u + b * w - c * v,
            dy + y + d * v + c * u - a * w,
            dz + z + d * w + a * v - b * u,
        ),
        (
            d * i + a * r + b * k - c * j,
            d * j + b * r + c * i - a * k,
            d * k + c * r + a * j - b * i,
            d * r - a * i - b * j - c * k,
        ),
    )


_SIGNED = (
    np.eye(3)[:, order] * signs
    for order in permutations(range(3))
    for signs in product((1, -1), repeat=3)
)
SYMMETRIES = np.array([matrix for matrix in _SIGNED if np.linalg.det(matrix) > 0])


@lru_cache(256)
def symmetries(edges: Vector) -> Array:
    """The turns after which a box with these edges looks the same."""
    return SYMMETRIES[np.abs(np.abs(SYMMETRIES) @ edges - edges).max(axis=1) <= SAME_EDGE]


def relabel(axes: Array, like: Array, edges: Vector = CUBE) -> Array:
    """The same box, with its axes named so as to lie nearest to those of ``like``."""
    turns = symmetries(edges)
    return axes @ turns[np.argmax(np.einsum("ij,kij->k", axes.T @ like, turns))]


def closeness(a: Quaternion, b: Quaternion) -> float:
    """The cosine of half the turn between two unit quaternions; negative if their signs differ."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


def aligned(q: Quaternion, like: Quaternion, edges: Vector = CUBE) -> Quaternion:
    """Of the quaternions that show the same box as ``q``, the one nearest to ``like``."""
    if abs(closeness(q, like)) < _UNAMBIGUOUS:
        q = quaternion(relabel(rotation(q), rotation(like), edges))
    return q if closeness(q, like) > 0 else (-q[0], -q[1], -q[2], -q[3])


def blend(pose: Pose, other: Pose, weight: float, edges: Vector = CUBE) -> Pose:
    """The box that is ``weight`` of the way from ``pose`` to ``other``, by the least turn.

    A weight of 1/n adds the nth pose to a running average.
    """
    (x, y, z), (i, j, k, r) = pose
    (a, b, c), (d, e, f, g) = other.position, aligned(other.orientation, pose.orientation, edges)
    w = weight
    return Pose(
        (x + w * (a - x), y + w * (b - y), z + w * (c - z)),
        unit((i + w * (d - i), j + w * (e - j), k + w * (f - k), r + w * (g - r))),
    )


def upright(orientation: Quaternion) -> Array:
    """The cube's axes, named so that the third is the normal of the face that is most up."""
    options = rotation(orientation) @ SYMMETRIES
    return options[np.argmax(options[:, 2, 2] + _TIE_BREAK * options[:, 0, 0])]


def tilt_and_yaw(orientation: Quaternion) -> tuple[float, float]:
    """How far the top face is from level, and the cube's turn about z within ±45°."""
    x, y, z, w = orientation
    ups = (2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y))
    up = max(map(abs, ups))
    if abs(ups[0]) == up:
        yaw = math.atan2(1 - 2 * (x * x + z * z), 2 * (x * y - z * w))
    else:
        yaw = math.atan2(2 * (x * y + z * w), 1 - 2 * (y * y + z * z))
    return math.acos(min(up, 1.0)), math.remainder(yaw, math.pi / 2)


def corners(box: Box) -> Array:
    """All eight, in the order of ``CORNERS``."""
    return np.asarray(CORNERS * box.size @ rotation(box.pose.orientation).T + box.pose.position)


def extent(box: Box, direction: Array) -> float:
    """From the centre to the farthest corner, measured along a unit vector."""
    return float(np.abs(direction @ rotation(box.pose.orientation)) @ box.size) / 2


def half_height(box: Box) -> float:
    """From the centre down to the lowest corner."""
    return extent(box, np.array([0.0, 0.0, 1.0]))


def radius(edges: Vector) -> float:
    """From the centre to a corner."""
    return math.hypot(*edges) / 2


def penetration(a: Box, b: Box) -> float:
    """How deeply two boxes overlap, by the separating axis theorem. Negative if they are apart."""
    first, second = rotation(a.pose.orientation).T, rotation(b.pose.orientation).T
    edges = (second @ (first @ _CROSS).reshape(3, 3, 3)).reshape(9, 3)
    lengths = np.linalg.norm(edges, axis=1, keepdims=True)
    apart = lengths[:, 0] > _PARALLEL
    faces = np.vstack([first, second])
    axes = np.vstack([faces, edges[apart] / lengths[apart]])
    radii = np.abs(axes @ faces.T) @ (*a.size, *b.size) / 2
    return float(np.min(radii - np.abs(axes @ np.subtract(a.pose.position, b.pose.position))))


def clearance(points: ArrayLike, boxes: Iterable[Box]) -> Array:
    """The distance from each of ``points`` to the nearest of ``boxes``."""
    points = np.reshape(points, (-1, 3))
    least = np.full(len(points), np.inf)
    for (position, orientation), size in boxes:
        local = np.abs((points - position) @ rotation(orientation))
        gaps = np.linalg.norm(np.maximum(local - np.divide(size, 2), 0), axis=1)
        least = np.minimum(least, gaps)
    return least


def crossing(starts: Array, rays: Array, half: float | Array, axis: int) -> tuple[Array, Array]:
    """The t at which each line start + t × ray enters and leaves a cube of edge 2 × ``half``.

    Both are in the cube's frame, with x, y and z along ``axis``. A line that misses leaves first.
    """
    inverse = 1 / np.where(rays == 0, _GRAZING, rays)
    middle, reach = -starts * inverse, half * np.abs(inverse)
    return (middle - reach).max(axis=axis), (middle + reach).min(axis=axis)

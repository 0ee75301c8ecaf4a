"""A box at some pose, and the ways in which a block of known shape can lie."""

import math
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from blocks_planner.perception.cube import (
    CORNERS,
    SAME_EDGE,
    SYMMETRIES,
    Array,
    about_z,
    from_rpy,
    penetration,
    quaternion,
    radius,
    relabel,
    rotation,
)
from blocks_planner.perception.pose import Box, Pose, Vector

OVERLAP = 0.25
"""No block reaches this share of its thinnest edge into another."""
CORNER = 0.2
"""The share of its diameter by which the corners of a cylinder's box stand out."""
YAW_STEP, TUMBLED_YAW_STEP = math.radians(15), math.radians(22.5)
TILTS = [
    (tilt * math.cos(way), tilt * math.sin(way))
    for tilt, way in product(np.radians([20, 40]), np.radians(range(0, 360, 60)))
]
"""The rolls and pitches that a fit starts from. Any orientation is within 20° of a start."""


class Solid(NamedTuple):
    """A box with these ``edges`` or, if it is ``round``, the upright cylinder that fills it."""

    edges: Vector
    round: bool = False


class Lying:
    """A ``solid`` on one of its faces.

    ``naming`` turns the axes of the lying box, whose third is up, into the block's own.
    ``level`` and ``tumbled`` are the matrices that a fit starts from. The kernels take ``form``.
    """

    def __init__(self, solid: Solid, naming: Array) -> None:
        self.solid, self.naming = solid, naming
        edges = self.edges = solid.edges
        self.half = np.abs(naming) @ edges / 2
        self.form = np.append(self.half, solid.round)
        self.height = 2 * float(self.half[2])
        self.upright = abs(self.height - edges[2]) <= SAME_EDGE
        self.thinnest, self.width, _ = sorted(edges)
        self.radius = radius(edges)
        period = math.pi / 2 if abs(self.half[0] - self.half[1]) < SAME_EDGE / 2 else math.pi
        self.level = _starts([(0.0, 0.0)], np.arange(0, period - 0.01, YAW_STEP))
        self.tumbled = _starts(TILTS, np.arange(0, period - 0.01, TUMBLED_YAW_STEP))
        if solid.round:
            self.level, self.tumbled = self.level[:1], self.tumbled[:0]


class Cuboid:
    """``matrix`` is [axes | centre] of a ``lying`` box, in the table's frame. It is not changed.

    ``bottom`` and ``top`` are the heights of its lowest and its highest corner. It is ``level`` if
    it lies exactly on a face.
    """

    def __init__(self, matrix: Array, lying: Lying) -> None:
        self.matrix, self.lying = matrix, lying
        (_, _, _, x), (_, _, _, y), (i, j, k, z) = matrix.tolist()
        a, b, c = lying.half.tolist()
        rise = abs(i) * a + abs(j) * b + abs(k) * c
        self.position: Vector = x, y, z
        self.bottom, self.top, self.level = z - rise, z + rise, not (i or j)

    @cached_property
    def box(self) -> Box:
        """The same solid, with its axes along the block's edges in their order."""
        axes = self.matrix[:, :3] @ self.lying.naming
        return Box(Pose(self.position, quaternion(axes)), self.lying.edges)

    def corners(self, margin: float = 0.0) -> Array:
        """Those of a box that is larger by ``margin`` all round, in the order of ``CORNERS``."""
        return (2 * (self.lying.half + margin) * CORNERS) @ self.matrix[:, :3].T + self.position

    def overlaps(self, other: "Cuboid") -> bool:
        """Whether the two reach so far into each other that both cannot be there."""
        a, b = self.lying, other.lying
        if math.dist(self.position, other.position) > (1 - OVERLAP) * (a.radius + b.radius):
            return False
        depth = OVERLAP * min(a.thinnest, b.thinnest)
        abreast = min(self.top, other.top) - max(self.bottom, other.bottom) > depth
        corners = CORNER * sum(way.edges[0] for way in (a, b) if way.solid.round)
        return abreast and penetration(self.box, other.box) > depth + corners

    def moved(self, shift: Array | Vector) -> "Cuboid":
        """A copy that is shifted."""
        matrix = self.matrix.copy()
        matrix[:, 3] += shift
        return Cuboid(matrix, self.lying)

    def laid_flat(self) -> "Cuboid":
        """A copy about the same centre, on the face that is most down."""
        axes = relabel(self.matrix[:, :3], np.eye(3))
        half = np.abs(axes.T @ self.matrix[:, :3]) @ self.lying.half
        lying = min(lyings(self.lying.solid), key=lambda way: abs(way.half[2] - half[2]))
        yaw = math.atan2(axes[1, 0], axes[0, 0])
        yaw += math.pi / 2 * (abs(lying.half[0] - half[0]) > SAME_EDGE / 2)
        return Cuboid(np.column_stack([rotation(about_z(yaw)), self.position]), lying)


@lru_cache(256)
def lyings(solid: Solid) -> tuple[Lying, ...]:
    """One for each height that the block can have, and first that with its third edge up."""
    if solid.round:
        return (Lying(solid, np.eye(3)),)
    namings: dict[float, Array] = {}
    for naming in sorted(SYMMETRIES, key=lambda turn: (-turn[2, 2], -turn[0, 0])):
        height = float(np.abs(naming[2]) @ solid.edges)
        if all(abs(height - other) > SAME_EDGE for other in namings):
            namings[height] = naming
    return tuple(Lying(solid, naming) for naming in namings.values())


def _starts(tilts: list[tuple[float, float]], yaws: Array) -> Array:
    leans = np.array([rotation(from_rpy(roll, pitch, 0.0)) for roll, pitch in tilts])
    turns = np.array([rotation(about_z(yaw)) for yaw in yaws])
    return np.pad((turns[:, None] @ leans).reshape(-1, 3, 3), ((0, 0), (0, 0), (0, 1)))

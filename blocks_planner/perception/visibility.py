"""What a camera cannot see: the table behind towers, and outside its field of view."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blocks_planner.perception.cube import Array, crossing, rotation
from blocks_planner.perception.pose import NO_SIZES, Box, Pose, Sizes, Vector, edges_of

HIDDEN = 0.4
"""A block with this share of its top face out of sight may go undetected."""
ABOVE = 0.25
"""Block widths above its centre up to which a cube hides a point: halfway to its own top face."""
_TOP_FACE = np.array([(x, y, 0.5) for x in (-0.4, 0, 0.4) for y in (-0.4, 0, 0.4)])
"""The points of a block that are looked for, in block widths from its centre."""
_AROUND = np.array([(x, y) for x in range(-2, 3) for y in range(-2, 3)])
"""The cells that are tried about the middle of a shadow, in half block widths."""


class View(NamedTuple):
    """A camera at ``eye``. ``corners`` lie on the edges of its field of view, in order around it.

    ``sought`` names the blocks that it looks for. Either may be unknown, and is then empty.
    The ``inferred`` blocks are covered, and known only by what they bear. Each pair of ``mixups``
    looks alike, and may have swapped names.
    """

    eye: Vector
    corners: tuple[Vector, ...] = ()
    sought: tuple[str, ...] = ()
    inferred: tuple[str, ...] = ()
    mixups: tuple[tuple[str, str], ...] = ()


class Shadows:
    """The space that the blocks at ``poses``, and ``boxes``, hide from ``view``."""

    def __init__(
        self,
        view: View,
        poses: Mapping[str, Pose],
        size: float,
        boxes: Iterable[Box] = (),
        sizes: Sizes = NO_SIZES,
    ) -> None:
        self._view, self._eye, self._size = view, np.array(view.eye), size
        self._names, self._boxes = list(poses), list(boxes)
        self._centres = np.reshape([pose.position for pose in poses.values()], (-1, 3))
        self._edges = np.reshape([edges_of(name, size, sizes) for name in poses], (-1, 1, 3))
        self._axes = np.reshape([rotation(pose.orientation) for pose in poses.values()], (-1, 3, 3))

    def share(self, centres: ArrayLike, edges: Vector | None = None) -> Array:
        """For a level block at each of ``centres``, how much of its top face is out of sight."""
        width, depth, height = edges or (self._size,) * 3
        side = min(width, depth)
        points = np.reshape(centres, (-1, 1, 3)) + (side, side, height) * _TOP_FACE
        rays = (points - self._eye).reshape(-1, 3)
        screened = (self._behind(box, rays) for box in self._boxes)
        unseen = np.vstack([self._crossings(rays), self._outside(rays), *screened]).any(axis=0)
        return np.reshape(unseen, (-1, len(_TOP_FACE))).mean(axis=1)

    def hiding_places(self) -> dict[str, Array]:
        """Where on the table a block could lie undetected, by the block that hides the place."""
        size, eye, places = self._size, self._eye, {}
        tried: set[tuple[float, ...]] = set()
        for name, centre in zip(self._names, self._centres, strict=True):
            if not size < centre[2] < eye[2] - size:
                continue
            shadow = eye + (centre - eye) * (eye[2] - size) / (eye[2] - centre[2])
            # On one grid, so that the shadows of a tower's blocks share their spots.
            cells = {tuple(cell) for cell in np.round(shadow[:2] * 2 / size) + _AROUND} - tried
            tried |= cells
            spots = np.reshape([(x, y, 1) for x, y in sorted(cells)], (-1, 3)) * size / 2
            gaps = np.linalg.norm(spots[:, None] - self._centres, axis=2).min(axis=1)
            spots = spots[gaps > size]
            if len(spots := spots[self.share(spots) >= HIDDEN]):
                places[name] = spots
        return places

    def _crossings(self, rays: Array) -> NDArray[np.bool_]:
        """For each cube and ray, whether the ray enters the cube well before its own end."""
        starts = np.einsum("ci,cij->cj", self._eye - self._centres, self._axes)[:, None]
        entry, leave = crossing(starts, rays @ self._axes, self._edges / 2, axis=2)
        # A cube does not hide the place that it fills itself.
        ends = self._eye + rays
        above = self._centres[:, 2:] + ABOVE * self._edges.min(axis=2) > ends[:, 2]
        return (entry < leave) & (entry > 0) & (entry < 1) & above

    def _behind(self, box: Box, rays: Array) -> NDArray[np.bool_]:
        axes = rotation(box.pose.orientation)
        start = (self._eye - box.pose.position) @ axes
        entry, leave = crossing(start, rays @ axes, np.divide(box.size, 2), axis=1)
        return (entry < leave) & (entry > 0) & (entry < 1)

    def _outside(self, rays: Array) -> NDArray[np.bool_]:
        if not self._view.corners:
            return np.zeros(len(rays), bool)
        edges = np.subtract(self._view.corners, self._eye)
        normals = np.cross(edges, np.roll(edges, -1, axis=0))
        normals *= math.copysign(1, normals[0] @ edges.mean(axis=0))
        return (rays @ normals.T).min(axis=1) < 0

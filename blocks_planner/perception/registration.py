"""Lays the colour image over the depth image, by the edges that both show.

A driver's own alignment is commonly several pixels off, which is a third of a small block.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocks_planner.perception.cube import Array
from blocks_planner.perception.optics import Camera, rays_of
from blocks_planner.perception.watch import TILE

REACH = 0.015
"""The largest misalignment that is looked for, in radians."""
LEAST_EDGES, MOST_EDGES = 20, 300
"""How many points on the depth's edges are needed, and how many are used."""
CELLS = 16
"""The image's longer side has this many cells, and each gives its edges once."""
RECHECK = 10
"""New edges are sought once in this many frames."""
LINES = 120
"""About how many rows, and as many columns, are searched for edges."""
SHARP = 0.6
"""The share of a step in depth that must lie in its middle third. A slope has no single edge."""
FOOT = 5
"""Pixels from an edge at which the depth has come down to what lies behind."""
FAINT = 30.0
"""Levels of contrast below which a colour edge counts for less than another."""
RELUCTANCE = 0.06
"""What the largest shift must gain, as a share of a perfect match."""


class Registration(NamedTuple):
    """How far the colour is from the depth, in pixels along x and along y.

    That is ``shift`` in the middle of the image, and ``stretch`` more for each pixel from there.
    """

    shift: tuple[float, float] = (0.0, 0.0)
    stretch: float = 0.0

    def sources(self, camera: Camera) -> NDArray[np.intc]:
        """For each pixel of the flattened depth image, its pixel in the colour image."""

        def along(count: int, shift: float) -> NDArray[np.intc]:
            pixels = np.arange(count)
            moved = pixels + shift + self.stretch * (pixels - pixels.mean())
            return np.rint(moved).clip(0, count - 1).astype(np.intc)

        columns, rows = map(along, (camera.width, camera.height), self.shift)
        return (rows[:, None] * int(camera.width) + columns).ravel()


class Registrar:
    """Gathers the edges of a fixed camera, since one frame may have them all in a few places.

    Only those count that fall by ``step`` or more to the table, at z = 0.
    """

    def __init__(self, camera: Camera, step: float) -> None:
        self._camera, self._step = camera, step
        self._reach = math.ceil(REACH * camera.focal[0])
        self._farthest, self._half = 3 * (self._reach + 3), max(camera.width, camera.height) / 2
        self._cells, self._frames = np.empty(0, int), -1
        self._levers, self._contrast = np.empty((0, 3)), np.empty((0, 2 * self._farthest + 1))

    def add(
        self, colour: NDArray[np.uint8], depth: NDArray[np.float32], changed: NDArray[np.bool_]
    ) -> Registration | None:
        """What best puts the depth's edges on the colour's, or None if too few are new.

        After the first frame, ``changed`` tiles are left out: the two images differ in time.
        """
        self._frames += 1
        if self._frames % RECHECK:
            return None
        camera, edges = self._camera, self._outlines(depth)
        x, y = (edges[:, :2] // TILE).astype(int).T
        cells = np.floor(edges[:, :2] * CELLS / (2 * self._half)).astype(int) @ (1, CELLS)
        new = ~(changed[y, x] & (self._frames > 0)) & ~np.isin(cells, self._cells)
        if np.count_nonzero(new) < LEAST_EDGES:
            return None
        chosen = np.flatnonzero(new)[:: np.count_nonzero(new) // MOST_EDGES + 1]
        points, normals = np.hsplit(edges[chosen], 2)
        # How far each edge moves along its normal, for one pixel of each shift and of the stretch.
        outwards = (points - (camera.width / 2, camera.height / 2)) / self._half
        levers = np.column_stack([normals, (normals * outwards).sum(axis=1)])
        contrast = _contrast(colour, points, normals, self._farthest)
        self._cells = np.union1d(self._cells, cells[new])
        self._levers = np.vstack([self._levers, levers])
        self._contrast = np.vstack([self._contrast, contrast])
        return self._best()

    def _outlines(self, depth: NDArray[np.float32]) -> Array:
        camera, step = self._camera, self._step
        across, down = _edges(depth, step), _edges(depth.T, step)
        edges = np.vstack([across, down[:, [1, 0, 3, 2]]])
        x, y = np.rint(edges[:, :2] - FOOT * edges[:, 2:]).astype(int).T
        feet = y.clip(0, camera.height - 1), x.clip(0, camera.width - 1)
        heights = camera.pose.position[2] + depth[feet] * rays_of(camera, feet)[:, 2]
        return edges[np.abs(heights) < step]

    def _best(self) -> Registration:
        some, reach = np.s_[:: len(self._levers) // (MOST_EDGES + 1) + 1], self._reach
        levers, contrast = self._levers[some], self._contrast[some]
        middles = np.arange(len(levers)) * contrast.shape[1] + self._farthest
        best = np.zeros(3)
        for grid in (np.linspace(-reach, reach, 11).round(), np.arange(-2.0, 3.0)):
            trials = best + np.reshape(np.meshgrid(grid, grid, grid), (3, -1)).T
            moves = np.rint(trials @ levers.T).astype(int)
            match = contrast.take(middles + moves).mean(axis=1)
            best = trials[np.argmax(match - RELUCTANCE * np.linalg.norm(trials, axis=1) / reach)]
        x, y, stretch = best.tolist()
        return Registration((x, y), stretch / self._half)


@np.errstate(invalid="ignore")
def _edges(depth: NDArray[np.float32], step: float) -> Array:
    """The x, y and inward normal of the sharp edges that some of the rows cross."""
    rows = np.arange(2, len(depth) - 2, len(depth) // LINES + 1)
    lines = depth[rows]
    line, x = np.nonzero(np.abs(lines[:, 7:-4] - lines[:, 4:-7]) > step)
    x += 5  # The edge lies between this pixel and the next.

    def rise(before: int, after: int) -> NDArray[np.float32]:
        return np.abs(lines[line, x + after] - lines[line, x + before])

    steepest = (rise(0, 1) > rise(-1, 0)) & (rise(0, 1) >= rise(1, 2))
    sharp = steepest & (rise(-1, 2) > SHARP * rise(-4, 5))
    x, y = x[sharp], rows[line[sharp]]
    dy, dx = np.mgrid[-2:3, -2:4].reshape(2, -1)
    around = depth[y[:, None] + dy, x[:, None] + dx]
    near = around < (depth[y, x] + depth[y, x + 1])[:, None] / 2
    towards = near @ np.column_stack([dx - 0.5, dy])
    edges = np.column_stack([x + 0.5, y, towards / (np.hypot(*towards.T)[:, None] + 1e-9)])
    return edges[np.abs(edges[:, 2]) > 0.6]  # The columns cross the others more squarely.


def _contrast(colour: NDArray[np.uint8], points: Array, normals: Array, reach: int) -> Array:
    """For each point, the colour's change at each pixel along its normal, from 0 to 1."""
    along = np.arange(-reach - 0.5, reach + 1)
    x, y = np.rint(points.T[..., None] + normals.T[..., None] * along).astype(int)
    height, width, _ = colour.shape
    pixels = y.clip(0, height - 1) * width + x.clip(0, width - 1)
    profile = colour.reshape(-1, 3).take(pixels, axis=0).astype(np.float32)
    # Shadows and printed lines change the brightness, so a change of hue says more.
    change = np.diff(profile, axis=1) @ (np.eye(3, dtype=np.float32) - 0.25)
    contrast = np.sqrt(np.einsum("ijk,ijk->ij", change, change))
    contrast[:, 1:-1] += (contrast[:, :-2] + contrast[:, 2:]) / 2
    return contrast / np.maximum(contrast.max(axis=1, keepdims=True), FAINT)

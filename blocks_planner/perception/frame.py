"""One pair of colour and depth images, and what it shows of a block or of a place."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocks_planner.perception.colours import NO_BLOCK, Palette
from blocks_planner.perception.cube import Array
from blocks_planner.perception.fit import Cube, Patch
from blocks_planner.perception.optics import Camera, rays_of

LEAST_PIXELS, MOST_PIXELS = 12, 600
"""Fewer pixels than the first could be noise. Beyond the second, a fit uses a sample."""
TABLE = 0.15
"""Whatever is lower than this many block widths is the table, whichever colour it has."""
CLUSTERS = 4
"""How many things of a block's colour are looked at, from the largest down."""
BLUR = 0.5
"""The standard deviation of an outline, in pixels."""
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


class Census(NamedTuple):
    """Of the pixels that a cube would fill, the shares that show the block itself, another block
    in front of it, and something behind it. The rest are behind the arm or have no depth."""

    own: float
    blocked: float
    through: float


class Frame:
    """``depth`` is in metres along the optical axis, and NaN where there is none."""

    def __init__(
        self,
        camera: Camera,
        colour: NDArray[np.uint8],
        depth: NDArray[np.float32],
        palette: Palette,
        size: float,
        noise: float,
    ) -> None:
        self._camera, self._colour, self._depth, self._palette = camera, colour, depth, palette
        self._size, self._noise = size, noise
        self._rays, self._eye = rays_of(camera), np.array(camera.pose.position)
        raised = depth * self._rays[..., 2] > TABLE * size - self._eye[2]
        raised[[0, -1]] = raised[:, [0, -1]] = False  # so that every pixel has four neighbours
        self._raised = np.flatnonzero(raised)
        self._labels = self._label(self._raised)

    def patches(self, block: int, near: Array | None) -> Iterator[Patch]:
        """The clusters of this block's colour: that about ``near`` first, and then by size."""
        pixels = self._raised[self._labels == block]
        rays = self._rays.reshape(-1, 3).take(pixels, axis=0)
        points = self._eye + rays * self._depth.take(pixels)[:, None]
        for _ in range(CLUSTERS):
            if len(pixels) < LEAST_PIXELS:
                return
            if near is None or self._within(points, near, 0.9).sum() < LEAST_PIXELS:
                sample = points[:: len(points) // 64 + 1]
                close = self._within(sample[:, None], sample, 1.0)
                near = sample[close[close.sum(axis=1).argmax()]].mean(axis=0)
            # Wider than a block, so that a larger thing of its colour does not pass for it.
            inside = self._within(points, near, 1.6)
            if inside.sum() >= LEAST_PIXELS:
                yield self._patch(block, pixels[inside])
            pixels, points, near = pixels[~inside], points[~inside], None

    def census(self, block: int, cube: Cube) -> Census:
        """What is seen where ``cube`` would be, leaving out a pixel's width along its outline."""
        window = self._camera.window(cube.centre + self._size * _CORNERS @ cube.axes.T)
        eye = (self._eye - cube.centre) @ cube.axes
        half = self._size / 2 - BLUR * float(np.linalg.norm(eye)) / self._camera.focal[0]
        rays = cube.axes.T @ self._rays[window].reshape(-1, 3).T
        inverse = 1 / np.where(rays == 0, 1e-12, rays)
        middle, reach = -eye[:, None] * inverse, half * np.abs(inverse)
        entry = (middle - reach).max(axis=0)
        hit = entry < (middle + reach).min(axis=0)
        if not hit.any():
            return Census(0.0, 0.0, 0.0)
        behind = self._depth[window].ravel()[hit] - entry[hit]
        labels = self._palette.label(self._colour[window]).ravel()[hit]
        through, own = behind > 4 * self._noise, labels == block
        blocked = (labels != NO_BLOCK) & ~own & (behind <= 4 * self._noise)
        shares = (
            np.count_nonzero(kind) / len(behind) for kind in (own & ~through, blocked, through)
        )
        return Census(*shares)

    def _patch(self, block: int, pixels: NDArray[np.intp]) -> Patch:
        rays, depth = self._rays.reshape(-1, 3), self._depth.take(pixels)
        width = self._camera.width
        beside = pixels + np.array([[-1], [1], [-width], [width]])
        border = self._label(beside) != block
        inner, outer = np.nonzero(border)[1], beside[border]
        # Only where the neighbour is farther away is the border sure to be the block's own edge.
        edge = self._depth.take(outer) > depth[inner] + 4 * self._noise
        between = (rays.take(pixels[inner], axis=0) + rays.take(outer, axis=0)) / 2
        stride = len(pixels) // MOST_PIXELS + 1
        return Patch(
            np.column_stack([rays.take(pixels[::stride], axis=0), depth[::stride]]),
            np.column_stack([between[::stride], edge[::stride]]),
            self._eye,
            self._size,
            self._noise,
            max(BLUR * float(depth.mean()) / self._camera.focal[0], self._noise / 2),
        )

    def _label(self, pixels: NDArray[np.intp]) -> NDArray[np.int8]:
        return self._palette.label(self._colour.reshape(-1, 3).take(pixels, axis=0))

    def _within(self, points: Array, centre: Array, widths: float) -> NDArray[np.bool_]:
        offsets = points - centre
        return np.einsum("...i,...i", offsets, offsets) < (widths * self._size) ** 2

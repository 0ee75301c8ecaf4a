"""What a real RGB-D camera and a real table add to a clean rendering.

The sizes of the flaws follow frames of a RealSense L515 at 1 m.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter, uniform_filter

from blocks_planner.perception.optics import Camera, rays_of
from blocks_planner.perception.registration import Registration

ROUNDING = 0.0012
"""Radians over which an edge of the depth is blurred, as a standard deviation."""
SPILL, SPILL_WIDTH, MOST_SPILL = 0.12, 0.06, 0.03
"""The share of a depth that is that of its surroundings, their width in radians, and the most
metres by which they count as off. This makes a small top read about 3 mm low."""
WAVES = 0.001
"""Metres by which a flat table seems to rise and fall, as a standard deviation."""
HOLES, STEEP = 0.2, 0.03
"""The share of pixels that get no depth, where it changes by this many metres to the next."""
SHIFT, STRETCH = (0.002, -0.002), 0.012
"""How far the colour is off the depth: in radians, and as a share of the way from the middle."""
DIMMEST = 0.6
"""The light in the darkest corner, as a share of that in the brightest."""
GRID, LINE, INK = 0.05, 0.003, 0.2
"""Metres between the table's printed lines, their width, and their brightness."""
FAR = 5.0
"""Metres. Stands in for no depth while edges are blurred."""


class Flaws:
    """Those of one ``camera`` over a table at z = 0."""

    def __init__(self, camera: Camera) -> None:
        self._focal, shape = camera.focal[0], (camera.height, camera.width)
        rays, eye = rays_of(camera), np.array(camera.pose.position)
        self._table = np.where(rays[..., 2] < 0, -eye[2] / np.minimum(rays[..., 2], -1e-9), FAR)
        spots = eye[:2] + rays[..., :2] * self._table[..., None]
        self._lines = (spots % GRID < LINE).any(axis=2)
        rows, columns = np.indices(shape)
        self._light = (1 - (1 - DIMMEST) * (rows + columns) / sum(shape))[..., None].astype("f4")
        waves = gaussian_filter(np.random.default_rng(0).standard_normal(shape), 0.02 * self._focal)
        self._waves = np.float32(WAVES * waves / waves.std())
        x, y = np.multiply(SHIFT, self._focal).tolist()
        self._sources = Registration((-x, -y), -STRETCH).sources(camera)

    def __call__(
        self, colour: NDArray[np.uint8], depth: NDArray[np.float32], rng: np.random.Generator
    ) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """Flawed copies of clean images."""
        printed = self._lines & (np.abs(depth - self._table) < LINE)
        lit = colour * np.where(printed[..., None], INK * self._light, self._light)
        shifted = lit.astype(np.uint8).reshape(-1, 3).take(self._sources, axis=0)
        return shifted.reshape(colour.shape), self._depth(depth, rng)

    def _depth(self, clean: NDArray[np.float32], rng: np.random.Generator) -> NDArray[np.float32]:
        depth = gaussian_filter(np.fmin(clean, FAR), ROUNDING * self._focal, truncate=2)
        around = uniform_filter(depth, 2 * round(SPILL_WIDTH * self._focal / 2) + 1)
        edges = np.flatnonzero(np.abs(np.diff(depth, append=depth[:, -1:])) > STEEP)
        depth += SPILL * (around - depth).clip(-MOST_SPILL, MOST_SPILL) + self._waves
        depth.flat[edges[rng.random(len(edges)) < HOLES]] = np.nan
        depth[np.isnan(clean)] = np.nan
        return depth

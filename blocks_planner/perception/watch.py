"""Says where a fixed camera's images have changed, so that the rest need not be searched again."""

import numpy as np
from numpy.typing import NDArray

from blocks_planner.perception.changes import copy_tiles, count_changes

SHIFT = 4
TILE = 2**SHIFT
"""Pixels along the side of a tile."""
STEP = 5
"""Standard deviations by which a depth must change."""
LEAST = 4
"""Fewer changed pixels in a tile are noise."""


class Watch:
    """Keeps each tile as it was when it last changed, so a slow change is noticed too."""

    def __init__(self, colour: NDArray[np.uint8], depth: NDArray[np.float32]) -> None:
        self._colour, self._depth = colour.reshape(len(colour), -1).copy(), depth.copy()
        self._frames = 0

    def changed(
        self, colour: NDArray[np.uint8], depth: NDArray[np.float32], noise: float
    ) -> NDArray[np.bool_]:
        """For each tile, whether it has changed, or has lost or regained most of its depth."""
        colour = colour.reshape(len(colour), -1)
        counts, holes = np.zeros((2, *tiles_of(depth)), np.intc)
        count_changes(depth, colour, self._depth, self._colour, STEP * noise, SHIFT, counts, holes)
        tiles = (counts >= LEAST) | (holes > TILE**2 / 2)
        self._frames += 1
        tiles[self._frames % len(tiles)] = True  # Each row has its turn, so that no error lasts.
        marks = tiles.view(np.uint8)
        copy_tiles(colour, self._colour, marks, TILE, 3 * TILE)
        copy_tiles(depth.view(np.uint8), self._depth.view(np.uint8), marks, TILE, 4 * TILE)
        return tiles


def tiles_of(image: NDArray[np.float32]) -> tuple[int, int]:
    """How many rows and columns of tiles cover an image."""
    return -(-image.shape[0] // TILE), -(-image.shape[1] // TILE)


def tiles_in(window: tuple[slice, slice]) -> tuple[slice, slice]:
    """Those that cover these rows and columns of pixels."""
    rows, columns = (slice(s.start // TILE, -(-s.stop // TILE)) for s in window)
    return rows, columns

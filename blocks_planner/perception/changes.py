# cython: boundscheck=False, wraparound=False, initializedcheck=False
"""Compares images tile by tile. The ``.pxd`` beside it has the C types."""

import cython
from cython.cimports.libc.math import fabs

TINT = cython.declare(cython.int, 60)  # levels, over the three channels, that are more than noise


def count_changes(depth, colour, old_depth, old_colour, step, shift, tiles, holes):
    """Count the changed pixels in each of the ``tiles``, which are 2 ** ``shift`` pixels wide.

    ``holes`` counts those that have lost or regained their depth. A row of a colour image has three
    bytes for each pixel.
    """
    for row in range(1, depth.shape[0] - 1):
        for column in range(1, depth.shape[1] - 1):
            tint = 0
            for at in range(3 * column, 3 * column + 3):
                tint += abs(colour[row, at] - old_colour[row, at])
            moved = fabs(depth[row, column] - old_depth[row, column]) > step
            if tint > TINT or (moved and _is_new(depth[row, column], old_depth, row, column, step)):
                tiles[row >> shift, column >> shift] += 1
            elif (depth[row, column] > 0) != (old_depth[row, column] > 0):
                holes[row >> shift, column >> shift] += 1


def copy_tiles(new, old, tiles, height, width):
    """Copy the marked ``tiles``, each of ``height`` rows of ``width`` bytes."""
    for y in range(tiles.shape[0]):
        for x in range(tiles.shape[1]):
            if tiles[y, x]:
                for row in range(y * height, min((y + 1) * height, new.shape[0])):
                    for column in range(x * width, min((x + 1) * width, new.shape[1])):
                        old[row, column] = new[row, column]


def _is_new(value, before, row, column, step):
    """Whether a depth is beyond all those that were around it. Along an edge, depths flicker."""
    lowest = highest = before[row, column]
    for y in range(row - 1, row + 2):
        for x in range(column - 1, column + 2):
            lowest, highest = min(lowest, before[y, x]), max(highest, before[y, x])
    return value < lowest - step or value > highest + step

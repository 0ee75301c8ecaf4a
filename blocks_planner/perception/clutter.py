"""Covers with boxes what a camera sees and nothing known explains, such as a hand."""

from collections.abc import Iterable

import numpy as np
from scipy.ndimage import label

from blocks_planner.perception.cube import Array, clearance
from blocks_planner.perception.pose import Box, Pose

VOXEL = 0.02
"""Metres. Points in neighbouring voxels belong to one thing."""
SOLID = 0.3
"""The share of its face that a voxel's points must fill. Fewer are strays along an edge."""
CELL = 0.06
"""Metres. A thing gets one box for each cell of this grid, so that it may have any shape."""
SKIN = 0.005
"""Metres by which a box reaches beyond its points."""
MOST_BOXES = 200
"""The motion planner checks each one."""


def apart(points: Array, boxes: Iterable[Box], margin: float) -> Array:
    """The rows of ``points``, which begin with x, y and z, that are clear of ``boxes``."""
    for box in boxes:
        points = points[clearance(points[:, :3], [box]) > margin]
    return points


def cover(points: Array, least_area: float) -> dict[str, Box]:
    """Boxes around the things that show ``least_area`` or more, by the names of their cells.

    A row of ``points`` is x, y, z and the area that it stands for. Earlier ones are covered first.
    """
    if not len(points):
        return {}
    voxels = np.floor(points[:, :3] / VOXEL).astype(int)
    where = tuple((voxels - voxels.min(axis=0)).T)
    areas = np.zeros(np.max(where, axis=1) + 1)
    np.add.at(areas, where, points[:, 3])
    things = label(areas > SOLID * VOXEL**2, np.ones((3, 3, 3)))[0][where]
    kept = points[(things > 0) & (np.bincount(things, points[:, 3])[things] >= least_area), :3]
    cells = np.floor(kept / CELL).astype(int)
    boxes = {}
    for first in np.sort(np.unique(cells, axis=0, return_index=True)[1])[:MOST_BOXES]:
        inside = kept[(cells == cells[first]).all(axis=1)]
        low, high = inside.min(axis=0) - SKIN, inside.max(axis=0) + SKIN
        name = "something at {:.2f} {:.2f} {:.2f}".format(*(cells[first] + 0.5) * CELL)
        boxes[name] = Box(Pose(tuple(((low + high) / 2).tolist())), tuple((high - low).tolist()))
    return boxes

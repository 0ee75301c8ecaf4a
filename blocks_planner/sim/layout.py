"""Where the towers stand at the start, and what colours the blocks have."""

import colorsys
import math
import random
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from blocks_planner.blocks.domain import Towers
from blocks_planner.errors import InputError
from blocks_planner.motion.workspace import Workspace
from blocks_planner.perception.cube import about_z
from blocks_planner.perception.pose import Pose, Vector


def lay_out(
    towers: Towers, given: Mapping[str, Pose], workspace: Workspace, rng: random.Random
) -> dict[str, Pose]:
    """A pose for each block. Towers without one take the best free spots, at random yaws."""
    size = workspace.size
    unplaced = [tower for tower in towers if tower[0] not in given]
    spots = workspace.vacant(given)[: len(unplaced)]
    if len(spots) < len(unplaced):
        raise InputError(
            f"within the arm's region this table has room for "
            f"{len(towers) - len(unplaced) + len(spots)} of the start's {len(towers)} towers"
        )
    poses = dict(given)
    for tower, (x, y) in zip(unplaced, spots[np.argsort(workspace.polar(spots)[1])], strict=True):
        poses[tower[0]] = Pose((float(x), float(y), size / 2), about_z(rng.uniform(0, math.pi / 2)))
    for tower in towers:
        for lower, upper in pairwise(tower):
            (x, y, z), orientation = poses[lower]
            poses.setdefault(upper, Pose((x, y, z + size), orientation))
    return {block: poses[block] for tower in towers for block in tower}


def palette(blocks: Sequence[str], given: Mapping[str, Vector]) -> dict[str, Vector]:
    """Hues as far apart as the number of blocks allows, in the order of their names."""
    hues = {name: index / len(blocks) for index, name in enumerate(sorted(blocks))}
    return {name: given.get(name) or colorsys.hsv_to_rgb(hues[name], 0.8, 0.9) for name in blocks}

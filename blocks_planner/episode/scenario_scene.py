"""The physical part of a scenario file: the blocks' poses and colours."""

import math
import re
from collections.abc import Mapping
from itertools import combinations

from blocks_planner.blocks.domain import state_of
from blocks_planner.document import Value
from blocks_planner.episode.scenario import Scenario
from blocks_planner.motion.obstacles import read_yaw
from blocks_planner.motion.table import EXTENT, Table
from blocks_planner.perception.colours import COLOURS, rgb_of
from blocks_planner.perception.pose import UPRIGHT, Box, Pose, Quaternion
from blocks_planner.structures.relations import Structure

TYPED_NORM, SAVED_NORM = 0.05, 1e-6
"""How far from 1 the length of a quaternion may be: as a person rounds it, and as we save it."""


def read_colour(value: Value) -> tuple[float, float, float]:
    """Red, green and blue from 0 to 1, given as such, as ``#rrggbb``, as ``#rgb`` or by name."""
    if value.is_list:
        red, green, blue = value.vector(3, 0, 1)
        return red, green, blue
    if value.is_null:
        raise value.error(f'{value.label} has no colour; # starts a comment, so write "#ff8800"')
    text = value.text() if value.text().startswith("#") else COLOURS[value.choice(COLOURS)]
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", text):
        raise value.expected('a colour such as "#ff8800"')
    digits = text[1:] if len(text) == 7 else "".join(2 * digit for digit in text[1:])
    return rgb_of(f"#{digits}")


def read_poses(values: Mapping[str, Value], scenario: Scenario) -> dict[str, Pose]:
    """Poses that agree with ``start`` to the nearest block, so blocks may sit askew or lean."""
    poses: dict[str, Pose] = {}
    start = scenario.relations or state_of(scenario.start)
    structure, tops = Structure(start, dict(scenario.places)), dict[str | None, float]({None: 0.0})
    for block in structure.blocks:
        edges, lower = scenario.edges(block), next(iter(structure.supports[block]), None)
        tops[block] = tops[lower] + edges[2]
        if block in values:
            value, height = values[block], tops[lower] + edges[2] / 2
            poses[block] = _pose(value, height)
            x, y, z = poses[block].position
            if not 0.45 * min(edges) <= z - tops[lower] <= max(edges):
                raise value.error(
                    f"'start' has {block} on {lower or 'the table'}, so its centre is at "
                    f"z = {height:g}, not {z:g}"
                )
            if lower is None:
                if not (scenario.table or Table()).holds(x, y):
                    raise value.error(f"{block} is off the table")
            elif lower not in poses:
                raise value.error(f"{block} has a pose, so {lower}, which is under it, needs one")
            elif (
                math.dist((x, y), poses[lower].position[:2])
                > (max(edges) + max(scenario.edges(lower))) / 2
            ):
                raise value.error(
                    f"'start' has {block} on {lower}, but its position is not over it"
                )
    for first, second in combinations(poses, 2):
        if _overlap(*(Box(poses[name], scenario.edges(name)) for name in (first, second))):
            raise values[second].error(f"{first} and {second} overlap")
    return {block: poses[block] for block in scenario.blocks if block in poses}


def _overlap(first: Box, second: Box) -> bool:
    a, b = first.pose.position, second.pose.position
    stacked = abs(a[2] - b[2]) > 0.95 * (first.size[2] + second.size[2]) / 2
    if stacked or math.dist(a, b) > (math.hypot(*first.size) + math.hypot(*second.size)) / 2:
        return False
    from blocks_planner.perception.cube import penetration  # only a close pair waits for NumPy

    return penetration(first, second) > 0.05 * min(*first.size, *second.size)


def _pose(value: Value, height: float) -> Pose:
    fields = {"position": value}
    if not value.is_list:
        fields = value.mapping(["position"], ["yaw", "orientation"], {"quaternion": "orientation"})
    position = fields["position"].vector(None, -EXTENT, EXTENT)
    if len(position) not in (2, 3):
        raise fields["position"].expected("[x, y] or [x, y, z]")
    x, y, z = (*position, height)[:3]
    return Pose((x, y, z), _orientation(fields))


def _orientation(fields: Mapping[str, Value]) -> Quaternion:
    if "yaw" in fields:
        if "orientation" in fields:
            raise fields["yaw"].error("give a yaw or an orientation, not both")
        return read_yaw(fields["yaw"])
    if "orientation" not in fields:
        return UPRIGHT
    x, y, z, w = fields["orientation"].vector(4)
    norm = math.hypot(x, y, z, w)
    if abs(norm - 1) > TYPED_NORM:
        raise fields["orientation"].error(f"a quaternion [x, y, z, w] has length 1, not {norm:.3g}")
    # Dividing again would change the last digits of a scenario each time it is saved and read.
    return (x, y, z, w) if abs(norm - 1) < SAVED_NORM else (x / norm, y / norm, z / norm, w / norm)

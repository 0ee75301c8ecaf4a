"""The markers of ``block_poses`` that are no blocks: obstacles, and the camera's view."""

import math
from collections.abc import Iterator

import numpy as np
from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker

from blocks_planner.errors import InputError
from blocks_planner.perception.cube import rotation, unit
from blocks_planner.perception.pose import UPRIGHT, Box, Pose, Vector
from blocks_planner.perception.visibility import View
from blocks_planner.ros.block_sizes import could_be_block, is_oblong

OBSTACLE, VIEW = "obstacle/", "camera_view"
"""How the ``ns`` of a cube that is no block starts, and that of the camera's marker."""
MAX_OBSTACLES = 500
_SOLIDS = (Marker.CUBE, Marker.SPHERE, Marker.CYLINDER)
_LISTS = (Marker.CUBE_LIST, Marker.SPHERE_LIST)
_CLOUDS = (Marker.POINTS, Marker.TRIANGLE_LIST)
BODIES = (*_SOLIDS, *_LISTS, *_CLOUDS, Marker.MESH_RESOURCE)
"""The types that stand for matter. Text, arrows and lines only annotate."""


def placed(marker: Marker) -> bool:
    """Whether the place of ``marker`` matters."""
    return marker.type in BODIES or marker.ns == VIEW


def is_block(marker: Marker) -> bool:
    """Whether ``marker`` is a box that is not named as an obstacle, and is no wall or sheet."""
    if marker.type != Marker.CUBE or marker.ns.startswith(OBSTACLE):
        return False
    edges = marker.scale.x, marker.scale.y, marker.scale.z
    return not is_oblong(edges) or could_be_block(edges)


def obstacles_of(markers: list[Marker]) -> dict[str, Box]:
    """A box around each body that is no block."""
    obstacles = {}
    for marker in markers:
        if marker.type in BODIES and not is_block(marker):
            name = marker.ns.removeprefix(OBSTACLE)[:100].strip() or "obstacle"
            name = f"{name} {marker.id}" if marker.id else name
            for number, box in enumerate(_boxes(name, marker)):
                obstacles[f"{name} ({number + 1})" if number else name] = box
                if len(obstacles) > MAX_OBSTACLES:
                    raise InputError(f"more than the limit of {MAX_OBSTACLES} obstacles")
    return obstacles


def view_of(markers: list[Marker]) -> View | None:
    """The camera's marker has a line from the camera to each corner of its field of view.

    A line of its text is a sought block, or else "inferred" or "mixup" and names, parted by tabs.
    """
    for marker in markers:
        if (marker.ns, marker.type) == (VIEW, Marker.LINE_LIST) and marker.points:
            points = [(point.x, point.y, point.z) for point in marker.points]
            if not np.isfinite(points).all():
                raise InputError(f"a point of {VIEW} is not finite")
            corners = tuple(points[1::2]) if len(points) >= 6 else ()
            rows = [line.split("\t") for line in marker.text.splitlines()]
            sought = tuple(row[0] for row in rows if len(row) == 1)
            inferred = tuple(name for row in rows if row[0] == "inferred" for name in row[1:])
            mixups = tuple((row[1], row[2]) for row in rows if row[0] == "mixup" and len(row) == 3)
            return View(points[0], corners, sought, inferred, mixups)
    return None


def view_marker(view: View, frame: str) -> Marker:
    """The marker that ``view_of`` reads."""
    rows = [("inferred", name) for name in view.inferred] + [("mixup", *p) for p in view.mixups]
    text = "\n".join([*view.sought, *map("\t".join, rows)])
    marker = Marker(ns=VIEW, type=Marker.LINE_LIST, text=text)
    marker.header.frame_id, marker.scale.x, marker.color.a = frame, 0.002, 0.3
    ends = (end for corner in view.corners or [view.eye] for end in (view.eye, corner))
    marker.points = [Point(x=float(x), y=float(y), z=float(z)) for x, y, z in ends]
    return marker


def _boxes(name: str, marker: Marker) -> Iterator[Box]:
    if marker.type == Marker.MESH_RESOURCE:
        raise InputError(f"the size of the mesh {name!r} is unknown; publish a box around it")
    at, turn, scale = marker.pose.position, marker.pose.orientation, marker.scale
    orientation, size = (turn.x, turn.y, turn.z, turn.w), np.array([scale.x, scale.y, scale.z])
    points = np.reshape([(p.x, p.y, p.z) for p in marker.points], (-1, 3))
    if not np.isfinite([at.x, at.y, at.z, *orientation, *size, points.sum()]).all():
        raise InputError(f"the obstacle {name!r} is not finite")
    orientation = unit(orientation) if math.hypot(*orientation) else UPRIGHT  # as RViz does
    centres = points if marker.type in _LISTS else np.zeros((1, 3))
    if marker.type in _CLOUDS:
        if not len(points):
            return
        points = points * size if marker.type == Marker.TRIANGLE_LIST else points
        size = np.ptp(points, axis=0)
        centres = points.min(axis=0, keepdims=True) + size / 2
    for centre in centres:
        position = (at.x, at.y, at.z) + rotation(orientation) @ centre
        yield Box(Pose(_vector(position), orientation), _vector(np.abs(size)))


def _vector(numbers: np.ndarray) -> Vector:
    x, y, z = numbers.tolist()
    return x, y, z

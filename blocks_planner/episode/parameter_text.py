"""Colours, sizes and poses as they are typed in a command's options and a node's parameters."""

import json
import math
import re
from collections.abc import Callable
from typing import TypeVar

from blocks_planner.document import Value, parse_document
from blocks_planner.episode.scenario_scene import read_colour
from blocks_planner.episode.scenario_start import EDGES, read_size
from blocks_planner.errors import InputError
from blocks_planner.names import Names
from blocks_planner.perception.cube import rotation
from blocks_planner.perception.pose import Pose, Vector

T = TypeVar("T")


def read_edges(text: str) -> Vector:
    """``0.03`` for a cube, or ``0.12x0.04x0.02``, in metres."""
    edges = re.split("[x×]", text.lower())
    return read_size(_value(edges if len(edges) > 1 else text, "size"))


def read_cylinder(text: str) -> tuple[float, float]:
    """``0.05x0.08``: the diameter and the height, in metres."""
    lengths = _value(re.split("[x×]", text.lower()), "size")
    diameter, height = lengths.lengths("diameter, height", *EDGES)
    return diameter, height


def read_colours(text: str) -> dict[str, Vector]:
    """``A=red, B=#2277ff``. Spaces or semicolons may part the blocks, and a colon stand for =."""
    return _by_name(text, "colours", "COLOUR", lambda colour: read_colour(_value(colour, "colour")))


def read_sizes(text: str, parameter: str = "sizes") -> dict[str, Vector]:
    """``plank=0.12x0.04x0.02, small=0.03``, parted as the colours are."""
    return _by_name(text, parameter, "SIZE", read_edges)


def read_cylinders(text: str) -> dict[str, tuple[float, float]]:
    """``can=0.05x0.08``, likewise."""
    return _by_name(text, "cylinders", "DIAMETERxHEIGHT", read_cylinder)


def pose_text(pose: Pose) -> str:
    """As a profile has it."""
    (xx, _, _), (yx, _, _), (zx, zy, zz) = rotation(pose.orientation).tolist()
    rpy = math.atan2(zy, zz), math.atan2(-zx, math.hypot(zy, zz)), math.atan2(yx, xx)
    position, angles = ([round(x, 3) + 0.0 for x in part] for part in (pose.position, rpy))
    return f"{{position: {position}, rpy: {angles}}}"


def _by_name(text: str, parameter: str, what: str, read: Callable[[str], T]) -> dict[str, T]:
    names, values = Names(), {}
    for entry in filter(None, re.split(r"[\s,;]+", re.sub(r"\s*[=:]\s*", "=", text))):
        name, _, value = entry.partition("=")
        try:
            if not value:
                raise InputError(f"each entry must be NAME={what}")
            names.declare(_value(name, "a name"))
            values[name] = read(value)
        except InputError as error:
            cause = f"the parameter {parameter}, at '{entry[:60]}': {error.cause}"
            raise InputError(cause) from None
    return values


def _value(data: str | list[str], label: str) -> Value:
    return parse_document(json.dumps(data))._replace(label=label)

"""Colours and sizes as they are typed in a command's options and a node's parameters."""

import json
import re
from collections.abc import Callable

from blocks_planner.document import Value, parse_document
from blocks_planner.episode.scenario_scene import read_colour
from blocks_planner.episode.scenario_start import read_size
from blocks_planner.errors import InputError
from blocks_planner.names import Names
from blocks_planner.perception.pose import Vector


def read_edges(text: str) -> Vector:
    """``0.03`` for a cube, or ``0.12x0.04x0.02``, in metres."""
    edges = re.split("[x×]", text.lower())
    return read_size(_value(edges if len(edges) > 1 else text, "size"))


def read_colours(text: str) -> dict[str, Vector]:
    """``A=red, B=#2277ff``. Spaces or semicolons may part the blocks, and a colon stand for =."""
    return _by_name(text, "colours", "COLOUR", lambda colour: read_colour(_value(colour, "colour")))


def read_sizes(text: str, parameter: str = "sizes") -> dict[str, Vector]:
    """``plank=0.12x0.04x0.02, small=0.03``, parted as the colours are."""
    return _by_name(text, parameter, "SIZE", read_edges)


def _by_name(
    text: str, parameter: str, what: str, read: Callable[[str], Vector]
) -> dict[str, Vector]:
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

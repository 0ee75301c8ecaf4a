"""From colour and depth images to the poses of named blocks."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocks_planner.errors import InputError
from blocks_planner.perception.cube import Array, moved, rotation
from blocks_planner.perception.finder import Finder, Sighting
from blocks_planner.perception.frame import Frame
from blocks_planner.perception.optics import Camera
from blocks_planner.perception.pose import (
    DEFAULT_BLOCK_SIZE,
    NO_SIZES,
    Box,
    Pose,
    Sizes,
    Vector,
    edges_of,
)
from blocks_planner.perception.roster import Roster
from blocks_planner.perception.shape import Cuboid, Solid, lyings
from blocks_planner.perception.survey import Survey
from blocks_planner.perception.visibility import View

DEPTH_NOISE = 0.002
"""Metres. The standard deviation of a depth, unless the camera's own is given."""


class Detection(NamedTuple):
    """A block in the world, with the ``colour`` that it shows.

    It is ``covered`` if another lies on it, and ``inferred`` if only a tower's height shows it.
    If it is ``round``, it is the upright cylinder that fills its ``box``.
    """

    box: Box
    colour: Vector | None
    covered: bool
    inferred: bool
    round: bool = False


class Detector:
    """Finds blocks by their shape. ``noise`` is that of the depth, in metres.

    ``colours`` names the blocks that are known beforehand. Those without edges in ``sizes`` are
    cubes of edge ``size``. Any further block with the edges of one of ``kinds``, or the diameter
    and height of one of the upright ``cylinders``, is named after its colour, such as ``red1``. A
    pose's axes lie along the edges, in their order.

    A block is reported if its pixels fix its pose, or if it bears one that is reported. These are
    the last frame's ``detections``. Else it is reported at its last pose while other blocks hide
    that place, and is in ``remembered``. One that anything else hides is left out.
    """

    def __init__(
        self,
        colours: Mapping[str, Vector] | None = None,
        size: float = DEFAULT_BLOCK_SIZE,
        noise: float = DEPTH_NOISE,
        sizes: Sizes = NO_SIZES,
        kinds: Iterable[Vector] = (),
        cylinders: Iterable[tuple[float, float]] = (),
    ) -> None:
        self.given, self.size, self._noise = dict(colours or {}), size, noise
        further = [*map(Solid, kinds), *(Solid((d, d, height), True) for d, height in cylinders)]
        solids = {name: Solid(edges_of(name, size, sizes)) for name in self.given}
        shapes = dict.fromkeys([*further, *solids.values()])
        if not shapes:
            raise InputError("a camera needs the blocks' colours, or the kinds to look for")
        self.shapes = [shape.edges for shape in shapes]
        self._thinnest = min(map(min, self.shapes))
        self._bearers = [lyings(each)[0] for each in shapes]
        self._roster = Roster(self.given, solids, further)
        self._survey: Survey | None = None
        self._sightings: list[Sighting] = []
        self._told: dict[str, Vector] = {}
        self._frame: Frame | None = None
        self.detections: dict[str, Detection] = {}
        self.remembered: set[str] = set()

    @property
    def colours(self) -> dict[str, Vector]:
        """Those that were given, and those that the further blocks in view have shown."""
        entries = self._roster.entries
        seen = {name: colour for name in self.detections if (colour := entries[name].colour)}
        return self.given | seen

    @property
    def sizes(self) -> dict[str, Vector]:
        """The edges of the named blocks that are no cubes of edge ``size``."""
        sizes = {name: entry.solid.edges for name, entry in self._roster.entries.items()}
        return {name: edges for name, edges in sizes.items() if edges != (self.size,) * 3}

    def expect(self, positions: Mapping[str, Vector]) -> None:
        """Say roughly where named blocks are, which tells alike ones apart when they next show."""
        self._told |= positions

    def carry(self, name: str | None) -> None:
        """Say which block the arm holds, if any."""
        self._roster.held = name

    def view(self, camera: Camera) -> View:
        """What ``camera`` covers, and what its last frame has left in doubt."""
        seen = self.detections
        return View(
            eye=camera.pose.position,
            corners=camera.corners(),
            sought=tuple(self.given),
            inferred=tuple(name for name, block in seen.items() if block.inferred),
            mixups=tuple(sorted(filter(set(seen).issuperset, self._roster.mixups))),
        )

    def unexplained(self) -> Array:
        """What else stood above the table in the last frame: rows of x, y, z and an area."""
        if self._frame is None or self._survey is None:
            return np.empty((0, 4))
        points, (origin, turn) = self._frame.unexplained(), self._survey.table
        points[:, :3] = points[:, :3] @ rotation(turn).T + origin
        return points

    def detect(
        self, camera: Camera, colour: NDArray[np.uint8], depth: NDArray[np.float32]
    ) -> dict[str, Pose]:
        """``colour`` is red, green and blue. ``depth`` is in metres, and NaN where unknown."""
        if self._survey is None or self._survey.camera != camera:
            self._survey, self._sightings = Survey(camera, self._thinnest, self._noise), []
        frame, roster = self._survey.frame(colour, depth), self._roster
        self._frame, table = frame, self._survey.table
        for name, position in self._told.items():
            roster.tell(name, self._survey.on_table(Pose(position)).position)
        self._told.clear()

        def in_world(box: Cuboid) -> Box:
            pose, edges = box.box
            return Box(moved(table, pose), edges)

        finder = Finder(frame, roster.wanted, roster.sought)
        self._sightings = finder.find(self._sightings, bool(roster.missing(self.detections)))
        named = roster.name(frame, self._sightings, self._bearers)
        self.detections = {
            name: Detection(
                in_world(b.box), b.colour, b.covered, b.inferred, b.box.lying.solid.round
            )
            for name, b in named.items()
        }
        self.remembered = set(roster.hidden)
        hidden = {name: in_world(box).pose for name, box in roster.hidden.items()}
        return {name: each.box.pose for name, each in self.detections.items()} | hidden

"""From colour and depth images to the poses of named blocks."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocks_planner.perception.colours import Palette
from blocks_planner.perception.cube import quaternion, relabel, rotation, unit
from blocks_planner.perception.fit import DECISIVE, Cube, Fit, Patch
from blocks_planner.perception.frame import Frame
from blocks_planner.perception.optics import Camera
from blocks_planner.perception.pose import Pose, Vector

DEPTH_NOISE = 0.002
TRUSTED = 0.04
"""The largest standard deviation of a reported pose, in block widths."""
RIVAL = 0.15
"""Two fits this many block widths apart are different answers."""
THROUGH = 0.08
"""A cube is not there if the camera sees through this share of it."""
ACCOUNTED = 0.8
"""The share of a remembered block that must show either itself or other blocks."""
MEMORY = 8
"""An estimate counts for at most this many frames like the present one."""


class Estimate(NamedTuple):
    cube: Cube
    doubt: float


class Detector:
    """Finds cubes of edge ``size`` by their ``colours``. ``noise`` is that of the depth, in metres.

    A block is reported if its pixels fix its pose, or else at its last pose while other blocks
    hide that place. One that anything else hides is left out. It is forgotten once the camera
    sees through that place, or sees the block or another one contradict it.
    """

    def __init__(
        self, colours: Mapping[str, Vector], size: float, noise: float = DEPTH_NOISE
    ) -> None:
        self.colours, self.size, self._noise = dict(colours), size, noise
        self._palette = Palette(colours)
        self._known: dict[int, Estimate] = {}

    def detect(
        self, camera: Camera, colour: NDArray[np.uint8], depth: NDArray[np.float32]
    ) -> dict[str, Pose]:
        """``colour`` is red, green and blue. ``depth`` is in metres, and NaN where unknown."""
        frame = Frame(camera, colour, depth, self._palette, self.size, self._noise)
        seen = [block for block in range(len(self.colours)) if self._look(frame, block)]
        hidden = [b for b in sorted(self._known.keys() - seen) if self._recall(frame, b, seen)]
        return {self._palette.names[b]: _pose(self._known[b].cube) for b in sorted(seen + hidden)}

    def _look(self, frame: Frame, block: int) -> bool:
        """Whether this frame fixes the block's pose, which is then known."""
        known = self._known.get(block)
        for patch in frame.patches(block, known.cube.centre if known else None):
            if known and math.dist(patch.middle, known.cube.centre) < self.size:
                fit = patch.follow(known.cube)
                unmoved = fit.explains and patch.cost(known.cube) < fit.cost + DECISIVE
                if unmoved and frame.census(block, fit.cube).through < THROUGH:
                    return self._accept(block, patch, fit)
            fits = [f for f in patch.search() if frame.census(block, f.cube).through < THROUGH]
            if not fits:
                continue
            rivals = (fit.cube for fit in fits[1:] if fit.cost < fits[0].cost + DECISIVE / 2)
            if all(self._alike(fits[0].cube, cube) for cube in rivals):
                if self._accept(block, patch, fits[0]):
                    return True
            if known and not any(self._alike(fit.cube, known.cube) for fit in fits):
                # Something like this block is in view, and not where it was.
                del self._known[block]
                known = None
        return False

    def _alike(self, a: Cube, b: Cube) -> bool:
        return a.apart(b, self.size) < RIVAL * self.size

    def _accept(self, block: int, patch: Patch, fit: Fit) -> bool:
        """Keep ``fit`` if it is firm. It is averaged with the last pose unless the block moved."""
        cube, doubt = fit.cube, patch.doubt(fit)
        if doubt > TRUSTED * self.size:
            return False
        known = self._known.get(block)
        if known and known.cube.apart(cube, self.size) < 4 * math.hypot(doubt, known.doubt):
            prior = max(known.doubt, doubt / math.sqrt(MEMORY))
            weight = prior**2 / (prior**2 + doubt**2)
            cube, doubt = _blend(cube, known.cube, 1 - weight), doubt * math.sqrt(weight)
        self._known[block] = Estimate(cube, doubt)
        return True

    def _recall(self, frame: Frame, block: int, seen: list[int]) -> bool:
        """Whether other blocks hide the place where this one was last seen."""
        cube = self._known[block].cube
        census = frame.census(block, cube)
        gaps = (math.dist(cube.centre, self._known[other].cube.centre) for other in seen)
        if census.through >= THROUGH or min(gaps, default=math.inf) < 0.8 * self.size:
            del self._known[block]
            return False
        return census.own + census.blocked >= ACCOUNTED


def _blend(cube: Cube, other: Cube, weight: float) -> Cube:
    """``weight`` of the way from ``cube`` to ``other``, which is near it."""
    x, y, z, w = quaternion(cube.axes.T @ relabel(other.axes, cube.axes))
    turn = rotation(unit((weight * x, weight * y, weight * z, w)))
    return Cube(cube.centre + weight * (other.centre - cube.centre), cube.axes @ turn)


def _pose(cube: Cube) -> Pose:
    x, y, z = cube.centre.tolist()
    return Pose((x, y, z), quaternion(cube.axes))

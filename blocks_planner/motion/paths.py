"""The pieces of a path: legs with the clearance that they need, and vertical columns."""

import math
from typing import NamedTuple

import numpy as np

from blocks_planner.motion.collision import Collider
from blocks_planner.motion.grasps import Hold
from blocks_planner.motion.kinematics import Chain, leading
from blocks_planner.motion.splines import sample, slopes_through
from blocks_planner.perception.cube import Array

TIGHT, WIDE = 0.001, 0.010
"""Metres of clearance that are kept beside a grasp, and in transit."""
STEP = 0.035
"""Radians between the configurations that are checked."""
SPIN_STEPS = 3
"""The last joint only spins the hand, so it may turn this many ``STEP`` between two checks."""
RISE_STEP = 0.015
"""Metres between the checks of a column, where a small turn of the joints moves the hand far."""
FEWEST_RISING, FEWEST_STRAIGHT = 3, 6
"""Steps in a column and in a straight leg, however short: the timing needs room to speed up."""
BRANCH_JUMP = 0.8
"""Radians. A joint that turns more between two levels has gone over to another IK solution."""
_LEVELS = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 7.5, 9, 10.5, 12, 14, 16, 18, 21])
"""Block widths above its foot at which a column is solved; densest where it leans."""
_LEANING = np.tanh(_LEVELS)[:, None]
_UPRIGHT = np.zeros(2)


class Leg(NamedTuple):
    """Configurations to pass without a stop, and the clearance that each must have.

    The first ``leaving`` of them rise from the start, and ``ignore`` is no obstacle to those.
    From ``arriving`` on they come down to the goal, and ``spared`` is no obstacle to those.
    A ``precise`` leg is made slowly enough for soft servos to keep to it.
    """

    path: Array
    margins: Array
    leaving: int
    arriving: int
    ignore: frozenset[str] = frozenset()
    spared: frozenset[str] = frozenset()
    precise: bool = False

    def hit(
        self, world: Collider, widths: tuple[float, float], held: Hold | None, start: int = 0
    ) -> str | None:
        """What the leg meets from configuration ``start`` on.

        The fingers go from the first of ``widths`` to the second between leaving and arriving.
        """
        leaving, arriving = max(start, self.leaving), max(start, self.arriving)
        for part, width, ignore in (
            (slice(start, leaving), widths[0], self.ignore),
            (slice(leaving, arriving), max(widths), frozenset()),
            (slice(arriving, None), widths[1], self.spared),
        ):
            path = self.path[part]
            if len(path) and (name := world.hit(path, width, self.margins[part], held, ignore)):
                return name
        return None

    def split(self) -> tuple["Leg", "Leg"]:
        """As two legs, with a stop where it begins to come down."""
        top, (path, margins) = self.arriving, self[:2]
        way = self._replace(path=path[:top], margins=margins[:top])
        return way, self._replace(
            path=path[top - 1 :], margins=margins[top - 1 :], leaving=0, arriving=0
        )

    def along(self, path: Array) -> "Leg":
        """The same rules for a ``path`` that keeps near this one, with the least clearance."""
        nearest = np.abs(path[:, None] - self.path).max(axis=2).argmin(axis=1)
        leaving, arriving = (int((nearest < part).sum()) for part in (self.leaving, self.arriving))
        margins = np.minimum(self.margins[nearest], TIGHT) - TIGHT / 2
        return Leg(path, margins, leaving, arriving, self.ignore, self.spared)


class Column:
    """The configurations that raise the tool from ``q`` without turning it.

    It starts at the slope ``lean`` in x and y, and is vertical after a block's height or two.
    ``floor`` is the tool's z at the foot, and ``height`` how many metres it can rise from there.
    """

    def __init__(self, chain: Chain, q: Array, size: float, lean: Array = _UPRIGHT) -> None:
        tool = chain.tool(q)[0]
        self.q, self.tool, self.floor = q, tool, float(tool[2, 3])
        heights = _LEVELS * size
        targets = tool[None].repeat(len(heights), axis=0)
        targets[:, 2, 3] += heights
        targets[:, :2, 3] += _LEANING * (size * lean)
        joints, solved = chain.solve(targets, q)
        joints[0], solved[0] = q, True
        solved[1:] &= np.abs(joints[1:] - joints[:-1]).max(axis=1) < BRANCH_JUMP
        count = leading(solved)
        self.height = float(heights[count - 1])
        knots = heights[:count], joints[:count]
        self._spline = (*knots, slopes_through(*knots)) if count > 1 else None

    def at(self, height: float) -> Array:
        """The configuration that many metres above the foot."""
        return sample(*self._spline, height, 0.0, 1)[0] if self._spline else self.q

    def up_to(self, height: float) -> Array:
        """The configurations from the foot to ``height``, which is left out."""
        if not self._spline or height <= 0:
            return np.empty((0, len(self.q)))
        turning = steps_between(self.q, self.at(height))
        count = max(FEWEST_RISING, turning, math.ceil(height / RISE_STEP))
        return sample(*self._spline, 0.0, height / count, count)

    def through(self, height: float) -> Array:
        """The configurations from the foot to ``height``, with that one."""
        return np.vstack([self.up_to(height), self.at(height)])


def direct(start: Array, goal: Array, margin: float = WIDE) -> Leg:
    """A straight line in joint space."""
    path = np.linspace(start, goal, max(FEWEST_STRAIGHT, steps_between(start, goal)) + 1)
    return Leg(path, np.full(len(path), margin), 0, len(path))


def departure(path: Array, margin: float = TIGHT, ignore: frozenset[str] = frozenset()) -> Leg:
    """A leg that is all leaving, so that the fingers stay as they are."""
    return Leg(path, np.full(len(path), margin), len(path), len(path), ignore)


def arrival(path: Array) -> Leg:
    """A leg that is all arriving, so that the fingers must be ready before it."""
    return Leg(path, np.full(len(path), TIGHT), 0, 0)


def steps_between(start: Array, end: Array) -> int:
    """How many checks a straight line between two configurations needs."""
    *turns, spin = np.abs(end - start).tolist()
    return math.ceil(max(*turns, spin / SPIN_STEPS) / STEP)

"""The straight end of a route, down which the hand comes to its goal."""

import math
from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from blocks_planner.motion.collision import TABLE
from blocks_planner.motion.kinematics import Chain
from blocks_planner.motion.paths import FEWEST_RISING, FEWEST_STRAIGHT, RISE_STEP, TIGHT, Leg
from blocks_planner.perception.cube import Array

SAME_LEVEL = 0.0003
"""Metres within which it makes no difference where a route ends."""
THROUGH = 0.01
"""Radians."""


class Shaft:
    """A level is the metres above the goal of ``leg``, where the tool's z is ``floor``.

    The shaft begins at the level ``height``.
    Below the goal, the table and the blocks ``beneath`` are known to be lower than their models.
    """

    def __init__(self, chain: Chain, leg: Leg, beneath: Collection[str] = ()) -> None:
        self._beneath = beneath
        self._chain, self._leg, self._top = chain, leg, max(leg.arriving - 1, 0)
        self._column = leg.path[self._top :][::-1]
        self._tools = chain.tool(self._column)
        self._levels = self._tools[:, 2, 3] - self._tools[0, 2, 3]
        self.height, self.floor = float(self._levels[-1]), float(self._tools[0, 2, 3])

    def level(self, q: Array) -> float:
        """That of the tool in the configuration ``q``."""
        return float(self._chain.tool(q)[0, 2, 3]) - self.floor

    def passes(self, q: Array) -> bool:
        """Whether it goes through the configuration ``q``, or all but so."""
        return bool(np.abs(self.at(self.level(q))[0] - q).max() < THROUGH)

    def at(self, levels: ArrayLike) -> Array:
        """The configurations at these levels. Beyond either end, the way is vertical."""
        levels = np.atleast_1d(levels)

        def between(rows: Array) -> Array:
            return np.transpose([np.interp(levels, self._levels, row) for row in rows.T])

        tools = np.tile(self._tools[0], (len(levels), 1, 1))
        tools[:, :2, 3] = between(self._tools[:, :2, 3])
        tools[:, 2, 3] += levels
        seeds = between(self._column)
        path, solved = self._chain.solve(tools, seeds)
        return np.where(solved[:, None], path, seeds)

    def ended_at(self, level: float) -> list[Leg]:
        """The leg as far as that level, or nothing if it would then go nowhere."""
        leg, top, way = self._leg, self._top, self.height - level
        if abs(level) < SAME_LEVEL:
            return [leg]
        count = max(FEWEST_RISING, math.ceil(way / RISE_STEP)) if way > TIGHT else 0
        lower = self.at(np.linspace(self.height, level, count + 1)[1:])
        path = np.vstack([leg.path[: top + 1], lower])
        margins = np.append(leg.margins[: top + 1], np.full(count, TIGHT))
        return (
            [leg._replace(path=path, margins=margins, spared=self._spared(level))]
            if len(path) > 2
            else []
        )

    def leg(self, q: Array, end: float) -> Leg:
        """From ``q``, which is in the shaft or all but so, to the level ``end``."""
        start = self.level(q)
        count = max(FEWEST_STRAIGHT, math.ceil(abs(start - end) / RISE_STEP))
        path = self.at(np.linspace(start, end, count + 1))
        path += np.outer(np.linspace(1, 0, count + 1), q - path[0])
        return Leg(path, np.full(len(path), TIGHT), 0, 0, spared=self._spared(end), precise=True)

    def _spared(self, level: float) -> frozenset[str]:
        return self._leg.spared.union([TABLE, *self._beneath] if level < 0 else [])

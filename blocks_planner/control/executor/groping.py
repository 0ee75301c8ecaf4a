"""Finds a block by touch, while the camera's error has yet to be measured.

A hand that comes down on something rules out each error at which it would have been free. The next
try is made where most of the remaining errors would let the fingers take the block.
"""

import math

import numpy as np
from numpy.typing import NDArray

from blocks_planner.control.machine import Procedure
from blocks_planner.motion.collision import Collider
from blocks_planner.motion.paths import TIGHT
from blocks_planner.perception.cube import Array, radius

SPACING = 0.004
"""Metres between the errors that are considered."""
FARTHEST = 1.5
"""How many times the doubt the largest of them is."""
FALSE_ALARM = 0.05
"""The chance that the hand seems to meet something in free air."""
OFF_CENTRE = 0.25
"""The share of a block's width by which the fingers may be off its middle, and still take it."""
HAND = 0.12
"""Metres from the tool beyond which a block cannot be under the hand."""


class Groping:
    """For blocks that may be ``doubt`` metres off. ``guess`` is the error that is being tried."""

    def __init__(self, doubt: float) -> None:
        self._reach = math.ceil(FARTHEST * doubt / SPACING)
        cells = np.mgrid[-self._reach : self._reach + 1, -self._reach : self._reach + 1]
        self._cells = cells[:, np.hypot(*cells) <= self._reach].T
        self._errors = SPACING * self._cells
        self._chances = np.exp(-2 * (self._errors**2).sum(axis=1) / doubt**2)
        self.guess: Array = np.zeros(2)
        self.tries = 0

    def step(self, world: Collider, tool: Array, width: float, block: str) -> Procedure[Array]:
        """The hand met something on its way to ``tool``. How far should the next try be shifted?"""
        self.tries += 1
        landing = yield from _lands(world, tool, width, self._errors - self.guess)
        self._chances[~landing] *= FALSE_ALARM
        along = np.abs(self._errors @ tool[:2, 0]) <= OFF_CENTRE * min(world.box(block).size[:2])
        takes = np.zeros((4 * self._reach + 1,) * 2)
        landing = yield from _lands(world, tool, width, self._errors[along])
        takes[tuple(self._cells[along].T)] = ~landing
        x, y = (self._cells - self._cells[:, None]).transpose(2, 0, 1)
        before, self.guess = self.guess, self._errors[np.argmax(takes[x, y] @ self._chances)]
        return self.guess - before


def _lands(
    world: Collider, tool: Array, width: float, errors: Array
) -> Procedure[NDArray[np.bool_]]:
    """For each of the blocks' ``errors``, whether a hand at ``tool`` would be inside one."""
    landing = np.zeros(len(errors), bool)
    for box in map(world.box, world.poses):
        if math.dist(box.pose.position[:2], tool[:2, 3]) < HAND + radius(box.size):
            for index in np.flatnonzero(~landing):
                frame = tool.copy()
                frame[:2, 3] -= errors[index]
                landing[index] = world.hand_gap(frame, width, box, TIGHT) < TIGHT
            yield
    return landing

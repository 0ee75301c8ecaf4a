"""Follows a planned route while watching the blocks that it was planned around."""

import math
from functools import partial

import numpy as np

from blocks_planner.control.driver import Driver
from blocks_planner.control.machine import Procedure
from blocks_planner.motion.collision import Collider
from blocks_planner.motion.paths import Leg
from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.perception.cube import Array

MOVED = 0.2
"""A block that is seen this many widths from where it was has moved."""
_NOWHERE = (math.inf,) * 3


class Journey:
    """A route to the block ``aim``, carrying ``held`` at ``hold`` in the tool's frame."""

    def __init__(
        self, driver: Driver, world: Collider, aim: str | None, held: str | None, hold: Array | None
    ) -> None:
        self._driver, self._senses, self._world = driver, driver.senses, world
        self._aim, self._held, self._hold = aim, held, hold
        tracker = self._senses.tracker
        self._known = {name: track.pose.position for name, track in tracker.tracks.items()}
        self._looked = tracker.stamp
        self._shaping = False

    def make(self, legs: list[Leg], width: float | None) -> Procedure[bool]:
        """Follow ``legs`` while the fingers go to ``width``, or with None keep their grip.

        False if the arm had to brake: the aim moved, something got in the way, or the fingers were
        not ready for the descent.
        """
        for number, leg in enumerate(legs):
            trajectory = self._driver.timed(leg.path)
            if width is not None and leg.arriving == 0:
                yield from self._driver.set_width(width)
            yield  # a stop that arrived during planning comes first
            go_on = partial(self._go_on, legs[number:], trajectory, (self._senses.width, width))
            if not (yield from self._driver.follow(trajectory, go_on)):
                if width is not None and self._shaping:
                    yield from self._driver.set_width(width)
                return False
        return True

    def _go_on(
        self,
        legs: list[Leg],
        trajectory: Trajectory,
        fingers: tuple[float, float | None],
        time: float,
    ) -> bool:
        senses, leg, (start, width) = self._senses, legs[0], fingers
        if width is not None and 0 < leg.arriving < len(leg.path):
            if not self._driver.at_width(width):
                if time >= trajectory.times[leg.leaving] and not self._shaping:
                    self._shaping = True
                    self._driver.aim(width)
                if time > trajectory.times[leg.arriving] - 0.1 - senses.arm.latency:
                    return not self._shaping
        if senses.tracker.stamp == self._looked:
            return True
        self._looked = senses.tracker.stamp
        moved = {
            name: track.pose.position
            for name, track in senses.tracker.tracks.items()
            if name != self._held
            and math.dist(track.pose.position, self._known.get(name, _NOWHERE))
            > MOVED * senses.size
        }
        if not moved:
            return True
        self._known.update(moved)
        self._world.update(senses.scene(self._held).poses)
        widths = (start, start if width is None else width)
        starts = [int(np.searchsorted(trajectory.times, time))] + [0] * (len(legs) - 1)
        rest = zip(legs, starts, strict=True)
        hits = (leg.hit(self._world, widths, self._hold, start) for leg, start in rest)
        return self._aim not in moved and not any(hits)

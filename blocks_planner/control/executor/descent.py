"""Creeping: coming down slowly enough to stop on contact, across the levels where one may be."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from blocks_planner.control.executor.contact import ContactWatch, lead_in, least_lag
from blocks_planner.control.executor.failure import Failure
from blocks_planner.control.executor.guard import IsFree
from blocks_planner.control.executor.trajectory_follower import TrajectoryFollower
from blocks_planner.control.machine import Procedure
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion.collision import RUB, TABLE, Collider
from blocks_planner.motion.grasps import Hold
from blocks_planner.motion.shaft import Shaft
from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.motion.wary import Doubt

GENTLE = 14.0
"""Newtons that may build up between a contact and the brake."""
HARDER = 2.5
"""How many times as stiff a hard contact is taken to be."""
NOTICING = 0.1
"""Seconds that it takes to tell a contact, and that a servo's damping counts for."""
SLOWEST, FASTEST = 0.001, 0.025
"""The bounds of a creeping speed, in metres a second."""
RAMP = 0.1
"""Seconds in which the speed changes."""
STEP = 0.002
"""Metres between the configurations of a descent."""
SAME_CONTACT, MOST_ALARMS = 0.004, 6
"""Metres within which two contacts are with one thing, and how often a descent may be stopped."""
ARRIVED = 0.0002
"""Metres above its end within which a descent has not been stopped short."""


class Zone(NamedTuple):
    """The levels of a shaft between which the hand may meet something.

    Below ``hard``, the bare fingertips may meet the table, with no block to slip or yield.
    Below ``trusted``, a contact is believed at once.
    """

    high: float
    low: float
    hard: float = -math.inf
    trusted: float = -math.inf

    def joined(self, other: "Zone | None") -> "Zone":
        """The zone that spans both."""
        if other is None:
            return self
        high, low = max(self.high, other.high), min(self.low, other.low)
        return self._replace(high=high, low=low, hard=max(self.hard, other.hard))


def can_feel(follower: TrajectoryFollower) -> bool:
    """Whether a contact would show, in the efforts or as a lag, before it grew harsh."""
    belief = follower.belief
    pressing = least_lag(belief, follower.servos) * belief.settings.stiffness
    return bool(np.isfinite(belief.efforts).all() and belief.efforts.any()) or pressing < GENTLE


def zone_beside(
    world: Collider,
    shaft: Shaft,
    hand: tuple[float, Hold | None],
    aims: Collection[str],
    doubt: Doubt,
) -> Zone | None:
    """Where a hand that is off by the ``doubt`` could come down on something other than its aims.

    That is where the gap narrows. A hand that has passed a block's top goes on along its side.
    """
    width, hold = hand
    levels = np.arange(0.0, shaft.height + STEP, STEP)[::-1]
    path, rub = shaft.at(levels), RUB if hold else 0.0
    zone = None
    for gap in doubt.sideways * np.array([1.0, 2 / 3, 1 / 3]):
        passed = {*aims, TABLE}
        if not world.hit(path, width, gap + rub, hold, passed):
            break
        for level, q in zip(levels.tolist(), path, strict=True):
            if name := world.hit(q, width, gap + rub, hold, passed):
                passed.add(name)
                top = level - gap
                zone = Zone(top + STEP + doubt.height, top - doubt.height).joined(zone)
    return zone


class Creep:
    """Down ``shaft`` through ``zone``, but no further than the level ``end``."""

    def __init__(self, follower: TrajectoryFollower, shaft: Shaft, zone: Zone, end: float) -> None:
        self._follower, self._belief, self._shaft = follower, follower.belief, shaft
        self._zone, self._end = zone, end
        self.lowest = follower.belief.q
        """The lowest configuration that the hand has come to."""

    def speed(self, level: float) -> float:
        """Metres a second. The stiffer the arm, and the later its brake, the slower."""
        overrun = GENTLE / self._belief.settings.stiffness
        overrun /= HARDER if level < self._zone.hard + STEP else 1.0
        return min(max(overrun / (self._follower.round_trip + NOTICING), SLOWEST), FASTEST)

    @property
    def start(self) -> float:
        """The level from which the arm has shown how it moves in free air before the zone."""
        return self._zone.high + self._lead_in(self._zone.high)

    def run(self, is_free: IsFree) -> Procedure[bool]:
        """Creep from where the hand is. True if it has met something, and stopped.

        Friction, a late message or a jolt can look like a contact, but not twice in one place.
        """
        follower, shaft, before = self._follower, self._shaft, math.inf
        self.lowest = self._belief.q
        for _ in range(MOST_ALARMS):
            began = self._belief.now
            if not (yield from self._come_down(is_free)):
                return False
            level, slowed = shaft.level(self._belief.q), self._belief.slowed > began
            same = SAME_CONTACT + self._least_lag()
            if not slowed and (abs(level - before) < same or level < self._zone.trusted):
                return True
            # From so high up, an alarm that always comes soon after the start would be elsewhere.
            run_up = shaft.leg(self._belief.q, level + 1.5 * same + self._lead_in(level))
            yield from follower.run(follower.timed(run_up.path), is_free)
            # An arm that could not rise either was stopped by its controller.
            before = math.inf if slowed or follower.held_up else level
        reason = "the hand seemed to meet something at a different height each time"
        raise Failure(Cause.CONTACT, f"{reason}, so its servos may move too unevenly to feel")

    def _least_lag(self) -> float:
        return least_lag(self._belief, self._follower.servos)

    def _lead_in(self, level: float) -> float:
        return lead_in(self.speed(level), self._least_lag())

    def _come_down(self, is_free: IsFree) -> Procedure[bool]:
        follower, belief, shaft = self._follower, self._belief, self._shaft
        yield from follower.rest()
        start = shaft.level(belief.q)
        low = self._zone.low
        end = max(low - self._least_lag() - self.speed(low) * NOTICING, self._end)
        if start - end < STEP / 2:
            return False
        trajectory = follower.within_limits(self._timed(start, end))
        watch = ContactWatch(belief, trajectory, self._least_lag())

        def go_on(time: float) -> bool:
            self.lowest = min(self.lowest, belief.q, key=shaft.level)
            return not watch.met(time)

        arrived = yield from follower.follow(trajectory, go_on, is_free, creeping=True)
        return not arrived and shaft.level(belief.q) - end > ARRIVED

    def _timed(self, start: float, end: float) -> Trajectory:
        ramp = min(self.speed(end) * RAMP / 2, (start - end) / 3)
        steady = np.linspace(start - ramp, end + ramp, 1 + math.ceil((start - end) / STEP))
        levels, speeds = np.array([start, *steady, end]), np.pad([*map(self.speed, steady)], 1)
        path = self._shaft.at(levels)
        path[0] = self._belief.q
        # An arm that has come to rest a little beside the shaft keeps that way off it.
        path[1:] += path[0] - self._shaft.at(start)
        slopes = np.pad(np.gradient(path[1:-1], steady, axis=0), ((1, 1), (0, 0)))
        times = np.cumsum([0.0, *(-2 * np.diff(levels) / (speeds[1:] + speeds[:-1]))])
        return Trajectory(times, path, -speeds[:, None] * slopes)

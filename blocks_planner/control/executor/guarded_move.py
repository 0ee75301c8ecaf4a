"""Follows a planned route while watching the blocks that it was planned around."""

import math
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from blocks_planner.control.executor.fingers import Fingers
from blocks_planner.control.executor.trajectory_follower import TrajectoryFollower
from blocks_planner.control.machine import Procedure
from blocks_planner.motion.collision import Collider
from blocks_planner.motion.grasps import Hold
from blocks_planner.motion.paths import TIGHT, WIDE, Leg
from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.perception.cube import Array, transform
from blocks_planner.perception.pose import Box
from blocks_planner.perception.scene import riders

MOVED = 0.2
"""A block that is seen this many widths from where it was has moved."""
TOO_WIDE, TOO_NARROW = 0.1, 0.25
"""Seconds before the descent at which the arm brakes for fingers that are not ready. Narrow ones
would meet the block's top as soon as it begins, so the whole stop must fit in."""
_NOWHERE = (math.inf,) * 3


class Narrowing(NamedTuple):
    """Once the tool is below ``height``, the fingers are astride and may narrow to ``width``."""

    height: float
    width: float


class GuardedMove:
    """A route to the block ``aim``, carrying a block at ``hold`` in the tool's frame.

    ``carried`` are that block and any on top of it. ``unseen`` is the space that must be avoided
    because the camera cannot see it.
    """

    def __init__(
        self,
        follower: TrajectoryFollower,
        fingers: Fingers,
        world: Collider,
        unseen: list[tuple[str, Box]],
        aim: str | None,
        carried: Collection[str],
        hold: Hold | None,
    ) -> None:
        self._follower, self._belief, self._world = follower, follower.belief, world
        self._fingers, self._aim, self._carried, self._hold = fingers, aim, carried, hold
        tracker = self._belief.tracker
        self._known = {name: track.pose.position for name, track in tracker.tracks.items()}
        self._looked, self._unseen, self._obstacles = tracker.stamp, unseen, self._belief.obstacles
        self._shaping = False
        self._narrowing: Narrowing | None = None
        self._narrowed = False

    def make(
        self, legs: list[Leg], width: float | None, narrowing: Narrowing | None = None
    ) -> Procedure[bool]:
        """Follow ``legs`` while the fingers go to ``width``, or with None keep their grip.

        False if the arm had to brake: the aim moved or was covered, something got in the way, or
        the fingers were not ready for the descent.
        """
        if width is not None:
            legs = yield from self._with_time_for_fingers(legs, width)
        for number, leg in enumerate(legs):
            trajectory = self._follower.timed(
                leg.path, self._follower.precise_speed if leg.precise else 1.0
            )
            self._narrowing = narrowing if leg is legs[-1] else None
            if width is not None and leg.arriving == 0:
                yield from self._fingers.set_width(width)
            yield  # a stop that arrived during planning comes first
            start = self._hold.width if self._hold else self._fingers.width
            go_on = partial(self._go_on, legs[number:], trajectory, (start, width))
            is_free = partial(self._is_free, leg, (start, start if width is None else width))
            # The end of a descent starts where the arm has come to rest, and not where planned.
            if leg.precise and not is_free(trajectory.positions):
                return False
            if not (yield from self._follower.follow(trajectory, go_on, is_free)):
                if width is not None and self._shaping:
                    yield from self._fingers.set_width(width)
                return False
        return True

    def _with_time_for_fingers(self, legs: list[Leg], width: float) -> Procedure[list[Leg]]:
        """No brake stops a descent that has begun, so the fingers must be ready well before it.

        If the way is too short for that, they open first, or else the hand stops above its goal.
        """
        fingers, leg = self._fingers, legs[-1]
        if fingers.at_width(width) or not 0 < leg.arriving < len(leg.path):
            return legs
        times = self._follower.timed(leg.path).times
        seconds = fingers.seconds_to(width) + self._follower.round_trip + self._notice(width)
        if seconds < times[min(leg.arriving, len(times) - 1)] - times[leg.leaving]:
            return legs
        *way, down = [*legs[:-1], *leg.split()]
        # Fingers that open against a block, as after a push, would drag it along.
        touching = self._world.hit(self._belief.q, fingers.width, 2 * TIGHT)
        opening = width > fingers.width and not touching
        if opening and not any(part.hit(self._world, (width, width), None) for part in way):
            yield from fingers.set_width(width)
            return legs
        return [*way, down]

    def _notice(self, width: float) -> float:
        narrow = self._belief.width < width
        return (TOO_NARROW if narrow else TOO_WIDE) + self._belief.arm.latency

    def _is_free(self, leg: Leg, widths: tuple[float, float], path: Array) -> bool:
        return leg.along(path).hit(self._world, widths, self._hold) is None

    def _is_new(self, name: str, box: Box) -> bool:
        """Whether an obstacle is not as it was planned around."""
        if (old := self._obstacles.get(name)) is None:
            return True
        corners = [transform(b.pose)[:3] * (*b.size, 1.0) for b in (old, box)]
        return bool(np.abs(corners[0] - corners[1]).max() > WIDE / 2)

    def _go_on(
        self,
        legs: list[Leg],
        trajectory: Trajectory,
        fingers: tuple[float, float | None],
        time: float,
    ) -> bool:
        belief, leg, (start, width) = self._belief, legs[0], fingers
        if width is not None and 0 < leg.arriving < len(leg.path) and not self._narrowed:
            if not self._fingers.at_width(width):
                if time >= trajectory.times[leg.leaving] and not self._shaping:
                    self._shaping = True
                    self._fingers.aim(width)
                if time > trajectory.times[leg.arriving] - self._notice(width):
                    return not self._shaping
        if self._narrowing and not self._narrowed and time > trajectory.times[leg.arriving]:
            if belief.chain.tool(belief.q)[0, 2, 3] < self._narrowing.height:
                self._narrowed = True
                self._fingers.aim(self._narrowing.width)
        if belief.tracker.stamp == self._looked:
            return True
        self._looked = belief.tracker.stamp
        moved = {
            name: track.pose.position
            for name, track in belief.tracker.tracks.items()
            if name not in self._carried
            and math.dist(track.pose.position, self._known.get(name, _NOWHERE))
            > MOVED * belief.size
        }
        if any(self._is_new(name, box) for name, box in belief.obstacles.items()):
            self._obstacles = belief.obstacles
            self._world.place_obstacles([*belief.obstacles.items(), *self._unseen])
        elif not moved:
            return True
        self._known.update(moved)
        poses = {n: pose for n, pose in belief.scene().poses.items() if n not in self._carried}
        boxes = {name: belief.tracker.box(name) for name in moved}
        if self._aim in poses and riders(boxes, belief.tracker.box(self._aim)):
            return False
        self._world.update(poses)
        widths = (start, start if width is None else width)
        starts = [int(np.searchsorted(trajectory.times, time))] + [0] * (len(legs) - 1)
        rest = zip(legs, starts, strict=True)
        hits = (leg.hit(self._world, widths, self._hold, start) for leg, start in rest)
        return self._aim not in moved and not any(hits)

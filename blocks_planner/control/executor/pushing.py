"""Pushes a block with closed fingers: clear of its neighbours, or home to its seat."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from blocks_planner.control.executor.approach import REROUTES, Approach
from blocks_planner.control.executor.failure import Failure
from blocks_planner.control.executor.fingers import Fingers
from blocks_planner.control.executor.trajectory_follower import TrajectoryFollower
from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import Release
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion.destinations import Destination
from blocks_planner.motion.hand_room import OFFSETS
from blocks_planner.motion.paths import Leg
from blocks_planner.motion.pick_place import Blocked
from blocks_planner.motion.pushes import Push, gently, plan_push, plan_push_home
from blocks_planner.motion.wary import WaryPlanner
from blocks_planner.perception.pose import Box, Pose
from blocks_planner.perception.scene import Scene
from blocks_planner.perception.slabs import SQUARE, lying, turned

PUSH_SPEED = 0.07
"""The share of the limits at which a block is pushed, at the most."""
PUSHES = 2
"""How often a block is pushed towards its seat in one move."""
SHORT = 0.003
"""Metres from its seat at which a block was released beside it, and has yet to be pushed home."""


class Pusher:
    """``settled`` waits for a still scene, in which its block is clear. ``planner`` suits that."""

    def __init__(
        self,
        follower: TrajectoryFollower,
        fingers: Fingers,
        approach: Approach,
        settled: Callable[[str | None], Procedure[Scene]],
        planner: Callable[[], WaryPlanner],
        report: Callable[..., None],
    ) -> None:
        self._follower, self._world, self._approach = follower, follower.belief, approach
        self._fingers = fingers
        self._settled, self._planner, self._report = settled, planner, report

    def clear(self, block: str) -> Procedure[None]:
        """Shove ``block`` clear of its neighbours."""
        yield from self._push(block, plan_push)

    def home(self, block: str, seat: Pose) -> Procedure[None]:
        """Fingers give a little, so a block that falls short is pushed that much further."""
        world, aim = self._world, seat
        self._report(holding=None)
        for attempt in range(PUSHES):
            still = world.now
            while world.tracker.stamp < still:
                yield
            if attempt:
                scene = yield from self._settled(block)
                if not is_short(scene, block, seat):
                    return
                x, y, _ = 2 * np.array(seat.position) - scene.poses[block].position
                aim = Pose((x, y, seat.position[2]), seat.orientation)
            try:
                push = yield from self._push(block, partial(plan_push_home, seat=aim))
            except Blocked:
                if attempt:
                    return  # It is all but home, and the monitor judges whether that will do.
                raise
            world.tracker.expect(block, seat)
            self._report(released=Release(block, seat))
            yield from self._stroke(push.back_off(self._world.chain))

    def _push(self, block: str, plan: Callable[..., Push]) -> Procedure[Push]:
        world = self._world
        for _ in range(REROUTES):
            scene = yield from self._settled(None)
            if block not in scene.below:
                raise Failure(Cause.SCENE_CHANGED, f"{block} is out of sight")
            planner = self._planner()
            self._approach.allow_for_errors(planner, Destination(block, None, {}), held=False)
            push = plan(planner, scene, world.q, self._fingers.width, block)
            if (
                yield from self._approach.to_block(planner, scene, push.approach, push.width, block)
            ):
                yield from self._stroke(push.stroke)
                return push
        raise Failure(Cause.SCENE_CHANGED, f"the blocks kept moving before {block} was pushed")

    def _stroke(self, leg: Leg) -> Procedure[None]:
        # The hand may have come down a little higher than was planned, to keep off the table.
        leg = leg._replace(path=leg.path + self._world.q - leg.path[0])
        stroke = gently(self._world.chain, self._follower.timed(leg.path, PUSH_SPEED))
        self._approach.learner.forget_block()
        world, widths = self._planner().world, (self._world.width,) * 2
        yield from self._follower.run(
            stroke, lambda path: not leg.along(path).hit(world, widths, None)
        )


def is_short(scene: Scene, block: str, seat: Pose, leeway: float = 1.0) -> bool:
    """Whether ``block`` lies square to its seat and a straight push away, as after a pause."""
    slab, home = scene.slabs.get(block), lying(Box(seat, scene.edges(block)))
    if slab is None or home is None or abs(slab.bottom - home.bottom) > SHORT:
        return False
    across, along = sorted(map(abs, turned((slab.x - home.x, slab.y - home.y), -home.yaw)))
    square = abs(math.remainder(slab.yaw - home.yaw, slab.symmetry)) < leeway * SQUARE
    return square and across < leeway * SHORT and SHORT / 2 < along < OFFSETS[-1]

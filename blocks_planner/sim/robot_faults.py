"""Faults of the robot itself: drops, missed grasps and misplaced blocks.

They act between the controllers and the motors, so nothing but physics moves a block.
"""

import math
import random
from collections import Counter

import numpy as np

from blocks_planner.motion.kinematics import chain_of
from blocks_planner.perception.cube import Array, clearance, rotation
from blocks_planner.sim.controller import Controller
from blocks_planner.sim.faults import Event, Faults
from blocks_planner.sim.world import GRAVITY, RATE, World

MISPLACE = 0.6
"""The farthest that a block is misplaced, in widths."""
SLIDING = 0.08
"""Seconds that a block takes to slide out of the fingers."""
OVERHEAD = 0.002
"""Metres across from its destination within which a block is only being lowered."""


class RobotFaults:
    """``picks`` counts the grasps attempted. ``error`` is a joint error that no encoder shows."""

    def __init__(
        self, world: World, arm: Controller, faults: Faults, seed: int, counts: Counter[str]
    ) -> None:
        self._world, self._arm, self._faults, self._seed = world, arm, faults, seed
        self._chain, self._counts = chain_of(world.arm), counts
        self.picks = 0
        self.dropped: float | None = None
        """When a block last began to slip."""
        self.fingers: float | None = None
        """A width that the fingers go to instead of the commanded one."""
        self._errors: Array = np.zeros_like(arm.positions)
        self._rng = random.Random()
        self._carry_due = self._missing = self._slipping = False
        self._slip_at: int | None = None
        self._grasp_height = self._time = 0.0

    @property
    def error(self) -> Array:
        """The offset of the joints at this point of the trajectory."""
        return self._errors[min(self._arm.index, len(self._errors) - 1)]

    @property
    def error_rate(self) -> Array:
        """How fast that offset grows, which no encoder shows either."""
        before = self._errors[min(max(self._arm.index - 1, 0), len(self._errors) - 1)]
        return (self.error - before) * RATE

    def drop(self) -> bool:
        """Let the block slip out of the closed fingers now, if they hold one."""
        if self._world.gripped() is None or self._slipping:
            return False
        self._slipping = True
        self._world.soap(True)
        self._counts["drop"] += 1
        self.dropped = self._time
        return True

    def on_gripper(self, width: float) -> None:
        """The gripper has been told to go to ``width``."""
        self.fingers, self._missing, self._carry_due, self._slip_at = None, False, False, None
        if self._slipping:
            self._slipping = False
            self._world.soap(False)
        grip = self._between_fingers()
        if grip is None or width >= grip:
            return
        self.picks += 1
        # Each pick has its own stream, so that monitors which act differently meet the same luck.
        self._rng = random.Random(f"pick {self._seed} {self.picks}")
        if (self._rng.random() < self._faults.miss) | bool(self._scripted("miss")):
            # The fingers stop a hair short. It looks like a grasp until they have come up empty.
            self.fingers, self._missing = grip + 0.0015, True
            self._grasp_height = self._tool_height()
            self._counts["miss"] += 1
        else:
            self._carry_due = True

    def on_arm(self, error: Array) -> None:
        """The arm has a new trajectory, and had ``error`` just before."""
        self._errors, self._slip_at = error[None], None
        if not (self._carry_due or error.any()):
            return
        tools = self._chain.tool(self._arm.positions)
        points, size = tools[:, :3, 3], self._world.size
        # The error fades once the fingers are above the block that they misplaced.
        free = np.flatnonzero(points[:, 2] > points[0, 2] + 0.9 * size)
        if error.any() and len(free) and self._world.gripped() is None:
            self._errors = error * (1 - self._ramp(free[0], free[0] + RATE // 8))
        if not self._carry_due or self._world.gripped() is None:
            return
        self._carry_due = False
        dropped, misplaced, moment, *aim = (self._rng.random() for _ in range(5))
        lifted = np.flatnonzero(points[:, 2] > points[0, 2] + 0.001)
        away = np.flatnonzero(np.linalg.norm(points[:, :2] - points[-1, :2], axis=1) > OVERHEAD)
        first = int(lifted[0]) if len(lifted) else 0
        last = max(first, int(away[-1]) if len(away) else len(points) - 1)
        event = self._scripted("drop")
        if event and event.to in self._world.blocks:
            self._slip_at = first + self._over(tools[first : last + 1], event.to or "")
        elif event or dropped < self._faults.drop:
            self._slip_at = first + int(moment * (last - first))
        elif misplaced < self._faults.misplace:
            radius, angle = MISPLACE * size * math.sqrt(aim[0]), 2 * math.pi * aim[1]
            tools[-1, :2, 3] += radius * math.cos(angle), radius * math.sin(angle)
            q, solved = self._chain.solve(tools[-1:], self._arm.positions[-1])
            if solved[0]:
                self._errors = (q[0] - self._arm.positions[-1]) * self._ramp(
                    (first + last) // 2, last
                )
                self._counts["misplace"] += 1

    def on_step(self, time: float) -> None:
        """Let a block slip if its moment has come."""
        self._time = time
        if self._slip_at is not None and self._arm.index >= self._slip_at:
            self._slip_at = None
            self.drop()
        if self._missing and self._tool_height() > self._grasp_height + self._world.size:
            self.fingers, self._missing = None, False

    def _between_fingers(self) -> float | None:
        """The width of the block between the fingers, if there is one to grasp."""
        world = self._world
        tool = self._chain.tool(world.joints()[:-1])[0]
        gaps = {box: clearance(tool[:3, 3], [box])[0] for box in world.boxes().values()}
        box = min(gaps, key=gaps.__getitem__, default=None)
        if box is None or gaps[box] > min(box.size) / 2:
            return None
        return box.size[int(np.abs(tool[:3, 1] @ rotation(box.pose.orientation)).argmax())]

    def _ramp(self, start: int, end: int) -> Array:
        """From 0 to 1 smoothly between these steps of the trajectory, or by its end."""
        steps = np.arange(len(self._arm.positions))
        end = min(end, steps[-1])
        share = np.clip((steps - end) / max(end - start, 1) + 1, 0, 1)[:, None]
        return share**2 * (3 - 2 * share)

    def _over(self, tools: Array, block: str) -> int:
        """The step from which a block that slips would come down nearest to ``block``."""
        points, closing = tools[:, :3, 3], tools[:, :2, 1]
        if len(points) < 2:
            return 0
        x, y, z = self._world.poses()[block].position
        velocities = np.gradient(points, axis=0) * RATE
        height = points[:, 2] - z - self._world.size
        rising = velocities[:, 2]
        flight = (rising + np.sqrt(rising**2 + 2 * GRAVITY * np.maximum(height, 0))) / GRAVITY
        landing = points[:, :2] + velocities[:, :2] * flight[:, None]
        # Until it is out, the fingers steer it along the axis on which they close.
        out = np.minimum(np.arange(len(points)) + round(SLIDING * RATE), len(points) - 1)
        steered = points[out, :2] + velocities[out, :2] * np.maximum(flight - SLIDING, 0)[:, None]
        landing += closing * ((steered - landing) * closing).sum(axis=1, keepdims=True)
        misses = np.linalg.norm(landing - (x, y), axis=1)
        return int(np.argmin(np.where(height < 0, misses + 1, misses)))

    def _scripted(self, kind: str) -> Event | None:
        events = self._faults.events
        return next(
            (event for event in events if (event.move, event.do) == (self.picks, kind)), None
        )

    def _tool_height(self) -> float:
        return float(self._chain.tool(self._arm.set_point)[0, 2, 3])

"""A joint trajectory controller, with the rules of the one in ros2_controllers."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blocks_planner.control.messages import JointCommand
from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.perception.cube import Array
from blocks_planner.sim.world import RATE

_FLOAT_EPSILON = 1.1920929e-07
LONGEST = 3600.0
RAMP, LONGEST_HOLD = 0.25, 4.0
"""Seconds in which a safeguard stop changes the speed scaling, and for which it lasts at most."""
Restart = Literal["measured", "position", "desired"]
"""What a new trajectory is joined to. That is the measured state by default, the measured position
at rest if the controller has no velocity state, and the set point under the setting
``interpolate_from_desired_state``."""


class Played(NamedTuple):
    """A trajectory as the controller plays it. Without velocities its knots are joined by lines.

    A first point that is due within one cycle is not joined to anything. The set point then
    ``leaps`` to it, by that many radians more than a restart from the measured state would take.
    """

    times: Array
    positions: Array
    velocities: Array | None
    leaps: float | None = None


def refusal(command: JointCommand, joints: Sequence[str]) -> str:
    """Why a controller of ``joints`` would reject ``command`` and carry on, or nothing."""
    if sorted(command.joints) != sorted(joints):
        return f"its joints must be exactly {', '.join(joints)}"
    if not command.times:
        return "it has no points"
    if any(
        later <= earlier for earlier, later in zip(command.times, command.times[1:], strict=False)
    ):
        return "its times do not increase strictly"
    if len(command.positions) != len(command.times):
        return "a point has no positions"
    if any(len(row) != len(joints) for row in command.positions):
        return "a point does not have one position for each joint"
    if any(len(row) not in (0, len(joints)) for row in command.velocities):
        return "a point does not have one velocity for each joint"
    if command.velocities and any(abs(v) > _FLOAT_EPSILON for v in command.velocities[-1]):
        return "it does not end at zero velocity"
    # The real controller would pass these on to the hardware; the physics engine must be spared.
    numbers = [command.times, *command.positions, *command.velocities]
    if not all(np.isfinite(row).all() for row in numbers) or command.times[-1] > LONGEST:
        return "a number is not finite, or it lasts more than an hour"
    return ""


class Controller:
    """Holds a set point for each physics step. A new trajectory replaces the old one.

    ``scale`` below 1 stretches time, as the speed slider of a real arm does, and a safeguard stop
    lowers ``pace`` on top of that. ``continuous`` marks the joints that turn without end.
    """

    def __init__(
        self,
        joints: Sequence[str],
        start: Sequence[float],
        scale: float = 1.0,
        continuous: ArrayLike = False,
    ) -> None:
        self.joints, self.scale, self._continuous = tuple(joints), scale, continuous
        self.restart: Restart = "measured"
        self.positions: Array = np.array([start], float)
        self.pace, self._steps = 1.0, 0.0

    @property
    def index(self) -> int:
        """How many of ``positions`` have been passed."""
        return int(self._steps)

    @property
    def moving(self) -> bool:
        """Whether set points of the trajectory are still to come."""
        return self._steps < len(self.positions) - 1

    @property
    def set_point(self) -> Array:
        """Where the joints are to be now."""
        passed, share = self.positions[self.index], self._steps % 1
        return passed + share * (self.positions[self.index + 1] - passed) if share else passed

    def start(self, command: JointCommand, q: ArrayLike, speeds: ArrayLike) -> Played:
        """Take a command that ``refusal`` passes, for joints that are at ``q`` with ``speeds``."""
        order, before = [command.joints.index(joint) for joint in self.joints], self.set_point
        times = np.maximum(command.times, 1e-6 * np.arange(1, len(command.times) + 1))
        points = np.array(command.positions)[:, order]
        points -= math.tau * np.where(self._continuous, np.round((points[0] - q) / math.tau), 0.0)
        cubic = command.velocities and all(command.velocities)
        velocities = np.array(command.velocities)[:, order] if cubic else None
        if len(times) > 1 and times[0] <= 1 / RATE:
            leaps = float(np.abs(points[0] - before).max() - np.abs(np.subtract(q, before)).max())
            played = Played(times - times[0], points, velocities, leaps)
        else:
            q, speeds = self._state_to_join(q, speeds)
            velocities = None if velocities is None else np.vstack([speeds, velocities])
            played = Played(np.append(0.0, times), np.vstack([q, points]), velocities)
        times, points, velocities, _ = played
        clock = np.append(np.arange(0, times[-1], self.scale / RATE), times[-1])
        if velocities is None:
            self.positions = np.transpose([np.interp(clock, times, row) for row in points.T])
        else:
            self.positions = Trajectory(times, points, velocities).at(clock)[0]
        self._steps = 0.0
        return played

    def advance(self) -> bool:
        """Move on by one physics step. False if the set point is already the last."""
        moving = self.moving
        if moving:
            self._steps = min(self._steps + self.pace, len(self.positions) - 1)
        return moving

    def _state_to_join(self, q: ArrayLike, speeds: ArrayLike) -> tuple[ArrayLike, ArrayLike]:
        if self.restart == "desired":
            ahead = self.positions[self.index : self.index + 2]
            return self.set_point, (ahead[-1] - ahead[0]) * RATE / self.scale
        return q, speeds if self.restart == "measured" else np.zeros(len(self.joints))


class Servo:
    """Motors that trail their set point by ``lag`` seconds, as two first-order filters in a row.

    A joint that is within ``dead_band`` radians of where it should be stays where it is.
    """

    def __init__(self, start: Sequence[float], lag: float, dead_band: float = 0.0) -> None:
        self.position: Array = np.array(start, float)
        self._first_stage = self._second_stage = self.position
        self._share = 1 / (1 + lag * RATE / 2)
        self._lagging, self._dead_band = lag > 0, dead_band

    @property
    def settling(self) -> bool:
        """Whether it has yet to catch up with a set point that stands still."""
        return self._lagging and bool(np.abs(self._first_stage - self._second_stage).max() > 1e-8)

    def restart(self, measured: Array) -> None:
        """The set point has jumped to the ``measured`` position. Only a lag smooths that."""
        if not self._lagging:
            self.position = measured

    def follow(self, set_point: Array) -> Array:
        """Where the motors are to be after one more physics step."""
        if self._lagging:
            self._first_stage = self._first_stage + self._share * (set_point - self._first_stage)
            gap = self._first_stage - self._second_stage
            set_point = self._second_stage = self._second_stage + self._share * gap
        if band := self._dead_band:
            set_point = np.clip(self.position, set_point - band, set_point + band)
        self.position = set_point
        return set_point


class Safeguard:
    """Stops that come at ``rate`` a second, and take the speed scaling down to 0 and up again."""

    def __init__(self, rate: float, seed: int, counts: Counter[str]) -> None:
        self._rate, self._counts = rate, counts
        self._rng = random.Random(f"safeguard {seed}")
        self._began = self._ends = -math.inf

    def hold(self, time: float, seconds: float) -> None:
        """Begin a stop at ``time``."""
        self._counts["safeguard"] += 1
        self._began, self._ends = time, time + seconds

    def pace(self, time: float) -> float:
        """The speed scaling. Ask once in each physics step."""
        pace = max(1 - (time - self._began) / RAMP, (time - self._ends) / RAMP, 0.0)
        if self._rate and pace > 1 and self._rng.random() < self._rate / RATE:
            self.hold(time, self._rng.uniform(RAMP, LONGEST_HOLD))
        return min(pace, 1.0)

"""A joint trajectory controller, with the rules of the one in ros2_controllers."""

from collections.abc import Sequence

import numpy as np

from blocks_planner.control.messages import JointCommand
from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.perception.cube import Array
from blocks_planner.sim.world import RATE

_FLOAT_EPSILON = 1.1920929e-07
LONGEST = 3600.0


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

    ``scale`` below 1 stretches time, as the speed slider of a real arm does.
    """

    def __init__(self, joints: Sequence[str], start: Sequence[float], scale: float = 1.0) -> None:
        self.joints, self.scale = tuple(joints), scale
        self.positions: Array = np.array([start], float)
        self.velocities: Array = np.zeros_like(self.positions)
        self.index = 0

    @property
    def moving(self) -> bool:
        return self.index < len(self.positions) - 1

    def start(self, command: JointCommand) -> None:
        """Take a command that ``refusal`` passes. It is joined to the present set point."""
        order = [command.joints.index(joint) for joint in self.joints]
        times = np.maximum(command.times, 1e-6 * np.arange(1, len(command.times) + 1))
        times = np.concatenate([[0.0], times])
        positions = np.vstack([self.positions[self.index], np.array(command.positions)[:, order]])
        clock = np.append(np.arange(0, times[-1], self.scale / RATE), times[-1])
        if command.velocities and all(command.velocities):
            now = self.velocities[self.index] / self.scale
            velocities = np.vstack([now, np.array(command.velocities)[:, order]])
            self.positions, velocities, _ = Trajectory(times, positions, velocities).at(clock)
            self.velocities = velocities * self.scale
        else:
            self.positions = np.transpose([np.interp(clock, times, row) for row in positions.T])
            self.velocities = np.zeros_like(self.positions)
        self.index = 0

    def advance(self) -> bool:
        """Move on by one physics step. False if the set point is already the last."""
        moving = self.moving
        self.index += moving
        return moving

"""Joins a stop to the controller's true set point, on the controller's own clock.

A stop that carries on from the set point can only guess where that will be on arrival. Planning,
the network and the controller's cycle each put the guess off by milliseconds, and the set point
would leap by that much of its motion. joint_trajectory_controller reports its set point with a
stamp, and plays a trajectory that has this stamp as if it had begun then, however late it comes.
"""

from collections.abc import Callable
from posixpath import dirname, join
from typing import Any

import numpy as np
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from blocks_planner.control.executor.guard import ArmState
from blocks_planner.control.executor.trajectory_follower import AT_ONCE
from blocks_planner.control.messages import ArmCommand
from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.ros.conversions import seconds, to_trajectory
from blocks_planner.ros.drivers.optional import interface
from blocks_planner.ros.inbox import subscribe_on_demand

STATE = "control_msgs/msg/JointTrajectoryControllerState"
OFFSETS, STEP = np.linspace(-0.25, 0.25, 1001, retstep=True)
"""Seconds into a stop at which the set point is looked for. A report may be 0.1 s old."""
ON_PATH = 0.005
"""Radians from a stop's path beyond which the controller is playing something else."""
PLAYING = 0.0002
"""Radians from where a stop should have it within which the set point is playing that stop."""
LEAST_SCALING = 0.5
"""A stamp counts at full speed. Under a lower speed scaling, the set point is nearer to where it
was reported, so the stop starts there on arrival."""
STAY = 1.0
"""Seconds at rest that are added, since a controller rejects a trajectory that ends in the past."""


def joined(stop: ArmCommand, set_point: ArmState) -> ArmCommand | None:
    """``stop`` from the moment of ``set_point`` on, or None if that is not on its way."""
    times = np.subtract(stop.times, stop.times[0])
    rows = (
        np.array([*stop.positions, stop.positions[-1]]),
        np.array([*stop.velocities, stop.velocities[-1]]),
    )
    path = Trajectory(np.append(times, times[-1] + STAY), *rows)
    before = np.outer(np.minimum(OFFSETS, 0.0), (set_point.velocity + path.velocities[0]) / 2)
    misses = path.at(OFFSETS)[0] + before - set_point.q
    nearest, velocity = np.abs(misses).max(axis=1).argmin(), set_point.velocity
    if not (np.abs(misses[nearest]).max() < ON_PATH and velocity @ path.velocities[0] >= 0):
        return None
    # Half a step's motion within one cycle would already be as much as the acceleration limit.
    between = np.clip(misses[nearest] @ velocity / (velocity @ velocity + 1e-12), -STEP, STEP)
    times = path.times - OFFSETS[nearest] + between
    later = times > AT_ONCE
    positions, velocities = (
        tuple(map(tuple, np.vstack([first, rest[later]]).tolist()))
        for first, rest in zip(set_point, rows, strict=True)
    )
    return ArmCommand(stop.joints, (0.0, *times[later].tolist()), positions, velocities)


def written(command: ArmCommand, state: Any, last: Any = None) -> JointTrajectory:
    """``command`` as it is to be sent, given the controller's latest ``state`` if there is one.

    A stop that is already playing is repeated as the ``last`` message, which changes nothing.
    """
    under_way = command.times[0] <= AT_ONCE and command.velocities and any(command.velocities[0])
    set_point = _set_point(state, command.joints) if under_way and state else None
    if not (set_point and (stop := joined(command, set_point))):
        return to_trajectory(command)
    if last and _plays(last, stop, seconds(state.header.stamp)):
        return last
    trajectory = to_trajectory(stop)
    if getattr(state, "speed_scaling_factor", 1.0) >= LEAST_SCALING:
        trajectory.header.stamp = state.header.stamp
    return trajectory


def _plays(message: JointTrajectory, stop: ArmCommand, now: float) -> bool:
    """Whether ``message`` is at the start of ``stop`` by ``now``, and has the same end."""
    began, points = seconds(message.header.stamp), message.points
    if not began or tuple(points[-1].positions) != stop.positions[-1]:
        return False
    path = Trajectory(
        np.array([seconds(point.time_from_start) for point in points]),
        np.array([point.positions for point in points]),
        np.array([point.velocities for point in points]),
    )
    left, miss = path.duration - (now - began), path.at(now - began)[0] - stop.positions[0]
    return bool(left > STAY / 2 and np.abs(miss).max() < PLAYING)


def _set_point(state: Any, joints: tuple[str, ...]) -> ArmState | None:
    names, rows = list(state.joint_names), (state.reference.positions, state.reference.velocities)
    if not (set(joints) <= set(names) and all(len(row) == len(names) for row in rows)):
        return None
    return ArmState(*np.array(rows)[:, [names.index(joint) for joint in joints]])


def controller_state(node: Node, port: str) -> Callable[[], Any]:
    """Gives any new report from beside ``port``. Raises ``InputError`` without control_msgs."""
    name = join(dirname(node.resolve_topic_name(port)), "controller_state")
    return subscribe_on_demand(node, interface(STATE), name)


class SetPoint:
    """Listens beside the controller's ``port``. Raises ``InputError`` without control_msgs."""

    def __init__(self, node: Node, port: str) -> None:
        self._last: JointTrajectory | None = None
        self._latest = controller_state(node, port)

    def write(self, command: ArmCommand) -> JointTrajectory:
        """Stands in for ``to_trajectory``."""
        self._last = written(command, self._latest(), self._last)
        return self._last

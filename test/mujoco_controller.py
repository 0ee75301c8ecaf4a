"""The stand-in's controller, by the rules of ros2_controllers' joint_trajectory_controller."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline, make_interp_spline

STILL = np.finfo(np.float32).eps
"""The controller's bound on the last point's speeds."""
FRANKA = np.array([[600.0, 600, 600, 600, 250, 150, 50], [30, 30, 30, 30, 10, 10, 5]])
"""The p and the d of each joint in franka_ros2's fr3_ros_controllers.yaml."""


class Tuning(NamedTuple):
    """What a controller's file of parameters says.

    With ``effort_control`` it commands torques, by FRANKA's gains, and otherwise positions.
    Without ``velocity_state``, its ``state_interfaces`` are the position alone. ``update_rate``
    is in hertz, and divides the 500 of the physics. Torques need all of those 500.
    """

    effort_control: bool = False
    interpolate_from_desired_state: bool = False
    velocity_state: bool = True
    update_rate: int = 100


class TrajectoryController:
    """A new trajectory replaces the old one at the next update.

    ``scaling`` is the speed scaling, as a slider or a safeguard stop sets it. It slows the
    trajectory's clock and nothing else: at 0, a new trajectory waits there to be played. Speeds
    are never converted between the two clocks. ``reference`` is the desired position and speed.
    """

    def __init__(self, joints, positions, tuning, scaling=1.0):
        self.joints, self.tuning, self.scaling = list(joints), tuning, scaling
        self.period = 1 / tuning.update_rate
        self.hold(positions)

    @property
    def moving(self):
        return self._new is not None or self._time < self._end

    def hold(self, positions):
        self._new, self._time, self._end = None, 0.0, 0.0
        self._last = self._commanded = self.reference = (
            np.array(positions, float),
            np.zeros(len(positions)),
        )

    def objection(self, names, times, positions, velocities):
        """Why the trajectory is rejected, so that the one before goes on; or nothing."""
        if sorted(names) != sorted(self.joints):
            return "its joints are not the controller's"
        if not len(times):
            return "it is empty"
        if times[0] < 0 or np.any(np.diff(times) <= 0):
            return "its times do not increase"
        if {len(row) for row in positions} != {len(names)}:
            return "a point lacks positions"
        if {len(row) for row in velocities} not in ({len(names)}, {0}, set()):
            return "a point lacks velocities"
        if len(velocities) and np.any(np.abs(velocities[-1]) > STILL):
            return "it ends in motion"
        return ""

    def start(self, names, times, positions, velocities):
        order = [list(names).index(joint) for joint in self.joints]
        slopes = np.array(velocities)[:, order] if np.size(velocities) else None
        self._new = times, np.array(positions)[:, order], slopes

    def update(self, positions, speeds):
        """The command for this measured state: torques, or where to be at the next update."""
        if self._new:
            self._set_out(positions, speeds * self.tuning.velocity_state)
        else:
            self._time += self.scaling * self.period
        self.reference = self._sample(self._time)
        self._commanded = self._sample(self._time + self.period)
        if self.tuning.effort_control:
            return (FRANKA * np.subtract(self.reference, (positions, speeds))).sum(axis=0)
        return self._commanded[0]

    def _set_out(self, *measured):
        """The last command is dated by the update that gave it, one period before this one."""
        (times, points, slopes), self._new = self._new, None
        since, (position, speed) = 0.0, measured
        if self.tuning.interpolate_from_desired_state:
            since, (position, speed) = -self.period, self._commanded
        knots, points = [since, max(times[0], 1e-9), *times[1:]], np.vstack([position, points])
        if slopes is None:
            self._curve = make_interp_spline(knots, points, k=1)
        else:
            self._curve = CubicHermiteSpline(knots, points, np.vstack([speed, slopes]))
        self._last, self._time, self._end = (points[-1], np.zeros_like(speed)), 0.0, knots[-1]

    def _sample(self, time):
        return (self._curve(time), self._curve(time, 1)) if time < self._end else self._last

"""Sends trajectories that are safe to send, follows them from joint states, and brakes.

A trajectory topic acknowledges nothing, and a controller may run slow or late. So progress is
measured as the point of the path nearest to the arm, and only a lack of progress times out.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import ArmCommand, GripperCommand, Message, Order
from blocks_planner.control.senses import Senses
from blocks_planner.motion.timing import timed
from blocks_planner.motion.trajectory import Trajectory, hold
from blocks_planner.perception.cube import Array

START_SECONDS, STALL_SECONDS, GRIPPER_SECONDS = 2.0, 1.0, 2.0
ARRIVED = 0.003
"""Radians from the end at which there is no need to wait for the arm to come to rest."""
_SAMPLE = 0.005


class Failure(Exception):
    """A step cannot go on."""

    def __init__(self, cause: str, reason: str, remedy: Order | None = None) -> None:
        super().__init__(reason)
        self.cause, self.reason, self.remedy = cause, reason, remedy


def hazard(senses: Senses, trajectory: Trajectory, speed: float, lead: float = 0.0) -> str:
    """Why ``trajectory`` must not be sent, or nothing. The arm may trail it by ``lead`` s."""
    arm, chain = senses.arm, senses.chain
    if not all(np.isfinite(part).all() for part in trajectory):
        return "it is not finite"
    if np.diff(trajectory.times).min() <= 0 or np.abs(trajectory.velocities[-1]).max() > 0:
        return "it does not run forwards to a standstill"
    # An arm that is past a limit, or too low, may be moved back.
    low, high = np.minimum(chain.lower, senses.q), np.maximum(chain.upper, senses.q)
    if (trajectory.positions < low - 1e-3).any() or (trajectory.positions > high + 1e-3).any():
        return "it passes a joint's position limit"
    limits = np.multiply(arm.velocity, speed), np.multiply(arm.acceleration, speed)
    if trajectory.excess(*limits) > 1.001:
        return "it passes a speed or acceleration limit"
    slack = arm.goal_tolerance + lead * np.array(arm.velocity)
    if (np.abs(trajectory.positions[0] - senses.q) > slack).any():
        return "it does not start where the arm is"
    heights = chain.tool(trajectory.positions)[:, 2, 3]
    if heights.min() < min(senses.size / 4, heights[0] - 1e-3):
        return "it does not clear the table"
    return ""


class Run:
    """One trajectory under way. ``time`` is how far along it the arm was last measured.

    ``delay`` is the round trip to the controller: a guess, until the first motion has shown it.
    """

    def __init__(self, trajectory: Trajectory, now: float, delay: float) -> None:
        self.trajectory, self.sent, self.delay = trajectory, now, delay
        self._times = np.append(np.arange(0, trajectory.duration, _SAMPLE), trajectory.duration)
        self._path = trajectory.at(self._times)[0]
        self._index = 0
        self.time, self.error, self.advanced = 0.0, 0.0, now
        self._history = deque([(now, 0.0)], 200)

    def update(self, q: Array, stamp: float) -> None:
        distances = np.abs(self._path[self._index :] - q).max(axis=1)
        ahead = int(distances.argmin())
        self._index += ahead
        self.time, self.error = float(self._times[self._index]), float(distances[ahead])
        if ahead:
            self.advanced = stamp
        if stamp > self._history[-1][0] + 0.01:
            self._history.append((stamp, self.time))

    def lead(self, now: float) -> float | None:
        """How far the path will have run on when a command sent now arrives. None if stuck."""
        moving = [(stamp, time) for stamp, time in self._history if time > 0.03]
        unheard = now - self._history[-1][0]
        if len(moving) < 3:
            # It is too early to tell, or there is no word: take it that the arm runs as planned.
            due = now - self.sent - self.time
            return due if due < self.delay + unheard + 0.15 else None
        (first, began), (last, _) = moving[0], moving[-1]
        stamp, time = next((point for point in moving[-2::-1] if point[0] < last - 0.15), moving[0])
        rate = min((self.time - time) / (last - stamp), 1.0)
        if rate < 0.05:
            return None
        self.delay = float(np.clip(first - self.sent - began / rate, 0.0, 0.5))
        return rate * (unheard + self.delay)


class Driver:
    """The only sender of arm and gripper commands."""

    def __init__(self, senses: Senses, send: Callable[[Message], None]) -> None:
        self.senses, self._send, self._arm = senses, send, senses.arm
        self._run: Run | None = None
        self._quiet_at = 0.0

    @property
    def speed(self) -> float:
        """The share of the arm's limits that may be used."""
        return 1.0 if self.senses.simulated else self.senses.settings.speed

    def timed(self, path: Array, speed: float = 1.0) -> Trajectory:
        limits = np.array([self._arm.velocity, self._arm.acceleration]) * min(speed, self.speed)
        return timed(path, *limits)

    def follow(self, trajectory: Trajectory, go_on: Callable[[float], bool]) -> Procedure[bool]:
        """Run ``trajectory`` to its end, or brake and say False once ``go_on(progress)`` fails."""
        senses = self.senses
        if reason := hazard(senses, trajectory, self.speed):
            raise Failure("unsafe_motion", f"a trajectory was withheld because {reason}")
        self._command(trajectory)
        run = self._run = Run(trajectory, senses.now, self._arm.latency)
        measured = senses.measured
        while True:
            yield
            if senses.measured > measured:
                measured, q = senses.measured, senses.q
                run.update(q, measured)
                left = np.abs(q - trajectory.positions[-1]).max()
                near = left < self._arm.goal_tolerance and run.time > trajectory.duration / 2
                if (run.time > trajectory.duration - 3 * _SAMPLE and left < ARRIVED) or (
                    near and senses.resting()
                ):
                    self._run = None
                    return True
            if run.error > self._arm.path_tolerance:
                raise Failure("tracking_error", f"the arm is {run.error:.2f} rad off its path")
            started = run.time > 0.05
            if senses.now - run.advanced > (STALL_SECONDS if started else START_SECONDS):
                never = "the arm never started; is its controller active and listening?"
                raise Failure("arm_stalled", "the arm stopped short" if started else never)
            if not go_on(run.time):
                self.brake()
                yield from self.rest()
                return False

    def brake(self) -> None:
        """Stop along the path as fast as the limits allow. The gripper is left alone."""
        run, senses, self._run = self._run, self.senses, None
        if run is None:
            return
        stop, lead = hold(senses.q), run.lead(senses.now)
        if lead is not None:
            time = min(run.time + max(lead, 0.0), run.trajectory.duration)
            along = run.trajectory.braked(time, self._arm.acceleration)
            along = along.slowed(max(1.0, along.excess(self._arm.velocity, self._arm.acceleration)))
            if run.error > self._arm.path_tolerance:
                astray = senses.q - run.trajectory.at(run.time)[0]
                along = along._replace(positions=along.positions + astray)
            if not hazard(senses, along, 1.0, time - run.time + 2 * _SAMPLE):
                stop = along
        self._command(stop)
        # An arm that has not begun to move may only be late, so it cannot yet count as at rest.
        self._quiet_at = senses.now + stop.duration + max(run.delay, 0.3 * (run.time < 0.1))

    def rest(self) -> Procedure[None]:
        """Wait until the arm stands still."""
        deadline = self.senses.now + 20
        while self.senses.now < self._quiet_at or not self.senses.resting():
            if self.senses.now > deadline:
                raise Failure("arm_moving", "the arm keeps moving; is something else driving it?")
            yield

    def aim(self, width: float) -> None:
        """Start the fingers towards ``width``."""
        gripper = self._arm.gripper
        seconds = max(abs(width - self.senses.width) / gripper.speed, 0.02)
        position = gripper.position(width)
        self._send(GripperCommand((gripper.joint,), (seconds,), ((position,),), ()))

    def at_width(self, width: float) -> bool:
        return abs(self.senses.width - width) <= 0.6 * self._arm.gripper.tolerance

    def set_width(self, width: float) -> Procedure[None]:
        """Move the fingers to ``width``, with nothing between them in the way."""
        width = min(width, self._arm.gripper.widest)
        if not self.at_width(width):
            self.aim(width)
            deadline = self._gripper_deadline(width)
            while not self.at_width(width):
                if self.senses.now > deadline:
                    raise Failure("gripper_stalled", f"the fingers did not reach {width:.3f} m")
                yield

    def close(self) -> Procedure[bool]:
        """Squeeze, and say whether a block stopped the fingers. Only their width tells."""
        senses = self.senses
        opened = width = senses.width
        self.aim(max(senses.size - self._arm.gripper.squeeze, 0.0))
        since, deadline = senses.now, self._gripper_deadline(0.0)
        while senses.width > senses.size / 2 and senses.now < deadline:
            if abs(senses.width - width) > 0.0003:
                width, since = senses.width, senses.now
            elif senses.gripping() and senses.now - since > 0.01 + self._arm.latency:
                return True
            elif opened - width > 0.001 and senses.now - since > 0.5:
                break
            yield
        return False

    def _gripper_deadline(self, width: float) -> float:
        travel = abs(width - self.senses.width) / self._arm.gripper.speed
        return self.senses.now + 3 * travel + GRIPPER_SECONDS

    def _command(self, trajectory: Trajectory) -> None:
        # The controller starts from its own state, and wants no point at time zero.
        times, positions, velocities = (part[1:].tolist() for part in trajectory)
        rows = tuple(map(tuple, positions)), tuple(map(tuple, velocities))
        self._send(ArmCommand(self._arm.joints, tuple(times), *rows))

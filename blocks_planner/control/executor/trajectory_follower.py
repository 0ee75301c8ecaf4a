"""Sends trajectories through the guard, follows them from joint states, and brakes.

A controller may run slow or late, so only a lack of progress times out. It may also lose a
command, so one that has no effect is sent again.
"""

from collections.abc import Callable

import numpy as np

from blocks_planner.control.executor.brake import Brake, State
from blocks_planner.control.executor.diagnosis import off_path, stopped_short
from blocks_planner.control.executor.failure import Failure
from blocks_planner.control.executor.guard import IsFree, hazard
from blocks_planner.control.executor.stopping import FOREVER
from blocks_planner.control.executor.tracking import (
    SAMPLE,
    STUCK,
    SURE,
    UNMOVED,
    Progress,
    Response,
    Servos,
    patience,
)
from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import ArmCommand, Message
from blocks_planner.control.world_model import WorldModel
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion.leverage import vertical_levers
from blocks_planner.motion.timing import timed
from blocks_planner.motion.trajectory import HOLD, Trajectory, hold
from blocks_planner.perception.cube import Array

START_SECONDS, STALL_SECONDS, REST_SECONDS = 2.5, 1.0, 20.0
RETURN = 0.3
"""Seconds that a repeat allows for bringing back an arm that has set off unseen after all."""
ARRIVED = 0.003
"""Radians from the end at which there is no need to wait for the arm to come to rest."""
SINKING = 0.0002
"""Radians off its set point from which a restart from the measured state lets a joint sink."""
AT_ONCE = 0.001
"""Seconds. A first point that is due within a controller's cycle is joined to nothing."""
HALTED = 0.1
"""Seconds without progress after which an arm near the end of its trajectory is there."""
COASTING = 0.1
"""Radians a second above which an arm that has no trajectory from here is not at rest."""
PRECISE = 0.001
"""Metres by which the tool may leave its path where it is about to touch."""
ROUNDING = 1.0001
"""The factor by which a timed path may pass a limit before it is slowed."""


class TrajectoryFollower:
    """The only sender of arm commands. Call ``attend`` after every message."""

    def __init__(self, belief: WorldModel, send: Callable[[Message], None]) -> None:
        self.belief, self._send, self._arm = belief, send, belief.arm
        self._response = Response(belief.arm.latency)
        self._motion: tuple[Progress, IsFree] | None = None
        self._creeping = False
        self._brake: Brake | None = None
        self.chosen_speed: float | None = None
        """The operator's. It must not change while a trajectory may be sent again."""
        self._patience = patience(belief.arm)
        self.servos = Servos(len(self._arm.joints))
        self._set_point: Array | None = None
        """Where the last command has left it, unless that was cut short."""
        self._leads: Trajectory = hold(self.servos.sag)
        """By how much the set points of the last trajectory lead the joints along it."""
        self.held_up = False
        """Whether the last trajectory was so slow to start that it was sent again."""
        self._settling = False
        """Whether the arm has arrived, and has yet to show how far from that it comes to rest."""

    @property
    def speed(self) -> float:
        """The share of the arm's limits that may be used."""
        return self.chosen_speed or (1.0 if self.belief.simulated else self.belief.settings.speed)

    @property
    def braking(self) -> bool:
        """Whether a brake has yet to leave the arm at rest, with nothing more to play."""
        return self._brake is not None

    @property
    def following(self) -> bool:
        """Whether a trajectory has been sent, and has neither ended nor been braked."""
        return self._motion is not None

    @property
    def round_trip(self) -> float:
        """Seconds from something that the joints feel to the effect of a command in answer."""
        return self.belief.lateness + self._response.delay

    @property
    def height_error(self) -> float:
        """Metres by which the servos may leave the hand above or below the end of a trajectory."""
        levers = vertical_levers(self.belief.chain, self.belief.q)
        return float(np.linalg.norm(levers * self.servos.play))

    @property
    def stray(self) -> float:
        """Metres by which soft or lagging servos let the tool leave its path at full ``speed``."""
        return self.speed * max(self.servos.strays, default=0.0)

    @property
    def precise_speed(self) -> float:
        """The share of the limits at which the tool keeps within ``PRECISE`` of its path."""
        return self.speed * PRECISE / max(self.stray, PRECISE)

    def within_limits(self, trajectory: Trajectory, speed: float = 1.0) -> Trajectory:
        """``trajectory``, slowed if it needs more than ``speed`` of the limits."""
        while (excess := trajectory.eased().excess(*self._limits(speed))) > ROUNDING:
            trajectory = trajectory.slowed(excess)
        return trajectory

    def timed(self, path: Array, speed: float = 1.0) -> Trajectory:
        """The quickest way through ``path`` at no more than ``speed`` of the limits."""
        return self.within_limits(timed(path, *self._limits(speed)), speed)

    def follow(
        self,
        trajectory: Trajectory,
        go_on: Callable[[float], bool],
        is_free: IsFree,
        creeping: bool = False,
    ) -> Procedure[bool]:
        """Run ``trajectory`` to its end, or brake and say False once ``go_on(progress)`` fails.

        The guard asks ``is_free`` of it, and of any brake. A ``creeping`` arm may meet something.
        """
        belief, trajectory = self.belief, trajectory.eased()
        yield from self.rest(briefly=True)
        if not go_on(0.0):
            return False
        self._note_rest()
        self._creeping, self.held_up = creeping, False
        trajectory, command = self._led(trajectory)
        progress, first_sent = self._start(trajectory, command, is_free), belief.awake
        # A creep takes a while to outgrow the servos' own error, and may seem lost until then.
        onset = progress.onset() if creeping else 0.0
        while True:
            yield
            if belief.measured > progress.stamp:
                progress.update(belief.q, belief.measured)
                # A creep looks like rest, so it has not arrived while its set point is on the way.
                stalled = belief.measured > progress.advanced + STALL_SECONDS
                if (stalled or not (creeping and progress.running())) and self._arrived(progress):
                    if not creeping:  # A joint that settles a little would seem far ahead of time.
                        progress.learn(belief.rescaled)
                    self._note_stray(progress)
                    self._motion, self._settling = None, True
                    return True
            if progress.error > self._arm.path_tolerance:
                raise Failure(Cause.TRACKING_ERROR, off_path(belief, progress))
            if not go_on(progress.time):
                self.brake()
                yield from self.rest()
                return False
            idle = belief.measured - progress.advanced - RETURN * self.held_up
            if np.abs(belief.q - trajectory.positions[0]).max() > UNMOVED:
                if idle > STALL_SECONDS + onset:
                    raise Failure(Cause.ARM_STALLED, stopped_short(belief, progress))
            elif idle > self._patience + onset and belief.fresh:
                if belief.awake > first_sent + START_SECONDS + onset:
                    never = "the arm never started; is its controller active and listening?"
                    raise Failure(Cause.ARM_STALLED, never)
                self.held_up = True
                if belief.scaling > STUCK and belief.resting() and not belief.quickening:
                    progress = self._start(trajectory, command, is_free)

    def run(self, trajectory: Trajectory, is_free: IsFree) -> Procedure[None]:
        """Follow a short ``trajectory`` that nothing in the scene can call off."""
        yield from self.follow(trajectory, lambda _: True, is_free)

    def brake(self) -> None:
        """Stop as fast as is safe, which for a creeping arm is at once. The grip is kept."""
        if self._motion is None:
            return
        (progress, is_free), self._motion, belief = self._motion, None, self.belief
        self._leads = hold(self._leads.at(0.0 if self._creeping else progress.time)[0][0])
        self._brake = Brake(belief, progress, is_free, self._creeping)
        self.attend()

    def abandon(self) -> None:
        """The controller has stopped the arm. A brake would push it on, into whatever it met."""
        self._motion = self._set_point = None

    def stop_coasting(self, is_free: IsFree, inherited: bool) -> Procedure[None]:
        """Brake a motion that was not sent from here.

        One that is ``inherited`` from the executor before may be there although the arm stands.
        """
        belief, since = self.belief, self.belief.measured
        while not (self.braking or belief.resting() or belief.measured > since):
            yield
        coasting = np.abs(belief.velocity).max() > COASTING and not belief.resting()
        if not self.braking and belief.fresh and (coasting or inherited):
            self._motion, self._creeping = (self._straight_on(), is_free), False
            self.brake()

    def attend(self) -> None:
        """Go on with any brake, and note how the servos have come to rest after an arrival."""
        self._note_rest()
        if self._brake is None:
            return
        if (stop := self._brake.due()) is not None:
            (times, positions, velocities), lead = stop.trajectory, self._leads.positions[0]
            stays = times[-1] <= HOLD and np.abs(positions - self.belief.q).max() < SURE
            command = Trajectory(times, positions + lead, velocities)
            sinks = stays and self._sinks(lead) and not self.belief.quickening
            self._command(command, stop.outright or sinks)
        if self._brake.state is State.STOPPED:
            self._brake = None

    def rest(self, briefly: bool = False) -> Procedure[None]:
        """Wait until the arm has stood still for a while, or with ``briefly`` until it does."""
        belief = self.belief
        deadline = belief.awake + REST_SECONDS

        def still() -> bool:
            return (briefly and np.abs(belief.velocity).max() < COASTING) or belief.resting()

        while self.braking or not (belief.fresh and still()):
            if belief.awake > deadline:
                raise Failure(
                    Cause.ARM_MOVING, "the arm keeps moving; is something else driving it?"
                )
            yield

    def _note_stray(self, progress: Progress) -> None:
        share = progress.trajectory.excess(np.inf, self._arm.acceleration) ** 2
        if share > self.speed / 2:
            (q, offset), at_rest = progress.farthest, np.abs(self.servos.sag) + self.servos.play
            beyond = offset - np.clip(offset, -2 * at_rest, 2 * at_rest)
            points = self.belief.chain.tool([q, q + beyond])[:, :3, 3]
            self.servos.strays.append(float(np.linalg.norm(points[1] - points[0])) / share)

    def _note_rest(self) -> None:
        if self._settling and self._set_point is not None and self.belief.resting():
            error, self._settling = self._set_point - self.belief.q, False
            if np.abs(error).max() < 2 * self._arm.goal_tolerance:  # or someone has moved it
                self.servos.errors.append(error)

    def _sinks(self, offset: Array) -> bool:
        return bool(np.abs(offset).max() > SINKING)

    def _led(self, trajectory: Trajectory) -> tuple[Trajectory, Trajectory]:
        """``trajectory``, and the set points that make sagging servos follow it, in the limits."""
        q, start, sag = self.belief.q, trajectory.positions[0], self.servos.sag
        set_point = q + sag if self._set_point is None else self._set_point
        elsewhere = np.abs(q - start).max() > self._arm.goal_tolerance  # for the guard to refuse
        if elsewhere or not (self._sinks(set_point - start) or self._sinks(sag)):
            return trajectory, trajectory
        lead = self.servos.start(set_point - q, vertical_levers(self.belief.chain, start))
        trajectory = trajectory.shifted(q - start, np.zeros_like(q))
        command = trajectory.shifted(lead, sag)
        slowing = max(1.0, *(part.excess(*self._limits(1.0)) for part in (trajectory, command)))
        return trajectory.slowed(slowing), command.slowed(slowing)

    def _limits(self, speed: float) -> Array:
        return np.array([self._arm.velocity, self._arm.acceleration]) * min(speed, self.speed)

    def _start(self, trajectory: Trajectory, command: Trajectory, is_free: IsFree) -> Progress:
        if reason := hazard(self.belief, trajectory, self.speed, is_free):
            raise Failure(Cause.UNSAFE_MOTION, f"a trajectory was withheld because {reason}")
        leads = command.positions - trajectory.positions, command.velocities - trajectory.velocities
        self._leads = Trajectory(command.times, *leads)
        # A joint under load would give way if a trajectory were joined to where it is.
        outright = self._sinks(self._leads.positions[0])
        progress = Progress(trajectory, self.belief.now, self._response)
        if self.held_up and not outright:
            command, progress.delayed = command.delayed(RETURN * self._response.rate), True
        self._command(command, outright)
        self._motion = progress, is_free
        return progress

    def _arrived(self, progress: Progress) -> bool:
        trajectory = progress.trajectory
        left = np.abs(self.belief.q - trajectory.positions[-1]).max()
        if progress.time > trajectory.duration - 3 * SAMPLE and left < ARRIVED:
            return True
        # Progress cannot be seen along a move that is no larger than the servos' own error.
        overdue = not progress.running() and left < min(
            ARRIVED + 2 * self.servos.play.max(), self._arm.goal_tolerance
        )
        near = left < self._arm.goal_tolerance and progress.time > trajectory.duration / 2
        near = near and self.belief.measured > progress.advanced + HALTED
        return bool(near or overdue) and self.belief.resting()

    def _straight_on(self) -> Progress:
        """The best guess at an unknown motion: a second more at the measured velocity."""
        q, velocity = self.belief.q, self.belief.velocity
        line = Trajectory(
            np.array([0.0, 1.0]), np.array([q, q + velocity]), np.array([velocity] * 2)
        )
        return Progress(line, self.belief.measured, Response(self._response.delay))

    def _command(self, trajectory: Trajectory, outright: bool) -> None:
        """The controller goes from its own state to the second point, unless it is told the first
        ``outright``. It wants no point at time zero."""
        times, positions, velocities = (part[0 if outright else 1 :] for part in trajectory)
        times, positions = times + AT_ONCE * outright, positions + self.belief.turns
        self._set_point, self._settling = trajectory.positions[-1], False
        rows = tuple(map(tuple, positions.tolist())), tuple(map(tuple, velocities.tolist()))
        if trajectory.duration == FOREVER:
            rows = rows[0], ()  # As a cubic, it would carry the least velocity a long way.
        self._send(ArmCommand(self._arm.joints, tuple(times.tolist()), *rows))

"""Plans the stops that a brake sends. Each one has passed the guard.

The controller joins a new trajectory to the state that it measures on arrival. So a stop is planned
for a forecast of that state, and made gentle enough for every state that is possible. It never sets
off an arm that may have stopped already.

Servos that lag are driven by the lead of their set point, which that join would take away with a
jolt. They get a stop that carries on from the set point instead.
"""

import heapq
import math
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from blocks_planner.control.executor.forecast import ON_PATH, Delay, Forecast, forecast
from blocks_planner.control.executor.guard import ROUNDING, ArmState, IsFree, hazard, strain
from blocks_planner.control.executor.tracking import Progress
from blocks_planner.control.world_model import RESCALING, WorldModel
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.braking import DURATIONS, direct, stops
from blocks_planner.motion.trajectory import HOLD, PASSED, Trajectory, hold
from blocks_planner.perception.cube import Array

FOREVER = 600.0
"""Seconds. A straight line this slow leaves a resting arm at rest, wherever that is."""
RESERVE, GENTLE_RESERVE = 0.9, 0.7
"""The shares of the limits that a stop is planned with. The rest covers the forecast's error."""
CREEP = 0.1
"""Radians a second below which a speed says nothing of a brake, and an overshoot does no harm."""
NUDGE = 0.012
"""Radians by which a stop may move an arm that stands. More would be a new start."""
ABRUPT = 0.005
"""Seconds. An arm that could stop in so little time may simply be told to stay."""
FULL_SPEED = 0.93
"""The measured rate above which a controller is taken to run at full speed."""
LEAST_LAG = 0.02
"""Seconds. Servos that lag by less do not smooth an error in the forecast of their set point."""


class Stop(NamedTuple):
    """``joins`` are the ``trajectory`` as it runs from each state in which it may find the arm.

    One that is ``outright`` starts at its first point, and is joined to nothing. One that
    ``overshoots`` may carry the arm past its end, to turn back there.
    """

    trajectory: Trajectory
    joins: list[Trajectory]
    outright: bool = False
    overshoots: bool = False

    @property
    def end(self) -> Array:
        """Where the arm comes to rest."""
        return self.trajectory.positions[-1]

    @property
    def blind(self) -> bool:
        """Whether it keeps the arm wherever that is."""
        return self.trajectory.duration == FOREVER


class StopPlanner:
    """For the motion that ``progress`` follows, with commands that take ``delay`` to arrive."""

    def __init__(
        self, belief: WorldModel, progress: Progress, is_free: IsFree, delay: Delay
    ) -> None:
        self._belief, self._progress, self._is_free, self._delay = belief, progress, is_free, delay

    def of_set_point(self, rate: float) -> Stop | None:
        """Along the path from where the set point will be, if the servos lag well behind that.

        The controller plays the old trajectory until this arrives. So it begins to slow only when
        it surely has, or the set point would leap back to it.
        """
        belief, progress = self._belief, self._progress
        delay, lag = progress.response.delay, progress.response.lag
        steady = progress.timed and progress.response.evidence and rate == progress.response.rate
        steady = steady and belief.now > belief.rescaled + RESCALING
        if not (lag > max(LEAST_LAG, 2 * belief.jitter) and steady and belief.fresh):
            return None
        # A command takes as long to arrive as the trajectory did, so the whole delay counts.
        time = progress.time + rate * (belief.now - progress.stamp + delay)
        since = belief.now - progress.sent
        # The lag makes a controller at full speed look a little slow, and then the clock is better.
        if rate > FULL_SPEED and abs(since - time) < lag:
            time = since
        # A delay that was learned during a safeguard stop would put it further on than it can be.
        if time > rate * (since + self._delay.latest - delay + LEAST_LAG):
            return None
        limits = np.multiply(belief.arm.acceleration, GENTLE_RESERVE)
        seconds = rate * (self._delay.latest - delay)
        return self._outright(_braked_after(progress.trajectory, time, seconds, limits))

    def quickest(self, expected: Forecast, prompt: bool) -> Stop | None:
        """Of those that suit every state. A ``prompt`` one may start an arm that has yet to."""
        arm, (path, likely, unlikely, _) = self._belief.arm, expected
        states, end = likely + unlikely, self._progress.path[-1]
        if not self._belief.fresh and _gently_held(arm, states):
            return self._blind(path[0], states)
        stopped = [state for state in states if not (prompt and _apart(state.q, end))]
        exact = _along(expected.tail, arm)
        for stop in self._options(expected, exact):
            if strain(arm, stop, states) <= RESERVE or any(stop is e for e in exact):
                if not _rouses(stop, stopped) and self._passes(stop, states, path):
                    return _joined(stop, states)
        return None

    def least_harsh(self, expected: Forecast) -> Stop | None:
        """Of those that pass the guard but for the limits of speed and acceleration."""
        arm, states = self._belief.arm, expected.likely + expected.unlikely

        def harshness(stop: Trajectory) -> float:
            own = stop.excess(arm.velocity, arm.acceleration)
            return max(RESERVE, strain(arm, stop, states), own if own > ROUNDING else 0.0)

        ranked = sorted(self._options(expected, _along(expected.tail, arm)), key=harshness)
        passing = (stop for stop in ranked if self._passes(stop, states, expected.path, math.inf))
        return next((_joined(stop, states) for stop in passing), None)

    def rest_of(self, last: Stop, time: float, rate: float, braked: list[ArmState]) -> Stop | None:
        """``last`` from ``time`` on, if that suits the arm whether or not it has had that one."""
        belief = self._belief
        if last.outright:
            rest = last.trajectory.after(time) if time < self._delay.latest + LEAST_LAG else None
            return self._outright(rest) if rest else None
        unbraked = forecast(belief, self._progress, rate)
        q, velocity = (rows[0] for rows in last.trajectory.at(time)[:2])
        velocity = velocity * rate
        states = [ArmState(q, velocity), *braked, *unbraked.likely, *unbraked.unlikely]
        if not belief.fresh and _gently_held(belief.arm, states):
            return self._blind(q, states)
        if _rouses(last.trajectory, states):
            return None
        speed = np.linalg.norm(velocity)
        # A cubic that takes any longer overshoots its end.
        longest = 3 * np.linalg.norm(last.end - q) / speed if speed > CREEP else math.inf
        options = [
            last.trajectory.after(time),
            *(direct(q, velocity, last.end, s) for s in DURATIONS),
        ]
        for stop in filter(None, options):
            if stop.duration <= longest and strain(belief.arm, stop, states) <= RESERVE:
                if self._passes(stop, states, unbraked.path):
                    overshoots = last.overshoots or any(_overshoots(stop, s) for s in states)
                    return last._replace(trajectory=stop, overshoots=overshoots)
        return None

    def hold(self, pending: bool) -> Stop | None:
        """Stay here. If a motion is ``pending``, it may have set off again before this arrives."""
        belief, progress = self._belief, self._progress
        times = progress.time + np.array([0.0, self._delay.latest * belief.quickening])
        speeds = np.abs(progress.trajectory.at(times)[1]).max(axis=0) * pending
        stop = hold(belief.q, max(HOLD, 3 * float((speeds / belief.arm.acceleration).max())))
        here = [ArmState(belief.q, np.zeros_like(speeds))]
        return _joined(stop, here) if self._passes(stop, here, belief.q[None]) else None

    def _outright(self, stop: Trajectory) -> Stop | None:
        start = ArmState(stop.positions[0], stop.velocities[0])
        return Stop(stop, [stop], outright=True) if self._passes(stop, [start]) else None

    def _blind(self, q: Array, states: list[ArmState]) -> Stop | None:
        stop = hold(q, FOREVER)
        passes = self._passes(stop, states, q[None], math.inf)
        return Stop(stop, [hold(state.q) for state in states]) if passes else None

    def _options(self, expected: Forecast, exact: list[Trajectory]) -> Iterable[Trajectory]:
        # A cubic speeds up an arm that is further behind than a sixth of its duration.
        shortest = 6 * (self._delay.usual - self._delay.soonest)
        planned = stops(expected.path, expected.likely[0].velocity, shortest)
        return heapq.merge(planned, exact, key=lambda stop: stop.duration)

    def _passes(
        self,
        stop: Trajectory,
        states: list[ArmState],
        path: Array | None = None,
        excess: float = ROUNDING,
    ) -> bool:
        is_free = partial(self._adds_no_collision, self._progress.path if path is None else path)
        return not hazard(self._belief, stop, 1.0, is_free, states, excess)

    def _adds_no_collision(self, path: Array, samples: Array) -> bool:
        """Without a stop the arm would go along ``path`` anyway, whatever has got in the way."""
        steps = np.abs(np.diff(path, axis=0)).max(initial=0.0)
        strays = np.abs(samples[:, None] - path).max(axis=2).min(axis=1) > ON_PATH + steps / 2
        return not strays.any() or self._is_free(samples[strays])


def _along(tail: Trajectory | None, arm: Arm) -> list[Trajectory]:
    """Stops that keep exactly to ``tail``, from the quickest to the tail itself."""
    if tail is None:
        return []
    shares = RESERVE, GENTLE_RESERVE
    braked = (tail.braked(0.0, np.multiply(arm.acceleration, share)) for share in shares)
    return [*filter(None, (stop.after(0.0) for stop in braked)), tail]


def _braked_after(path: Trajectory, time: float, seconds: float, limits: Array) -> Trajectory:
    """``path`` from ``time`` on, unchanged for ``seconds`` and then braked."""
    stop = path.braked(time + seconds, limits)
    knots = np.append(time, path.times[path.times > time + PASSED])
    knots = knots[knots < time + seconds - PASSED]
    (q, velocities, _), times = path.at(knots), np.append(knots, time + seconds + stop.times)
    return Trajectory(
        times - times[0], np.vstack([q, stop.positions]), np.vstack([velocities, stop.velocities])
    )


def _joined(stop: Trajectory, states: list[ArmState]) -> Stop:
    return Stop(stop, [_from(state, stop) for state in states])


def _from(state: ArmState, stop: Trajectory) -> Trajectory:
    """``stop`` as the controller plays it for an arm in ``state``."""
    positions = np.vstack([state.q, stop.positions[1:]])
    return Trajectory(stop.times, positions, np.vstack([state.velocity, stop.velocities[1:]]))


def _apart(a: Array, b: Array) -> bool:
    return bool(np.abs(a - b).max() > NUDGE)


def _rouses(stop: Trajectory, states: list[ArmState]) -> bool:
    """Whether ``stop`` would set in motion an arm that stands in one of ``states``."""
    end = stop.positions[-1]
    return any(np.abs(velocity).max() < CREEP / 2 and _apart(q, end) for q, velocity in states)


def _overshoots(stop: Trajectory, state: ArmState) -> bool:
    """Whether an arm in ``state`` would pass the end of ``stop``, and come back to it."""
    q = _from(state, stop).at(np.linspace(0, stop.duration, 12))[0]
    return bool(((q - stop.positions[-1]) * np.sign(state.velocity)).max() > NUDGE)


def _gently_held(arm: Arm, states: list[ArmState]) -> bool:
    """Whether the arm is so slow in all of ``states`` that it can be stopped at once."""
    slow = np.multiply(arm.acceleration, ABRUPT)
    return all((np.abs(state.velocity) < slow).all() for state in states)

"""Where the arm will be when a command that is sent now arrives."""

from typing import NamedTuple

import numpy as np

from blocks_planner.control.executor.guard import ArmState
from blocks_planner.control.executor.tracking import LONGEST_LAG, SAMPLE, Progress
from blocks_planner.control.world_model import WorldModel
from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.perception.cube import Array

RATE_ERROR = 0.04
"""Of the controller's measured rate. It matters over a long gap in the joint states."""
LATE_START = 0.3
"""Seconds for which an arm that has not begun to move may only be late."""
SLIDER = (1.0, 0.75, 0.5, 0.25)
"""The rates that are allowed for in a controller that has yet to be seen at work."""
HELD_BACK, JOLTED = 0.6, 1 / 3
"""Lagging servos lose speed whenever the controller restarts from where they are. They keep at
least the first share of a stop's pace over time, and the second of its speed at any moment."""
ON_PATH = 0.003
"""Radians within which the arm counts as on its path."""


class Delay(NamedTuple):
    """The seconds that a command may take to reach the controller."""

    usual: float
    soonest: float
    latest: float


class Forecast(NamedTuple):
    """The arm should enter ``path`` in the first of the ``likely`` states.

    ``tail`` is the rest of its trajectory from there, if any is left.
    """

    path: Array
    likely: list[ArmState]
    unlikely: list[ArmState]
    tail: Trajectory | None


def delay_of(belief: WorldModel, progress: Progress) -> Delay:
    """From the delay that the last motion showed, and from how much that of the sensors varies."""
    measured, jitter = progress.response.delay, belief.jitter
    soonest = max(measured - LONGEST_LAG - jitter, 0.0)
    latest = measured + _holdup(belief)
    return Delay((soonest + latest) / 2, soonest, latest)


def forecast(belief: WorldModel, progress: Progress, rate: float) -> Forecast:
    """For an arm that follows its trajectory at ``rate``, if that ever arrived."""
    delay = delay_of(belief, progress)
    age, since = belief.now - progress.stamp, belief.now - progress.sent
    errors = (0.0, -RATE_ERROR, RATE_ERROR)
    leads = [age * (1 + error) + seconds for error, seconds in zip(errors, delay, strict=True)]
    times, unlikely = [progress.time + rate * lead for lead in leads], []

    def state(time: float, share: float = rate) -> ArmState:
        q, velocity, _ = progress.trajectory.at(time)
        return ArmState(q[0] + progress.offset, velocity[0] * share)

    full, known = progress.response.rate, progress.response.evidence > 0
    # A command takes about as long to arrive as the trajectory did.
    latest = max(rate, full) * (since + _holdup(belief))
    times = [max(min(time, latest), progress.time) for time in times]
    if not progress.timed:
        times[0] = min(times[0], max(rate * (since - delay.usual), progress.time))
        if not progress.started:
            unlikely.append(state(progress.time, 0.0))
        if progress.started or since - age < LATE_START + delay.latest:
            way = min(latest - progress.time, full * max(leads))
            for share in (1.0,) if known or belief.fresh else SLIDER:
                unlikely.append(state(progress.time + share * way, share * full))
    elif rate < full and (known or not belief.fresh):
        # The slow start that was last seen may have been only the servos' lag.
        unlikely += [state(progress.time + full * lead, full) for lead in leads]
    # A safeguard stop may have begun or ended at any moment since the arm was last seen.
    furthest = min(progress.time + full * max(leads), progress.trajectory.duration)
    between = np.linspace(progress.time, furthest, 5)[1:].tolist()
    if belief.slowed > progress.stamp - belief.lateness:
        unlikely += [state(time, 0.0) for time in between]
    if belief.quickening or (rate < full / 2 and not belief.fresh):
        unlikely += [state(time, full) for time in between]
    if progress.timed and belief.fresh and progress.error > ON_PATH:
        unlikely.append(ArmState(belief.q + leads[0] * belief.velocity, belief.velocity))
    likely = list(map(state, times))
    path = np.vstack([likely[0].q, progress.path[progress.times > times[0] + SAMPLE / 10]])
    path[1:] += progress.offset
    tail = progress.trajectory.after(times[0]) if rate else None
    if tail is not None:
        tail = tail._replace(positions=tail.positions + progress.offset).slowed(1 / rate)
    return Forecast(path, likely, unlikely, tail)


def as_measured(belief: WorldModel, delay: Delay) -> list[ArmState]:
    """For an arm that may or may not have had a brake, from its fresh joint states."""
    q, velocity, age = belief.q, belief.velocity, belief.now - belief.measured
    return [
        ArmState(q + velocity * (age + delay.latest), velocity),
        ArmState(q + velocity * age, velocity),
        ArmState(q + velocity * age / 2, velocity * JOLTED),
    ]


def on_stop(stops: list[Trajectory], seconds: float, rate: float, delay: Delay) -> list[ArmState]:
    """For an unseen arm that makes one of ``stops``, which were sent ``seconds`` ago."""
    time, spread = rate * seconds, rate * (delay.latest - delay.usual)
    times = [time - spread, time, time + spread, time * HELD_BACK - spread] if spread else [time]
    states: list[ArmState] = []
    for stop in stops:
        q, velocities, _ = stop.at(times)
        states += map(ArmState, q, velocities * rate)
        if spread:
            states.append(ArmState(q[0], velocities[0] * rate * JOLTED))
    return states


def _holdup(belief: WorldModel) -> float:
    """Seconds by which one command may take longer than the one before it."""
    return max(belief.jitter, belief.settings.scheduling)

"""Tells that a hand which comes down slowly has met something.

Two signals are watched: how late the hand is at its height, and the vertical force that the joints'
efforts imply. Each is compared with its own trend during this descent. So gravity, friction, a
speed slider and a delay need no model. The hand must be later than the play of its own servos
explains, and the force is judged against the arm's own weight, so the efforts may have any unit.
"""

import math
from collections import deque

import numpy as np

from blocks_planner.control.executor.tracking import SAMPLE, Servos
from blocks_planner.control.world_model import WorldModel
from blocks_planner.motion.leverage import vertical_levers, vertical_shares
from blocks_planner.motion.trajectory import Trajectory

LAG, LATE = 0.00015, 0.04
"""A hand that is these metres and seconds behind its trend has met something. Stamps jitter."""
PLAYS = 3.0
"""A joint may stick at one end of its play, and then slip to the other and a little beyond."""
FORCE = 0.05
"""The share of the arm's weight by which the force must be off its trend to say the same."""
FORCE_AT_START = 0.3
"""The same against the arm at rest, while there is no trend. Friction differs by nearly as much."""
NOISE = 5.0
"""Standard deviations that a signal must also be off by."""
SETTING_OFF, BASELINE = 0.2, 0.12
"""Seconds of a descent in which the signals settle, and which then give their first trend."""
FEWEST = 6
"""Samples for a trend."""
HELD_BACK = 0.001
"""Metres of travel whose samples are kept out of the trend, lest it follow a contact."""
YIELDING = 0.005
"""The same for the force, once it has a trend: soft finger pads take this far to show a contact."""
AVERAGED = 2
"""Samples that are judged together."""
STEADY = 2.0
"""Square seconds. It takes about a second of samples to outweigh that a force does not drift."""
STOPPING = 0.0005
"""Metres above the end within which the hand's height says little of the time."""


def least_lag(belief: WorldModel, servos: Servos) -> float:
    """Metres by which the hand may fall behind in free air."""
    return max(
        LAG, PLAYS * float(np.linalg.norm(vertical_levers(belief.chain, belief.q) * servos.play))
    )


def lead_in(speed: float, lag: float) -> float:
    """Metres that a hand of that least ``lag`` covers at ``speed`` before a contact can be told."""
    return speed * (SETTING_OFF + BASELINE) + HELD_BACK + lag


class Trend:
    """A straight line through the past of a signal.

    ``ridge`` keeps a short one level. Unless it ``may_fall``, a line that would is level too.
    """

    def __init__(self, ridge: float = 0.0, may_fall: bool = True) -> None:
        self._ridge, self._may_fall = np.diag([0.0, ridge]), may_fall
        self._recent: deque[tuple[float, float]] = deque()
        self._origin: tuple[float, float] | None = None
        self._moments, self._span = np.zeros((3, 3)), 0.0

    @property
    def ready(self) -> bool:
        """Whether there is a line yet."""
        return self._moments[0, 0] >= FEWEST and self._span >= BASELINE

    def departure(self, time: float, value: float, held_back: float) -> float:
        """Take a sample, and say how far the latest are above the line, or zero for noise.

        The last ``held_back`` seconds are not yet part of the line.
        """
        start, first = self._origin = self._origin or (time, value)
        self._recent.append((time - start, value - first))
        while len(self._recent) > AVERAGED and self._recent[0][0] < time - start - held_back:
            sample = np.array([1.0, *self._recent.popleft()])
            self._moments += np.outer(sample, sample)
            self._span = sample[1]
        if not self.ready:
            return 0.0
        inverse, products = np.linalg.inv(self._moments[:2, :2] + self._ridge), self._moments[:2, 2]
        line = inverse @ products
        variance = max(self._moments[2, 2] - line @ products, 0.0) / (self._moments[0, 0] - 2)
        if line[1] < 0 and not self._may_fall:
            line = np.array([products[0] / self._moments[0, 0], 0.0])
        when, latest = np.mean(list(self._recent)[-AVERAGED:], axis=0)
        at = np.array([1.0, when])
        sigma = math.sqrt(variance * (1 / AVERAGED + at @ inverse @ at))
        return float(off) if abs(off := latest - line @ at) > NOISE * sigma else 0.0


class ContactWatch:
    """For one descent along ``trajectory``. The arm must be at rest now.

    ``lag`` is the ``least_lag`` of its servos.
    """

    def __init__(self, belief: WorldModel, trajectory: Trajectory, lag: float) -> None:
        self._belief, self._judged, self._lag = belief, belief.measured, lag
        # No controller runs fast. A hand that gains time at first is only sinking on its servos.
        self._lateness, self._force = Trend(may_fall=False), Trend(STEADY)
        self._newtons = vertical_shares(belief.chain, belief.q)
        self._at_rest = self._newtons @ belief.efforts
        self._weight = float(np.abs(self._newtons * belief.efforts).sum())
        self._times = np.arange(0.0, trajectory.duration, SAMPLE)
        self._depths = -belief.chain.tool(trajectory.at(self._times)[0])[:, 2, 3]
        self._speeds = np.maximum(np.gradient(self._depths, SAMPLE), HELD_BACK)

    def met(self, progress: float) -> bool:
        """Judge the latest joint states, ``progress`` seconds into the trajectory."""
        belief, now = self._belief, self._belief.measured
        if now <= self._judged:
            return False
        self._judged, force = now, float(self._newtons @ belief.efforts)
        if not self._force.ready and abs(force - self._at_rest) > FORCE_AT_START * self._weight:
            return True
        if progress < SETTING_OFF:
            return False
        depth = -belief.chain.tool(belief.q)[0, 2, 3]
        due, speed = (float(np.interp(depth, self._depths, y)) for y in (self._times, self._speeds))
        held_back = HELD_BACK / speed
        yielding = YIELDING / speed if self._force.ready else held_back
        if math.isfinite(force):
            if abs(self._force.departure(now, force, yielding)) > FORCE * self._weight:
                return True
        late = self._lateness.departure(now, now - due, held_back + self._lag / speed)
        return late > max(LATE, self._lag / speed) and depth < self._depths[-1] - STOPPING

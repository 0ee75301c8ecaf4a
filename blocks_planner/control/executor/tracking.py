"""How far the arm has come along a trajectory, and how its controller responds.

A trajectory topic acknowledges nothing, and a controller may run slow or late. So progress is
measured as the point of the path nearest to the arm.
"""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from blocks_planner.motion.arm import Arm
from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.perception.cube import Array

SAMPLE = 0.005
"""Seconds between the points of the path that the arm is compared with."""
UNDER_WAY = 0.03
"""Seconds into a trajectory. Before that it has moved the arm too little to be timed."""
UNMOVED = 0.005
"""Radians from its start within which an arm may not have set off: servos settle by as much."""
RATE_WINDOW = 0.2
"""Seconds over which the controller's rate is measured."""
STUCK = 0.02
"""A rate below any that a speed slider gives."""
SAME_RATE = 0.15
"""A rate within this share of the known one is a measuring error, and not a move of the slider."""
UNEVEN = 0.03
"""Seconds by which coarse encoders and uneven stamps may spread a motion of steady rate."""
GLIMPSE = 0.4
"""The same share, for a motion that has only just begun."""
USUAL_LATENESS = 0.07
"""Seconds by which a start may be late without casting doubt on a rate that has been measured."""
LONGEST_DELAY, LONGEST_EVIDENCE = 0.5, 3.0
LONGEST_LAG = 0.1
"""Seconds of the measured delay that may be the servos' lag, which does not delay a command."""
HEAD_START = 0.4
"""The share of its lag that a servo has come along a trajectory, once that lag has passed."""
RESEND_SECONDS = 0.4
ARRIVALS = 4
"""How many of the latest motions tell how the servos set off and come to rest."""
SURE = 0.004
"""Radians by which a set point may differ from the usual. An arm that is further from it may have
been held by a safeguard stop, with the set point still on its way."""


def patience(arm: Arm) -> float:
    """Seconds for which a command may show no effect before it is repeated."""
    return RESEND_SECONDS + 2 * arm.latency


@dataclass
class Response:
    """The controller runs at ``rate`` of full speed, ``delay`` seconds after a command is sent.

    Both are guesses until a motion has shown them. The delay includes the servos' ``lag``.
    ``evidence`` is over how many seconds of motion the rate is averaged.
    """

    delay: float
    rate: float = 1.0
    evidence: float = 0.0
    lag: float = 0.0
    _starts: deque[tuple[float, float]] = field(default_factory=lambda: deque(maxlen=ARRIVALS))

    def note_start(self, delay: float, lag: float) -> None:
        """The usual start counts, since a safeguard stop may have held up any one."""
        self._starts.append((delay, lag))
        self.delay, self.lag = sorted(self._starts)[(len(self._starts) - 1) // 2]


@dataclass
class Servos:
    """How this arm behaves in free air.

    Its joints come to rest short of their set points by ``errors``. ``strays`` are the metres by
    which the tool would leave its path, beyond what those explain, at the limits of acceleration.
    """

    joints: int
    errors: deque[Array] = field(default_factory=lambda: deque(maxlen=ARRIVALS))
    strays: deque[float] = field(default_factory=lambda: deque(maxlen=ARRIVALS))

    @property
    def sag(self) -> Array:
        """The part of the error that is always there. One arrival alone proves only half of it."""
        return sum(self.errors, np.zeros(self.joints)) / max(len(self.errors), 2)

    def start(self, offset: Array, levers: Array) -> Array:
        """By how much to lead the joints at first, whose set points are ``offset`` from them.

        A set point that stays where it is lets nothing sink. But one that lies below its joint is
        only in the dead band, and would hold that joint back as the hand starts to rise.
        """
        usual = self.errors[-2] if len(self.errors) > 1 else 0.0
        offset = np.clip(offset, usual - SURE, usual + SURE)
        return np.where(offset * levers < 0, 0.0, offset)

    @property
    def play(self) -> Array:
        """The most that the rest has been: from friction, a dead band or coarse encoders."""
        sag = self.sag
        return np.abs([error - sag for error in self.errors] or [sag]).max(axis=0)


class Progress:
    """``time`` is how far along ``trajectory`` the arm was at ``stamp``, and ``offset`` how far
    off it. ``advanced`` is when it last came any further."""

    def __init__(self, trajectory: Trajectory, sent: float, response: Response) -> None:
        self.trajectory, self.sent, self.response = trajectory, sent, response
        self.times = np.append(np.arange(0, trajectory.duration, SAMPLE), trajectory.duration)
        self.path, self._velocities, _ = trajectory.at(self.times)
        self._index = 0
        self.time, self.stamp, self.advanced = 0.0, sent, sent
        self.offset: Array = np.zeros_like(self.path[0])
        self.farthest = self.path[0], self.offset
        """The point of the path at which the arm was furthest off it, and that offset."""
        self.delayed = False
        """Whether the command waits at first, and so says nothing of the controller's delay."""
        self._worst = 0.0
        self._history: deque[tuple[float, float]] = deque(maxlen=200)
        self._setting_off = [(sent, 0.0)]

    @property
    def error(self) -> float:
        """How far the worst joint is off the path."""
        return float(np.abs(self.offset).max())

    @property
    def timed(self) -> bool:
        """Whether the arm has been seen under way often enough to tell its rate."""
        return len(self._history) >= 3

    @property
    def started(self) -> bool:
        """Whether the arm has been seen to leave the start, so that the trajectory has arrived."""
        return bool(np.abs(self.path[self._index] - self.path[0]).max() > UNMOVED)

    def onset(self) -> float:
        """Seconds into the trajectory at which it has plainly left its start."""
        left = np.abs(self.path - self.path[0]).max(axis=1) > UNMOVED
        return float(self.times[left.argmax()] if left.any() else self.times[-1])

    def running(self) -> bool:
        """Whether the controller's set point is still on its way, by the known rate and delay."""
        seconds = self.stamp - self.sent - self.response.delay
        return seconds * self.response.rate < self.trajectory.duration

    def update(self, q: Array, stamp: float) -> None:
        """Take in a measurement."""
        ahead = int(np.abs(self.path[self._index :] - q).max(axis=1).argmin())
        index = self._index = self._index + ahead
        velocity, miss = self._velocities[index], q - self.path[index]
        between = np.clip(miss @ velocity / (velocity @ velocity + 1e-12), -SAMPLE, SAMPLE)
        self.time = min(max(float(self.times[index] + between), 0.0), self.trajectory.duration)
        self.offset, self.stamp = miss - between * velocity, stamp
        if (error := float(self.offset @ self.offset)) > self._worst:
            self._worst, self.farthest = error, (self.path[index], self.offset)
        if ahead:
            self.advanced = stamp
        if self._setting_off[-1][0] < min(stamp, self.sent + LONGEST_DELAY):
            self._setting_off.append((stamp, self.time))
        history = self._history
        if self.time > UNDER_WAY and (not history or stamp > history[-1][0] + 2 * SAMPLE):
            history.append((stamp, self.time))

    def rate(self) -> float:
        """The share of full speed at which the arm has lately been following the trajectory."""
        if not self.timed:
            # An arm that should have come further is slow or late. Slow is the gentler guess.
            due = self.stamp - self.sent - self.response.delay
            usual, late = self.response.rate, USUAL_LATENESS if self.response.evidence else 0.0
            behind = due > UNDER_WAY and self.time < usual * (due - late)
            return self.time / due if behind else usual
        last, reached = self._history[-1]
        earlier = (point for point in reversed(self._history) if point[0] < last - RATE_WINDOW)
        stamp, time = next(earlier, self._history[0])
        rate = (reached - time) / (last - stamp)
        # Lagging servos make any start look slow, so a first glimpse counts for less.
        glimpse = self.response.evidence and last - stamp < RATE_WINDOW
        if (
            abs(rate - self.response.rate)
            < (GLIMPSE if glimpse else SAME_RATE) * self.response.rate
        ):
            return self.response.rate
        return 0.0 if rate < STUCK else min(rate, 1.0)

    def learn(self, rescaled: float) -> None:
        """Keep what this motion has shown of a controller that was last ``rescaled`` then."""
        end = self.trajectory.duration - 4 * UNDER_WAY
        steady = [point for point in self._history if 3 * UNDER_WAY < point[1] < end]
        if len(steady) < 3 or rescaled > self.sent or self.delayed:
            return
        stamps, times = np.transpose(steady)
        (first, began), response, seconds = steady[0], self.response, stamps[-1] - stamps[0]
        rate = min((times[-1] - began) / seconds, 1.0)
        # A motion whose speed scaling changed on the way says nothing of the next one.
        smear = response.lag / 2 if response.evidence else LONGEST_LAG
        uneven = np.ptp(times - rate * stamps) > UNEVEN + smear
        if rate < STUCK or uneven or (response.evidence and seconds < RATE_WINDOW):
            return
        if abs(rate - response.rate) > SAME_RATE * response.rate:
            response.evidence = 0.0
        response.evidence = min(response.evidence, LONGEST_EVIDENCE) + seconds
        response.rate += (rate - response.rate) * seconds / response.evidence
        delay = min(max(first - self.sent - began / response.rate, 0.0), LONGEST_DELAY)
        # A late command has not moved the arm at all by the end of the delay, but a lag has.
        early = float(np.interp(self.sent + delay, *np.transpose(self._setting_off)))
        response.note_start(delay, min(early / (HEAD_START * response.rate), delay))

"""Timed joint motion, as a joint trajectory controller interpolates it, and how to stop it."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blocks_planner.motion.splines import peaks
from blocks_planner.perception.cube import Array

FIRST_KNOT = 0.04
"""Seconds that the controller gets at least to go from the measured state to the first point."""
SHORTEST_SEGMENT = 0.06
"""The same for an arm under way, whose state is less certain."""
HOLD = 0.1
"""Seconds that an order to stay takes: enough to absorb a servo's lag without a jolt."""
BRAKE_STEP = 0.01
"""Seconds of the path over which a brake keeps one deceleration."""
PASSED, SHORTEST_STEP = 1e-4, 1e-5
"""Seconds. A knot this near counts as passed, and a brake's own knots stay this far apart."""
INSIDE = 1e-6
"""The share of a step by which its ends are sampled inside it, on this side of any jump."""
CREEP = 1e-9
"""Radians a second that stand in for a joint at rest, which sets no limit on the braking."""


class Trajectory(NamedTuple):
    """Cubic segments through positions and velocities. The first row is the start, at time 0."""

    times: Array
    positions: Array
    velocities: Array

    @property
    def duration(self) -> float:
        """Seconds from the first knot to the last."""
        return float(self.times[-1])

    def at(self, times: ArrayLike) -> tuple[Array, Array, Array]:
        """Positions, velocities and accelerations at ``times``, one row for each."""
        clipped = np.clip(np.atleast_1d(times), 0.0, self.duration)
        i = np.minimum(np.searchsorted(self.times, clipped, "right"), len(self.times) - 1) - 1
        square, cube = (terms[i] for terms in self._terms())
        t, v = (clipped - self.times[i])[:, None], self.velocities[i]
        return (
            self.positions[i] + t * (v + t * (square + t * cube)),
            v + t * (2 * square + 3 * t * cube),
            2 * square + 6 * t * cube,
        )

    def excess(self, velocity: ArrayLike, acceleration: ArrayLike) -> float:
        """By what factor it must be slowed to keep within these limits; 1 or less if it does."""
        fastest, hardest = peaks(*(np.asarray(part, float) for part in self))
        return max(float((fastest / velocity).max()), math.sqrt((hardest / acceleration).max()))

    def slowed(self, factor: float) -> "Trajectory":
        """The same path in ``factor`` times as long; accelerations fall by its square."""
        return Trajectory(self.times * factor, self.positions, self.velocities / factor)

    def delayed(self, seconds: float) -> "Trajectory":
        """After a wait at its start."""
        rows = (np.vstack([part[0], part]) for part in (self.positions, self.velocities))
        return Trajectory(np.append(0.0, self.times + seconds), *rows)

    def shifted(self, first: Array, last: Array) -> "Trajectory":
        """With an offset that goes smoothly from ``first`` to ``last``."""
        share, change = (self.times / self.duration)[:, None], last - first
        positions = self.positions + first + change * share**2 * (3 - 2 * share)
        velocities = self.velocities + change * 6 * share * (1 - share) / self.duration
        return Trajectory(self.times, positions, velocities)

    def braked(self, time: float, acceleration: ArrayLike) -> "Trajectory":
        """The shortest stop from ``time`` on that stays on this path, which is known to be free.

        With r the rate at which the path's own time passes, a joint accelerates by
        q'' r² + q' r'. Each segment takes the most negative r' that all limits allow.
        """
        limit = np.asarray(acceleration)
        knots = self.times[self.times > time + PASSED]
        if not len(knots):
            return hold(self.positions[-1])
        # The steps end on every knot, where the acceleration may jump.
        spans = pairwise([time, *knots])
        steps = [
            np.linspace(a, b, math.ceil((b - a) / BRAKE_STEP), endpoint=False) for a, b in spans
        ]
        grid = np.concatenate([*steps, knots[-1:]])
        lengths = np.diff(grid)
        ends = [self.at(grid[:-1] + share * lengths) for share in (INSIDE, 1 - INSIDE)]
        times, rates, reached = [0.0], [1.0], [time]
        for i, length in enumerate(lengths):
            rate = rates[-1]
            (v0, a0), (v1, a1) = ((np.abs(v[i]), np.sign(v[i]) * a[i]) for _, v, a in ends)
            at_start = (limit + a0 * rate**2) / (v0 + CREEP)
            at_end = (limit + a1 * rate**2) / np.maximum(v1 + 2 * length * a1, CREEP)
            slowing = max(0.0, min(at_start.min(), at_end.min()))
            if stops := rate**2 <= 2 * slowing * length:
                length = rate**2 / (2 * slowing)
            rates.append(0.0 if stops else math.sqrt(rate**2 - 2 * slowing * length))
            times.append(times[-1] + max(2 * length / (rate + rates[-1]), SHORTEST_STEP))
            reached.append(grid[i] + length)
            if stops:
                break
        positions, velocities, _ = self.at(reached)
        velocities *= np.array([*rates[:-1], 0.0])[:, None]
        return Trajectory(np.array(times), positions, velocities)

    def after(self, time: float) -> "Trajectory | None":
        """The rest from ``time`` on, or None if too little is left to send."""
        later = self.times > time + SHORTEST_SEGMENT
        if not later.any():
            return None
        q, velocity, _ = self.at(time)
        positions = np.vstack([q, self.positions[later]])
        velocities = np.vstack([velocity, self.velocities[later]])
        return Trajectory(np.append(0.0, self.times[later] - time), positions, velocities)

    def eased(self) -> "Trajectory":
        """Without the knots of its first moments, so that an error in the start gives no jolt."""
        kept = self.times >= min(FIRST_KNOT, self.duration)
        kept[0] = True
        return Trajectory(*(part[kept] for part in self))

    def _terms(self) -> tuple[Array, Array]:
        """Each segment's coefficients of t² and t³."""
        spans = np.diff(self.times)[:, None]
        slope = np.diff(self.positions, axis=0) / spans
        first, last = self.velocities[:-1], self.velocities[1:]
        return (3 * slope - 2 * first - last) / spans, (first + last - 2 * slope) / spans**2


def hold(q: Array, seconds: float = HOLD) -> Trajectory:
    """Stay at ``q``. A controller ignores an empty trajectory, so this is how to say stop."""
    return Trajectory(np.array([0.0, seconds]), np.array([q, q]), np.zeros((2, len(q))))

"""Timed joint motion, as a joint trajectory controller interpolates it, and how to stop it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blocks_planner.perception.cube import Array


class Trajectory(NamedTuple):
    """Cubic segments through positions and velocities. The first row is the start, at time 0."""

    times: Array
    positions: Array
    velocities: Array

    @property
    def duration(self) -> float:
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
        square, cube = self._terms()
        spans = np.diff(self.times)[:, None]
        peak = np.maximum(np.abs(2 * square), np.abs(2 * square + 6 * spans * cube))
        turn = np.divide(-square, 3 * cube, out=np.zeros_like(cube), where=cube != 0)
        turn = np.clip(turn, 0, spans)
        inner = self.velocities[:-1] + turn * (2 * square + 3 * turn * cube)
        fastest = np.abs(np.vstack([inner, self.velocities]))
        return float(max((fastest / velocity).max(), np.sqrt((peak / acceleration).max())))

    def slowed(self, factor: float) -> "Trajectory":
        return Trajectory(self.times * factor, self.positions, self.velocities / factor)

    def braked(self, time: float, acceleration: ArrayLike) -> "Trajectory":
        """The shortest stop from ``time`` on that stays on this path, which is known to be free.

        With r the rate at which the path's own time passes, a joint accelerates by
        q'' r² + q' r'. Each segment takes the most negative r' that all limits allow.
        """
        limit = np.asarray(acceleration) * 0.97
        later = self.times[self.times > time + 1e-3]
        grid = np.unique(np.concatenate([[time], later, (later[1:] + later[:-1]) / 2]))
        positions, velocities, _ = self.at(grid)
        spans = np.diff(grid)
        ends = [self.at(grid[:-1] + share * spans) for share in (1e-6, 1 - 1e-6)]
        times, rates = [0.0], [1.0]
        for i, span in enumerate(spans):
            rate = rates[-1]
            slowing = min(
                np.min((limit + np.sign(v[i]) * a[i] * rate**2) / (np.abs(v[i]) + 1e-9))
                for _, v, a in ends
            )
            slowing = min(max(slowing, 0.0), rate**2 / (2 * span))
            rates.append(float(np.sqrt(max(rate**2 - 2 * slowing * span, 0.0))))
            times.append(times[-1] + 2 * span / (rate + rates[-1]))
            if rates[-1] < 1e-4:
                break
        if len(times) == 1:
            return hold(self.positions[-1])
        rates[-1] = 0.0
        count = len(times)
        scaled = velocities[:count] * np.array(rates)[:, None]
        return Trajectory(np.array(times), positions[:count], scaled)

    def _terms(self) -> tuple[Array, Array]:
        """Each segment's coefficients of t² and t³."""
        spans = np.diff(self.times)[:, None]
        slope = np.diff(self.positions, axis=0) / spans
        first, last = self.velocities[:-1], self.velocities[1:]
        return (3 * slope - 2 * first - last) / spans, (first + last - 2 * slope) / spans**2


def hold(q: Array) -> Trajectory:
    """Stay at ``q``. A controller ignores an empty trajectory, so this is how to say stop."""
    return Trajectory(np.array([0.0, 0.1]), np.array([q, q]), np.zeros((2, len(q))))

"""Times a path as fast as the joint limits allow (TOPP-RA)."""

import numpy as np

from blocks_planner.motion.braking import REPEATED
from blocks_planner.motion.splines import quickest_rates, slopes_through
from blocks_planner.motion.trajectory import Trajectory, hold
from blocks_planner.perception.cube import Array

STALLED = 1e-6
"""Radians a second along the path. At less, the arm would all but stop between its ends."""


def timed(path: Array, velocity: Array, acceleration: Array) -> Trajectory:
    """From rest to rest through ``path``, with one knot for each of its configurations.

    The result keeps within the limits everywhere, as the controller will interpolate it.
    A configuration that is repeated counts once, and a path that goes nowhere is a short wait.
    """
    path = path[np.append(True, np.abs(path[1:] - path[:-1]).max(axis=1) > REPEATED)]
    if len(path) == 1:
        return hold(path[0])
    if len(path) == 2:
        path = np.linspace(path[0], path[1], 3)
    steps = np.sqrt(np.square(path[1:] - path[:-1]).sum(axis=1))
    arc, times = np.zeros((2, len(path)))
    steps.cumsum(out=arc[1:])
    slopes = slopes_through(arc, path)
    rates = quickest_rates(arc, path, slopes, velocity, acceleration)
    if not rates[1:-1].min() > STALLED:
        # The path doubles back, so the arm has to stop at that point.
        turn = 1 + int(rates[1:-1].argmin())
        parts = path[: turn + 1], path[turn:]
        first, second = (timed(part, velocity, acceleration) for part in parts)
        second = second._replace(times=second.times + first.duration)
        return Trajectory(*(np.concatenate([a, b[1:]]) for a, b in zip(first, second, strict=True)))
    (2 * steps / (rates[1:] + rates[:-1])).cumsum(out=times[1:])
    trajectory = Trajectory(times, path, slopes * rates[:, None])
    return trajectory.slowed(max(1.0, trajectory.excess(velocity, acceleration)))

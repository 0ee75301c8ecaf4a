"""Times a path as fast as the joint limits allow (TOPP-RA)."""

import numpy as np
import toppra
from numpy.typing import ArrayLike
from toppra.algorithm import TOPPRA
from toppra.constraint import JointAccelerationConstraint, JointVelocityConstraint

from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.perception.cube import Array


def timed(path: Array, velocity: ArrayLike, acceleration: ArrayLike) -> Trajectory:
    """From rest to rest through ``path``, with one knot for each of its configurations.

    The result keeps within the limits everywhere, as the controller will interpolate it.
    """
    # toppra fails on small moves unless the parameter is true arc length.
    arc = np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))])
    spline = toppra.SplineInterpolator(arc, path)
    limits = [
        JointVelocityConstraint(np.asarray(velocity, float)),
        JointAccelerationConstraint(np.asarray(acceleration, float)),
    ]
    solver = TOPPRA(limits, spline, gridpoints=arc, solver_wrapper="seidel")
    rates = solver.compute_parameterization(0, 0)[1]
    if rates is None or not np.all(rates[1:-1] > 1e-6):
        # Any profile from rest to rest will do, since the last step scales it to the limits.
        rates = np.sqrt(np.minimum(arc, arc[-1] - arc) * 2 * np.min(acceleration))
    rates[[0, -1]] = 0.0
    times = np.concatenate([[0.0], np.cumsum(2 * np.diff(arc) / (rates[1:] + rates[:-1]))])
    trajectory = Trajectory(times, path, spline(arc, 1) * rates[:, None])
    return trajectory.slowed(max(1.0, trajectory.excess(velocity, acceleration)))

"""Ways to stop a moving arm: along its path, which is known to be free, or straight ahead."""

from collections.abc import Iterator

import numpy as np

from blocks_planner.motion.trajectory import SHORTEST_SEGMENT, Trajectory
from blocks_planner.perception.cube import Array

DURATIONS = 0.1 * 1.15 ** np.arange(22)
"""Seconds that a stop may take, up to 1.9. The controller restarts from the measured state, and
needs the shortest of them to absorb a servo's lag without a jolt."""
STILL = 1e-3
"""Radians a second below which the arm counts as standing."""
REPEATED = 1e-9
"""Radians. Points of a path that are nearer give it no direction, and count as one."""


def direct(q: Array, velocity: Array, end: Array, seconds: float) -> Trajectory:
    """One cubic from this state to a standstill at ``end``."""
    velocities = np.array([velocity, np.zeros_like(velocity)])
    return Trajectory(np.array([0.0, seconds]), np.array([q, end]), velocities)


def stops(path: Array, velocity: Array, shortest: float = 0.0) -> Iterator[Trajectory]:
    """Stops of an arm that enters ``path`` at ``velocity``, from the quickest on.

    Each slows down evenly. Of those that take equally long, the ones with more knots come first:
    they keep nearer to the path, but forgive less error in the start. The last goes straight
    ahead, which spends none of the limits on the path's bends. None goes further than the path.
    """
    steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
    path = path[np.append(True, steps > REPEATED)]
    arc = np.append(0.0, np.cumsum(steps[steps > REPEATED]))
    speed = float(np.linalg.norm(velocity))
    to_the_end = 2 * arc[-1] / speed if speed > STILL else 0.0

    def along(seconds: float, segments: int) -> Trajectory:
        times = np.linspace(0, seconds, segments + 1)
        distances = speed * times * (1 - times / (2 * seconds))
        positions, directions = (
            np.transpose([np.interp(distances, arc, column) for column in rows.T])
            for rows in (path, np.gradient(path, arc, axis=0))
        )
        velocities = directions * speed * (1 - times / seconds)[:, None]
        velocities[0] = velocity
        return Trajectory(times, positions, velocities)

    for seconds in DURATIONS[min(shortest, DURATIONS[-1]) <= DURATIONS].tolist():
        if seconds <= to_the_end:
            for segments in (3, 2, 1):
                if seconds / segments >= SHORTEST_SEGMENT:
                    yield along(seconds, segments)
        elif seconds <= 1.5 * to_the_end:  # A cubic that takes any longer overshoots its end.
            yield direct(path[0], velocity, path[-1], seconds)
        if seconds <= to_the_end or speed <= STILL:
            yield direct(path[0], velocity, path[0] + velocity * seconds / 2, seconds)
        if STILL < speed * seconds / 3 < arc[-1]:
            near = np.array([np.interp(speed * seconds / 3, arc, column) for column in path.T])
            yield direct(path[0], velocity, near, seconds)

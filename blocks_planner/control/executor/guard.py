"""The one check that every trajectory passes on its way to the arm, a brake too."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from blocks_planner.control.world_model import WorldModel
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.perception.cube import Array

ROUNDING = 1.001
"""The factor by which a speed or an acceleration may pass its limit."""
POSITION_ROUNDING = 1e-3
"""Radians past a joint's limit, or metres below the lowest height, that are rounding."""
FORECAST_TOLERANCE = 0.002
"""Radians by which a moving arm may miss a trajectory's start at no cost."""
FEWEST_SAMPLES = 12
"""Configurations of a trajectory that are checked for collisions, if it has fewer knots."""

IsFree = Callable[[Array], bool]
"""Whether the arm, with what it holds, can pass through these configurations."""


class ArmState(NamedTuple):
    """The joints' positions and velocities."""

    q: Array
    velocity: Array


def hazard(
    belief: WorldModel,
    trajectory: Trajectory,
    speed: float,
    is_free: IsFree,
    forecast: Sequence[ArmState] = (),
    excess: float = ROUNDING,
) -> str:
    """Why ``trajectory`` must not be sent, or nothing. It may use ``speed`` of the limits.

    The arm must be at its start by fresh joint states. For an arm under way, a ``forecast`` of the
    states that it may be in on arrival stands in for those, and each must join within the limits.
    Only a brake that has no other way may pass the limits by more than the usual ``excess``.
    """
    arm, chain = belief.arm, belief.chain
    if not all(np.isfinite(part).all() for part in trajectory):
        return "it is not finite"
    if np.diff(trajectory.times).min() <= 0 or np.abs(trajectory.velocities[-1]).max() > 0:
        return "it does not run forwards to a standstill"
    if not forecast and not belief.fresh:
        return "the joint states are not fresh"
    limits = np.multiply(arm.velocity, speed), np.multiply(arm.acceleration, speed)
    if trajectory.excess(*limits) > excess:
        return "it passes a speed or acceleration limit"
    if forecast:
        at_start = strain(arm, trajectory, forecast) <= excess
    else:
        at_start = np.abs(trajectory.positions[0] - belief.q).max() <= arm.goal_tolerance
    if not at_start:
        return "it does not start where the arm is"
    # An arm that is past a limit, or too low, may be moved back.
    low = np.minimum(chain.lower, belief.q) - POSITION_ROUNDING
    high = np.maximum(chain.upper, belief.q) + POSITION_ROUNDING
    if (trajectory.positions < low).any() or (trajectory.positions > high).any():
        return "it passes a joint's position limit"
    heights = chain.tool(trajectory.positions)[:, 2, 3]
    if heights.min() < min(lowest(belief), heights[0] - POSITION_ROUNDING):
        return "it does not clear the table"
    path = trajectory.positions
    if len(path) < FEWEST_SAMPLES:
        path = trajectory.at(np.linspace(0, trajectory.duration, FEWEST_SAMPLES))[0]
    return "" if is_free(path) else "it would hit something"


def lowest(belief: WorldModel) -> float:
    """The least height of the tool."""
    return belief.size / 4 - belief.depth


def strain(arm: Arm, trajectory: Trajectory, forecast: Sequence[ArmState]) -> float:
    """The largest share of a limit that the controller needs to reach the first point.

    Speed counts only if it passes its limit: an arm may well be at that before it is braked.
    """
    q, velocities = (np.array(rows) for rows in zip(*forecast, strict=True))
    q += np.clip(trajectory.positions[0] - q, -FORECAST_TOLERANCE, FORECAST_TOLERANCE)
    # Joints are independent, so the states are laid side by side as one wide segment.
    count = len(forecast)
    joins = Trajectory(
        trajectory.times[:2],
        np.array([q.ravel(), np.tile(trajectory.positions[1], count)]),
        np.array([velocities.ravel(), np.tile(trajectory.velocities[1], count)]),
    )
    fastest = np.maximum(arm.velocity, np.abs(velocities)).ravel()
    hardest = np.tile(arm.acceleration, count)
    excess = joins.excess(fastest, hardest)
    return excess if excess > ROUNDING else joins.excess(np.inf, hardest)

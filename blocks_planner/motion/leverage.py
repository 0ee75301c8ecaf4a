"""How the joints share a vertical motion of the tool, or a vertical force on it."""

import numpy as np

from blocks_planner.motion.kinematics import Chain
from blocks_planner.perception.cube import Array

NUDGE = 1e-4
"""Radians, for derivatives."""


def vertical_levers(chain: Chain, q: Array) -> Array:
    """The Jacobian's row for height: the metres that a radian of each joint raises the tool."""
    heights = chain.tool(np.vstack([q, q + NUDGE * np.eye(len(q))]))[:, 2, 3]
    return (heights[1:] - heights[0]) / NUDGE


def vertical_shares(chain: Chain, q: Array) -> Array:
    """The pseudo-inverse of that row.

    It is the least turn that raises the tool by a metre. Times the torques, it gives newtons.
    """
    levers = vertical_levers(chain, q)
    return levers / (levers @ levers)

"""Says which joint has failed to follow a trajectory, by how much, and what to check."""

import numpy as np

from blocks_planner.control.executor.tracking import Progress
from blocks_planner.control.world_model import WorldModel
from blocks_planner.perception.cube import Array

HALTS = (
    "a safeguard or protective stop, a speed slider at zero, an inactive controller, or one that "
    "has given up on its 'constraints'"
)


def off_path(belief: WorldModel, progress: Progress) -> str:
    """For an arm that has left its path by more than ``path_tolerance``."""
    joint, error = _worst(belief, progress.trajectory.at(progress.time)[0][0])
    return (
        f"{joint} is {error:.2f} rad off its path; check for a collision, for another program "
        "that drives the arm, and whether 'path_tolerance' allows for its servos"
    )


def stopped_short(belief: WorldModel, progress: Progress) -> str:
    """For an arm that stands still before the end of its trajectory."""
    joint, error = _worst(belief, progress.trajectory.positions[-1])
    if error < belief.arm.path_tolerance:
        return (
            f"the arm stopped short: {joint} has settled {error:.3f} rad from its target, and "
            f"'goal_tolerance' is {belief.arm.goal_tolerance:g}; check whether the hand is resting "
            f"on something or that servo sags under its load, and check for {HALTS}"
        )
    way = f"the arm stopped short: {joint} has {error:.2f} rad to go"
    if progress.error > belief.arm.goal_tolerance:
        joint, error = _worst(belief, progress.trajectory.at(progress.time)[0][0])
        return f"{way}, and {joint} is pushed {error:.3f} rad off the path; check for a collision"
    return f"{way}; check for {HALTS}"


def _worst(belief: WorldModel, wanted: Array) -> tuple[str, float]:
    errors = np.abs(belief.q - wanted)
    return belief.arm.joints[int(errors.argmax())], float(errors.max())

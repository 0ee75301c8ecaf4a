"""Scores an episode from the simulator's own poses."""

from typing import Any, NamedTuple

from blocks_planner.control.messages import Status
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.scene import ground
from blocks_planner.planning.strips import State
from blocks_planner.sim.simulator import Simulator


class Report(NamedTuple):
    """``moves`` counts picks attempted, and ``replans`` the searches after the first."""

    status: str
    reason: str
    moves: int
    replans: int
    faults: dict[str, int]
    sim_seconds: float
    block_size: float
    blocks: dict[str, Pose]

    @property
    def reached(self) -> bool:
        return self.status == "goal_reached"

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"blocks": {n: pose._asdict() for n, pose in self.blocks.items()}}


def report(simulator: Simulator, goal: State, status: Status) -> Report:
    """The monitor's word is not taken for success: the goal must hold of the true poses."""
    world = simulator.world
    poses, name, reason = world.poses(), status.status, status.reason
    if name == "goal_reached" and (missing := goal - ground(poses, world.size).atoms):
        name, reason = "false_success", f"in truth, not {', '.join(sorted(map(str, missing)))}"
    faults = dict(sorted(simulator.faults.items()))
    seconds = round(simulator.time, 3)
    return Report(
        name, reason, simulator.fumbles.picks, status.replans, faults, seconds, world.size, poses
    )

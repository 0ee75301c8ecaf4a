"""What can be chosen about the loop."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from blocks_planner.blocks.room import Room
from blocks_planner.blocks.solve import plan_blocks
from blocks_planner.control.planex import MONITORS, Strategy
from blocks_planner.errors import InputError, unknown
from blocks_planner.motion.arm import Arm
from blocks_planner.perception.pose import Pose
from blocks_planner.planning.result import Limits, Result
from blocks_planner.planning.strips import State

Solver = Callable[[State, State, Limits, Room], Result]
"""Plans from a state to a goal."""
Grounder = Callable[[Mapping[str, Pose], float], State]
"""Turns the poses of resting blocks, and their size, into atoms."""


def solver(
    planner: str = "auto", heuristic: str | Callable[[State], float] | None = None
) -> Solver:
    """A built-in planner, by name. A wrong name is refused now rather than at the first goal."""

    def solve(state: State, goal: State, limits: Limits, room: Room | None) -> Result:
        return plan_blocks(state, goal, planner, heuristic, limits=limits, room=room)

    if not callable(heuristic):
        solve(frozenset(), frozenset(), Limits(), None)
    return solve


def strategy(monitor: str) -> Strategy:
    if monitor not in MONITORS:
        raise InputError(unknown("monitor", monitor, MONITORS))
    return MONITORS[monitor]


class Settings(NamedTuple):
    """Until a simulator announces itself the loop starts paused, at ``speed`` times the limits.

    ``trust_simulator`` false ignores that announcement. ``attempts`` bounds the failures in a row
    with one block. ``grounder`` replaces the built-in rules for atoms.
    """

    arm: Arm
    solver: Solver | None = None
    strategy: Strategy = MONITORS["planex"]
    grounder: Grounder | None = None
    time_limit: float = 30.0
    attempts: int = 8
    speed: float = 0.25
    trust_simulator: bool = True

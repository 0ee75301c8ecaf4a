"""What a lab's code may import from this package: the types and the blocks world, no answers."""

from blocks_planner.blocks.domain import (
    clear,
    from_table,
    ground,
    move,
    on,
    ontable,
    state_of,
    to_table,
    towers_of,
)
from blocks_planner.perception.pose import Pose
from blocks_planner.planning.strips import Action, Atom, State

__all__ = [
    "Action",
    "Atom",
    "Pose",
    "State",
    "actions_for",
    "clear",
    "from_table",
    "move",
    "on",
    "ontable",
    "state_of",
    "to_table",
    "towers_of",
]


def actions_for(state: State) -> tuple[Action, ...]:
    """Every ground action over the blocks of ``state``, applicable or not."""
    return tuple(ground(state, frozenset()).actions)

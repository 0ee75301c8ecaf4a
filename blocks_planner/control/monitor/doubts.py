"""What a camera leaves in doubt about a goal that seems to hold."""

from collections.abc import Iterator

from blocks_planner.control.world_model import WorldModel
from blocks_planner.domains.robot_domain import Objective
from blocks_planner.execution.memory import Memory
from blocks_planner.planning.strips import Atom, State


def camera_doubts(
    world: WorldModel, atoms: State, goal: Objective, memory: Memory
) -> Iterator[str]:
    """The swaps among ``atoms`` that would undo ``goal``, and its blocks that are only inferred."""
    view, domain = world.view, world.domain
    if view is None:
        return
    observed = list(filter(domain.is_observed, atoms))
    for pair in view.mixups:
        a, b = map(domain.object_of, pair)
        swap = {a: b, b: a}
        swapped = (Atom(name, tuple(swap.get(x, x) for x in args)) for name, args in observed)
        if not memory.situation(swapped).holds(goal.condition):
            yield "{} and {} look alike, and may have been swapped".format(*pair)
    if inferred := sorted(set(view.inferred).intersection(goal.blocks)):
        yield f"inferred, and not seen: {', '.join(inferred)}"

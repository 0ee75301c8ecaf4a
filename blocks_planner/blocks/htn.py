"""HTN methods for the blocks world (the strategy of Gupta and Nau, 1992)."""

from collections.abc import Iterator

from blocks_planner.blocks.domain import transfer
from blocks_planner.blocks.exact import Wanted
from blocks_planner.planning.methods.htn import Compound, Hierarchy, Method, decompose
from blocks_planner.planning.result import Limits, Result
from blocks_planner.planning.strips import State

BUILD = Compound("build")


def blocks_hierarchy(state: State, goal: State) -> Hierarchy:
    """Move a misplaced block to its final place if one can go there, and else one to the table.

    No choice is ever taken back and no block moves more than twice, so the plan has at most
    twice the moves of a shortest one. The goal must be consistent, and may be partial.
    """
    wanted = Wanted(goal)

    def build(state: State) -> Iterator[Method]:
        finished: set[str | None] = {None}  # the table, and each top block that can stay
        misplaced = []  # each top block that must move, with its support
        for tower in _towers(state):
            if wanted.settled(tower) == len(tower):
                finished.add(tower[-1])
            else:
                misplaced.append((tower[-1], tower[-2] if len(tower) > 1 else None))
        if not misplaced:
            yield Method("all-in-place", ())
        for block, source in misplaced:
            if (target := wanted.under.get(block)) in finished:
                yield Method("place-for-good", (transfer(block, source, target), BUILD))
        for block, source in misplaced:
            if source is not None:
                yield Method("set-aside", (transfer(block, source, None), BUILD))

    return Hierarchy({"build": build}, state, (BUILD,), goal)


def htn(state: State, goal: State, limits: Limits) -> Result:
    """Plan with the methods of ``blocks_hierarchy``."""
    return decompose(blocks_hierarchy(state, goal), limits)[0]


def _towers(state: State) -> Iterator[list[str]]:
    """As ``towers_of`` for a proper state, in a tenth of the time: it is called for each move."""
    above = {args[1]: args[0] for predicate, args in state if predicate == "on"}
    for block in sorted([args[0] for predicate, args in state if predicate == "ontable"]):
        tower = [block]
        while block in above:
            tower.append(block := above[block])
        yield tower

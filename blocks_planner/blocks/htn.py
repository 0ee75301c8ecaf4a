"""HTN methods for the blocks world (the strategy of Gupta and Nau, 1992)."""

from collections.abc import Iterator
from itertools import pairwise

from blocks_planner.blocks.domain import clear, ontable, towers_of, transfer
from blocks_planner.blocks.exact import Wanted
from blocks_planner.planning.methods.htn import Compound, Hierarchy, Method, decompose
from blocks_planner.planning.result import Limits, Result
from blocks_planner.planning.strips import State


class Misplaced(frozenset[str]):
    """The blocks that have yet to reach their final places."""

    def __str__(self) -> str:
        return f"{len(self)} blocks" if len(self) > 6 else " ".join(sorted(self)) or "nothing"


def blocks_hierarchy(start: State, goal: State) -> Hierarchy:
    """Move a misplaced block to its final place if one can go there, and else one to the table.

    No choice is ever taken back and no block moves more than twice, so the plan has at most
    twice the moves of a shortest one. The goal must be consistent, and may be partial.
    """
    towers, wanted = towers_of(start), Wanted(goal)
    first_support = {upper: lower for tower in towers for lower, upper in pairwise(tower)}
    clears = frozenset(clear(block) for tower in towers for block in tower)

    def arrange(state: State, misplaced: Misplaced) -> Iterator[Method]:
        def source(block: str) -> str | None:
            return None if ontable(block) in state else first_support[block]

        if not misplaced:
            yield Method("all-in-place", ())
        tops = {atom.args[0] for atom in clears & state}
        movable, ready = sorted(tops & misplaced), tops - misplaced
        for block in movable:
            if (target := wanted.under.get(block)) is None or target in ready:
                rest = Compound("arrange", (Misplaced(misplaced - {block}),))
                yield Method("place-for-good", (transfer(block, source(block), target), rest))
        for block in movable:
            if (support := source(block)) is not None:
                rest = Compound("arrange", (misplaced,))
                yield Method("set-aside", (transfer(block, support, None), rest))

    misplaced = Misplaced(block for tower in towers for block in tower[wanted.settled(tower) :])
    return Hierarchy({"arrange": arrange}, start, [Compound("arrange", (misplaced,))], goal)


def htn(state: State, goal: State, limits: Limits) -> Result:
    """Plan with the methods of ``blocks_hierarchy``."""
    return decompose(blocks_hierarchy(state, goal), limits)[0]

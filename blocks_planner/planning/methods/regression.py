"""Backward search through subgoals."""

from collections.abc import Iterator

from blocks_planner.planning.methods.effort import Effort
from blocks_planner.planning.methods.mutexes import Mutexes
from blocks_planner.planning.methods.packed import Packed, members, transpose, union
from blocks_planner.planning.methods.paths import cheapest_path
from blocks_planner.planning.result import NO_LIMITS, Limits, Result
from blocks_planner.planning.strips import Task


def regression(task: Task, limits: Limits = NO_LIMITS) -> Result:
    """A* from the goal back to a subgoal that the initial state includes. Optimal and complete.

    An action is relevant for a subgoal g if it adds an atom of g and deletes none. It leads to
    the subgoal (g - add) | pre. Subgoals that hold a mutex describe no reachable state and are
    dropped. The estimate is h², computed once because every subgoal is measured from one state.
    """
    with Effort("regression", limits, len(task.actions)) as effort:
        packed = Packed(task, effort.check)
        mutexes = Mutexes(packed, effort)
        usable = sum(1 << a for a in mutexes.usable)
        adders = transpose(packed.add, len(packed.atoms))
        enders = transpose(mutexes.ends, len(packed.atoms))

        def earlier(subgoal: int) -> Iterator[tuple[int, int, int]]:
            for a in members(usable & union(adders, subgoal) & ~union(enders, subgoal)):
                yield a, task.actions[a].cost, subgoal & ~packed.add[a] | packed.pre[a]

        path = cheapest_path(
            packed.goal, earlier, lambda subgoal: not subgoal & ~packed.init, effort, mutexes.cost
        )
        if path is None:
            return effort.unsolvable("no subgoal that the goal regresses to holds at the start")
        result = effort.solved([task.actions[a] for a in reversed(path)], True)
        return result._replace(initial_h=mutexes.cost(packed.goal))
    return effort.stopped()

"""GraphPlan: grow the planning graph, and search it backwards after each new level."""

from collections import defaultdict
from collections.abc import Iterator

from blocks_planner.planning.methods.effort import Effort
from blocks_planner.planning.methods.packed import members, union
from blocks_planner.planning.methods.planning_graph import Level, PlanningGraph
from blocks_planner.planning.result import NO_LIMITS, Limits, Result
from blocks_planner.planning.strips import Task


def graphplan(task: Task, limits: Limits = NO_LIMITS) -> Result:
    """A plan with the fewest layers, where the actions of a layer can run in any order. Complete.

    Each set of goals that fails at a level is remembered. Once the graph has levelled off at
    level n, a search that adds no failure at level n proves that no longer one can succeed.
    The plan need not have the fewest actions.
    """
    with Effort("graphplan", limits, len(task.actions)) as effort:
        graph = PlanningGraph(task, effort.check)
        if not graph.grow_to_goal():
            return effort.unsolvable("the graph levels off with a goal missing or two goals mutex")
        failed: dict[int, set[int]] = defaultdict(set)
        failures_before = None
        while (chosen := _extract(graph, failed, effort)) is None:
            if graph.levelled_off is not None:
                if len(failed[graph.levelled_off]) == failures_before:
                    return effort.unsolvable("the graph and its failed goal sets both level off")
                failures_before = len(failed[graph.levelled_off])
            graph.grow()
        layers = [graph.actions(steps) for steps in chosen]
        return effort.solved(
            [action for layer in layers for action in layer],
            False,
            layers=[[str(action) for action in layer] for layer in layers],
        )
    return effort.stopped()


def _extract(graph: PlanningGraph, failed: dict[int, set[int]], effort: Effort) -> list[int] | None:
    """Depth-first search from the last level down to level 0, for the steps of each layer."""
    top, goal = len(graph.levels) - 1, graph.task.goal
    if top == 0:
        return []
    stack = [(goal, _supports(graph, graph.levels[top], goal, effort))]
    chosen = [0] * top
    while stack:
        k = top + 1 - len(stack)
        goals, options = stack[-1]
        for chosen[k - 1], needs in options:
            if k == 1:
                return chosen
            if needs not in failed[k - 1]:
                stack.append((needs, _supports(graph, graph.levels[k - 1], needs, effort)))
                break
        else:
            failed[k].add(goals)
            stack.pop()
    return None


def _supports(
    graph: PlanningGraph, level: Level, goals: int, effort: Effort
) -> Iterator[tuple[int, int]]:
    """Each set of steps with no mutex that adds ``goals``, with its preconditions."""
    effort.expand()
    stack = [(goals, level.steps, 0)]
    while stack:
        effort.check()
        goals, allowed, chosen = stack.pop()
        if not goals:
            yield chosen, union(graph.pre, chosen)
            continue
        # The goal with the fewest adders left goes first, so that dead ends show early.
        options = min([graph.adders[p] & allowed for p in members(goals)], key=int.bit_count)
        branches = []
        for step in members(options):  # the no-op comes first, which keeps plans short
            rest = allowed & ~graph.conflicts(step, level)
            branches.append((goals & ~graph.add[step], rest, chosen | 1 << step))
            allowed &= ~(1 << step)
        stack += reversed(branches)

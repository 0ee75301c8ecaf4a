"""A* over nodes that are not states of the world: subgoals, and sets of possible states."""

from collections.abc import Callable, Hashable, Iterable
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import TypeVar

from blocks_planner.planning.methods.effort import Effort

Node = TypeVar("Node", bound=Hashable)


def cheapest_path(
    start: Node,
    edges: Callable[[Node], Iterable[tuple[int, int, Node]]],
    is_end: Callable[[Node], bool],
    effort: Effort,
    estimate: Callable[[Node], float],
) -> list[int] | None:
    """The labels along a cheapest path to an end, or None if there is no path.

    ``edges`` gives (label, cost, node). ``estimate`` must never overestimate.
    """
    order = count()
    best = {start: 0}
    came_by: dict[Node, tuple[Node, int]] = {}
    h = estimate(start)
    queue = [(h, h, next(order), 0, start)] if h < inf else []
    while queue:
        *_, g, node = heappop(queue)
        if g > best[node]:
            continue
        effort.expand()
        if is_end(node):
            labels = []
            while node in came_by:
                node, label = came_by[node]
                labels.append(label)
            return labels[::-1]
        for label, cost, child in edges(node):
            if g + cost < best.get(child, inf):
                effort.check()
                best[child], came_by[child] = g + cost, (node, label)
                if (h := estimate(child)) < inf:
                    heappush(queue, (g + cost + h, h, next(order), g + cost, child))
    return None

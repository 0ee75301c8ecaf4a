"""Minimum feedback vertex sets of large graphs, as an integer program that grows lazily."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, milp
from scipy.sparse import csr_matrix

from blocks_planner.blocks.digraph import Digraph
from blocks_planner.planning.methods.packed import members

Demands = dict[int, int]
"""Sets of vertices, and how many of each must be taken."""


def hit_cycles(graph: Digraph) -> int:
    """Meet the known cycles with the fewest vertices, add those missed, and repeat.

    Each round's size is a lower bound, so the first set that misses no cycle is a minimum.
    """
    demands, taken = _cliques(graph), 0
    while missed := _missed_cycles(graph, taken):
        demands = dict.fromkeys(missed, 1) | demands
        taken = _fewest(demands, max(graph.out) + 1, graph.check)
    return taken


def _cliques(graph: Digraph) -> Demands:
    """Cliques that cover the cycles of two. They bound the program far better than pairs do."""
    demands = {}
    for v in graph.out:
        graph.check()
        uncovered = graph.paired(v)
        while uncovered:
            clique, candidates = 1 << v, graph.paired(v)
            while candidates:
                u = (candidates & uncovered or candidates).bit_length() - 1
                clique |= 1 << u
                candidates &= graph.paired(u)
            uncovered &= ~clique
            demands[clique] = clique.bit_count() - 1
    return demands


def _missed_cycles(graph: Digraph, taken: int) -> set[int]:
    """Short cycles that avoid ``taken``, and those that a greedy repair would meet next."""
    missed: set[int] = set()
    left = graph.vertices & ~taken
    while cycles := {graph.shortest_cycle(v, left) for v in members(left)} - {0}:
        graph.check()
        missed |= cycles
        uses = Counter(v for cycle in cycles for v in members(cycle))
        left = sum(1 << v for v in uses) ^ 1 << uses.most_common(1)[0][0]
    return missed


def _fewest(demands: Demands, size: int, check: Callable[[], None]) -> int:
    cells = np.array([(row, v) for row, group in enumerate(demands) for v in members(group)])
    matrix = csr_matrix((np.ones(len(cells)), cells.T), shape=(len(demands), size))
    rows = LinearConstraint(matrix, list(demands.values()), np.inf)

    def attempt(answer: Future[OptimizeResult], seconds: float) -> None:
        ones, options = np.ones(size), {"time_limit": seconds, "mip_rel_gap": 0}
        try:
            answer.set_result(
                milp(ones, integrality=ones, bounds=Bounds(0, 1), constraints=rows, options=options)
            )
        except Exception as error:
            answer.set_exception(error)

    # The solver cannot be interrupted. So it runs aside, and for a bounded time in case it is left.
    seconds = 10.0
    while True:
        answer: Future[OptimizeResult] = Future()
        Thread(target=attempt, args=(answer, seconds), daemon=True).start()
        while not wait([answer], timeout=0.02).done:
            check()
        result = answer.result()
        if result.success:
            return sum(1 << int(v) for v in np.flatnonzero(result.x > 0.5))
        if result.status != 1:
            raise RuntimeError(f"the integer program failed: {result.message}")
        seconds *= 4

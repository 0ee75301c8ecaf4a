"""Minimum feedback vertex sets, by branch and reduce.

Sets of vertices are the bits of an integer. The reductions (Levy and Low's, and Lin and Jou's,
with domination) leave little of a deadlock graph to branch on.
"""

from collections.abc import Callable, Iterator, Mapping

Edges = dict[int, int]


def feedback_set(successors: Mapping[int, int], check: Callable[[], None]) -> int:
    """A smallest set of vertices that meets every cycle. ``check`` is called often, and may raise."""
    graph = _Graph(dict(successors), dict.fromkeys(successors, 0), check)
    for v, heads in successors.items():
        check()
        for head in members(heads):
            graph.into[head] |= 1 << v
    best = _solve(graph, len(successors) + 1)
    assert best is not None  # all the vertices would do
    return best


def members(vertices: int) -> Iterator[int]:
    while vertices:
        v = vertices.bit_length() - 1
        vertices ^= 1 << v
        yield v


class _Graph:
    """Two vertices are *paired* if each has an edge to the other: one of them must be taken."""

    def __init__(self, out: Edges, into: Edges, check: Callable[[], None]) -> None:
        self.out, self.into, self.check = out, into, check

    def part(self, vertices: int) -> "_Graph":
        out, into = (
            {v: edges[v] & vertices for v in members(vertices)} for edges in (self.out, self.into)
        )
        return _Graph(out, into, self.check)

    def paired(self, v: int) -> int:
        return self.out[v] & self.into[v]

    def remove(self, v: int, bypass: bool = False) -> None:
        """Delete ``v``. To bypass it is to rule it out of the set, so its paths remain."""
        others = ~(1 << v)
        heads, tails = self.out.pop(v) & others, self.into.pop(v) & others
        for edges, ends, onward in ((self.out, tails, heads), (self.into, heads, tails)):
            for end in members(ends):
                edges[end] = edges[end] & others | (onward if bypass else 0)

    def reduce(self) -> int:
        """Apply the reductions until none fits, and return the vertices that they take."""
        taken, changed = 0, True
        while changed:
            size = len(self.out)
            for v in [v for v in self.out if self.out[v] >> v & 1]:
                taken |= 1 << v
                self.remove(v)
            for v in list(self.out):
                self.check()
                if v in self.out:
                    taken |= self._reduce_at(v)
            changed = len(self.out) < size or self._prune_edges()
        return taken

    def _reduce_at(self, v: int) -> int:
        out, into = self.out, self.into
        if out[v] >> v & 1:
            self.remove(v)
            return 1 << v
        if self._is_clique(out[v]) or self._is_clique(into[v]):
            self.remove(v, bypass=True)  # at most one neighbour stays, and it would do for v
            return 0
        for u in members(self.paired(v)):
            # A set without u holds v and all that u is paired with. Swap v for u, if that is safe.
            rest = ~(self.paired(u) | 1 << u)
            heads, tails = out[v] & rest, into[v] & rest
            if not heads or not tails or not (heads & ~out[u] or tails & ~into[u]):
                self.remove(u)
                return 1 << u
        return 0

    def _is_clique(self, vertices: int) -> bool:
        return all(not vertices & ~(self.out[u] | 1 << u) for u in members(vertices))

    def _prune_edges(self) -> bool:
        """Delete one-way edges whose every cycle has a pair in it, or a short cut."""
        out, into, pruned = self.out, self.into, False
        for u in out:
            self.check()
            tails = into[u] & ~out[u]
            for v in members(out[u] & ~into[u]):
                if not tails & ~into[v] or not out[v] & ~into[v] & ~out[u]:
                    out[u] ^= 1 << v
                    into[v] ^= 1 << u
                    pruned = True
        return pruned

    def components(self) -> Iterator["_Graph"]:
        """The strongly connected components, which share no cycle."""
        left = sum(1 << v for v in self.out)
        while left:
            root = 1 << left.bit_length() - 1
            component = _reach(self.into, root, _reach(self.out, root, left))
            left ^= component
            if component != root:
                yield self.part(component)

    def lower_bound(self) -> int:
        """Reduce, and give up a clique of pairs whenever that stalls: it costs all but one."""
        graph, bound = _Graph(dict(self.out), dict(self.into), self.check), 0
        while graph.out:
            v = min(graph.out, key=lambda u: (graph.out[u] | graph.into[u]).bit_count())
            candidates = graph.paired(v)
            graph.remove(v)
            while candidates:
                u = min(members(candidates), key=lambda w: graph.paired(w).bit_count())
                candidates &= graph.paired(u)
                graph.remove(u)
                bound += 1
            bound += graph.reduce().bit_count()
        return bound


def _reach(edges: Edges, start: int, within: int) -> int:
    reached = frontier = start
    while frontier:
        step = 0
        for v in members(frontier):
            step |= edges[v]
        frontier = step & within & ~reached
        reached |= frontier
    return reached


def _solve(graph: _Graph, limit: int) -> int | None:
    """A minimum feedback set, if it has fewer than ``limit`` vertices."""
    taken = graph.reduce()
    parts = [(part, part.lower_bound()) for part in graph.components()]
    slack = limit - taken.bit_count() - sum(bound for _, bound in parts)
    if slack <= 0:
        return None
    for part, bound in parts:
        best = _branch(part, bound, bound + slack)
        if best is None:
            return None
        taken |= best
        slack -= best.bit_count() - bound
    return taken


def _branch(graph: _Graph, bound: int, limit: int) -> int | None:
    """Take the busiest vertex, or rule it out."""
    v = max(graph.out, key=lambda u: graph.out[u].bit_count() * graph.into[u].bit_count())
    without = _Graph(dict(graph.out), dict(graph.into), graph.check)
    without.remove(v)
    best = _solve(without, limit - 1)
    if best is not None:
        best |= 1 << v
        limit = best.bit_count()
    if limit <= bound:
        return best
    graph.remove(v, bypass=True)
    return _solve(graph, limit) or best

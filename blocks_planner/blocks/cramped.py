"""Planning where the shortest plan needs more spots or height than there is."""

from collections.abc import Callable
from functools import cache
from heapq import heappop, heappush
from itertools import pairwise

from blocks_planner.blocks.domain import Towers, clear, on, ontable, transfer
from blocks_planner.blocks.exact import Wanted
from blocks_planner.blocks.room import Room
from blocks_planner.blocks.watch import Stopped, Watch
from blocks_planner.planning.result import Result
from blocks_planner.planning.strips import Atom, State

Tower = tuple[str, ...]
Move = tuple[str, str | None, str | None]
"""A block, its source and its target. None is the table."""

OPTIMAL_EFFORT = 50_000
WEIGHTED_EFFORT = 20_000
STAGE_EFFORT = 2_000_000
"""Efforts count successors rather than seconds, so that the same task gets the same plan."""


class _NoPlan(Exception):
    """Every state within the room was visited."""


def plan_within(towers: Towers, goal: State, room: Room, shortest: int, watch: Watch) -> Result:
    """A plan within ``room``, or a proof that there is none. A limit raises ``Stopped``.

    ``shortest`` is the optimal length on an endless table, and so a lower bound. A* gets a fixed
    effort; after it come weighted A* and a search for one goal atom at a time, which is complete.
    """
    search = _Search(goal, room, shortest, watch)
    try:
        best = search.whole(towers, 1, OPTIMAL_EFFORT)
        if best is None:
            tries = [search.whole(towers, weight, WEIGHTED_EFFORT) for weight in (2, 4)]
            tries.append(search.staged(towers))
            best = min((moves for moves in tries if moves is not None), key=len, default=None)
    except _NoPlan:
        reason = f"no plan fits {search.bounds}"
        return Result("unsolvable", "room", reason=reason, expanded=search.expanded)
    if best is None:
        raise Stopped(f"no plan was found that fits {search.bounds}, though one may exist")
    plan = tuple(transfer(*move) for move in best)
    return Result("solved", "room", plan, len(plan) <= search.shortest, expanded=search.expanded)


def _estimator(wanted: Wanted, height: int) -> Callable[[Tower], int]:
    """The moves that a tower's blocks need at least. The sum over towers is admissible.

    A misplaced block moves once, or twice if it is above a block that it must end above. The foot
    of an unfinished chain is misplaced too, if the chain would end above ``height``.
    """
    places = {block: (chain, i) for chain in wanted.chains for i, block in enumerate(chain)}

    @cache
    def estimate(tower: Tower) -> int:
        settled, moves = wanted.settled(tower), 0
        lowest: dict[str, int] = {}
        for level, block in enumerate(tower):
            chain, rank = places.get(block, ((block,), 0))
            top = level + len(chain)
            if level < settled and not rank and top > height and tower[level:top] != chain:
                settled = level
            if level >= settled:
                moves += 1 + (lowest.get(chain[0], rank) < rank)
            lowest[chain[0]] = min(rank, lowest.get(chain[0], rank))
        return moves

    return estimate


class _Search:
    def __init__(self, goal: State, room: Room, shortest: int, watch: Watch) -> None:
        self.goal, self.room, self.shortest, self.watch = goal, room, shortest, watch
        self.wanted = Wanted(goal)
        self.estimate = _estimator(self.wanted, room.height)
        self.expanded = 0
        self.bounds = f"a table with room for {room.spots} of at most {room.height} blocks each"

    def whole(self, towers: Towers, weight: int, effort: int) -> list[Move] | None:
        found = self._best_first(towers, self.wanted, weight, effort)
        return found and found[1]

    def staged(self, towers: Towers) -> list[Move] | None:
        """Add the goal's atoms from the bottom up, each time the one that is least buried."""
        queues = [self._stages(chain) for chain in self.wanted.chains]
        reached: set[Atom] = set()
        moves: list[Move] = []
        while queues := [queue for queue in queues if queue]:
            depth = {block: n for tower in towers for n, block in enumerate(reversed(tower))}
            reached.add(min(queues, key=lambda q: sum(depth[b] for b in q[0].args)).pop(0))
            found = self._best_first(towers, Wanted(frozenset(reached)), 4, STAGE_EFFORT)
            if found is None:
                return None
            towers = found[0]
            for block, source, target in found[1]:
                if moves and moves[-1][0] == block:
                    source = moves.pop()[1]
                if source != target:
                    moves.append((block, source, target))
        return moves

    def _stages(self, chain: Tower) -> list[Atom]:
        atoms = [ontable(chain[0]), *(on(b, a) for a, b in pairwise(chain)), clear(chain[-1])]
        return [atom for atom in atoms if atom in self.goal]

    def _best_first(
        self, start: Towers, wanted: Wanted, weight: int, effort: int
    ) -> tuple[Towers, list[Move]] | None:
        """Weighted A* to ``wanted``, or None when the effort is spent.

        Blocks that ``wanted`` does not name are interchangeable, which keeps a stage small.
        """
        spots, height = self.room
        whole = self.estimate
        estimate = whole if wanted is self.wanted else _estimator(wanted, height)
        named = {block for chain in wanted.chains for block in chain}
        shape = cache(lambda tower: tuple(block if block in named else "" for block in tower))
        score = cache(lambda tower: (weight - 1) * estimate(tower) + whole(tower))
        floor = self.shortest if weight == 1 else 0
        costs: dict[Towers, int] = {}
        # A successor is built only when it leaves the queue, as most never do.
        queue: list = [(0, sum(map(score, start)), 0, 0, start, None, 0, 0)]
        serial = 0
        while queue:
            f, h, _, g, towers, trail, i, j = heappop(queue)
            if g:
                towers, move = _moved(towers, i, j)
                trail = move, trail
            key = tuple(sorted(map(shape, towers)))
            if key in costs and (weight > 1 or costs[key] <= g):
                continue
            costs[key] = g
            if weight == 1:
                self.shortest = max(self.shortest, f)
            self.watch.check()
            self.expanded += 1
            if not any(map(estimate, towers)):
                return towers, _unwound(trail)
            if serial > effort:
                return None
            targets = [(j, tower) for j, tower in enumerate(towers) if len(tower) < height]
            if len(towers) < spots and height:
                targets.append((len(towers), ()))
            for i, source in enumerate(towers):
                rest, top = source[:-1], source[-1:]
                if trail and trail[0][0] == top[0]:
                    continue  # the last move could have taken it anywhere that it can go now
                lifted = h - score(source) + score(rest)
                for j, target in targets:
                    if i != j and (rest or target):
                        after = lifted - score(target) + score(target + top)
                        serial += 1
                        f = max(g + 1 + after, floor)
                        heappush(queue, (f, after, serial, g + 1, towers, trail, i, j))
        raise _NoPlan


def _moved(towers: Towers, i: int, j: int) -> tuple[Towers, Move]:
    """Put the top of tower ``i`` on tower ``j``, which is a new one if there is no such tower."""
    after = [*towers, ()]
    *rest, block = after[i]
    move = block, rest[-1] if rest else None, after[j][-1] if after[j] else None
    after[i], after[j] = tuple(rest), (*after[j], block)
    return tuple(filter(None, after)), move


def _unwound(trail: tuple | None) -> list[Move]:
    moves = []
    while trail:
        move, trail = trail
        moves.append(move)
    return moves[::-1]

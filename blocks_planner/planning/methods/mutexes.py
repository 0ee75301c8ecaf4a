"""Which pairs of atoms can hold together, and at what least cost: the h² heuristic."""

from heapq import heappop, heappush
from math import inf

from blocks_planner.planning.methods.effort import Effort
from blocks_planner.planning.methods.packed import Packed, members, union


class Mutexes:
    """Reachability of pairs of atoms (h²), which is h_max with pairs in the place of atoms.

    An action whose preconditions are pairwise reachable reaches each pair of its adds. It also
    pairs each add with every atom that it spares and that can hold beside its preconditions.
    A pair that is never reached is a mutex: no reachable state has both, as with on(A, B) and
    clear(B). The converse is false, since three atoms may clash where no two of them do.
    """

    def __init__(self, task: Packed, effort: Effort) -> None:
        size = len(task.atoms)
        self.costs: list[int] = []
        """The costs at which new pairs are reached, in rising order."""
        self.levels: list[list[int]] = []
        """``levels[k][p]``: the atoms that can hold with p at a cost of ``costs[k]``."""
        together, reached = [0] * size, 0
        needs = [members(pre) for pre in task.pre]
        given = [0] * len(needs)
        due, times = {0: [(task.init, task.init)]}, [0]
        while times:
            cost = heappop(times)
            before = together.copy()
            for adds, others in due.pop(cost):
                effort.check()
                reached |= adds
                for p in members(adds):
                    for q in members(others & ~together[p]):
                        together[q] |= 1 << p
                    together[p] |= others
            if self.levels and together == before:
                continue
            self.costs.append(cost)
            self.levels.append(together.copy())
            for a, pre in enumerate(task.pre):
                if not a % 1024:
                    effort.check()
                if pre & ~reached:
                    continue
                beside = reached
                for p in needs[a]:
                    beside &= together[p]
                others = beside & ~task.delete[a] | task.add[a]
                if not pre & ~beside and others != given[a]:
                    given[a] = others
                    then = cost + task.actions[a].cost
                    if then not in due:
                        heappush(times, then)
                    due.setdefault(then, []).append((task.add[a], others))

        self.rivals = [~friends & ((1 << size) - 1) for friends in together]
        """``rivals[p]``: the atoms that never hold with p; every atom, if p never holds."""
        self.usable = [a for a, others in enumerate(given) if others and task.add[a]]
        """The actions that add something, and whose preconditions hold no mutex."""
        self.ends = []
        """``ends[a]``: the atoms that are certainly false after action a."""
        for pre, add, delete in zip(task.pre, task.add, task.delete, strict=True):
            effort.check()
            self.ends.append((delete | union(self.rivals, pre | add)) & ~add)

    def cost(self, atoms: int) -> float:
        """The cost of the dearest pair in ``atoms``. It never overestimates; a mutex gives ∞."""
        level = 0
        for p in members(atoms):
            while atoms & ~self.levels[level][p]:
                level += 1
                if level == len(self.levels):
                    return inf
        return self.costs[level]

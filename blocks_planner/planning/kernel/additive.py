"""hadd and hFF."""

import cython
from cython.cimports.blocks_planner.planning.kernel.additive import Wait
from cython.cimports.blocks_planner.planning.kernel.relaxed import Relaxed, unreached
from cython.cimports.blocks_planner.planning.kernel.space import Space
from cython.cimports.libc.math import INFINITY


class HAdd(Relaxed):
    """The sum of the goal atoms' costs when deletes are ignored. Not admissible.

    An atom costs 0 if it holds, and otherwise the least, over the actions that add it, of the
    action's cost plus the sum of its preconditions' costs. That action is the atom's supporter.
    """

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        for action in range(self.total_actions):
            needed: cython.int = self.pre.start[action + 1] - self.pre.start[action]
            self.fresh.push_back(Wait(self.base_cost[action], needed))
        self.ready.resize(self.total_actions + 1)
        self.supporter.resize(self.finished + 1)
        self.preferred.resize(self.total_actions)
        self.advises = True

    def atom_costs(self, state: frozenset) -> dict:
        """The cost of each atom that can be reached."""
        packed = self.space.pack(state)
        self.explore(packed.data(), True)
        costs = zip(self.space.atoms, self.cost, strict=False)
        return {atom: cost for atom, cost in costs if cost != unreached()}

    def evaluate(self, states, total, values):
        self.explore(states, False)
        values[0] = INFINITY
        if self.cost[self.finished] != unreached():
            self.relaxed_plan()
            values[0] = self.cost[self.finished]
        return 0

    def explore(self, state, whole):
        """Settle costs and supporters, cheapest first, and only up to the goal unless ``whole``."""
        for i in range(self.begin(state)):
            self.supporter[self.listed[i]] = -1
        self.waits = self.fresh
        waits: cython.pointer(Wait) = self.waits.data()
        cost: cython.p_longlong = self.cost.data()
        readers: cython.p_int = self.readers.items.data()
        listed: cython.p_int = self.ready.data()
        while whole or cost[self.finished] == unreached():
            atom: cython.int = self.queue.pop()
            if atom < 0:
                break
            settled: cython.longlong = cost[atom]
            if settled < self.queue.cost:
                continue
            ready: cython.int = 0  # gathered without a branch, which would be hard to predict
            for i in range(self.readers.start[atom], self.readers.start[atom + 1]):
                action: cython.int = readers[i]
                waits[action].missing -= 1
                waits[action].offer += settled
                listed[ready] = action
                ready += waits[action].missing == 0
            for i in range(ready):
                action = listed[i]
                # Sums can double with every layer, so they are capped far below overflow.
                offer: cython.longlong = min(waits[action].offer, unreached() >> 22)
                for k in range(self.add.start[action], self.add.start[action + 1]):
                    added: cython.int = self.add.items[k]
                    if offer < cost[added]:
                        cost[added], self.supporter[added] = offer, action
                        self.queue.push(offer, added)
        return 0

    def relaxed_plan(self):
        """Prefer the supporters that the goal needs, and return the sum of their costs."""
        for action in self.chosen:
            self.preferred[action] = False
        self.chosen.assign(1, self.total_actions - 1)
        total: cython.longlong = 0
        i: cython.size_t = 0
        while i < self.chosen.size():
            action = self.chosen[i]
            total += self.base_cost[action]
            for k in range(self.pre.start[action], self.pre.start[action + 1]):
                supporter: cython.int = self.supporter[self.pre.items[k]]
                if supporter >= 0 and not self.preferred[supporter]:
                    self.preferred[supporter] = True
                    self.chosen.push_back(supporter)
            i += 1
        self.steps = self.chosen.size()
        return total


class HFF(HAdd):
    """The cost of the relaxed plan of hadd's supporters, each counted once. Not admissible."""

    def evaluate(self, states, total, values):
        self.explore(states, False)
        values[0] = INFINITY
        if self.cost[self.finished] != unreached():
            values[0] = self.relaxed_plan()
        return 0

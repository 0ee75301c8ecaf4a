"""The landmark-cut heuristic."""

import cython
from cython.cimports.blocks_planner.planning.kernel.lmcut import Landmark, Rule
from cython.cimports.blocks_planner.planning.kernel.relaxed import Relaxed, unreached
from cython.cimports.blocks_planner.planning.kernel.space import Space
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import INFINITY
from cython.cimports.libcpp.algorithm import binary_search, sort


class LandmarkCut(Relaxed):
    """The summed costs of landmarks: sets of actions of which every plan has one. Admissible.

    Each round takes hmax with the costs that are ``left``. An action's critical precondition is
    its dearest. The goal zone holds the atoms that lead to the goal through critical preconditions
    of actions with no cost left. The actions that enter the zone are a landmark: its least cost is
    counted, and taken off each of them. The rounds end when hmax is zero.

    A landmark stays one after any action outside it. So a successor starts from those of its
    parent, and needs only a round or two of its own.
    """

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self.adders = self.add.inverted(self.finished + 1)
        for action in range(self.total_actions):
            self.fresh.push_back(Rule(self.pre.start[action + 1] - self.pre.start[action], -1))
        self.in_zone.resize(self.finished + 1)
        self.in_cut.resize(self.total_actions)

    def expanding(self, node, state):
        self.parent.assign(state, state + self.space.width)
        self.inherited = False
        return 0

    def evaluate(self, states, total, via, values):
        if via < 0:
            self.left = self.base_cost
            values[0] = self.cut_all(states, False)
            return 0
        if not self.inherited:
            self.left = self.base_cost
            self.landmarks.clear()
            self.cuts.clear()
            self.parent_h = self.cut_all(self.parent.data(), True)
            self.parent_left, self.inherited = self.left, True
        self.left = self.parent_left
        h: cython.double = self.parent_h
        for landmark in self.landmarks:
            cuts: cython.p_int = self.cuts.data()
            if binary_search(cuts + landmark.first, cuts + landmark.last, via):
                h -= landmark.cost
                for i in range(landmark.first, landmark.last):
                    self.left[cuts[i]] += landmark.cost
        values[0] = h + self.cut_all(states, False)
        return 0

    def cut_all(self, state, keep):
        """The cost of the landmarks that the costs left still pay for."""
        self.explore(state)
        if self.cost[self.finished] == unreached():
            return INFINITY
        h: cython.double = 0
        while self.cost[self.finished]:
            first: cython.int = self.cuts.size()
            least: cython.int = self.find_cut()
            h += least
            for i in range(first, cython.cast(cython.int, self.cuts.size())):
                self.left[self.cuts[i]] -= least
                self.in_cut[self.cuts[i]] = False
            self.lower(first)
            if keep:
                sort(self.cuts.begin() + first, self.cuts.end())
                self.landmarks.push_back(Landmark(first, self.cuts.size(), least))
            else:
                self.cuts.resize(first)
        return h

    def explore(self, state):
        """hmax of every atom, or only until the goal turns out to cost nothing."""
        self.begin(state)
        self.rules = self.fresh
        rules: cython.pointer(Rule) = self.rules.data()
        readers: cython.p_int = self.readers.items.data()
        while self.cost[self.finished]:
            atom: cython.int = self.queue.pop()
            if atom < 0:
                break
            if self.cost[atom] == self.queue.cost:
                for i in range(self.readers.start[atom], self.readers.start[atom + 1]):
                    rules[readers[i]].missing -= 1
                    if not rules[readers[i]].missing:
                        rules[readers[i]].critical = atom
                        LandmarkCut.offer(self, readers[i])
        return 0

    def find_cut(self):
        """Append the actions that enter the goal zone to ``cuts``, and return their least cost."""
        self.zone.assign(1, self.finished)
        self.in_zone[self.finished] = True
        z: cython.size_t = 0
        while z < self.zone.size():
            for i in range(self.adders.start[self.zone[z]], self.adders.start[self.zone[z] + 1]):
                action: cython.int = self.adders.items[i]
                critical: cython.int = self.rules[action].critical
                if not self.left[action] and critical >= 0 and not self.in_zone[critical]:
                    self.in_zone[critical] = True
                    self.zone.push_back(critical)
            z += 1
        least: cython.int = INT_MAX
        for atom in self.zone:
            for i in range(self.adders.start[atom], self.adders.start[atom + 1]):
                action = self.adders.items[i]
                critical = self.rules[action].critical
                if critical >= 0 and not self.in_zone[critical] and not self.in_cut[action]:
                    self.in_cut[action] = True
                    self.cuts.push_back(action)
                    least = min(least, self.left[action])
        for atom in self.zone:
            self.in_zone[atom] = False
        return least

    def lower(self, first):
        """Bring hmax up to date now that the latest cut has become cheaper."""
        rules: cython.pointer(Rule) = self.rules.data()
        readers: cython.p_int = self.readers.items.data()
        for i in range(first, cython.cast(cython.int, self.cuts.size())):
            LandmarkCut.choose(self, self.cuts[i])
            LandmarkCut.offer(self, self.cuts[i])
        while self.cost[self.finished]:
            atom: cython.int = self.queue.pop()
            if atom < 0:
                break
            if self.cost[atom] == self.queue.cost:
                for i in range(self.readers.start[atom], self.readers.start[atom + 1]):
                    if rules[readers[i]].critical == atom:
                        LandmarkCut.choose(self, readers[i])
                        LandmarkCut.offer(self, readers[i])
        return 0

    def choose(self, action):
        critical: cython.int = self.rules[action].critical
        for k in range(self.pre.start[action], self.pre.start[action + 1]):
            if self.cost[self.pre.items[k]] > self.cost[critical]:
                critical = self.pre.items[k]
        self.rules[action].critical = critical

    def offer(self, action):
        cost: cython.longlong = self.cost[self.rules[action].critical] + self.left[action]
        for k in range(self.add.start[action], self.add.start[action + 1]):
            if cost < self.cost[self.add.items[k]]:
                self.cost[self.add.items[k]] = cost
                self.queue.push(cost, self.add.items[k])
        return 0

"""LM-cut in a search, where a state takes over the landmarks of the path that reached it."""

import cython
from cython.cimports.blocks_planner.planning.kernel.bits import word
from cython.cimports.blocks_planner.planning.kernel.cuts import Cutter
from cython.cimports.blocks_planner.planning.kernel.lmcut import Event
from cython.cimports.blocks_planner.planning.kernel.space import Space
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcmp


class LandmarkCut(Cutter):
    """A landmark stays one until an action in it is taken, so the sum stays admissible.

    A successor is queued with what it inherits, at no cost. Only if it leaves the queue are its
    own landmarks sought, and that takes a round or two instead of one for each landmark.

    Each node has a history, a linked list of events that it shares with its ancestors. An event
    is an action taken, or the complement of the number of a landmark found.
    """

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self.inherits = True
        self.latest, self.refined, self.start = [-1], [False], [0]
        self.is_taken.resize(self.total_actions)
        self.scores.resize(self.rankings.size())

    def megabytes(self) -> float:
        landmarks = 4.0 * self.actions.size() + 50.0 * self.worth.size()
        return (8.0 * self.events.size() + 5.0 * self.latest.size() + landmarks) / 2**20

    def inherit(self, node, action):
        if cython.cast(cython.size_t, node) >= self.latest.size():
            self.latest.resize(node + 1)
            self.refined.resize(node + 1)
        if not self.refined[node]:
            self.latest[node] = self.events.size()
            self.events.push_back(Event(self.head, action))
        return self.h - (self.base_cost[action] - self.left[action])

    def refine(self, node, state):
        self.refinements += not self.refined[node]
        if self.refinements >= (self.trials + 4) * (self.trials + 4):
            self.try_rankings(state)
        self.head = self.latest[node]
        self.h = self.recall()
        if not self.refined[node]:
            self.keeping = True
            self.h += self.cut_all(state)
            self.keeping = False
            self.latest[node], self.refined[node] = self.head, True
        return self.h

    def keep(self, cost):
        if not self.keeping:
            return 0
        code: word = cost
        for action in self.cut:
            code = code * 1_000_003 + action
        number: cython.p_int = cython.address(self.numbers[code])  # most landmarks recur
        if not number[0] or not self.is_cut(~number[0], cost):
            number[0] = ~cython.cast(cython.int, self.worth.size())
            self.worth.push_back(cost)
            for action in self.cut:
                self.actions.push_back(action)
            self.start.push_back(self.actions.size())
        self.events.push_back(Event(self.head, number[0]))
        self.head = self.events.size() - 1
        return 0

    def is_cut(self, landmark, cost):
        size: cython.size_t = self.start[landmark + 1] - self.start[landmark]
        return (
            self.worth[landmark] == cost
            and self.cut.size() == size
            and not memcmp(self.actions.data() + self.start[landmark], self.cut.data(), 4 * size)
        )

    def recall(self):
        """Walk back from ``head``, pay for the landmarks that still stand, and return their sum."""
        self.left = self.base_cost
        h: cython.double = 0
        at: cython.int = self.head
        while at >= 0:
            what: cython.int = self.events[at].what
            at = self.events[at].before
            if what >= 0:
                self.is_taken[what] = True
                self.taken.push_back(what)
                continue
            k: cython.int = self.start[~what]
            while k < self.start[~what + 1] and not self.is_taken[self.actions[k]]:
                k += 1
            if k == self.start[~what + 1]:
                h += self.worth[~what]
                for k in range(self.start[~what], self.start[~what + 1]):
                    self.left[self.actions[k]] -= self.worth[~what]
        for action in self.taken:
            self.is_taken[action] = False
        self.taken.clear()
        return h

    def try_rankings(self, state):
        """Ever more rarely, score each ranking on a state, and go on with the best so far."""
        self.trials += 1
        best: cython.size_t = 0
        for i in range(self.rankings.size()):
            h: cython.double = 0
            self.ranked = self.rankings[i].data()
            self.evaluate(state, 1, cython.address(h))
            if h != INFINITY:
                self.scores[i] += h
            if self.scores[i] > self.scores[best]:
                best = i
        self.ranked = self.rankings[best].data()
        return 0

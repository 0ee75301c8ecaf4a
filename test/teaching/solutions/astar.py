from heapq import heappop, heappush
from itertools import count
from math import inf


def atom_costs(state, actions):
    costs, changed = dict.fromkeys(state, 0), True
    while changed:
        changed = False
        for action in actions:
            cost = action.cost + max([0, *(costs.get(atom, inf) for atom in action.pre)])
            for atom in action.add:
                if cost < costs.get(atom, inf):
                    costs[atom], changed = cost, True
    return costs


def h_max(state, goal, actions):
    costs = atom_costs(state, actions)
    return max((costs.get(atom, inf) for atom in goal), default=0)


def astar(init, goal, actions, h):
    order, best = count(), {init: 0}
    queue = [(h(init), next(order), 0, init, [])]
    while queue:
        _, _, g, state, path = heappop(queue)
        if goal <= state:
            return path
        if g > best[state]:
            continue
        for action in actions:
            if action.pre <= state:
                after, cost = (state - action.delete) | action.add, g + action.cost
                if cost < best.get(after, inf):
                    best[after] = cost
                    heappush(queue, (cost + h(after), next(order), cost, after, [*path, action]))
    return None


def plan(init, goal, actions):
    return astar(init, goal, actions, lambda state: h_max(state, goal, actions))

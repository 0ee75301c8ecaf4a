"""Markov decision processes: reach the goal for certain, at the least expected cost."""

from collections.abc import Mapping
from random import Random
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

from blocks_planner.planning.methods.effort import Effort
from blocks_planner.planning.methods.uncertain import Dynamics, Operator, UncertainTask, successors
from blocks_planner.planning.result import NO_LIMITS, Limits, Result
from blocks_planner.planning.strips import State

TOLERANCE = 1e-9


class Policy(NamedTuple):
    """What to do and its expected cost, in each reachable state from which success is certain.

    A goal state has the value 0 and no operator.
    """

    operators: Mapping[State, Operator]
    values: Mapping[State, float]


class Model(NamedTuple):
    """One row for each choice, which is an operator in a state that is not a goal state."""

    states: list[int]
    is_goal: np.ndarray
    state: np.ndarray
    operator: np.ndarray
    transitions: sparse.csr_matrix


def optimal_policy(task: UncertainTask, limits: Limits = NO_LIMITS) -> tuple[Result, Policy | None]:
    """Policy iteration on all reachable states, which the agent sees in full. Optimal, complete.

    It solves V(s) = min over a of cost(a) + Σ P(s' | s, a) V(s'), with V = 0 at the goal, among
    the policies that reach the goal with probability 1. The result's ``cost`` is the mean of V
    over the task's worlds.
    """
    with Effort("mdp", limits, len(task.operators)) as effort:
        dynamics = Dynamics(task)
        model = _explore(dynamics, effort)
        safe, choice = _proper_policy(model, effort)
        starts = slice(len(dynamics.worlds))
        certain = model.is_goal | (choice >= 0)
        if not certain[starts].all():
            return effort.unsolvable("every policy may fail to reach the goal"), None

        costs = np.array([operator.cost for operator in task.operators], float)[model.operator]
        acting = np.flatnonzero(choice >= 0)
        values = np.zeros(len(model.states))
        while acting.size:
            effort.check()
            chain = model.transitions[choice[acting]][:, acting]
            values[acting] = _evaluate(chain, costs[choice[acting]])
            q = np.where(safe, costs + model.transitions @ values, np.inf)
            # Only a strict gain changes the policy, so it never enters a loop of free actions.
            better = np.flatnonzero(q < values[model.state] * (1 - TOLERANCE) - TOLERANCE)
            if not better.size:
                break
            _choose(choice, model, better[np.argsort(q[better], kind="stable")])

        states = {i: dynamics.unpack(model.states[i]) for i in np.flatnonzero(certain)}
        policy = Policy(
            {states[i]: task.operators[model.operator[choice[i]]] for i in acting},
            {state: float(values[i]) for i, state in states.items()},
        )
        return effort.optimum(float(values[starts].mean())), policy
    return effort.stopped(), None


def _evaluate(chain: sparse.csr_matrix, costs: np.ndarray) -> np.ndarray:
    """Solve V = costs + chain · V.

    A policy seldom returns to a state. Ordered by its loops, the system is nearly triangular.
    """
    order = np.argsort(-connected_components(chain, connection="strong")[1])
    system = (sparse.identity(len(costs)) - chain[order][:, order]).tocsc()
    return spsolve(system, costs[order], permc_spec="NATURAL")[np.argsort(order)]


def _explore(dynamics: Dynamics, effort: Effort) -> Model:
    """It goes on past goal states too, since the world may be pushed anywhere."""
    states = list(dynamics.worlds)
    numbers = {state: i for i, state in enumerate(states)}
    is_goal, owners, operators, ends, columns = [], [], [], [0], []
    chances: list[float] = []
    for i, state in enumerate(states):
        effort.expand()
        is_goal.append(dynamics.is_goal(state))
        for a, following in dynamics.moves(state).items():
            for after in following:
                if after not in numbers:
                    numbers[after] = len(states)
                    states.append(after)
            if not is_goal[i]:
                owners.append(i)
                operators.append(a)
                columns += [numbers[after] for after in following]
                chances += following.values()
                ends.append(len(columns))
    matrix = sparse.csr_matrix((chances, columns, ends), shape=(len(owners), len(states)))
    return Model(states, np.array(is_goal), np.array(owners, int), np.array(operators, int), matrix)


def _proper_policy(model: Model, effort: Effort) -> tuple[np.ndarray, np.ndarray]:
    """The choices that risk no dead end, and one for each state that may get nearer the goal."""
    safe = np.ones(len(model.state), bool)
    while True:
        reached, choice = model.is_goal.copy(), np.full(len(model.states), -1)
        while True:
            effort.check()
            chance = model.transitions @ reached
            useful = np.flatnonzero(safe & (chance > 0) & ~reached[model.state])
            if not useful.size:
                break
            _choose(choice, model, useful[np.argsort(-chance[useful], kind="stable")])
            reached[model.state[useful]] = True
        risky = safe & (model.transitions @ ~reached > 0)
        if not risky.any():
            return safe, choice
        safe &= ~risky


def _choose(choice: np.ndarray, model: Model, ranked: np.ndarray) -> None:
    """Give each state the first of its choices in ``ranked``."""
    states, first = np.unique(model.state[ranked], return_index=True)
    choice[states] = ranked[first]


def rollout(task: UncertainTask, policy: Policy, random: Random) -> int:
    """The cost of one simulated run from a random world. Its mean is the policy's value."""
    state, cost = random.choice(task.worlds), 0
    while not task.goal.holds(state):
        operator = policy.operators[state]
        following = successors(state, operator)
        (state,) = random.choices(list(following), list(following.values()))
        cost += operator.cost
    return cost


def check_policy(task: UncertainTask, policy: Policy) -> str | None:
    """Why ``policy`` is not optimal, or None. It tests Bellman's equation on each state met."""

    def expected(state: State, operator: Operator) -> float:
        following = successors(state, operator).items()
        return operator.cost + sum(p * policy.values.get(s, np.inf) for s, p in following)

    met = list(task.worlds)
    sources: dict[State, list[State]] = {state: [] for state in met}
    for state in met:
        if task.goal.holds(state):
            if policy.values.get(state) != 0:
                return f"the goal state {_show(state)} must have the value 0"
            continue
        operator = policy.operators.get(state)
        if operator is None or not operator.pre.holds(state):
            return f"the policy has no applicable operator for {_show(state)}"
        best = min(expected(state, other) for other in task.operators if other.pre.holds(state))
        if not np.allclose([expected(state, operator), best], policy.values[state]):
            return f"{operator} or its value is not the best for {_show(state)}"
        for after in successors(state, operator):
            met += [] if after in sources else [after]
            sources.setdefault(after, []).append(state)
    ending = [state for state in met if task.goal.holds(state)]
    for state in ending:
        ending += sources.pop(state, [])
    return f"the policy never ends from {_show(next(iter(sources)))}" if sources else None


def _show(state: State) -> str:
    return ", ".join(map(str, sorted(state)))

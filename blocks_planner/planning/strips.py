"""STRIPS: atoms, states, actions and tasks, with progression and regression."""

from collections.abc import Sequence
from typing import NamedTuple

MAX_COST = 10**9
"""The most that one action may cost."""


class Atom(NamedTuple):
    """A ground statement about the world, such as ``on(A, B)``."""

    predicate: str
    args: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.predicate}({', '.join(self.args)})"


State = frozenset[Atom]
"""The atoms that hold; all others are false. Goals and kernels are sets of atoms too."""


class Action(NamedTuple):
    """A ground action (pre, add, del). It prints as a line of a plan file."""

    name: str
    args: tuple[str, ...]
    pre: State
    add: State
    delete: State
    cost: int = 1

    def __str__(self) -> str:
        return f"({' '.join((self.name, *self.args))})"


Plan = tuple[Action, ...]


class Task(NamedTuple):
    """Reach a state that includes ``goal`` from ``init``. Ties follow the order of ``actions``."""

    actions: Sequence[Action]
    init: State
    goal: State


def applicable(state: State, action: Action) -> bool:
    """pre(a) ⊆ s."""
    return action.pre <= state


def progress(state: State, action: Action) -> State:
    """T(s, a) = (s - del(a)) | add(a), so an atom in both lists ends up true."""
    return (state - action.delete) | action.add


def regress(subgoal: State, action: Action) -> State:
    """(g - add(a)) | pre(a): what must hold before ``action`` for ``subgoal`` to hold after."""
    return (subgoal - action.add) | action.pre


def kernels(goal: State, plan: Sequence[Action]) -> list[State]:
    """PLANEX's kernels: ``plan[i:]`` reaches ``goal`` from exactly the states that include K[i].

    K[i] is the goal regressed through that suffix of a valid plan. The last one is the goal.
    """
    backwards = [goal]
    for action in reversed(plan):
        backwards.append(regress(backwards[-1], action))
    return backwards[::-1]

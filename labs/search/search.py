"""Lab 1: T(s, a) and breadth-first search. README.md is the handout."""

from collections.abc import Sequence

from blocks_planner.teaching.kit import Action, State, actions_for, on, state_of


def applicable(state: State, action: Action) -> bool:
    """Whether ``action`` can be taken in ``state``."""
    raise NotImplementedError


def progress(state: State, action: Action) -> State:
    """T(s, a): the state after ``action``, which is applicable."""
    raise NotImplementedError


def bfs(init: State, goal: State, actions: Sequence[Action]) -> list[Action] | None:
    """A shortest plan from ``init`` to a state that includes ``goal``, or None if there is none."""
    raise NotImplementedError


if __name__ == "__main__":  # yours to experiment with: python search.py
    sussman = state_of([["A", "C"], ["B"]])
    steps = bfs(sussman, frozenset({on("A", "B"), on("B", "C")}), actions_for(sussman))
    print("no plan" if steps is None else " ".join(map(str, steps)))

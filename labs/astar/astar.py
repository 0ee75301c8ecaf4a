"""Lab 2: hmax and A*. README.md is the handout."""

from collections.abc import Callable, Sequence

from blocks_planner.teaching.kit import Action, Atom, State, actions_for, on, state_of


def atom_costs(state: State, actions: Sequence[Action]) -> dict[Atom, float]:
    """c(p) for each atom p that can be reached from ``state`` when nothing is deleted."""
    raise NotImplementedError


def h_max(state: State, goal: State, actions: Sequence[Action]) -> float:
    """The cost of the dearest goal atom, or ``math.inf`` if one cannot be reached."""
    raise NotImplementedError


def astar(
    init: State, goal: State, actions: Sequence[Action], h: Callable[[State], float]
) -> list[Action] | None:
    """A cheapest plan, or None if there is none. ``h(state)`` is a consistent heuristic."""
    raise NotImplementedError


def plan(init: State, goal: State, actions: Sequence[Action]) -> list[Action] | None:
    """Your two parts together. The arm calls this."""
    return astar(init, goal, actions, lambda state: h_max(state, goal, actions))


if __name__ == "__main__":  # yours to experiment with: python astar.py
    sussman = state_of([["A", "C"], ["B"]])
    steps = plan(sussman, frozenset({on("A", "B"), on("B", "C")}), actions_for(sussman))
    print("no plan" if steps is None else " ".join(map(str, steps)))

"""Lab 6: an open challenge under faults. README.md is the handout."""

from blocks_planner.teaching.kit import Action, State, on, state_of


def plan(state: State, goal: State) -> list[Action]:
    """Any valid plan from ``state`` to ``goal``. There always is one."""
    raise NotImplementedError


def choose(plan: list[Action], goal: State, due: int, observed: State) -> int | None:
    """The index of the step to take, ``len(plan)`` if the goal holds, or None for a new plan."""
    return due  # hopes for the best


if __name__ == "__main__":  # yours to experiment with: python agent.py
    print(*plan(state_of([["A", "C"], ["B"]]), frozenset({on("A", "B"), on("B", "C")})))

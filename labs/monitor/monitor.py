"""Lab 5: a PLANEX monitor. README.md is the handout."""

from blocks_planner.teaching.kit import Action, State, from_table, on


def regress(subgoal: State, action: Action) -> State:
    """What must hold before ``action``, so that it applies and ``subgoal`` holds after it."""
    raise NotImplementedError


def kernels(goal: State, plan: list[Action]) -> list[State]:
    """K[0] to K[n] for a valid plan of n steps. K[i] is what ``plan[i:]`` needs."""
    raise NotImplementedError


def choose(kernels: list[State], observed: State) -> int | None:
    """The index of the step to take, n if the goal holds, or None to ask for a new plan."""
    raise NotImplementedError


if __name__ == "__main__":  # yours to experiment with: python monitor.py
    tower = frozenset({on("A", "B"), on("B", "C")})
    for i, kernel in enumerate(kernels(tower, [from_table("B", "C"), from_table("A", "B")])):
        print(f"K[{i}]", *sorted(kernel))

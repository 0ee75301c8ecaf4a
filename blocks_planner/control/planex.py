"""Which step of the plan to take next, given what is observed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from blocks_planner.planning.strips import State

Choose = Callable[[Sequence[State], int, State, State], int | None]
"""From the plan's kernels, the step that is due, and the expected and observed atoms, to the step
to take. The number of steps means that the goal holds, and None asks for a new plan."""


def latest_kernel(
    kernels: Sequence[State], due: int, expected: State, observed: State
) -> int | None:
    """PLANEX: the shortest suffix of the plan that reaches the goal from ``observed``."""
    return next((i for i in reversed(range(len(kernels))) if kernels[i] <= observed), None)


def as_expected(kernels: Sequence[State], due: int, expected: State, observed: State) -> int | None:
    """Go on only if the world is exactly T(s, a)."""
    return due if observed == expected and kernels[due] <= observed else None


def blindly(kernels: Sequence[State], due: int, expected: State, observed: State) -> int | None:
    return due


class Strategy(NamedTuple):
    """One that is ``watchful`` also looks during a move. One that ``repairs`` tidies the scene."""

    choose: Choose
    watchful: bool = True
    repairs: bool = True


MONITORS = {
    "planex": Strategy(latest_kernel),
    "full": Strategy(as_expected, watchful=False),
    "none": Strategy(blindly, watchful=False, repairs=False),
}

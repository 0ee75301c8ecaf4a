"""The table of planners, and the one function that runs any of them."""

from collections.abc import Callable
from typing import Any

from blocks_planner.errors import InputError, unknown
from blocks_planner.planning.heuristics import HEURISTICS, Estimate, Heuristic, lazy
from blocks_planner.planning.result import NO_LIMITS, Limits, Result
from blocks_planner.planning.strips import Task

__all__ = ["HEURISTICS", "INFORMED", "PLANNERS", "SEARCHES", "solve"]

PLANNERS: dict[str, Callable[..., Result]] = {
    "astar": lazy("search", "astar"),
    "bfs": lazy("search", "bfs"),
    "gbfs": lazy("search", "gbfs"),
    "wastar": lazy("search", "wastar"),
    "regression": lazy("methods.regression", "regression"),
    "graphplan": lazy("methods.graphplan", "graphplan"),
    "sat": lazy("methods.sat", "sat"),
    "sat-parallel": lazy("methods.sat", "sat_parallel"),
    "pop": lazy("methods.pop", "pop"),
}
"""Each is called as ``planner(task, limits=limits, **options)``."""

INFORMED = ("astar", "gbfs", "wastar")
"""The planners that take a heuristic."""

SEARCHES = (*INFORMED, "bfs")
"""The planners that take ``ties``, ``on_expand`` and ``on_progress``."""


def solve(
    task: Task,
    planner: str = "auto",
    heuristic: str | Estimate | Heuristic | None = None,
    *,
    limits: Limits = NO_LIMITS,
    ties: str = "low-h",
    **options: Any,
) -> Result:
    """Plan for ``task``. ``auto`` is A*, with LM-cut unless a heuristic is given.

    ``heuristic`` is a name in HEURISTICS or a function of a State. ``options`` go to the planner:
    ``on_expand`` and ``on_progress`` for the searches, and ``weight`` for ``wastar``.
    """
    if planner == "auto":
        planner, heuristic = "astar", "lmcut" if heuristic is None else heuristic
    if planner not in PLANNERS:
        raise InputError(unknown("planner", planner, ["auto", *PLANNERS]))
    if heuristic is not None:
        if planner not in INFORMED:
            raise InputError(f"{planner} takes no heuristic; these do: {', '.join(INFORMED)}")
        options["heuristic"] = heuristic
    if planner in SEARCHES:
        options["ties"] = ties
    return PLANNERS[planner](task, limits=limits, **options)

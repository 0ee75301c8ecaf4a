"""Counts a method's work, stops it at a limit, and words its result."""

from collections.abc import Iterable
from mmap import PAGESIZE
from pathlib import Path
from time import perf_counter
from typing import Any

from blocks_planner.planning.result import Limits, Result
from blocks_planner.planning.strips import Action

USAGE = Path("/proc/self/statm")


class LimitReached(Exception):
    """Leaves a search from any depth. ``Effort`` catches it."""


class Verdict(Result):
    """A result whose solution is no sequence of actions. That comes beside it, not in ``plan``."""

    @property
    def cost(self) -> Any:
        """The worst-case or the expected cost, or None without a solution."""
        return self.details.get("cost")


class Effort:
    """A ``with`` block that ends early at a limit; ``stopped()`` is then the result."""

    def __init__(self, planner: str, limits: Limits, ground_actions: int) -> None:
        self.planner, self.limits, self.ground_actions = planner, limits, ground_actions
        self.expanded = 0
        self._began = self._next_look = perf_counter()
        self._megabytes = self._memory()
        self._reason = ""

    def __enter__(self) -> "Effort":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        self._reason = str(error)
        return isinstance(error, LimitReached)

    def check(self) -> None:
        """Raise ``LimitReached`` if the work must end. It is cheap enough for inner loops."""
        if (now := perf_counter()) < self._next_look:
            return
        self._next_look = now + 0.005
        if reason := self.limits.passed(now - self._began, self._memory() - self._megabytes):
            raise LimitReached(reason)

    def expand(self) -> None:
        """Count one node of the search."""
        if self.expanded == self.limits.expansions:
            raise LimitReached("expansion limit reached")
        self.check()
        self.expanded += 1

    def solved(self, plan: Iterable[Action], optimal: bool, **details: object) -> Result:
        return self._result()._replace(plan=tuple(plan), optimal=optimal, details=details)

    def optimum(self, cost: float, **details: object) -> Verdict:
        details = {"cost": cost, "plan": None, **details}
        return Verdict(*self._result()._replace(optimal=True, details=details))

    def unsolvable(self, proof: str) -> Result:
        return self._result()._replace(status="unsolvable", reason=proof)

    def stopped(self) -> Result:
        return self._result()._replace(status="limit", reason=self._reason)

    def _result(self) -> Result:
        return Result(
            "solved",
            self.planner,
            ground_actions=self.ground_actions,
            expanded=self.expanded,
            search_seconds=perf_counter() - self._began,
        )

    def _memory(self) -> float:
        """The megabytes that this process holds, if there is a limit on them. Only Linux tells."""
        if self.limits.megabytes is None or not USAGE.exists():
            return 0.0
        return int(USAGE.read_text().split()[1]) * PAGESIZE / 1e6

"""The time limit and the cancel flag, for solvers that are written as plain loops."""

from time import perf_counter

from blocks_planner.planning.result import Limits


class Stopped(Exception):
    """A limit was reached. The message is the result's ``reason``."""


class Watch:
    """One clock for all the solvers that work on a request."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._began = perf_counter()

    @property
    def elapsed(self) -> float:
        return perf_counter() - self._began

    def overdue(self) -> str:
        """Why the work must end, if it must."""
        seconds, cancelled = self._limits.seconds, self._limits.cancelled
        if cancelled and cancelled():
            return "cancelled"
        if seconds is not None and self.elapsed >= seconds:
            return f"time limit of {seconds:g} s reached"
        return ""

    def check(self) -> None:
        if reason := self.overdue():
            raise Stopped(reason)

    def remaining(self) -> Limits:
        """The limits for a solver that starts now and keeps its own time."""
        seconds = self._limits.seconds
        left = None if seconds is None else max(0.0, seconds - self.elapsed)
        return self._limits._replace(seconds=left)

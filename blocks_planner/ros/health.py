"""What is wrong with a node: said on ``/diagnostics`` each second, and logged when it is new."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.timer import Timer

from blocks_planner.ros.terminal import printable
from blocks_planner.ros.topics import RELIABLE

PERIOD, LINGER, GRACE = 1.0, 5.0, 3.0
"""Seconds between reports, for which a complaint stays in them, and for others to start up in."""
HARDWARE, REPORTS = "blocks_planner", "/diagnostics"


class Problem(NamedTuple):
    """``subject`` is usually a topic. An ``error`` keeps the arm from working."""

    subject: str
    text: str
    error: bool = False


def every(node: Node, seconds: float, callback: Callable[[], object]) -> Timer:
    """A timer that runs whatever becomes of ``/clock``."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class Health:
    """Add to ``checks`` what finds lasting problems, and ``complain`` of passing ones."""

    def __init__(self, node: Node) -> None:
        self.checks: list[Callable[[], Iterable[Problem]]] = [self._clock]
        self.notes: Callable[[], Mapping[str, str]] = dict
        """What else to report, by subject. It is no problem, and goes to a status of its own."""
        self.hushed = False
        """Keeps lasting problems out of the log, while they are to be expected."""
        self._node, self._began = node, time.monotonic()
        self._complaints: dict[str, tuple[float, Problem]] = {}
        self._logged: dict[str, tuple[float, str]] = {}
        self._time = 0
        self._publisher = node.create_publisher(DiagnosticArray, REPORTS, RELIABLE)
        self._timer = every(node, PERIOD, self._report)

    def close(self) -> None:
        """Stop reporting, for a node that lives on without this."""
        self._node.destroy_timer(self._timer)
        self._node.destroy_publisher(self._publisher)

    def complain(self, subject: str, text: str) -> None:
        """Report a passing fault, which no check would find. It replaces the subject's last."""
        problem = Problem(subject, text[:500])
        self._complaints[subject] = time.monotonic(), problem
        self._log(problem)

    def _clock(self) -> Iterable[Problem]:
        before, self._time = self._time, self._node.get_clock().now().nanoseconds
        if not self._time:
            text = "use_sim_time is set, but nothing has arrived on /clock, so time stands still"
            yield Problem("/clock", text, error=True)
        elif self._time == before:
            yield Problem("/clock", "the clock is paused; work goes on when it does")

    def _log(self, problem: Problem) -> None:
        now = time.monotonic()
        when, text = self._logged.get(problem.subject, (-LINGER, ""))
        if text != problem.text and now - when >= PERIOD:
            self._logged[problem.subject] = now, problem.text
            self._node.get_logger().warning(printable(f"{problem.subject}: {problem.text}"))

    def _report(self) -> None:
        now, node = time.monotonic(), self._node
        self._complaints = {s: c for s, c in self._complaints.items() if now - c[0] < LINGER}
        problems = [problem for _, problem in self._complaints.values()]
        problems += [problem for check in self.checks for problem in check()]
        problems.sort(key=lambda problem: not problem.error)
        subjects = {problem.subject for problem in problems}
        self._logged = {s: logged for s, logged in self._logged.items() if s in subjects}
        if now - self._began >= GRACE and not self.hushed:
            for problem in {problem.subject: problem for problem in problems}.values():
                self._log(problem)
        status = DiagnosticStatus(name=node.get_fully_qualified_name(), hardware_id=HARDWARE)
        status.values = [KeyValue(key=subject, value=text) for subject, text, _ in problems]
        status.message = "; ".join(f"{subject}: {text}" for subject, text, _ in problems) or "ok"
        if problems:
            status.level = DiagnosticStatus.ERROR if problems[0].error else DiagnosticStatus.WARN
        notes = (
            DiagnosticStatus(name=f"{status.name}: {subject}", message=text, hardware_id=HARDWARE)
            for subject, text in self.notes().items()
        )
        array = DiagnosticArray(status=[status, *notes])
        array.header.stamp = node.get_clock().now().to_msg()
        self._publisher.publish(array)

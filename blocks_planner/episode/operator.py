"""A simulated operator, who gives commands at random moments and resumes after a stop."""

import math
import random
from collections import Counter, deque
from collections.abc import Callable
from functools import partial

from blocks_planner.control.messages import Command, Goal, Message, Status, Tick
from blocks_planner.execution.statuses import Cause
from blocks_planner.sim.simulator import PERIOD

REACTION = (0.3, 3.0)
"""The least and the most seconds from a stop to the command that ends it."""
ANSWER = 10.0
"""Seconds for which the operator waits to see a command take effect."""
PATIENCE = 5
"""How often in a row the operator resumes after the same failure."""


class Operator:
    """Gives ``rate`` commands a second while the arm works.

    One who ``resumes`` also starts the arm, and starts it again whenever it waits for that.
    One who causes ``safeguards`` knows why the arm has stalled, and resumes it.
    """

    inputs = (Tick, Status)
    outputs = (Command, Goal)

    def __init__(
        self, rate: float, resumes: bool, seed: int, counts: Counter[str], safeguards: bool = False
    ) -> None:
        self._rate, self._resumes, self._counts = rate, resumes, counts
        self._safeguards = safeguards
        self._rng = random.Random(f"operator {seed}")
        self._status = Status(0, "idle")
        self._intentions: deque[Message] = deque()
        self._due = self._deadline = -math.inf
        self._retries: Counter[tuple[str, int, int]] = Counter()
        self._awaited: Callable[[Status], bool] | None = None
        """What the status must show before the next command, as a service's answer would."""

    def expected(self, status: Status) -> bool:
        """Whether this operator is going to get the work going again, once it hears ``status``."""
        return bool(self._intentions) or self._awaited is not None or self._should_resume(status)

    def handle(self, message: Message) -> list[Message]:
        """Watch the status, and on a tick give the next command once the last has shown."""
        if isinstance(message, Status) and message.serial >= self._status.serial:
            self._status = message
            if self._awaited is not None and self._awaited(message):
                self._awaited = None
        if isinstance(message, Tick) and message.time > self._deadline:
            self._awaited = None
        if not isinstance(message, Tick) or message.time < self._due or self._awaited:
            return []
        if self._intentions:
            command = self._intentions.popleft()
            self._due = message.time + self._rng.uniform(*REACTION)
            self._awaited = partial(_shows, command, self._status)
            self._deadline = message.time + ANSWER
            return [command]
        if self._should_resume(self._status):
            self._intentions.append(Command("resume"))
            self._due = message.time + self._rng.uniform(*REACTION)
            self._retries[_failure(self._status)] += 1
        elif self._status.status == "executing" and self._rng.random() < self._rate * PERIOD:
            self._counts["operator"] += 1
            self._intentions.extend(self._interference())
        return []

    def _should_resume(self, status: Status) -> bool:
        held_up = self._safeguards and status.status == Cause.ARM_STALLED
        if not (held_up or (self._resumes and status.needs_resume and status.goal)):
            return False
        if status.failed:
            return self._retries[_failure(status)] < PATIENCE
        return status.status == "paused"

    def _interference(self) -> list[Message]:
        goal, resume = Goal(self._status.goal), Command("resume")
        options: list[list[Message]] = [
            [Command("pause"), resume],
            [Command("pause"), Command("step"), resume],
            [Command("step"), resume],
            [Command("cancel"), goal],
            [goal],
            [Goal(f"{goal.text}, clear(mistyped)")],
            [resume],
        ]
        return self._rng.choice(options)


def _failure(status: Status) -> tuple[str, int, int]:
    return status.status, status.step, status.replans


def _shows(command: Message, before: Status, status: Status) -> bool:
    """Whether ``status`` shows that ``command`` has been heard."""
    if isinstance(command, Goal):
        return (status.goal_id, status.refused) != (before.goal_id, before.refused)
    if command == Command("cancel"):
        return status.status == "cancelled"
    if before.failed and command == Command("resume"):
        return not status.failed
    return status.needs_resume == (command == Command("pause"))

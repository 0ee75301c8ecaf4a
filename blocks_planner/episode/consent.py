"""Counts the motions that start while the operator has reason to think the arm stopped."""

import math

import numpy as np

from blocks_planner.control.messages import STOPS, Command, Goal, Message, Status, Tick
from blocks_planner.sim.simulator import Simulator

GRACE = 2.0
"""Seconds after which the arm must have stopped, even if no status has said so."""
IN_FLIGHT = 0.1
"""Seconds for which a command that was sent before the stop may still arrive."""
STAYS = 0.02
"""Radians within which each joint must stay while the status says ``stopped``."""


class Consent:
    """Compares the operator's word with what the robot is told to do.

    A pause withdraws consent until ``resume`` or ``step``, and a cancel until a goal. With
    ``real_arm`` it is also lacking at the start, and after a failure.
    """

    def __init__(self, simulator: Simulator, real_arm: bool) -> None:
        self._simulator, self._real_arm = simulator, real_arm
        self.unasked: list[str] = []
        self._withdrawn: dict[str, float] = {"pause": 0.0} if real_arm else {}
        """From when on each kind of stop forbids a start."""
        self._failed, self._starts = False, 0
        self._stopped_at: list[float] | None = None

    def sent(self, time: float, message: Message) -> None:
        """Take in any message, as it is sent."""
        match message:
            case Command("pause" | "cancel" as kind):
                self._withdraw(kind, time + GRACE)
            case Status() if message.manual is None or message.manual.state != "running":
                if self._real_arm and message.failed and not self._failed:
                    self._withdraw("pause", time + GRACE)
                self._failed = message.failed
                if message.braking and message.needs_resume and (self._real_arm or message.paused):
                    self._withdraw("pause", time + IN_FLIGHT)
                elif message.braking and message.status == "cancelled":
                    self._withdraw("cancel", time + IN_FLIGHT)
                stopped = message.stopped and self._withdrawn
                self._stopped_at = (self._stopped_at or self._joints()) if stopped else None
            case Tick() if self._stopped_at and self._withdrawn:
                if np.abs(np.subtract(self._joints(), self._stopped_at)).max() > STAYS:
                    self._stopped_at = None
                    self.unasked.append(f"at {time:.2f} s, while the status said stopped")
        if self._simulator.starts != self._starts:
            self._starts = self._simulator.starts
            if time >= min(self._withdrawn.values(), default=math.inf):
                self.unasked.append(f"at {time:.2f} s, after a {' and a '.join(self._withdrawn)}")

    def heard(self, message: Message) -> None:
        """Take in a message as the monitor gets it. Only then does a command give consent."""
        if isinstance(message, Goal):
            self._withdrawn.pop("cancel", None)
        elif message in (Command("resume"), Command("step")):
            self._withdrawn.pop("pause", None)
        elif isinstance(message, Command) and message.do not in STOPS:
            self._withdrawn.clear()  # until the status says that this motion is over

    def _joints(self) -> list[float]:
        return self._simulator.world.joints()[:-1]

    def _withdraw(self, kind: str, since: float) -> None:
        self._withdrawn[kind] = min(since, self._withdrawn.get(kind, math.inf))

"""The monitor: owns the goal, obeys the operator, and reports the status."""

import math

from blocks_planner.control.link import STOP, Link
from blocks_planner.control.machine import Machine, Procedure, advance
from blocks_planner.control.messages import (
    ACTIVE,
    HEARTBEAT,
    Command,
    Dispatch,
    Goal,
    Joints,
    Message,
    Outcome,
    Plan,
    Poses,
    Request,
    Shutdown,
    Simulated,
    Status,
    Tick,
    Verdict,
)
from blocks_planner.control.pursuit import Pursuit
from blocks_planner.control.settings import Settings

RESTART_GAP = 1000
"""Numbers to skip after a restart, which the monitor before may have used unheard."""


class Monitor(Machine):
    inputs = (Tick, Poses, Joints, Simulated, Goal, Command, Plan, Outcome, Shutdown)
    outputs = (Request, Dispatch, Verdict, Status)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._link = Link(self.senses, self.send)
        self._pursuit: Pursuit | None = None
        self._procedure: Procedure[None] | None = None
        self._paused: bool | None = None
        self._single_step: int | None = None
        """While paused, one motion may start as long as the pursuit has made this many."""
        self._resting = Status(0, "idle")
        self._instructed = self._recovered = False
        self._summary: tuple[object, ...] = ()
        self._reported = -math.inf
        self.status = self._resting

    @property
    def paused(self) -> bool:
        return not self.senses.simulated if self._paused is None else self._paused

    def _react(self, message: Message) -> None:
        match message:
            case Outcome() if not self._recovered:
                self._recover(message)
            case Goal(text):
                self._instructed = True
                self._pursue(text)
            case Command(do):
                self._obey(do)
            case Shutdown():
                self._procedure = None
                self._stop()
                return
        self._link.hear(message)
        self._procedure = advance(self._procedure)
        self._report()

    def _obey(self, command: str) -> None:
        pursuit = self._pursuit
        if command == "cancel":
            self._instructed = True
            self._stop()
            if pursuit is not None and pursuit.status != "goal_reached":
                self._resting = Status(0, "cancelled", goal=pursuit.text)
                self._pursuit = self._procedure = None
            elif not self._recovered:
                self._resting = Status(0, "cancelled")
            return
        self._paused = command != "resume"
        self._single_step = pursuit.motions if pursuit and command == "step" else None
        if command == "pause":
            self._stop()
        if pursuit is not None and pursuit.status != "goal_reached":
            interrupted = command == "pause" and self._procedure is not None
            if interrupted or (command != "pause" and pursuit.status not in ACTIVE):
                self._procedure = pursuit.run()

    def _pursue(self, text: str) -> None:
        self._stop()
        self._link.goal_id, self._single_step = self._link.number(), None
        pursuit = self._pursuit = Pursuit(self._link, text, self._may_move)
        self._procedure = pursuit.run()

    def _may_move(self) -> bool:
        stepping = self._pursuit is not None and self._single_step == self._pursuit.motions
        return stepping or not self.paused

    def _stop(self) -> None:
        if self._link.busy():
            self._link.order(STOP)

    def _recover(self, outcome: Outcome) -> None:
        """Take up the job as the executor last heard of it, unless told otherwise since."""
        link, old, self._recovered = self._link, outcome.status, True
        link.serial = max(link.serial, outcome.serial)
        if link.serial:
            link.serial += RESTART_GAP
        link.hear(outcome)
        self._stop()
        if old is None:
            return
        if self._paused is None:
            self._paused = old.paused
        if not self._instructed:
            if old.goal and (old.status in ACTIVE or old.waiting):
                self._pursue(old.goal)
            elif old.status != "paused":
                self._resting = old
            link.goal_id = old.goal_id

    def _report(self) -> None:
        pursuit, link, rest = self._pursuit, self._link, self._resting
        if pursuit is None:
            status, reason, goal, waiting = rest.status, rest.reason, rest.goal, False
            counts = (0, 0, 0)
        else:
            status, reason, goal = pursuit.status, pursuit.reason, pursuit.text
            waiting = pursuit.waiting
            counts = (
                pursuit.course.done,
                len(pursuit.course.plan),
                max(0, pursuit.course.searches - 1),
            )
        stepping = self._single_step is not None and (self._may_move() or link.busy())
        if self.paused and not stepping and status in (*ACTIVE, "idle"):
            status = "paused"
        summary = (status, reason, goal, link.goal_id, waiting, self._paused, *counts, link.holding)
        if summary != self._summary or self.senses.now - self._reported >= HEARTBEAT:
            self._summary, self._reported = summary, self.senses.now
            # The executor must keep the old monitor's status until this one has read it.
            self.status = Status(link.number() if self._recovered else 0, *summary)
            self.send(self.status)

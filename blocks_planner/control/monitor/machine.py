"""The monitor: owns the goal, obeys the operator, and reports the status."""

import math
from dataclasses import replace

from blocks_planner.control.machine import Machine, Procedure, advance
from blocks_planner.control.messages import (
    ACTIVE,
    HEARTBEAT,
    SPEEDS,
    Command,
    Dispatch,
    Goal,
    Joints,
    Message,
    Outcome,
    Plan,
    Poses,
    Refusal,
    Request,
    Shutdown,
    Simulated,
    Speed,
    Status,
    Tell,
    Tick,
    Verdict,
)
from blocks_planner.control.monitor.executive import Executive
from blocks_planner.control.monitor.executor_client import STOP, ExecutorClient, GoalFailure
from blocks_planner.control.monitor.manual import CALLS, ManualControl
from blocks_planner.control.settings import Settings
from blocks_planner.domains.robot_domain import Cell
from blocks_planner.errors import InputError
from blocks_planner.execution.memory import Facts
from blocks_planner.execution.statuses import Cause, GoalState

RESTART_GAP = 1000
"""Numbers to skip after a restart, which the monitor before may have used unheard."""
UNATTENDED = (Cause.INTERRUPTED, Cause.NO_JOINT_STATES, Cause.NO_BLOCK_POSES)
"""The causes for which the executor stops the arm, even if the monitor has seen nothing wrong."""
ENDED = (
    GoalState.GOAL_REACHED,
    Cause.GOAL_LOST,
    Cause.INVALID_GOAL,
    Cause.INVALID_PLAN,
    Cause.NO_PLAN,
)
"""A goal with one of these statuses has no work under way that a wrong goal could cut short."""


class Monitor(Machine):
    """With ``starts``, it takes up the goal of the domain's problem unless it is given another."""

    inputs = (Tick, Poses, Joints, Simulated, Goal, Tell, Command, Speed, Plan, Outcome, Shutdown)
    outputs = (Request, Dispatch, Verdict, Status)

    def __init__(self, settings: Settings, starts: bool = False) -> None:
        super().__init__(settings)
        self._starts, self._predicates = starts, self.belief.domain.summary()
        self._resets: int | None = None
        self._link = ExecutorClient(self.belief, self.send)
        self._manual = ManualControl(self._link)
        self._executive: Executive | None = None
        self._procedure: Procedure[None] | None = None
        self._paused: bool | None = None
        """The operator's word. Without one, only a simulated arm may move."""
        self._why_paused = ""
        self._single_step: int | None = None
        """While paused, one motion may start as long as the executive has made this many."""
        self._resting = Status(0, GoalState.IDLE)
        self._refusal: Refusal | None = None
        self._instructed = self._recovered = False
        self._reported = -math.inf
        self.status = self._resting

    @property
    def paused(self) -> bool:
        """Whether motion waits for the operator, as it does at first on a real arm."""
        return not self.belief.simulated if self._paused is None else self._paused

    def _react(self, message: Message) -> None:
        match message:
            case Outcome() if not self._recovered:
                self._recover(message)
            case Goal(text):
                self._instructed = True
                self._manual.interrupt()
                self._consider(text)
            case Tell(text):
                self._tell(text)
            case Simulated(resets=resets) if self.belief.simulated:
                if self._resets is not None and resets > self._resets:
                    self._link.memory.restore(Facts())
                self._resets = resets
            case Command(do):
                self._manual.interrupt()
                self._obey("pause" if do in CALLS else do)
                if do in CALLS:
                    self._manual.start(do)
            case Speed(share) if SPEEDS[0] <= share <= SPEEDS[1]:
                self._link.speed = share
            case Shutdown():
                self._procedure = None
                self._manual.interrupt()
                self._stop()
                return
        before = self._link.outcome
        self._link.hear(message)
        if before is not None and message is self._link.outcome:
            self._note(before, message)
        if not self.belief.catching_up:
            self._manual.procedure = advance(self._manual.procedure)
            if self._manual.procedure is None:
                self._procedure = advance(self._procedure)
        self._report()

    def _note(self, before: Outcome, outcome: Outcome) -> None:
        if outcome.executor != before.executor:
            self._await_operator("the executor has restarted")
        elif outcome.cause in UNATTENDED:
            if (outcome.step_id, outcome.cause) != (before.step_id, before.cause):
                self._await_operator(outcome.reason)

    def _await_operator(self, why: str = "") -> None:
        """A person may reach into a cell that has stopped, so an earlier ``resume`` lapses."""
        self._manual.interrupt(why)
        if not self.settings.auto_resume:
            self._why_paused = self._why_paused or why
            if not self.belief.simulated:
                self._single_step = None
            if self._paused is False:
                self._paused = None

    def _obey(self, command: str) -> None:
        executive = self._executive
        if command == "cancel":
            self._instructed = True
            self._stop()
            if executive is not None and executive.status != GoalState.GOAL_REACHED:
                self._resting = Status(0, GoalState.CANCELLED, goal=executive.text)
                self._executive = self._procedure = None
            elif not self._recovered:
                self._resting = Status(0, GoalState.CANCELLED)
            return
        self._paused, self._why_paused = command != "resume", ""
        self._single_step = None
        if executive is not None and command == "step":
            # A motion that is under way is the one step.
            last = self._link.dispatch
            under_way = self._link.busy() and last is not None and last.order != STOP
            self._single_step = executive.motions - 1 if under_way else executive.motions
        if command == "pause":
            self._stop()
        if executive is None or executive.status == GoalState.GOAL_REACHED:
            return
        if command == "pause":
            again = executive.status in ACTIVE or executive.waiting
        else:
            again = executive.status not in ACTIVE
        if again:
            self._procedure = executive.run()

    def _consider(self, text: str) -> None:
        """Take the goal, unless it is wrong and there is work that it would cut short."""
        running = self._executive
        if running is not None and running.status not in ENDED:
            try:
                self._vet(text, running.chooser.known())
            except GoalFailure as cause:
                self._refusal = Refusal(self._link.number(), text, cause.status, cause.reason)
                return
        self._link.unchecked_start = False
        self._procedure = self._pursue(text).run()

    def _vet(self, text: str, known: set[str]) -> None:
        belief = self.belief
        try:
            goal = belief.domain.read_goal(text, known, strict=True)
        except InputError as error:
            raise GoalFailure(Cause.INVALID_GOAL, str(error)) from None
        if belief.tracker.first is not None:
            if reason := belief.domain.unbuildable(goal, Cell(belief.scene(), belief.workspace)):
                raise GoalFailure(Cause.NO_PLAN, reason)

    def _tell(self, text: str) -> None:
        try:
            if not self.belief.domain.name:
                raise InputError("the built-in domain remembers no facts")
            self._link.memory.tell(text)
            self._refusal = None
        except InputError as error:
            self._refusal = Refusal(self._link.number(), text, Cause.INVALID_FACTS, str(error))

    def _pursue(self, text: str) -> Executive:
        self._stop()
        self._link.goal_id, self._single_step, self._refusal = self._link.number(), None, None
        self._executive = Executive(self._link, text, self._may_move, self._await_operator)
        return self._executive

    def _may_move(self) -> bool:
        executive = self._executive
        if executive is None or self._single_step is None:
            return not self.paused
        # The last step takes in the hand's way clear, without which the goal cannot be confirmed.
        progress = executive.progress
        all_begun = progress.planned and progress.due == len(progress.plan)
        finishing = all_begun and executive.status in ACTIVE and not executive.move
        return self._single_step == executive.motions or finishing or not self.paused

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
            if self._starts and not self._instructed:
                link.unchecked_start = True
                self._procedure = self._pursue(self.belief.domain.first_goal).run()
            return
        link.speed = link.speed or old.speed
        if old.domain == self.belief.domain.name and not link.memory.revisions:
            link.memory.restore(old.facts)
        if self._paused is None:
            self._paused = old.paused
            self._await_operator("the monitor has restarted")
        if not self._instructed:
            if old.goal and (old.status in ACTIVE or old.waiting):
                self._procedure = self._pursue(old.goal).run()
            elif old.status in (GoalState.GOAL_REACHED, Cause.GOAL_LOST):
                self._procedure = self._pursue(old.goal).watch(old.status, old.reason)
            elif old.status != GoalState.PAUSED:
                self._resting = old
            link.goal_id = old.goal_id

    def _report(self) -> None:
        status = self._present_status()
        if status.needs_resume:
            self._single_step = None  # Once that is said, nothing may be left of a step.
        if status != self.status or self.belief.now - self._reported >= HEARTBEAT:
            self._reported = self.belief.now
            # The executor must keep the old monitor's status until this one has read it.
            self.status = replace(status, serial=self._link.number() if self._recovered else 0)
            self.send(self.status)

    def _present_status(self) -> Status:
        executive, link, rest = self._executive, self._link, self._resting
        if executive is None:
            status, reason, goal, waiting = rest.status, rest.reason, rest.goal, False
            counts, towers, move = (0, 0, 0), tuple[tuple[str, ...], ...](), tuple[str, ...]()
        else:
            status, reason, goal = executive.status, executive.reason, executive.text
            progress, waiting, move = executive.progress, executive.waiting, executive.move
            counts = (progress.done, len(progress.plan), max(0, progress.searches - 1))
            towers = executive.chooser.goal.towers if executive.chooser.goal else ()
        stepping = self._single_step is not None and (self._may_move() or not link.braking)
        needs_resume = self.paused and not stepping
        if needs_resume and status in (*ACTIVE, GoalState.IDLE):
            status, reason = GoalState.PAUSED, "; ".join(filter(None, (self._why_paused, reason)))
        at_a_halt = needs_resume or (status not in ACTIVE and not waiting)
        job = (status, reason, goal, link.goal_id, waiting, self._paused, *counts, link.holding)
        blueprint = executive.chooser.seating.blueprint if executive else {}
        task = (
            self.belief.domain.name,
            self._predicates,
            link.memory.facts,
            towers,
            move,
            blueprint,
        )
        return Status(
            self.status.serial,
            *job,
            needs_resume,
            at_a_halt and link.stopped,
            self._refusal,
            *task,
            link.speed,
            self._manual.last,
            self.belief.calibration,
            braking=at_a_halt and link.braking,
        )

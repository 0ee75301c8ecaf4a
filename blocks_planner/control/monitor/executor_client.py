"""The monitor's side of its conversations with the executor and the planner."""

import math
from collections.abc import Callable, Mapping

from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import (
    HEARTBEAT,
    URGENT,
    Dispatch,
    Message,
    Outcome,
    Plan,
    Request,
    SkillCall,
    Verdict,
)
from blocks_planner.control.world_model import WorldModel
from blocks_planner.execution.statuses import Cause, Decision
from blocks_planner.perception.pose import Box
from blocks_planner.planning.pddl.situation import Changes
from blocks_planner.planning.strips import Atom, State

SILENT_EXECUTOR, SILENT_PLANNER, LONGEST_STEP = 5.0, 5.0, 300.0
DISCOVERY = 3.0
"""A monitor that has only just started has yet to find the others."""
STOP = SkillCall("stop", label="stop")


class GoalFailure(Exception):
    """A named failure of the goal. With ``over``, work goes on once that says so."""

    def __init__(self, status: str, reason: str, over: Callable[[], bool] | None = None) -> None:
        super().__init__(reason)
        self.status, self.reason, self.over = status, reason, over


class ExecutorClient:
    """Numbers what is sent, repeats it until it is answered, and drops stale answers."""

    def __init__(self, belief: WorldModel, send: Callable[[Message], None]) -> None:
        self.belief, self.send = belief, send
        self.serial = self.goal_id = self.plan_id = 0
        self.gone: set[str] = set()
        """The blocks that have been looked for in vain."""
        self.lost: set[str] = set()
        """Those that were once seen, and then given up on."""
        self.taken: set[str] = set()
        """Those that the fingers did not find in their hiding place. Someone has taken them."""
        self.outcome: Outcome | None = None
        self.dispatch: Dispatch | None = None
        self._plan: Plan | None = None
        self._heard, self._sent = 0.0, -math.inf
        self._last_motion = 0
        self.memory = belief.domain.memory()
        self.unchecked_start = False
        """Whether the problem's start has yet to be compared with the scene."""
        self.speed: float | None = None
        """The share of the limits that the operator has set."""
        self._awaited: int | None = None

    def expect(self, step_id: int, changes: Changes, by_skill: bool) -> None:
        """A step of the plan has been sent. What a skill does counts only once it is completed."""
        self.memory.expect(changes)
        self._awaited = step_id if by_skill else None

    @property
    def completed(self) -> bool:
        """Whether the executor has done what the last step needs besides its observed effects."""
        return self._awaited is None or (self.outcome and self.outcome.completed) == self._awaited

    def number(self) -> int:
        """The next serial number."""
        self.serial += 1
        return self.serial

    @property
    def holding(self) -> str | None:
        """The block that the executor last said it holds."""
        return self.outcome.holding if self.outcome else None

    @property
    def stopped(self) -> bool:
        """Whether the executor has said that the arm is at rest, and will stay where it is."""
        return self.braking and self.outcome is not None and not self.outcome.moving

    @property
    def braking(self) -> bool:
        """Whether the executor has said that the last motion is over, or that it is braking."""
        outcome = self.outcome
        if outcome is None:
            return False
        stop = self.dispatch is not None and self.dispatch.order == STOP
        if outcome.state == "running":
            return stop and outcome.step_id > self._last_motion
        return outcome.step_id >= self._last_motion or not self.busy()

    def hear(self, message: Message) -> None:
        """Note an answer from the planner or the executor."""
        now, last, dispatch = self.belief.awake, self.outcome, self.dispatch
        if isinstance(message, Plan) and message.plan_id == self.plan_id:
            if self._plan is None or self._plan.status == "searching":
                self._plan = message
        elif isinstance(message, Outcome) and (
            last is None
            or (message.executor, message.count) > (last.executor, last.count)
            # An executor that restarts under a clock that was set back has a lower number.
            or (message.executor != last.executor and now - self._heard > SILENT_EXECUTOR)
        ):
            if last is None and message.state == "running":
                self._last_motion = message.step_id
            self.outcome, self._heard = message, now
            self.serial = max(self.serial, message.serial)
        if self.gone:
            self.gone -= self.belief.tracker.tracks.keys()
            self.taken &= self.gone
        if dispatch and not self._answered(dispatch):
            if now - self._sent >= (URGENT if dispatch.order == STOP else HEARTBEAT):
                self._sent = now
                self.send(dispatch)

    def wait(self) -> Procedure[None]:
        """Wait for one message, so long as the sensors and the executor are being heard."""
        yield
        if self.belief.awake > DISCOVERY and (silence := self._silence()):
            raise GoalFailure(*silence, over=self._heard_again)

    def until(self, condition: Callable[[], object], seconds: float) -> Procedure[bool]:
        """Wait for the condition, and return whether it came in time."""
        deadline = self.belief.awake + seconds
        while not condition():
            if self.belief.awake > deadline:
                return False
            yield from self.wait()
        return True

    def order(
        self,
        order: SkillCall,
        index: int | None = None,
        heights: Mapping[str, int] | None = None,
        reserved: tuple[Box, ...] = (),
    ) -> Dispatch:
        """Send the executor a skill call, which carries out step ``index`` of the plan."""
        executor = self.outcome.executor if self.outcome else 0.0
        ids = self.goal_id, self.plan_id, self.number()
        inherited = self.outcome is not None and self.outcome.step_id == 0 < self._last_motion
        self.dispatch = Dispatch(
            *ids,
            executor=executor,
            order=order,
            index=index,
            heights=heights or {},
            gone=self._gone(),
            reserved=reserved,
            speed=self.speed,
            inherited=inherited,
        )
        self._sent = self.belief.awake
        if order != STOP:
            self._last_motion = self.dispatch.step_id
        self.send(self.dispatch)
        return self.dispatch

    def finish(self, alarm: Callable[[Outcome], str] | None = None) -> Procedure[Outcome]:
        """The outcome of the last order. If ``alarm`` gives a reason meanwhile, stop the arm."""
        dispatch, deadline = self.dispatch, self.belief.awake + LONGEST_STEP
        assert dispatch is not None
        phase = ""
        while True:
            outcome, reason = self.outcome, ""
            if outcome and outcome.step_id == dispatch.step_id:
                if outcome.state != "running":
                    return outcome
                reason = alarm(outcome) if alarm else ""
                if outcome.phase != phase:
                    phase, deadline = outcome.phase, self.belief.awake + LONGEST_STEP
            elif outcome and outcome.executor != dispatch.executor and dispatch.order != STOP:
                reason = "the executor restarted"
            elif outcome and outcome.step_id > dispatch.step_id:
                # No stop in reply, or two monitors would answer each other without end.
                reason = "another monitor gave an order"
                return Outcome(0.0, 0, 0, "failed", cause=Cause.INTERRUPTED, reason=reason)
            if reason:
                yield from self.halt()
                return Outcome(
                    0.0, 0, dispatch.step_id, "failed", cause=Cause.STOPPED, reason=reason
                )
            if self.belief.awake > deadline:
                raise GoalFailure(Cause.EXECUTOR_STUCK, f"'{dispatch.order.label}' never ended")
            yield from self.wait()

    def halt(self) -> Procedure[None]:
        """Bring the arm to rest, and learn what it holds."""
        while self.outcome is None or self._silence():
            yield from self.wait()
        self.order(STOP)
        while (outcome := (yield from self.finish())).state != "done":
            if outcome.cause == Cause.ARM_MOVING:
                raise GoalFailure(outcome.cause, outcome.reason)
            yield from self.until(lambda: False, HEARTBEAT)
            self.order(STOP)

    def busy(self) -> bool:
        """Whether the arm may be moving on this monitor's or an earlier one's orders."""
        running = self.outcome is not None and self.outcome.state == "running"
        return running or (self.dispatch is not None and not self._answered(self.dispatch))

    def search(self, goal: str, learned: tuple[Atom, ...] = ()) -> Procedure[Plan]:
        """Ask the planner for a plan from the present scene, and wait for it."""
        self.plan_id, self._plan = self.number(), None
        request = Request(
            self.goal_id, self.plan_id, goal, self._gone(), self.memory.facts, self.holding, learned
        )
        heard = self.belief.awake
        while True:
            self.send(request)
            yield from self.until(lambda: self._plan and self._plan.status != "searching", 0.5)
            plan, self._plan = self._plan, None
            if plan is not None:
                if plan.status != "searching":
                    return plan
                heard = self.belief.awake
            elif self.belief.awake - heard > SILENT_PLANNER:
                break
        retry = self.belief.now + 1.0
        reason = "the planner does not answer; is planner_node running?"
        raise GoalFailure(Cause.PLANNER_SILENT, reason, lambda: self.belief.now > retry)

    def verdict(
        self, decision: Decision, reason: str, index: int | None, expected: State, observed: State
    ) -> None:
        """Publish a decision, with the atoms that it rests on."""
        ids = self.goal_id, self.plan_id, self.dispatch.step_id if self.dispatch else 0
        atoms = (tuple(sorted(map(str, state))) for state in (expected, observed))
        self.send(Verdict(*ids, decision, reason, index, *atoms))

    def _gone(self) -> tuple[str, ...]:
        return tuple(sorted(self.gone))

    def _answered(self, dispatch: Dispatch) -> bool:
        outcome = self.outcome
        if outcome is None:
            return False
        lapsed = outcome.executor != dispatch.executor and dispatch.order != STOP
        return lapsed or outcome.step_id >= dispatch.step_id

    def _heard_again(self) -> bool:
        """The executor finds a driver by itself. A ``resume`` before it has would only lapse."""
        return not self._silence() and (self.outcome is None or self.outcome.sensing)

    def _silence(self) -> tuple[str, str] | None:
        if self.belief.awake - self._heard > SILENT_EXECUTOR:
            return Cause.EXECUTOR_SILENT, "the executor does not answer; is executor_node running?"
        return self.belief.silence()

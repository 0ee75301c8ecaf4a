"""The executor: takes one call at a time from the monitor, and reports how it goes."""

import math
from dataclasses import replace
from typing import Any

from blocks_planner.control.executor.failure import Failure
from blocks_planner.control.executor.fingers import Fingers
from blocks_planner.control.executor.manipulation import Manipulation
from blocks_planner.control.executor.skills import perform
from blocks_planner.control.executor.trajectory_follower import TrajectoryFollower
from blocks_planner.control.machine import Machine, Procedure, advance
from blocks_planner.control.messages import (
    HEARTBEAT,
    SPEEDS,
    ArmCommand,
    Dispatch,
    GripperCommand,
    Joints,
    Message,
    Outcome,
    Poses,
    Scaling,
    Shutdown,
    Simulated,
    Status,
    Tick,
    TrajectoryFailed,
)
from blocks_planner.control.settings import Settings
from blocks_planner.control.world_model import STALE_POSES
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion.destinations import Destination
from blocks_planner.motion.pick_place import Blocked

SILENT_MONITOR = 1.0
"""Seconds without word from the monitor after which the arm is braked."""
FIRST_LOOK = 0.5
"""Seconds for which blocks must have been at rest to show the table's height before any goal."""
ANY_HAND = ("stop", "act", "home", "open", "drop", "close", "calibrate")
"""The calls that may be made whatever is in the hand."""


class Executor(Machine):
    """``started`` tells this executor from the one before it: pass the time at which it starts."""

    inputs = (
        *(Tick, Poses, Joints, Scaling, Simulated),
        *(Dispatch, Status, Shutdown, TrajectoryFailed),
    )
    outputs = (ArmCommand, GripperCommand, Outcome)

    def __init__(self, settings: Settings, started: float = 0.0) -> None:
        super().__init__(settings)
        self._follower = TrajectoryFollower(self.belief, self.send)
        self._outcome = Outcome(started, 0, 0, "done")
        self._reported = self._heard = -math.inf
        self._procedure: Procedure[None] | None = None
        self._ending = self._stopping = self._inherited = False
        fingers = Fingers(self.belief, self.send)
        self._manipulation = Manipulation(self._follower, fingers, self._report)

    @property
    def braking(self) -> bool:
        """Whether a brake has yet to leave the arm at rest, with nothing more to play."""
        return self._follower.braking

    def _react(self, message: Message) -> None:
        belief, outcome = self.belief, self._outcome
        match message:
            case Dispatch() if message.step_id > outcome.step_id and not self._ending:
                if message.executor == outcome.executor or message.order.do == "stop":
                    self._follower.brake()
                    self._inherited = message.inherited
                    self._heard, self._procedure = belief.awake, self._perform(message)
                    self._stopping = message.order.do == "stop"
                    self._report(step_id=message.step_id, state="running", **_CLEAN)
            case Dispatch() if message.step_id == outcome.step_id:
                self._report()  # The monitor has not heard the answer.
            case Status() if message.serial > (outcome.status.serial if outcome.status else 0):
                self._heard, self._outcome = belief.awake, replace(outcome, status=message)
            case TrajectoryFailed() if self._follower.following:
                if not message.rejected:
                    self._follower.abandon()
                self._fail(Failure(Cause.CONTROLLER_ERROR, message.reason))
            case Shutdown():
                self._ending = True
                self._fail(Failure(Cause.INTERRUPTED, "the executor was shut down"))
        starting = belief.awake < STALE_POSES and belief.silence()
        if self._procedure is not None and not (belief.catching_up or starting):
            try:
                if silence := belief.silence():
                    raise Failure(*silence)
                if belief.awake - self._heard > SILENT_MONITOR:
                    raise Failure(Cause.INTERRUPTED, "the monitor fell silent")
                self._procedure = advance(self._procedure)
            except Failure as failure:
                self._fail(failure)
        elif self._procedure is None and belief.calibration is None:
            if belief.tracker.tracks and belief.tracker.settled(FIRST_LOOK):
                advance(self._manipulation.learn(patient=False))
        self._follower.attend()
        changed = self._outcome.moving != self._moving()
        if changed or belief.now - self._reported >= HEARTBEAT:
            self._report()

    def _moving(self) -> bool:
        """Whether the controller may have a trajectory to play, or will be sent one."""
        order = self._procedure is not None and not self._stopping
        return order or self._inherited or self._follower.braking

    def _report(self, **changes: Any) -> None:
        belief = self.belief
        changes |= {"grip": belief.grip, "sensing": not belief.silence()}
        changes |= {"calibration": belief.calibration, "blind": self._manipulation.blind}
        changes["moving"] = self._moving()
        self._outcome = replace(self._outcome, count=self._outcome.count + 1, **changes)
        self._reported = belief.now
        self.send(self._outcome)

    def _fail(self, failure: Failure) -> None:
        self._follower.brake()
        if self._procedure is not None:
            self._procedure = None
            self._report(
                state="failed",
                cause=failure.cause,
                reason=failure.reason,
                remedy=failure.remedy,
                holding=self._outcome.holding if self._manipulation.hand.block else None,
            )

    def _perform(self, dispatch: Dispatch) -> Procedure[None]:
        call, arm = dispatch.order, self._manipulation
        self.belief.tracker.forget(dispatch.gone)
        if call.do == "act" and call.action[:1] and call.action[0] not in self.belief.domain.skills:
            self._report(state="done", completed=dispatch.step_id)
            return
        if call.do == "stop":
            yield from self._follower.stop_coasting(arm.is_free, self._inherited)
        self._inherited = False
        yield from self._follower.rest(briefly=call.do != "stop")
        yield from self._feel()
        held = arm.hand.block
        if call.do == "stop":
            yield from arm.learn(patient=False)  # The monitor's next look depends on it.
        if dispatch.speed is not None and SPEEDS[0] <= dispatch.speed <= SPEEDS[1]:
            self._follower.chosen_speed = dispatch.speed
        if call.do not in ANY_HAND and held is not None:
            if call.do == "push" or held != call.block:
                raise Failure(Cause.HAND_FULL, f"the hand still holds {held}")
        try:
            yield from self._carry_out(dispatch)
        except Blocked as blocked:
            obstacles = ", ".join(blocked.obstacles[:4]) or "the arm's limits"
            raise Failure(blocked.cause, f"cannot {call.label}; in the way: {obstacles}") from None
        completed = self._outcome.completed if call.do == "stop" else dispatch.step_id
        self._report(state="done", phase="", holding=arm.hand.block, completed=completed)

    def _carry_out(self, dispatch: Dispatch) -> Procedure[None]:
        arm, call = self._manipulation, dispatch.order
        if call.do in ("park", "look"):
            yield from arm.make_way(call)
            yield from self._feel()
        elif call.do == "home":
            yield from arm.go_home()
        elif call.do in ("open", "drop"):
            yield from arm.open(force=call.do == "drop")
        elif call.do == "close":
            yield from arm.hand.close()
        elif call.do == "calibrate":
            yield from arm.calibrate()
        elif call.do == "act" and call.action:
            if arm.hand.block is not None:
                self._report(phase="carry")
            yield from perform(self.belief.domain.skills[call.action[0]], call.action[1:], arm)
        elif call.do == "push" and call.block is not None:
            yield from arm.pusher.clear(call.block)
        elif call.do in ("move", "pick", "lift") and call.block is not None:
            motion = {"move": arm.move, "pick": arm.pick, "lift": arm.lift}[call.do]
            target = None if call.seat else call.target
            to = Destination(
                call.block, target, dispatch.heights, None, call.seat, dispatch.reserved
            )
            yield from motion(to)

    def _feel(self) -> Procedure[None]:
        hand = self._manipulation.hand
        yield from hand.feel()
        if hand.block != self._outcome.holding:
            self._report(holding=hand.block)


_CLEAN: dict[str, Any] = {"phase": "", "cause": "", "reason": "", "remedy": None, "released": None}

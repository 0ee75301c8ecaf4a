"""The action ``achieve_goal``, which monitor_node serves where blocks_planner_msgs is built."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from blocks_planner.control.messages import ACTIVE, UNCONFIRMED, Command, Goal, Message, Status
from blocks_planner.execution.statuses import Cause, GoalState
from blocks_planner.ros.topics import MAX_GOAL

PREEMPTED = "preempted"
CONFIRMATION = 1.0
"""Seconds for which a pause or a cancel waits to hear that the arm is braking."""


def action_type() -> Any:
    """``AchieveGoal``, or None if its package is not there."""
    try:
        return import_module("blocks_planner_msgs.action").AchieveGoal
    except (ImportError, AttributeError):  # In a checkout, its source folder passes for a package.
        return None


@dataclass
class _ActiveGoal:
    """A client's goal that the monitor has taken as ``goal_id``. ``end`` gets its last status."""

    handle: ServerGoalHandle
    goal_id: int
    end: Future
    cancelled: float | None = None
    told: object = None


class GoalAction:
    """An observer of the monitor. A failure that ends by itself leaves the action running."""

    def __init__(
        self, node: Node, action: Any, feed: Callable[[Message], None], status: Callable[[], Status]
    ) -> None:
        self._node, self._action, self._feed, self._status = node, action, feed, status
        self._active: _ActiveGoal | None = None
        self._server = ActionServer(
            node,
            action,
            "achieve_goal",
            self._execute,
            cancel_callback=self._cancel,
            callback_group=ReentrantCallbackGroup(),
        )

    def __call__(self, _: Message | None = None) -> None:
        """Give the client feedback, or its result."""
        active, status = self._active, self._status()
        if active is None:
            return
        if status.goal_id != active.goal_id:
            self._end(Status(0, PREEMPTED, f"another goal has taken its place: {status.goal}"))
        elif active.cancelled is not None and not status.braking:
            if time.monotonic() > active.cancelled + CONFIRMATION:
                self._end(Status(0, Cause.EXECUTOR_SILENT, f"cancelled, but {UNCONFIRMED}"))
        elif status.status not in ACTIVE and not status.waiting:
            self._end(status)
        else:
            self._tell(active, status)

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        last = self._offer(handle)
        if last is None:
            active = _ActiveGoal(
                handle, self._status().goal_id, Future(executor=self._node.executor)
            )
            self._active = active
            self()
            last = await active.end
        if last.status == GoalState.GOAL_REACHED:
            handle.succeed()
        elif last.status == GoalState.CANCELLED and handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return self._action.Result(
            status=str(last.status), reason=last.reason, replans=last.replans
        )

    def _offer(self, handle: ServerGoalHandle) -> Status | None:
        """Hand the goal to the monitor. The answer is why it is not taken, if it is not."""
        text, before = handle.request.goal, self._status().refused
        if handle.is_cancel_requested:
            return Status(0, GoalState.CANCELLED)
        if len(text) > MAX_GOAL:
            return Status(
                0, Cause.INVALID_GOAL, f"longer than the limit of {MAX_GOAL:,} characters"
            )
        self._feed(Goal(text))
        if (refused := self._status().refused) and refused != before:
            return Status(0, refused.status, refused.reason)
        self()
        return None

    def _cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        if self._active is not None and self._active.handle is handle:
            self._active.cancelled = time.monotonic()
            self._feed(Command("cancel"))
        return CancelResponse.ACCEPT

    def _end(self, status: Status) -> None:
        active, self._active = self._active, None
        if active is not None:
            active.end.set_result(status)

    def _tell(self, active: _ActiveGoal, status: Status) -> None:
        fields = {
            "status": str(status.status),
            "reason": status.reason,
            "step": status.step,
            "steps": status.steps,
            "replans": status.replans,
            "holding": status.holding or "",
            "needs_resume": status.needs_resume,
        }
        if fields != active.told:
            active.told = fields
            active.handle.publish_feedback(self._action.Feedback(**fields))

"""monitor_node: takes goals and commands, and tells of the work in the log and in RViz."""

import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, get_args, get_type_hints

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from blocks_planner.control.messages import STOPS, UNCONFIRMED, Command, Message
from blocks_planner.control.monitor import Monitor
from blocks_planner.control.monitor.manual import CALLS
from blocks_planner.control.narration import Narrator
from blocks_planner.execution.statuses import Cause
from blocks_planner.ros.goal_action import CONFIRMATION, GoalAction, action_type
from blocks_planner.ros.health import Problem
from blocks_planner.ros.interlock import require_alone
from blocks_planner.ros.machines import MachineAdapter, settings_of
from blocks_planner.ros.markers import Markers
from blocks_planner.ros.parameters import bounded, parameter
from blocks_planner.ros.terminal import printable

COMMANDS = get_args(get_type_hints(Command)["do"])


class MonitorAdapter(MachineAdapter):
    """The monitor's topics, services and log."""

    def __init__(self, node: Node, monitor: Monitor) -> None:
        super().__init__(node, monitor)
        self._monitor, self._narrator = monitor, Narrator()
        self._awaited: deque[tuple[float, Future]] = deque()
        self._motions: dict[int, Future] = {}
        waiting = ReentrantCallbackGroup()  # The node goes on while a service awaits its answer.
        for do in COMMANDS:
            node.create_service(Trigger, do, self._service(do), callback_group=waiting)
        self.observers += [self._confirm, self._narrate, Markers(self, self.belief)]
        self.health.checks.append(self._findings)
        self.health.notes = self._cell
        if action := action_type():
            self.observers.append(GoalAction(node, action, self.feed, lambda: monitor.status))

    def _service(self, do: Any) -> Callable[[Any, Any], Awaitable[Trigger.Response]]:
        async def obey(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            self.feed(Command(do))
            if do in CALLS:
                response.message = await self._end_of_motion()
                response.success = not response.message
                return response
            response.success = do not in STOPS or await self._confirmation()
            response.message = self._monitor.status.status
            if not response.success:
                response.message += f", but {UNCONFIRMED}"
            return response

        return obey

    def _confirmation(self) -> Future:
        """Will say whether the executor has confirmed in time that the arm is braking."""
        future = Future(executor=self.node.executor)
        self._awaited.append((time.monotonic() + CONFIRMATION, future))
        self._confirm()
        return future

    def _end_of_motion(self) -> Future:
        """Will say why the operator's latest motion has failed, or nothing once it is done."""
        future, manual = Future(executor=self.node.executor), self._monitor.status.manual
        self._motions[manual.serial if manual else 0] = future
        self._confirm()
        return future

    def _confirm(self, _: Message | None = None) -> None:
        braking, manual = self._monitor.status.braking, self._monitor.status.manual
        for serial in list(self._motions):
            if manual is None or manual.serial != serial:
                self._motions.pop(serial).set_result("it was interrupted")
            elif manual.state != "running":
                self._motions.pop(serial).set_result(manual.reason)
        while self._awaited and (braking or time.monotonic() > self._awaited[0][0]):
            self._awaited.popleft()[1].set_result(braking)

    def _narrate(self, message: Message) -> None:
        for topic, text, tone in self._narrator.lines(message):
            line = printable(f"{topic:<9} {text}")
            # rclpy ties a severity to each line of code that logs.
            if tone in ("warning", "bad"):
                self.node.get_logger().warning(line)
            else:
                self.node.get_logger().info(line)

    def _cell(self) -> dict[str, str]:
        calibration = self.belief.calibration
        return {"cell": calibration.describe()} if calibration else {}

    def _findings(self) -> Iterable[Problem]:
        belief, status = self.belief, self._monitor.status
        wrong = [f"the pose of {name} is not a pose" for name in belief.tracker.invalid]
        wrong += dict.fromkeys(belief.scene(status.holding).implausible.values())
        if wrong:
            yield Problem("blocks", "; ".join(wrong))
        if status.refused and status.refused.status == Cause.INVALID_FACTS:
            yield Problem("facts", f"ignored {status.refused.goal[:100]}: {status.refused.reason}")
        if status.failed:
            yield Problem(status.status, status.reason, error=True)


def build(node: Node) -> MonitorAdapter:
    """The monitor, set up from the node's parameters."""
    attempts = bounded(node, "attempts", 8, 1000, "failures in a row with one block")
    fenced = parameter(node, "auto_resume", False, "go on by itself after a failure")
    settings = settings_of(node)._replace(attempts=attempts, auto_resume=fenced)
    # A simulator sends its scenario's goal by itself.
    monitor = Monitor(settings, starts=bool(settings.domain) and not settings.trust_simulator)
    require_alone(node, "monitor")
    return MonitorAdapter(node, monitor)

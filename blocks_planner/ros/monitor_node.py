"""monitor_node: takes goals and commands, and tells of the work in the log and in RViz."""

from collections.abc import Iterable
from functools import partial
from typing import Any, get_args, get_type_hints

from rclpy.node import Node
from std_srvs.srv import Trigger

from blocks_planner.control.messages import Command, Message
from blocks_planner.control.monitor import Monitor
from blocks_planner.control.narration import Narrator
from blocks_planner.ros.health import Problem
from blocks_planner.ros.machines import MachineAdapter, settings_of
from blocks_planner.ros.markers import Markers
from blocks_planner.ros.parameters import bounded
from blocks_planner.ros.rivals import require_alone
from blocks_planner.ros.terminal import printable

COMMANDS = get_args(get_type_hints(Command)["do"])


class MonitorAdapter(MachineAdapter):
    def __init__(self, node: Node, monitor: Monitor) -> None:
        super().__init__(node, monitor)
        self._monitor, self._narrator = monitor, Narrator()
        for do in COMMANDS:
            node.create_service(Trigger, do, partial(self._obey, do))
        self.observers += [self._narrate, Markers(self, self.senses)]
        self.health.checks.append(self._findings)

    def _obey(self, do: Any, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.feed(Command(do))
        response.success, response.message = True, self._monitor.status.status
        return response

    def _narrate(self, message: Message) -> None:
        for topic, text, tone in self._narrator.lines(message):
            line = printable(f"{topic:<10}{text}")
            # rclpy ties a severity to each line of code that logs.
            if tone in ("warning", "bad"):
                self.node.get_logger().warning(line)
            else:
                self.node.get_logger().info(line)

    def _findings(self) -> Iterable[Problem]:
        senses, status = self.senses, self._monitor.status
        wrong = [f"the pose of {name} is not a pose" for name in senses.tracker.invalid]
        wrong += dict.fromkeys(senses.scene(status.holding).implausible.values())
        if wrong:
            yield Problem("blocks", "; ".join(wrong))
        if status.failed:
            yield Problem(status.status, status.reason, error=True)


def build(node: Node) -> MonitorAdapter:
    attempts = bounded(node, "attempts", 8, 1000, "failures in a row with one block")
    monitor = Monitor(settings_of(node)._replace(attempts=attempts))
    require_alone(node, "monitor")
    return MonitorAdapter(node, monitor)

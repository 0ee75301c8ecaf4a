"""The operator's side of a running system: its status, its goal and its services."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_srvs.srv import Trigger

from blocks_planner.control.messages import Goal, Message, Refusal, Speed, Status
from blocks_planner.errors import InputError
from blocks_planner.ros.executables import MACHINES, NODES
from blocks_planner.ros.health import HARDWARE, PERIOD, REPORTS
from blocks_planner.ros.process import in_namespace, signals, started
from blocks_planner.ros.topics import LATCHED, LATCHED_HEARD, RELIABLE, standard_topics

PATIENCE = 5.0
"""Seconds to wait for the monitor to show, or to answer."""


class NoAnswer(Exception):
    """The monitor is not there, or the executor has not confirmed a stop."""


class Operator:
    """``observers`` see each message of the kinds that are followed. The status always is."""

    def __init__(self, node: Node) -> None:
        self.node, self._topics = node, standard_topics()
        self.observers: list[Callable[[Message], None]] = []
        self._reports: dict[str, list[str]] = {}
        self._heard = time.monotonic()
        self._status: Status | None = None
        self._goals: Publisher | None = None
        self.follow(Status)
        node.create_subscription(DiagnosticArray, REPORTS, self._diagnose, RELIABLE)

    @property
    def status(self) -> Status:
        """The monitor's latest. It waits for the first, and raises ``NoAnswer`` without one."""
        self._require(lambda: self._status)
        assert self._status is not None
        return self._status

    def follow(self, *kinds: type[Message]) -> None:
        """Also subscribe to the topics of these kinds of message."""
        for kind in kinds:
            topic = self._topics[kind]
            # A plan can be sent before the planner has discovered this node.
            qos = LATCHED_HEARD if topic.sent is LATCHED else topic.heard
            self.node.create_subscription(topic.type, topic.name, partial(self._hear, kind), qos)

    def await_publishers(self) -> None:
        """Give each topic that is followed a moment to connect, or its first message is lost."""
        names = [subscription.topic_name for subscription in self.node.subscriptions]
        self.until(lambda: all(map(self.node.count_publishers, names)), 1.0)

    def until(self, condition: Callable[[], object], seconds: float = PATIENCE) -> bool:
        """Spin until ``condition`` holds. False if ``seconds`` of wall time pass first."""
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                return False
            rclpy.spin_once(self.node, timeout_sec=0.02)
        return True

    def diagnose(self) -> None:
        """Wait for a report from the three machines, and from the package's other nodes that run.

        Each reports at its own moment of the period, and may have been discovered only just now.
        """

        def awaited() -> set[str]:
            own, ends = self.node.get_namespace(), self.node.get_publishers_info_by_topic(REPORTS)
            running = {end.node_name for end in ends if end.node_namespace == own} & NODES.keys()
            return (running | set(MACHINES)) - self._reports.keys()

        self.until(lambda: not awaited(), 2.5 * PERIOD)

    def problems(self) -> list[str]:
        """What the nodes have last reported, each thing once."""
        return list(dict.fromkeys(text for texts in self._reports.values() for text in texts))

    def require_monitor(self) -> None:
        """Raise ``NoAnswer`` if it has been silent for longer than a restart takes."""
        if time.monotonic() - self._heard > 3 * PATIENCE:
            raise self._silence()

    def send_goal(self, text: str) -> Status:
        """The first status that shows the goal, or else its refusal as a status."""
        topic = self._topics[Goal]
        self._goals = self._goals or self.node.create_publisher(topic.type, topic.name, topic.sent)
        before, data = self.status, topic.write(Goal(text))
        topic.read(data, 0.0)

        def refusal() -> Refusal | None:
            last = self.status.refused
            return last if last and last != before.refused and last.goal == text else None

        def shown() -> object:
            return refusal() or (self.status.goal == text and self.status.goal_id != before.goal_id)

        self._require(self._goals.get_subscription_count)
        # A volatile subscriber that has not yet discovered this node misses the first.
        for seconds in (1.0, PATIENCE):
            self._goals.publish(data)
            if self.until(shown, seconds):
                if refused := refusal():
                    return Status(0, refused.status, refused.reason, text, refused=refused)
                return self.status
        raise self._silence()

    def command(self, do: str) -> Status:
        """Call the monitor's service ``do``, and return the status that follows."""
        client = self.node.create_client(Trigger, do)
        try:
            self._require(client.service_is_ready)
            reply = client.call_async(Trigger.Request())
            self._require(reply.done)
        finally:
            self.node.destroy_client(client)
        answer = reply.result()
        if not answer.success:
            raise NoAnswer(answer.message)
        self.until(lambda: self.status.status == answer.message, 0.5)
        return self.status

    def move(self, do: str) -> str:
        """Have the operator's motion ``do`` made. The answer is why it has failed, if it has.

        Ctrl-C stops the arm, and so does a terminal that is closed.
        """
        client = self.node.create_client(Trigger, do)
        self._require(client.service_is_ready)
        with signals() as caught:
            reply = client.call_async(Trigger.Request())
            while not self.until(lambda: caught or reply.done()):
                self.require_monitor()
            if caught:
                self.command("pause")
                raise KeyboardInterrupt
        self.until(lambda: self.status.manual and self.status.manual.state != "running", 0.5)
        return "" if reply.result().success else str(reply.result().message)

    def set_speed(self, share: float) -> Status:
        """The first status that shows ``share``."""
        topic = self._topics[Speed]
        publisher = self.node.create_publisher(topic.type, topic.name, topic.sent)
        self._require(publisher.get_subscription_count)
        for seconds in (1.0, PATIENCE):
            publisher.publish(topic.write(Speed(share)))
            if self.until(lambda: self.status.speed == share, seconds):
                return self.status
        raise self._silence()

    def _require(self, condition: Callable[[], object]) -> None:
        if not self.until(condition):
            raise self._silence()

    def _silence(self) -> NoAnswer:
        node, domain = self.node, os.environ.get("ROS_DOMAIN_ID") or "0"
        own = node.get_namespace()
        if problems := self._reports.get("monitor_node"):
            if time.monotonic() - self._heard < 2 * PERIOD:
                return NoAnswer(f"monitor_node is not ready: {'; '.join(problems)}")
        others = {ns for name, ns in node.get_node_names_and_namespaces() if name == "monitor_node"}
        hints = " or ".join(f"--namespace {namespace}" for namespace in sorted(others - {own}))
        advice = f"try {hints}" if hints else "is a launch file running?"
        return NoAnswer(f"no monitor_node answers in {own} on ROS_DOMAIN_ID {domain}; {advice}")

    def _hear(self, kind: type[Message], data: Any) -> None:
        with suppress(InputError):  # The nodes report what is malformed.
            message = self._topics[kind].read(data, 0.0)
            if isinstance(message, Status):
                self._status, self._heard = message, time.monotonic()
            for observer in self.observers:
                observer(message)

    def _diagnose(self, array: DiagnosticArray) -> None:
        for status in array.status:
            namespace, _, name = status.name.rpartition("/")
            ours = status.hardware_id == HARDWARE and ":" not in name
            if ours and (namespace or "/") == self.node.get_namespace():
                self._reports[name] = [f"{pair.key}: {pair.value}" for pair in status.values]
                if name == "monitor_node":
                    self._heard = time.monotonic()


@contextmanager
def connected(namespace: str = "") -> Iterator[Operator]:
    """An operator on a hidden node in ``namespace``, which ends with the ``with`` block."""
    with started(f"_operator_{os.getpid()}", in_namespace(namespace), local=False) as node:
        yield Operator(node)

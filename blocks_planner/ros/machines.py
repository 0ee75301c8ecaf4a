"""What planner_node, monitor_node and executor_node share."""

import time
from collections.abc import Iterable
from typing import Any

import scipy.optimize  # noqa: F401  The machines load it on first use, which would stall a node.
from rclpy.node import Node

from blocks_planner.control.machine import Machine
from blocks_planner.control.messages import (
    ArmCommand,
    Command,
    Dispatch,
    Goal,
    GripperCommand,
    JointCommand,
    Joints,
    Message,
    Outcome,
    Request,
    Simulated,
    Status,
    Tell,
)
from blocks_planner.control.settings import SCHEDULING, STIFFNESS, Settings, strategy
from blocks_planner.episode.calibration_file import stored_calibration
from blocks_planner.ros.adapter import Adapter
from blocks_planner.ros.drivers.description import arm_of
from blocks_planner.ros.health import Problem
from blocks_planner.ros.interlock import Interlock
from blocks_planner.ros.parameters import arm_name, bounded, parameter, trusts_simulator
from blocks_planner.ros.task import domain_of, facts_of

WORK = (Goal, Tell, Command, Request, Dispatch)
DOZE_AFTER = 1.5
"""Seconds without work, or word of any, after which a node dozes."""


def settings_of(node: Node) -> Settings:
    """What all three machines must agree on."""
    arm, real = arm_of(node), not trusts_simulator(node)
    return Settings(
        arm,
        strategy=strategy(parameter(node, "monitor", "planex", "planex, full or none").lower()),
        speed=bounded(node, "speed", 0.25, 1, "the share of a real arm's limits to use"),
        trust_simulator=not real,
        domain=domain_of(node),
        facts=facts_of(node),
        scheduling=SCHEDULING,
        stiffness=bounded(node, "stiffness", STIFFNESS, 1e6, "N/m of the hand against the table"),
        calibration=stored_calibration(arm_name(node), arm) if real else None,
    )


class MachineAdapter(Adapter):
    """Also reports what the machine senses, and keeps a simulation away from any real arm.

    An announcement counts only while the simulator alone has the arm's topics. After one, the node
    belongs to a simulation for life, and sends no trajectory while a rival is there. With the
    parameter ``simulation`` it sends nothing at all before one.
    """

    def __init__(self, node: Node, machine: Machine) -> None:
        super().__init__(node, machine)
        self.belief = machine.belief
        commands = [self.topics[kind].name for kind in (ArmCommand, GripperCommand)]
        self._interlock = Interlock(node, commands)
        self._awaits = parameter(node, "simulation", False, "stay silent until sim_node announces")
        self._announced, self.health.hushed = False, self._awaits
        self._busy_at = 0.0
        self.health.checks.append(self._problems)
        self.observers.append(self._pace)

    def receive(self, kind: type[Message], data: Any) -> None:
        """Take in a ROS message, keeping a simulation's joint states and a real arm's apart."""
        if kind is Joints:
            self._interlock.hear(data)
            if self._interlock.stray(data) and not self._announced:
                return
        super().receive(kind, data)

    def feed(self, message: Message, now: float | None = None) -> None:
        """Hand a message to the machine, and publish its answers."""
        if isinstance(message, (Request, Dispatch)) and self._awaits and not self._announced:
            return  # Work begun now would be lost in ``emit``. The monitor asks again.
        if isinstance(message, (*WORK, Simulated)):
            self.inbox.catch_up()
            now = None
        if isinstance(message, Simulated) and self.belief.settings.trust_simulator:
            if message.arm != (own := self.belief.arm.name):
                text = f"the simulated arm is '{message.arm}', but the parameter arm is '{own}'"
                self.health.complain(self.topics[Simulated].name, text)
            elif Joints in self.party.inputs and (
                not self._interlock.sources() or self._interlock.rival()
            ):
                return
            else:
                self._announced, self.health.hushed = True, False
        super().feed(message, now)

    def emit(self, messages: Iterable[Message]) -> None:
        """Publish the messages, unless the simulator is still awaited."""
        if self._announced or not self._awaits:
            super().emit(messages)

    def publish(self, message: Message) -> None:
        """Publish a message, but never a simulation's trajectory to a real arm."""
        if isinstance(message, JointCommand) and self._announced:
            if rival := self._interlock.rival():
                text = f"withheld a simulation's trajectory, because {rival}"
                self.health.complain(self.topics[type(message)].name, text)
                return
        super().publish(message)

    def _pace(self, message: Message) -> None:
        match message:
            case Status(status="planning" | "executing") | Outcome(state="running"):
                self._busy_at = time.monotonic()
            case _ if isinstance(message, WORK):
                self._busy_at = time.monotonic()
        self.inbox.doze(time.monotonic() - self._busy_at > DOZE_AFTER)

    def _problems(self) -> Iterable[Problem]:
        self.inbox.catch_up()
        belief = self.belief
        if Joints in self.party.inputs and (silence := belief.silence()):
            yield Problem(silence[0].removeprefix("no_"), silence[1], error=True)

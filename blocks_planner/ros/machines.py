"""planner_node, monitor_node and executor_node: one state machine each, on an adapter."""

import time
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from typing import Any, get_args, get_type_hints

from rclpy.node import Node
from std_srvs.srv import Trigger

from blocks_planner.blocks.room import Room
from blocks_planner.control.executor import Executor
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
)
from blocks_planner.control.monitor import Monitor
from blocks_planner.control.narration import Narrator
from blocks_planner.control.planner import Planner
from blocks_planner.control.settings import Settings, Solver, solver, strategy
from blocks_planner.planning.result import Limits, Result
from blocks_planner.planning.strips import State
from blocks_planner.ros.adapter import Adapter
from blocks_planner.ros.drivers.description import arm_of
from blocks_planner.ros.health import Problem
from blocks_planner.ros.markers import Markers
from blocks_planner.ros.parameters import bounded, parameter, trusts_simulator
from blocks_planner.ros.rivals import Rivals, require_alone
from blocks_planner.ros.terminal import printable

COMMANDS = get_args(get_type_hints(Command)["do"])
WORK = (Goal, Command, Request, Dispatch)
DOZE_AFTER = 1.5


def settings_of(node: Node) -> Settings:
    """What all three machines must agree on."""
    return Settings(
        arm_of(node),
        strategy=strategy(parameter(node, "monitor", "planex", "planex, full or none").lower()),
        speed=bounded(node, "speed", 0.25, 1, "the share of a real arm's limits to use"),
        trust_simulator=trusts_simulator(node),
    )


class MachineAdapter(Adapter):
    """Also reports what the machine senses, and keeps a simulation away from any real arm.

    An announcement counts only while the simulator alone has the arm's topics. After one, the node
    belongs to a simulation for life, and sends no trajectory while a rival is there. With the
    parameter ``simulation`` it sends nothing at all before one.
    """

    def __init__(self, node: Node, machine: Machine) -> None:
        super().__init__(node, machine)
        self.senses = machine.senses
        commands = [self.topics[kind].name for kind in (ArmCommand, GripperCommand)]
        self._rivals = Rivals(node, commands)
        self._awaits = parameter(node, "simulation", False, "stay silent until sim_node announces")
        self._announced = False
        self._busy_at = 0.0
        self.health.checks.append(self._problems)
        self.observers.append(self._pace)

    def receive(self, kind: type[Message], data: Any) -> None:
        if kind is Joints:
            self._rivals.hear(data)
            if self._rivals.stray(data) and not self._announced:
                return
        super().receive(kind, data)

    def feed(self, message: Message, now: float | None = None) -> None:
        if isinstance(message, (*WORK, Simulated)):
            self.inbox.catch_up()
            now = None
        if isinstance(message, Simulated) and self.senses.settings.trust_simulator:
            if message.arm != (own := self.senses.arm.name):
                text = f"the simulated arm is '{message.arm}', but the parameter arm is '{own}'"
                self.health.complain(self.topics[Simulated].name, text)
            elif Joints in self.party.inputs and (
                not self._rivals.sources() or self._rivals.rival()
            ):
                return
            else:
                self._announced = True
        super().feed(message, now)

    def emit(self, messages: Iterable[Message]) -> None:
        if self._announced or not self._awaits:
            super().emit(messages)

    def publish(self, message: Message) -> None:
        if isinstance(message, JointCommand) and self._announced:
            if rival := self._rivals.rival():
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
        senses = self.senses
        if Joints in self.party.inputs and (silence := senses.silence()):
            yield Problem(silence[0].removeprefix("no_"), silence[1], error=True)
        if isinstance(self.party, Monitor):
            wrong = [f"the pose of {name} is not a pose" for name in senses.tracker.invalid]
            wrong += dict.fromkeys(senses.scene(self.party.status.holding).implausible.values())
            if wrong:
                yield Problem("blocks", "; ".join(wrong))
            if (status := self.party.status).failed:
                yield Problem(status.status, status.reason, error=True)


def planner(node: Node) -> Adapter:
    name = parameter(node, "planner", "auto", "as for blocks-planner plan").lower()
    heuristic = parameter(node, "heuristic", "", "as for blocks-planner plan").lower()
    drop = parameter(node, "expected_drop", 0.2, "the chance of a drop, for the planner mdp")
    plan = parameter(node, "plan", "", "a plan file to start with")
    settings = settings_of(node)._replace(
        solver=partial(_solve, solver(name, heuristic or None, drop, plan)),
        time_limit=bounded(node, "time_limit", 30.0, 1e6, "seconds for each search"),
    )
    import_module("blocks_planner.blocks.hitting")  # A hard goal would wait for SciPy.
    return MachineAdapter(node, Planner(settings))


def monitor(node: Node) -> Adapter:
    attempts = bounded(node, "attempts", 8, 1000, "failures in a row with one block")
    machine = Monitor(settings_of(node)._replace(attempts=attempts))
    require_alone(node, Status)
    adapter = MachineAdapter(node, machine)

    def obey(do: Any, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        adapter.feed(Command(do))
        response.success, response.message = True, machine.status.status
        return response

    for do in COMMANDS:
        node.create_service(Trigger, do, partial(obey, do))
    adapter.observers += [partial(_narrate, node, Narrator()), Markers(adapter, machine.senses)]
    return adapter


def executor(node: Node) -> Adapter:
    machine = Executor(settings_of(node), started=time.time())
    require_alone(node, Outcome)
    return MachineAdapter(node, machine)


def _solve(solve: Solver, state: State, goal: State, limits: Limits, room: Room) -> Result:
    """Whatever goes wrong on the worker thread, the monitor gets an answer."""
    try:
        return solve(state, goal, limits, room)
    except Exception as error:
        return Result(
            "unsolvable", "", reason=f"the planner failed: {str(error) or type(error).__name__}"
        )


def _narrate(node: Node, narrator: Narrator, message: Message) -> None:
    for topic, text, tone in narrator.lines(message):
        line = printable(f"{topic:<10}{text}")
        # rclpy ties a severity to each line of code that logs.
        if tone in ("warning", "bad"):
            node.get_logger().warning(line)
        else:
            node.get_logger().info(line)

"""sim_node: the simulator as a robot on ROS topics, with its clock and its scenario's goal."""

import os
import sys
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from blocks_planner.control.messages import (
    ACTIVE,
    ArmCommand,
    Goal,
    GripperCommand,
    Joints,
    Message,
    Poses,
    Status,
    Tick,
)
from blocks_planner.domains.blocks import BlocksDomain
from blocks_planner.domains.robot_domain import RobotDomain
from blocks_planner.episode.camera import perception_of
from blocks_planner.episode.report import Journal, Report, is_over, report
from blocks_planner.episode.runner import stage_of
from blocks_planner.episode.scenario import Scenario
from blocks_planner.errors import InputError
from blocks_planner.ros.adapter import Adapter
from blocks_planner.ros.conversions import to_joint_state, to_time
from blocks_planner.ros.drivers.description import arm_of
from blocks_planner.ros.health import Problem, every
from blocks_planner.ros.images import FRAME_GAP, ImagePublisher
from blocks_planner.ros.interlock import Interlock, signature
from blocks_planner.ros.parameters import parameter, world_frame
from blocks_planner.ros.task import domain_of, scenario_of
from blocks_planner.ros.terminal import printable
from blocks_planner.ros.topics import RELIABLE, Topics, json_topic, standard_topics
from blocks_planner.sim.faults import LOCK_STEP_ONLY
from blocks_planner.sim.simulator import PERIOD, Meddle, Refused, Simulator

MEDDLE: Topics = {
    Meddle: json_topic("sim/meddle", Meddle),
    Refused: json_topic("sim/refused", Refused),
}
FASTEST = 100
LISTEN, LOOK = 1.0, 0.2
"""Seconds in which to discover a real arm before anything is published, and between later looks."""
REPEAT, PATIENCE = 1.0, 10.0
"""Seconds between offers of the goal, and for which the first waits for an executor."""
Kinds = tuple[type[Message], ...]
ADVICE = "give the simulation a namespace or a ROS_DOMAIN_ID of its own"


class Staged:
    """The simulator, and the goal that is offered until the status shows a newer one."""

    def __init__(self, simulator: Simulator, goal: str, watched: Kinds = ()) -> None:
        self.simulator, self.goal = simulator, goal
        self.inputs = (*simulator.inputs, Status, *watched)
        self.outputs = (*simulator.outputs, Goal)
        self.status: Status | None = None
        self.offering = True
        self.blind = Poses in watched
        """Whether poses are to come from another node, and none has yet."""

    def handle(self, message: Message) -> list[Message]:
        """Follow the monitor's status, and pass all else to the simulator."""
        if isinstance(message, Status):
            self._hear(message)
            return []
        self.blind &= not isinstance(message, Poses)
        self.offering |= message == Meddle("reset")
        return self.simulator.handle(message)

    @property
    def over(self) -> bool:
        """Whether the scenario's goal has been taken up and has ended."""
        status = self.status
        if self.offering or status is None:
            return False
        return is_over(status, self.simulator.disturbances.expected or "silent" in status.status)

    def _hear(self, status: Status) -> None:
        before, self.status = self.status, status
        if before is None:
            taken = status.goal == self.goal and status.status in ACTIVE
            self.offering &= not taken and status.status != "cancelled"
        elif status.goal and status.goal_id != before.goal_id:
            self.offering = False


class SimAdapter(Adapter):
    """``speed`` is simulated seconds a second. The simulator stands still while it has a rival."""

    def __init__(
        self,
        node: Node,
        simulator: Simulator,
        scenario: Scenario,
        speed: float,
        topics: Topics | None = None,
        watched: Kinds = (),
    ) -> None:
        self.simulator, self.scenario, self._speed = simulator, scenario, speed
        self.staged = Staged(simulator, scenario.goal_text, watched)
        self._signature, self._began = signature(), time.monotonic()
        self._own_time = node.get_parameter("use_sim_time").value
        joints = standard_topics(world_frame(node))[Joints]
        signed = joints._replace(write=partial(to_joint_state, source=self._signature))
        super().__init__(node, self.staged, {Joints: signed, **MEDDLE, **(topics or {})})
        self._interlock = Interlock(
            node, [self.topics[k].name for k in (ArmCommand, GripperCommand)]
        )
        self._rival, self._ear = "", None
        self._due = time.monotonic() + LISTEN
        self._offered = self._looked = 0.0
        self._told: set[str] = set()
        self._clock_out = node.create_publisher(Clock, "/clock", RELIABLE)
        places = dict(simulator.arm.places)
        self._domain: RobotDomain = domain_of(node) or BlocksDomain(places, scenario.facts)
        self._journal = Journal()
        self.observers.append(self._journal.hear)
        self.health.checks = [self._problems]
        for do in ("drop", "reset"):
            node.create_service(Trigger, f"sim/{do}", partial(self._meddle, do))
        self._timer = every(node, PERIOD, self._run)
        if reason := self._set_speed(speed):
            raise InputError(reason)
        node.add_on_set_parameters_callback(self._on_parameters)

    def now(self) -> float:
        """The simulator's time if it keeps the clock, or else the node's."""
        return self.simulator.time if self._own_time else super().now()

    def report(self) -> Report:
        """How the episode has gone so far."""
        return report(
            self.simulator, self.staged.status or Status(0, "idle"), self._domain, self._journal
        )

    def emit(self, messages: Iterable[Message]) -> None:
        """Publish the simulator's messages, and its ticks as the clock."""
        for message in messages:
            if isinstance(message, Tick):
                self._clock_out.publish(Clock(clock=to_time(message.time)))
            elif isinstance(message, Refused):
                self.health.complain("simulator", message.reason)
            elif hasattr(message, "stamp") and not self._own_time:
                message = replace(message, stamp=self.now())  # type: ignore[call-arg]
            super().emit([message])

    def _set_speed(self, speed: object) -> str:
        """Why that cannot be the speed, or nothing."""
        if not isinstance(speed, int | float) or not 0 < speed <= FASTEST:
            return f"the parameter speed must be above 0 and at most {FASTEST}, not {speed}"
        if speed != 1 and not self._own_time:
            return "a speed other than 1 needs use_sim_time:=true, for all four nodes"
        self._speed = speed
        self._timer.timer_period_ns = int(1e9 * min(max(PERIOD / speed, 0.002), 0.1))
        return ""

    def _on_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        reason = "".join(self._set_speed(p.value) for p in changes if p.name == "speed")
        return SetParametersResult(successful=not reason, reason=reason)

    def _meddle(self, do: Any, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        refusals = [m.reason for m in self.staged.handle(Meddle(do)) if isinstance(m, Refused)]
        response.success, response.message = not refusals, "; ".join(refusals)
        return response

    def _run(self) -> None:
        now, simulator = time.monotonic(), self.simulator
        if now - self._looked > LOOK:
            self._looked = now
            self._look_around()
            self._tell_incidents()
            if simulator.periods > 2 and not self._rival:
                self._offer(now)
        # Lost time is not made up for, lest the other nodes be swamped.
        self._due = max(self._due, now - 0.02)
        while not self._rival and self._due <= now + PERIOD / self._speed / 2:
            self._due += PERIOD / self._speed
            self.emit(simulator.advance())

    def _tell_incidents(self) -> None:
        incidents = self.simulator.judge.incidents()
        for incident in incidents:
            if incident not in self._told:
                self.node.get_logger().warning(printable(incident))
        self._told = set(incidents)

    def _offer(self, now: float) -> None:
        """Nodes that are starting up need not wait for the next regular announcement."""
        if self.staged.offering:
            self.emit([self.simulator.announcement()])
            if now - self._offered > REPEAT and self._audience():
                self._offered = now
                self.emit([Goal(self.staged.goal)])

    def _audience(self) -> bool:
        """Whether the goal would be heard. A monitor numbers its status once it has an executor."""
        node, status = self.node, self.staged.status
        monitors = node.count_publishers(node.resolve_topic_name(self.topics[Status].name))
        starting = self.staged.blind or (monitors and not (status and status.serial))
        if starting and time.monotonic() - self._began < PATIENCE:
            return False
        return bool(self.publishers[Goal].get_subscription_count())

    def _look_around(self) -> None:
        """Listening to its own joint states would cost the simulator time, so it seldom does."""
        node, topic = self.node, self.topics[Joints]
        crowded = node.count_publishers(node.resolve_topic_name(topic.name)) > 1
        if crowded and self._ear is None:
            self._ear = node.create_subscription(
                topic.type, topic.name, self._interlock.hear, topic.heard
            )
            if not self.simulator.periods:
                self._due = max(self._due, time.monotonic() + LISTEN / 2)
        self._rival = self._interlock.rival(self._signature)
        if self._rival and not self.simulator.periods:
            raise InputError(f"the simulator will not start, because {self._rival}; {ADVICE}")

    def _problems(self) -> Iterable[Problem]:
        if self._rival:
            yield Problem("simulator", f"stopped, because {self._rival}; {ADVICE}", error=True)


def build(node: Node, watched: Kinds = ()) -> SimAdapter:
    """The adapter's observers also see the kinds of message that are ``watched``."""
    if (scenario := scenario_of(node, "sussman")) is None:
        raise InputError("the parameter scenario is empty")
    if given := [name for name in scenario.faults.given() if name in LOCK_STEP_ONLY]:
        raise InputError(f"over ROS, messages have their own timing: leave out {', '.join(given)}")
    arm, gui = arm_of(node), parameter(node, "gui", False, "show PyBullet's window")
    speed = parameter(node, "speed", 1.0, "simulated seconds a second", fixed=False)
    if gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError("gui:=true needs a display, and DISPLAY is not set")
    seed = parameter(node, "seed", 0, "of the layout and the faults")
    perception = parameter(node, "perception", "poses", "poses, or camera for images").lower()
    sensor = perception_of(perception, scenario, arm, FRAME_GAP).sensor
    if perception not in ("poses", "camera"):
        raise InputError(f"over ROS the perception is poses or camera, not {perception}")
    simulator = Simulator(arm, stage_of(scenario, arm), seed, gui, sensor)
    if perception == "camera":
        watched += (Poses,)
    adapter = SimAdapter(node, simulator, scenario, speed, watched=watched)
    if perception == "camera":
        adapter.observers.append(ImagePublisher(node))

    def leave(_: Message) -> None:
        if adapter.exit_status is None and adapter.staged.over:
            ending = adapter.report()
            counts = f"moves {ending.moves}, replans {ending.replans}, "
            counts += f"strikes {ending.strikes}, violations {ending.violations}"
            node.get_logger().info(f"{ending.status}: {ending.reason or counts}")
            adapter.exit_status = int(not ending.reached)

    if parameter(node, "exit_when_done", False, "end with the scenario's goal"):
        adapter.observers.append(leave)
    return adapter

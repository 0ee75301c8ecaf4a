"""Which topic carries each of the loop's messages, as what, and with what quality of service."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, String
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from blocks_planner.control import codec
from blocks_planner.control.messages import (
    SPEEDS,
    ArmCommand,
    Dispatch,
    Goal,
    GripperCommand,
    JointCommand,
    Joints,
    Message,
    Outcome,
    Plan,
    Poses,
    Request,
    Scaling,
    Simulated,
    Speed,
    Status,
    Tell,
    Verdict,
)
from blocks_planner.errors import InputError
from blocks_planner.ros import conversions
from blocks_planner.ros.block_sizes import BlockSizes
from blocks_planner.ros.stamps import Stamps

RELIABLE = QoSProfile(depth=20)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED_HEARD = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
MAX_GOAL = 100_000


def sensed(depth: int) -> QoSProfile:
    """A best-effort subscription hears any publisher, and a short queue keeps it up to date."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


class Topic(NamedTuple):
    """``read`` takes a ROS message and the node's time. ``heard`` is the subscriber's QoS."""

    name: str
    type: type
    write: Callable[[Any], Any]
    read: Callable[[Any, float], Message]
    sent: QoSProfile = RELIABLE
    heard: QoSProfile = RELIABLE


Topics = dict[type[Message], Topic]


def json_topic(name: str, kind: type[Message], qos: QoSProfile = RELIABLE) -> Topic:
    """A topic that carries one of our messages as JSON in a string."""

    def write(message: Message) -> String:
        return String(data=codec.encode(message))

    return Topic(name, String, write, lambda text, _: codec.decode(kind, text.data), qos, qos)


def standard_topics(world_frame: str = "world") -> Topics:
    """A new table, as each node has its own memory of the sensors."""
    sensors = _Sensors(world_frame)
    return {
        Poses: Topic(
            "block_poses",
            MarkerArray,
            partial(conversions.to_markers, frame=world_frame),
            sensors.poses,
            heard=sensed(1),
        ),
        Joints: Topic(
            "joint_states", JointState, conversions.to_joint_state, sensors.joints, heard=sensed(50)
        ),
        Scaling: Topic(
            "speed_scaling",
            Float64,
            lambda scaling: Float64(data=scaling.factor),
            lambda number, _: Scaling(number.data),
        ),
        ArmCommand: _trajectory_topic("arm_controller/joint_trajectory", ArmCommand),
        GripperCommand: _trajectory_topic("gripper_controller/joint_trajectory", GripperCommand),
        # Volatile, so that a monitor that restarts is not handed an old goal.
        Goal: Topic("goal", String, lambda goal: String(data=goal.text), partial(_read_text, Goal)),
        Tell: Topic(
            "facts", String, lambda tell: String(data=tell.text), partial(_read_text, Tell)
        ),
        Speed: Topic("speed", Float64, lambda speed: Float64(data=speed.share), _read_speed),
        Status: json_topic("status", Status, LATCHED)._replace(heard=LATCHED_HEARD),
        Request: json_topic("plan_request", Request),
        Plan: json_topic("plan", Plan)._replace(sent=LATCHED),
        Dispatch: json_topic("dispatch", Dispatch),
        Outcome: json_topic("outcome", Outcome),
        Verdict: json_topic("verdict", Verdict)._replace(write=_write_verdict),
        Simulated: json_topic("sim/announcement", Simulated),
    }


class _Sensors:
    def __init__(self, frame: str) -> None:
        self._frame, self._sizes, self._stamps = frame, BlockSizes(), Stamps()

    def poses(self, array: MarkerArray, now: float) -> Poses:
        poses = self._sizes.settle(conversions.from_markers(array, self._frame))
        return replace(poses, stamp=self._stamps.local(None, poses.stamp, now))

    def joints(self, state: JointState, now: float) -> Joints:
        joints = conversions.from_joint_state(state)
        stamp = self._stamps.local(frozenset(joints.positions), joints.stamp, now)
        return Joints(stamp, joints.positions, joints.efforts)


def _trajectory_topic(name: str, kind: type[JointCommand]) -> Topic:
    def read(trajectory: JointTrajectory, now: float) -> Message:
        return conversions.from_trajectory(trajectory, kind, now)

    return Topic(name, JointTrajectory, conversions.to_trajectory, read)


def _read_text(kind: type[Goal] | type[Tell], text: String, _: float) -> Message:
    if len(text.data) > MAX_GOAL:
        raise InputError(f"longer than the limit of {MAX_GOAL:,} characters")
    return kind(text.data)


def _read_speed(number: Float64, _: float) -> Speed:
    if not SPEEDS[0] <= number.data <= SPEEDS[1]:
        raise InputError(f"a speed is from {SPEEDS[0]:g} to {SPEEDS[1]:g}, not {number.data:g}")
    return Speed(number.data)


def _write_verdict(verdict: Verdict) -> String:
    fields = json.loads(codec.encode(verdict))
    differences = {"missing": verdict.missing, "unexpected": verdict.unexpected}
    return String(data=json.dumps(fields | differences, ensure_ascii=False))

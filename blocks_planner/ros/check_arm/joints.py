"""check-arm's look at the joint states."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from blocks_planner.control.world_model import STALE_GRIPPER, STALE_JOINTS
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.ros.check_arm.finding import Finding
from blocks_planner.ros.check_arm.graph import others, unpublished
from blocks_planner.ros.conversions import seconds
from blocks_planner.ros.stamps import TRUSTED
from blocks_planner.ros.topics import sensed

TYPE = "sensor_msgs/msg/JointState"
LEAST_RATE = 20.0
FAR_FROM_HOME = 1.2


def rate_and_gap(arrivals: list[float]) -> tuple[float, float]:
    """Messages a second, and the longest silence from the first of them until now."""
    times = [*arrivals, time.monotonic()]
    return len(arrivals) / (times[-1] - times[0]), max(b - a for a, b in pairwise(times))


class JointCheck:
    """Listens on ``topics``, and judges the names, rates, stamps and posture that arrive."""

    def __init__(self, node: Node, arm: Arm, topics: tuple[str, ...]) -> None:
        self._node, self._arm, self._topics = node, arm, topics
        self._arrivals: dict[str, list[float]] = defaultdict(list)
        self._positions: dict[str, float] = {}
        self._ages: dict[str, float] = {}
        for topic in topics:
            node.create_subscription(JointState, topic, partial(self._hear, topic), sensed(10))

    @property
    def heard(self) -> bool:
        """Whether every joint of the profile has been reported, the gripper's too."""
        return self._positions.keys() >= {*self._arm.joints, self._arm.gripper.joint}

    def findings(self) -> Iterator[Finding]:
        """The silent topics, and then either the missing joints or the quality of the rest."""
        node, arm = self._node, self._arm
        for topic in self._topics:
            if topic not in self._ages:
                yield Finding("fault", "joints", unpublished(node, topic, TYPE, "ros.joint_states"))
        if self.heard:
            yield from self._rate("joints", arm.joints, STALE_JOINTS, LEAST_RATE)
            yield from self._rate("fingers", (arm.gripper.joint,), STALE_GRIPPER, LEAST_RATE / 4)
            yield from self._clocks()
            yield from self._posture()
        elif self._ages:
            wanted = (*arm.joints, arm.gripper.joint)
            missing = ", ".join(name for name in wanted if name not in self._positions)
            advice = "the URDF and the driver must use the same names"
            if strangers := [name for name in self._positions if name not in wanted]:
                advice += f", and the driver has {', '.join(strangers[:12])}"
            if more := set(others(node, TYPE, True)) - set(
                map(node.resolve_topic_name, self._topics)
            ):
                advice += f"; or add {' or '.join(sorted(more))} to ros.joint_states"
            yield Finding("fault", "joints", f"no position arrives for {missing}; {advice}")

    def _hear(self, topic: str, state: JointState) -> None:
        stamp = seconds(state.header.stamp)
        self._ages[topic] = time.time() - stamp if stamp else 0.0
        for name, position in zip(state.name, state.position, strict=False):
            if math.isfinite(position):
                self._positions[name] = position
                self._arrivals[name].append(time.monotonic())

    def _rate(
        self, subject: str, joints: tuple[str, ...], stale: float, least: float
    ) -> Iterator[Finding]:
        rates, gaps = zip(*(rate_and_gap(self._arrivals[name]) for name in joints), strict=True)
        text, advice = f"reported at {min(rates):.0f} Hz", f"raise the rate to {least:g} Hz or more"
        if max(gaps) > stale:
            text += f" with a gap of {max(gaps):.1f} s, and {stale:g} s stops the arm"
            yield Finding("fault", subject, f"{text}; {advice}")
        elif min(rates) < 0.9 * least:
            yield Finding("warning", subject, f"{text}; {advice}")
        else:
            yield Finding("ok", subject, text)

    def _clocks(self) -> Iterator[Finding]:
        age = max(self._ages.values(), key=abs)
        if abs(age) > TRUSTED:
            text = f"the driver's clock is {abs(age):,.0f} s off, which is allowed for"
            yield Finding("ok", "clock", text)

    def _posture(self) -> Iterator[Finding]:
        arm, chain = self._arm, chain_of(self._arm)
        q = np.array([self._positions[name] for name in arm.joints])
        # A continuous joint has no limits, and is as well placed after any number of turns.
        turns = np.round((q - chain.home) / math.tau) * chain.continuous
        q -= turns * math.tau
        lower = np.where(chain.continuous, -math.inf, chain.lower)
        upper = np.where(chain.continuous, math.inf, chain.upper)
        for name, angle, low, high in zip(arm.joints, q, lower, upper, strict=True):
            if not low - 0.05 <= angle <= high + 0.05:
                text = f"{name} is at {angle:.2f}, outside the URDF's {low:.2f} to {high:.2f} rad"
                yield Finding("fault", "posture", f"{text}; check the calibration and the units")
        ends, finger = [end for end, _ in arm.gripper.widths], self._positions[arm.gripper.joint]
        if abs(finger - np.clip(finger, min(ends), max(ends))) > 0.25 * np.ptp(ends):
            text = f"{arm.gripper.joint} is at {finger:.3f}, well outside gripper.widths"
            yield Finding("warning", "fingers", f"{text}; give them in the driver's units")
        x, y, z = chain.tool(q)[0, :3, 3]
        place, away = f"the tool is at ({x:.3f}, {y:.3f}, {z:.3f})", np.abs(q - chain.home)
        away[[0, -1]] /= 3  # The base and the hand only turn about the vertical.
        if z < 0:
            yield Finding("fault", "posture", f"{place}, below the table; check 'base' and 'tool'")
        elif away.max() > FAR_FROM_HOME:
            text = f"{arm.joints[away.argmax()]} is far from 'home', so the first move will be wide"
            yield Finding("warning", "posture", f"{text}; jog the arm to near {list(arm.home)}")
        else:
            width = arm.gripper.width(finger)
            yield Finding("ok", "posture", f"{place}, and the fingers are {width:.3f} m apart")

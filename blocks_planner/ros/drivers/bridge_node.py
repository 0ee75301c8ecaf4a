"""bridge_node: the drivers' topics on one side, and the loop's on the other.

Arm trajectories do not pass through it. If it dies, joint states stop and the executor brakes.
"""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from visualization_msgs.msg import MarkerArray

from blocks_planner.control.messages import Poses, Scaling
from blocks_planner.control.world_model import STALE_POSES
from blocks_planner.episode.wiring import JOINTS, POSES, Wiring, load_wiring
from blocks_planner.errors import InputError
from blocks_planner.motion.arm import Arm
from blocks_planner.ros.conversions import to_markers
from blocks_planner.ros.drivers.controllers import Managers
from blocks_planner.ros.drivers.description import arm_of
from blocks_planner.ros.drivers.detector_input import DetectorInput
from blocks_planner.ros.drivers.grippers import GripperBridge, force_caveat
from blocks_planner.ros.drivers.set_point import controller_state
from blocks_planner.ros.health import PERIOD, Health, Problem, every
from blocks_planner.ros.inbox import subscribe_to_latest
from blocks_planner.ros.parameters import arm_name
from blocks_planner.ros.topics import RELIABLE, sensed, standard_topics

SPACING = 0.012
"""The least time between two reports of a joint. A driver's 1 kHz would swamp the other nodes."""
SCALING_PERIOD = 0.03


class Bridge:
    """Relays joint states, turns detections into poses, and passes on the gripper's commands."""

    def __init__(self, node: Node, arm: Arm, wiring: Wiring) -> None:
        self.exit_status: int | None = None
        self._wiring, self._health = wiring, Health(node)
        self._health.checks += [self._problems, self._inactive]
        self._ports = wiring.arm_port, wiring.gripper
        self._managers = Managers(node, self._ports)
        self._heard = dict.fromkeys((*wiring.joint_states, POSES), -math.inf)
        self._passed = dict.fromkeys((*arm.joints, arm.gripper.joint), -math.inf)
        self._joints = node.create_publisher(JointState, JOINTS, RELIABLE)
        self._poses = node.create_publisher(MarkerArray, POSES, RELIABLE)
        for topic in wiring.joint_states:
            subscribe_to_latest(node, JointState, topic, partial(self._relay, topic), sensed(10))
        self._detector_input = DetectorInput(node, arm, wiring, self._show, self._health.complain)
        self._gripper, self._finger = None, arm.gripper.joint
        if wiring.gripper.kind != "trajectory":
            complain = partial(self._health.complain, wiring.gripper.name)
            self._gripper = GripperBridge(node, wiring, arm.gripper, complain)
        self._cautioning = every(node, PERIOD, partial(self._caution, node, arm))
        self._factor = 1.0
        self._scalings = node.create_publisher(Float64, standard_topics()[Scaling].name, RELIABLE)
        with suppress(InputError):  # The arm works without control_msgs.
            latest = controller_state(node, wiring.arm_port.name)
            every(node, SCALING_PERIOD, partial(self._tell_scaling, latest))

    def close(self) -> None:
        """The gripper keeps its last goal, and so its block."""

    def _caution(self, node: Node, arm: Arm) -> None:
        if caveat := force_caveat(node, self._wiring.gripper, arm.gripper):
            self._cautioning.cancel()
            node.get_logger().warning(caveat)

    def _relay(self, topic: str, state: JointState) -> None:
        now = self._heard[topic] = time.monotonic()
        ours = [name for name in state.name if name in self._passed]
        if any(now - self._passed[name] >= SPACING for name in ours):
            self._passed.update(dict.fromkeys(ours, now))
            self._joints.publish(state)
            positions = dict(zip(state.name, state.position, strict=False))
            if self._gripper and self._finger in positions:
                self._gripper.measure(positions[self._finger])

    def _tell_scaling(self, latest: Callable[[], Any]) -> None:
        """Older controllers do not report it."""
        factor = getattr(latest(), "speed_scaling_factor", self._factor)
        if factor != self._factor:
            self._factor = factor
            self._scalings.publish(Float64(data=factor))

    def _show(self, poses: Poses) -> None:
        self._heard[POSES] = time.monotonic()
        self._poses.publish(to_markers(poses, self._wiring.world_frame))

    def _problems(self) -> Iterable[Problem]:
        advice = "blocks-planner check-arm says why"
        for topic, heard in self._heard.items():
            if time.monotonic() - heard > STALE_POSES:
                source = self._wiring.blocks.port.name if topic == POSES else topic
                yield Problem(source, f"nothing of use arrives; {advice}", error=True)
        if self._gripper and (fault := self._gripper.fault()):
            yield Problem(self._wiring.gripper.name, f"{fault}; {advice}", error=True)

    def _inactive(self) -> Iterable[Problem]:
        """An inactive controller keeps its topic, and a gripper's even accepts goals."""
        for port in self._ports:
            if (controller := self._managers.controller(port)) and (fault := controller.fault()):
                yield Problem(port.name, fault, error=True)
        with suppress(InputError):  # The arm works without the manager's messages.
            self._managers.ask()


def build(node: Node) -> Bridge:
    """The bridge for the parameter ``arm``. It waits for the URDF if a driver publishes that."""
    wiring = load_wiring(arm_name(node))
    return Bridge(node, arm_of(node), wiring)

"""Tells the user where a camera is, going by the table and the arm in its depth image."""

import math
import time
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import JointState

from blocks_planner.episode.arm_surface import ArmSurface
from blocks_planner.episode.parameter_text import pose_text
from blocks_planner.errors import InputError
from blocks_planner.motion.arm import Arm
from blocks_planner.perception.locating import locate
from blocks_planner.perception.optics import Camera
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.table import over_table
from blocks_planner.ros.conversions import from_joint_state
from blocks_planner.ros.topics import sensed

RETRY = 2.0
"""Seconds between tries, each of which takes as long as many frames."""


class PoseAdviser:
    """Its guess is only advice: a stored calibration needs the same pose at every launch."""

    def __init__(self, node: Node, arm: Arm) -> None:
        self._needed, self._surface = arm.joints, ArmSurface(arm)
        self._joints: dict[str, float] = {}
        self._advice, self._due = "", -math.inf
        self._topic = node.create_subscription(JointState, "joint_states", self._hear, sensed(5))

    def advice(self, camera: Camera, depth: NDArray[np.float32], frame: str) -> str:
        """The first guess for the optical ``frame``, or why there is none yet."""
        if not self._joints.keys() >= set(self._needed):
            return f"a guess needs the arm's joints on {self._topic.topic_name}"
        if time.monotonic() >= self._due:
            try:
                camera = camera._replace(pose=over_table(camera, depth, "depth_unit"))
                pose = locate(camera, depth, self._surface.at(self._joints))
            except InputError as error:
                self._advice, self._due = (
                    f"there is no guess, since {error}",
                    time.monotonic() + RETRY,
                )
            else:
                self._advice, self._due = _wording(pose, frame), math.inf
        return self._advice

    def _hear(self, state: JointState) -> None:
        with suppress(InputError):  # The other nodes report it.
            positions = from_joint_state(state).positions
            self._joints |= {name: q for name, q in positions.items() if math.isfinite(q)}


def _wording(pose: Pose, frame: str) -> str:
    numbers = " ".join(f"{value:.4f}" for value in (*pose.position, *pose.orientation))
    return (
        f"going by the arm, camera_pose is {numbers}; "
        f"in a profile's ros section, write cameras: {{{frame[:80]}: {pose_text(pose)}}}"
    )

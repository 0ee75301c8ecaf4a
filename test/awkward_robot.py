"""A robot whose drivers are as unhelpful as real ones can be, with the MuJoCo cell behind them.

Its names are its own. Joint states are shuffled, split and best-effort, and the fingers' come on
another topic. Its clock is years behind, its controller runs at half speed, everything takes 100 ms
in each direction, and blocks are seen in a camera's frame.

With the parameter ``awkward`` false, only the names, the QoS and the frame remain. Each field of
the cell's ``Errors`` and of the controller's ``Tuning`` is a parameter too, as are ``seed`` and
``effort``.
"""

import math
import random
import re
import sys
import time
from collections import deque
from functools import partial
from pathlib import Path

import numpy as np
import yaml
from awkward_controller import ActionController, start
from mujoco_cell import CAMERA, LENS, PERIOD, Cell, Encoders, Errors
from mujoco_controller import Tuning
from rclpy.action import ActionServer
from rclpy.task import Future
from ros_harness import stamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty, Float64MultiArray, String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from blocks_planner.control.messages import Joints, Poses
from blocks_planner.episode.scenario_file import load_scenario
from blocks_planner.episode.wiring import load_wiring
from blocks_planner.motion.profile import load_arm
from blocks_planner.perception.cube import SYMMETRIES, from_rpy, pose_of, transform
from blocks_planner.perception.pose import Pose
from blocks_planner.ros import conversions
from blocks_planner.ros.drivers.optional import interface
from blocks_planner.ros.health import every
from blocks_planner.ros.parameters import parameter
from blocks_planner.ros.process import serve
from blocks_planner.ros.topics import LATCHED, sensed

LATENCY, BEHIND, PACE = 0.1, 3.1e8, 0.5
CATCH_UP = 0.1
"""Seconds that the cell makes up for after it was held up. Any more are lost."""
ROS = {
    "joint_states": ["acme/encoders", "acme/claw/state"],
    "arm": "acme/servo/joint_trajectory",
    "gripper": {"forward": "acme/claw/commands"},
    "blocks": {"markers": "acme/cubes"},
    "cameras": {"lens": CAMERA},
}


def renamed(joint):
    return f"acme_{joint[::-1]}"


def write_profile(file, ros=None, arm="default", **keys):
    """One of the package's own arms under other names, as its user would describe it."""
    name, arm = arm, load_arm(arm)
    profile = {
        "extends": name,
        "urdf": "acme/robot_description",
        "joints": [renamed(joint) for joint in arm.joints],
        "gripper": {"joint": renamed(arm.gripper.joint)},
        "latency": 0.2,
        "ros": ROS | (ros or {}),
    }
    file.write_text(yaml.safe_dump(profile | keys))
    return str(file)


def description(arm):
    return re.sub(
        r'(<joint name|<mimic joint)="(\w+)"',
        lambda m: f'{m[1]}="{renamed(m[2])}"',
        load_arm(arm).urdf,
    )


def parameters_of(node, record):
    """A named tuple, with a parameter for each field."""
    fields = {}
    for name, default in record._field_defaults.items():
        if isinstance(default, tuple):
            fields[name] = tuple(node.declare_parameter(name, list(default)).value)
        else:
            fields[name] = parameter(node, name, default)
    return record(**fields)


class Robot:
    """The profile says which gripper and which detector it has. ``truth`` tells what happened.

    ``hand_over`` has an operator put the first tower's top block between the fingers.
    """

    exit_status = None

    def __init__(self, node):
        self.node, self.rng, self.queue, self.log = node, random.Random(0), deque(), []
        profile, urdf = parameter(node, "arm", ""), parameter(node, "urdf", "")
        model = Path(urdf) if urdf else description(parameter(node, "model", "default"))
        self.arm = arm = load_arm(profile, model)
        self.wiring = wiring = load_wiring(profile)
        self.awkward = parameter(node, "awkward", True)
        self.delay, self.behind, pace = (LATENCY, BEHIND, PACE) if self.awkward else (0, 0, 1)
        errors = parameters_of(node, Errors)
        scenario = load_scenario(parameter(node, "scenario", ""))
        self.cell = Cell(
            arm,
            scenario.start,
            errors._replace(latency=errors.latency + self.delay),
            parameter(node, "seed", 0),
            scenario.block_size,
            pace,
            parameter(node, "effort", 1.0),
            parameters_of(node, Tuning),
        )
        self.offered = scenario.start[0][-1]
        self.model = node.create_publisher(String, "acme/robot_description", LATCHED)
        self.model.publish(String(data=arm.urdf))
        self.encoders, self.claw = (
            node.create_publisher(JointState, wiring.joint_states[i], sensed(10)) for i in (0, -1)
        )
        self.controller = None
        if wiring.arm_action:
            self.controller = ActionController(node, wiring.arm, self.cell, self.later, self.log)
        else:
            node.create_subscription(JointTrajectory, wiring.arm, self.on_trajectory, sensed(10))
        node.create_service(Trigger, "truth", self.truth)
        node.create_service(Trigger, "hand_over", self.hand_over)
        self.mount_gripper(*wiring.gripper, parameter(node, "action", "GripperCommand"))
        self.mount_camera(*wiring.blocks.port)
        self.began, self.lost = None, 0.0
        self.stamps = {}
        """The driver's clock at each of the cell's periods whose readings are still to arrive."""
        every(node, PERIOD, self.run)

    def close(self):
        pass

    def later(self, work, *args):
        self.queue.append((time.monotonic() + self.delay, partial(work, *args)))

    def run(self):
        """Bring the cell up to the wall clock. A command starts no earlier than it came."""
        cell, now = self.cell, time.monotonic()
        self.began = self.began or now
        self.lost = max(self.lost, now - self.began - cell.time - CATCH_UP)
        while (due := self.began + self.lost + cell.time + PERIOD) <= now + PERIOD / 2:
            while self.queue and self.queue[0][0] <= due - PERIOD / 2:
                self.queue.popleft()[1]()
            readings = cell.step()
            if self.controller:
                self.controller.update()
            self.stamps[cell.time] = time.time() - self.behind - max(time.monotonic() - due, 0)
            for reading in readings:
                if isinstance(reading, Encoders):
                    self.report(reading, stamp := self.stamps.pop(reading.time))
                else:  # A frame follows the joint state of its period.
                    self.show(reading.cubes, cell.size, stamp)

    def truth(self, _, response):
        cell = self.cell
        facts = {"log": self.log, "moving": cell.moving, "lens": cell.lens.tolist()}
        facts["tool"] = cell.data.site("tool").xpos.tolist()
        facts["lost"] = self.lost / max(cell.time, PERIOD)
        response.message = yaml.safe_dump(cell.judge.facts() | facts)
        return response

    def hand_over(self, _, response):
        self.cell.hand_over(self.offered)
        response.success, response.message = True, self.offered
        return response

    def on_trajectory(self, trajectory):
        self.later(self.follow, trajectory)

    def follow(self, trajectory):
        self.log.append(start(self.cell, trajectory) or "command")

    def report(self, reading, stamp):
        arm, positions, efforts = self.arm, reading.positions, reading.efforts
        parts = [(self.encoders, tuple(positions))]
        if self.awkward:
            parts = [
                (self.encoders, arm.joints[:3]),
                (self.encoders, (*arm.joints[3:], "head_pan")),
            ]
        if self.cell.periods % 5 == 0 and len(self.wiring.joint_states) > 1:
            parts.append((self.claw, (arm.gripper.joint,)))
        for publisher, names in parts:
            names = self.rng.sample(names, len(names)) if self.awkward else names
            state = conversions.to_joint_state(
                Joints(stamp, {n: positions.get(n, 0.3) for n in names}, efforts)
            )
            state.velocity = [math.nan] * len(names)
            publisher.publish(state)

    def mount_gripper(self, kind, name, action):
        if kind == "forward":
            hear = lambda array: self.later(self.grip, array.data[0])  # noqa: E731
            self.node.create_subscription(Float64MultiArray, name, hear, sensed(10))
        elif kind == "trajectory":
            hear = lambda t: self.later(self.grip, t.points[-1].positions[0])  # noqa: E731
            self.node.create_subscription(JointTrajectory, name, hear, sensed(10))
        else:
            self.action = interface(f"control_msgs/action/{action}")
            self.server = ActionServer(self.node, self.action, name, self.on_goal)

    def grip(self, position):
        self.cell.grip(position)
        self.log.append("command")

    async def on_goal(self, goal):
        """Stopping on a block counts as an abort."""
        position, done = np.ravel(goal.request.command.position).item(), Future()
        self.later(self.grip, position)
        self.later(done.set_result, None)
        await done
        if self.arm.gripper.width(position) < self.cell.size:
            goal.abort()
        else:
            goal.succeed()
        return self.action.Result()

    def mount_camera(self, kind, name):
        node = self.node
        self.show = getattr(self, f"show_{kind}")
        types = {"tags": "tf2_msgs/msg/TFMessage", "detections": "vision_msgs/msg/Detection3DArray"}
        self.type = interface(types[kind]) if kind in types else MarkerArray
        self.detector = node.create_publisher(self.type, name, sensed(20))
        self.shutter = node.create_publisher(Empty, "acme/shutter", sensed(1))
        if not self.wiring.cameras:
            link, tf = interface("geometry_msgs/msg/TransformStamped"), interface(types["tags"])
            post = transform(Pose((1.0, 0.2, 0.0), from_rpy(0, 0, 2.0)))
            links = [("post", "world", post), ("lens", "post", np.linalg.solve(post, LENS))]
            self.static = node.create_publisher(tf, "/tf_static", LATCHED)
            self.static.publish(tf(transforms=[stamped(link, *each, 0.0) for each in links]))

    def show_markers(self, seen, size, stamp):
        poses = Poses(stamp, {name: pose_of(matrix) for name, matrix in seen.items()}, size)
        self.detector.publish(conversions.to_markers(poses, "lens"))

    def show_tags(self, seen, size, stamp):
        """Each face has a tag, and each tag that faces the camera has a message of its own."""
        link, out = (
            interface("geometry_msgs/msg/TransformStamped"),
            transform(Pose((0, 0, size / 2))),
        )
        faces = {tuple(axes[:, 2]): axes for axes in SYMMETRIES}.values()
        self.shutter.publish(Empty())
        for name, matrix in seen.items():
            for number, axes in enumerate(faces):
                face = np.eye(4)
                face[:3, :3] = axes
                tag = matrix @ face @ out
                if tag[:3, 2] @ tag[:3, 3] < -0.3:
                    links = [stamped(link, f"tag:{name}{number}", "lens", tag, stamp)]
                    self.detector.publish(self.type(transforms=links))

    def show_detections(self, seen, size, stamp):
        """No ids and no boxes: only a class and its pose."""
        array = self.type()
        array.header.frame_id, array.header.stamp = "lens", conversions.to_time(stamp)
        for name, matrix in seen.items():
            result = interface("vision_msgs/msg/ObjectHypothesisWithPose")()
            result.hypothesis.class_id, result.hypothesis.score = name, 0.9
            conversions.put(result.pose, pose_of(matrix))
            array.detections.append(interface("vision_msgs/msg/Detection3D")(results=[result]))
        self.detector.publish(array)


if __name__ == "__main__":
    sys.exit(serve("acme_driver", Robot))

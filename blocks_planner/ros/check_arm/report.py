"""Compares a profile with the running drivers. It sends no command and no goal."""

import os
from collections.abc import Iterator

from rclpy.node import Node

from blocks_planner.episode.calibration_file import stored_calibration
from blocks_planner.episode.wiring import load_wiring
from blocks_planner.errors import InputError
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.motion.profile import profile_fields
from blocks_planner.ros.check_arm import graph
from blocks_planner.ros.check_arm.blocks import BlockCheck
from blocks_planner.ros.check_arm.controllers import ControllerCheck
from blocks_planner.ros.check_arm.finding import Finding
from blocks_planner.ros.check_arm.joints import JointCheck
from blocks_planner.ros.drivers.description import ADVICE, described_arm, wait
from blocks_planner.ros.drivers.grippers import ACTIONS
from blocks_planner.ros.drivers.optional import interface
from blocks_planner.ros.process import in_namespace, started

DISCOVERY = 4.0
"""Seconds for the drivers to show."""


def check_arm(profile: str, urdf: str, namespace: str, seconds: float) -> list[Finding]:
    """Listen for ``seconds`` from a node of its own, and return all that was found."""
    with started(f"check_arm_{os.getpid()}", in_namespace(namespace), local=False) as node:
        return list(examine(node, profile, urdf, seconds))


def examine(node: Node, profile: str, urdf: str, seconds: float) -> Iterator[Finding]:
    """Listens for ``seconds`` once everything has been heard, or has had its time to be."""
    fields, wiring = profile_fields(profile), load_wiring(profile)
    arm = described_arm(node, profile, urdf, DISCOVERY)
    if arm is None:
        topics = graph.others(node, "std_msgs/msg/String", True)
        choices = [topic for topic in topics if topic.endswith("robot_description")]
        advice = graph.instead(choices, "urdf") if choices else ADVICE
        name = node.resolve_topic_name(fields["urdf"].text())
        yield Finding("fault", "urdf", f"no transient-local message waits on {name}; {advice}")
        return
    chain = f"{len(arm.joints)} joints lead from {chain_of(arm).root} to {arm.tool_link}"
    yield Finding("ok", "urdf", chain)
    checks: list[JointCheck | BlockCheck] = [JointCheck(node, arm, wiring.joint_states)]
    calibration = stored_calibration(profile, arm)
    try:
        checks.append(BlockCheck(node, arm, wiring, calibration))
        if wiring.gripper.kind == "action" or wiring.arm_action:
            interface(ACTIONS[0])
    except InputError as error:
        yield Finding("fault", "install", str(error))
    wait(node, lambda: all(check.heard for check in checks), DISCOVERY)
    wait(node, lambda: False, seconds)
    for check in checks:
        yield from check.findings()
    yield from ControllerCheck(node, arm, wiring).findings()

"""Loads a node's arm, with the URDF that the driver publishes if the profile asks for that."""

import time
from collections.abc import Callable
from contextlib import closing

from rclpy.node import Node
from std_msgs.msg import String

from blocks_planner.episode.own_task import read_task
from blocks_planner.episode.scenario import Scenario
from blocks_planner.episode.wiring import topic_name
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.profile import description_topic, load_arm, profile_fields, urdf_file
from blocks_planner.ros.health import Health, Problem
from blocks_planner.ros.parameters import arm_name, parameter
from blocks_planner.ros.process import spinner
from blocks_planner.ros.task import pddl_files, scenario_of
from blocks_planner.ros.topics import LATCHED

PATIENCE = 10.0
ADVICE = "start the driver, or name a URDF file"


def wait(node: Node, condition: Callable[[], object], seconds: float) -> bool:
    """Spin ``node`` until ``condition`` holds or ``seconds`` pass, and say whether it holds."""
    deadline = time.monotonic() + seconds
    with spinner(node) as spin:
        spin(lambda: condition() or time.monotonic() > deadline)
    return bool(condition())


def described_arm(node: Node, profile: str, urdf: str, seconds: float) -> Arm | None:
    """None if the URDF has not arrived within ``seconds``. ``urdf`` is a file to use instead."""
    fields = profile_fields(profile)
    if urdf or not description_topic(fields):
        return load_arm(profile, urdf_file(urdf))
    heard: list[String] = []
    ear = node.create_subscription(String, topic_name(fields["urdf"]), heard.append, LATCHED)
    wait(node, lambda: heard, seconds)
    node.destroy_subscription(ear)
    return load_arm(profile, heard[-1].data) if heard else None


def arm_of(node: Node) -> Arm:
    """The arm of the parameters ``arm`` and ``urdf``, in the cell of any ``scenario``.

    The driver may start later than the node.
    """
    profile, urdf = arm_name(node), parameter(node, "urdf", "", "a file in place of the profile's")
    if (arm := described_arm(node, profile, urdf, 1.0)) is None:
        topic = node.resolve_topic_name(profile_fields(profile)["urdf"].text())
        with closing(Health(node)) as health:
            health.checks.append(lambda: [Problem(topic, f"waiting for the URDF; {ADVICE}", True)])
            while arm is None:
                arm = described_arm(node, profile, urdf, PATIENCE)
    if files := pddl_files(node):
        # The problem's start need not be one that a simulator could lay out.
        task = read_task(files[0], files[1], dict(arm.places))
        return Scenario((), frozenset(), task=task).furnish(arm)
    scenario = scenario_of(node)
    return scenario.furnish(arm) if scenario else arm

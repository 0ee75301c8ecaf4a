"""executor_node: the only sender of trajectories."""

import time
from contextlib import suppress

from rclpy.node import Node

from blocks_planner.control.executor import Executor
from blocks_planner.control.messages import ArmCommand, TrajectoryFailed
from blocks_planner.errors import InputError
from blocks_planner.ros.drivers.arm_action import ArmAction
from blocks_planner.ros.drivers.set_point import SetPoint
from blocks_planner.ros.interlock import require_alone
from blocks_planner.ros.machines import MachineAdapter, settings_of
from blocks_planner.ros.parameters import parameter


def build(node: Node) -> MachineAdapter:
    """The executor, set up from the node's parameters."""
    machine = Executor(settings_of(node), started=time.time())
    require_alone(node, "executor")
    adapter = MachineAdapter(node, machine)
    if name := parameter(node, "arm_action", "", "a FollowJointTrajectory action, for the topic"):
        _use_action(adapter, name)
    topic = adapter.topics[ArmCommand]
    with suppress(InputError):  # Without control_msgs, a stop starts where the set point should be.
        adapter.topics[ArmCommand] = topic._replace(write=SetPoint(node, topic.name).write)
    return adapter


def _use_action(adapter: MachineAdapter, name: str) -> None:
    def failed(failure: TrajectoryFailed) -> None:
        adapter.feed(failure)
        adapter.health.complain("controller", failure.reason)

    adapter.node.destroy_publisher(adapter.publishers[ArmCommand])
    adapter.publishers[ArmCommand] = ArmAction(adapter.node, name, failed)
    adapter.topics[ArmCommand] = adapter.topics[ArmCommand]._replace(name=name)

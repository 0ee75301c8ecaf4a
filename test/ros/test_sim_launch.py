"""sim.launch.py under launch_testing: two simulations side by side, and a clean shutdown."""

import subprocess
import unittest
from xml.etree import ElementTree

import pytest

pytest.importorskip("launch_ros", reason="needs a ROS 2 installation with launch_ros")

import launch_testing
from ament_index_python import get_packages_with_prefixes
from launch.actions import GroupAction, IncludeLaunchDescription
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes
from ros_harness import PATIENCE, isolate

from blocks_planner.motion.profile import load_arm
from blocks_planner.ros.client import connected
from blocks_planner.ros.launching import described
from launch import LaunchDescription

PREFIX = get_packages_with_prefixes().get("blocks_planner")
FILE = f"{PREFIX}/share/blocks_planner/launch/sim.launch.py"
# A skip while importing would make launch_testing's plugin give up on the whole folder.
BUILT = pytest.mark.skipif(not PREFIX, reason="needs the package built by colcon, and sourced")
SIMULATIONS = {
    "left": {"scenario": "sussman_drop", "speed": "1.5"},
    "right": {"scenario": "sussman", "planner": "bfs", "seed": "3"},
}


@BUILT
@pytest.mark.launch_test
def generate_test_description():
    isolate()
    groups = [
        GroupAction([IncludeLaunchDescription(FILE, launch_arguments=[("namespace", name), *more])])
        for name, more in ((name, arguments.items()) for name, arguments in SIMULATIONS.items())
    ]
    return LaunchDescription([*groups, ReadyToTest()])


def ending(namespace):
    with connected(namespace) as operator:
        heard = []
        operator.observers.append(heard.append)
        operator.until(lambda: heard and heard[-1].status == "goal_reached", 2 * PATIENCE)
        return operator.status


class TestRunning(unittest.TestCase):
    def test_each_simulation_reaches_its_own_goal(self, proc_output):
        left, right = ending("left"), ending("right")
        assert (left.status, left.replans) == ("goal_reached", 1)
        assert (right.status, right.replans) == ("goal_reached", 0)
        proc_output.assertWaitFor("3 moves (bfs, optimal)", timeout=5)

    def test_a_refused_argument_fails_its_launch(self):
        for argument, cause in {
            "planner:=astra": "did you mean 'astar'",
            "params_file:=nope.yaml": "nope.yaml: no such params_file",
            "arm:=ur5e_2f85": "URDF",
        }.items():
            command = ["ros2", "launch", FILE, "namespace:=refused", argument]
            run = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
            assert run.returncode == 1
            assert cause in run.stdout

    def test_the_description_for_rviz_has_the_world_frame_as_its_root(self):
        robot = ElementTree.fromstring(described(load_arm("panda"), "bench"))
        children = {child.get("link") for child in robot.findall("joint/child")}
        assert {link.get("name") for link in robot.findall("link")} - children == {"bench"}
        assert all(mesh.get("filename").startswith("file:///") for mesh in robot.iter("mesh"))


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_ends_cleanly(self, proc_info, proc_output):
        assert len(proc_info.processes()) == 8
        assertExitCodes(proc_info)
        assert not any(b"Traceback" in output.text for output in proc_output)

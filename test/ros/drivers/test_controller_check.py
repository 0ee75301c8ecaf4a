"""Who takes the commands, with the test in the place of the controllers and of their manager."""

from contextlib import ExitStack

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the ros extra")

from rclpy.node import Node
from ros_harness import system
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from blocks_planner.episode.wiring import Wiring
from blocks_planner.motion.profile import load_arm
from blocks_planner.ros.check_arm import controllers
from blocks_planner.ros.drivers.bridge_node import Bridge

ARM, TOPIC = load_arm(), Wiring().arm


@pytest.fixture
def ros(monkeypatch):
    monkeypatch.setattr(controllers, "PATIENCE", 0.3)  # The other nodes here never spin.
    monkeypatch.setattr(controllers, "ATTEMPTS", 2)
    with system() as made:
        yield made


@pytest.fixture
def listener(ros):
    """Makes a node of that name, which subscribes to the arm's trajectories."""
    with ExitStack() as stack:

        def make(name):
            node = Node(name, namespace=ros.namespace, start_parameter_services=False)
            stack.callback(node.destroy_node)
            node.create_subscription(JointTrajectory, TOPIC, print, 1)
            ends = ros.node.get_subscriptions_info_by_topic
            topic = ros.node.resolve_topic_name(TOPIC)
            ros.until(lambda: name in {end.node_name for end in ends(topic)})
            return node

        yield make


@pytest.fixture
def states(ros):
    """Each controller's state, as a manager lists it."""
    reason = "needs controller_manager_msgs from ROS 2"
    service = pytest.importorskip("controller_manager_msgs.srv", reason=reason).ListControllers
    entry, listed = pytest.importorskip("controller_manager_msgs.msg").ControllerState, {}

    def answer(_, response):
        response.controller = [entry(name=n, state=s, type="a/Type") for n, s in listed.items()]
        return response

    ros.node.create_service(service, "controller_manager/list_controllers", answer)
    return listed


def said_of(subject, ros):
    found = controllers.ControllerCheck(ros.node, ARM, Wiring()).findings()
    lines = [f"{level} {text}" for level, about, text in found if about == subject]
    return "\n".join(lines).replace(ros.namespace, "")


def test_a_recorder_is_not_taken_for_the_controller(ros, listener):
    listener("rosbag2_recorder")
    assert said_of("arm", ros).startswith("fault only /rosbag2_recorder listens")
    listener("vendor_driver")
    assert said_of("arm", ros).startswith("ok /vendor_driver takes")


def test_a_node_of_any_name_that_reports_the_joints_is_a_driver(ros, listener):
    listener("my_arm").create_publisher(JointState, "joint_states", 1)
    ros.until(lambda: ros.node.count_publishers(ros.node.resolve_topic_name("joint_states")))
    assert said_of("arm", ros).startswith("ok /my_arm takes")


def test_only_an_active_controller_is_ready(ros, listener, states):
    listener("arm_controller")
    states.update(arm_controller="inactive", gripper_controller="unconfigured")
    assert said_of("arm", ros) == (
        "fault the controller /arm_controller is inactive; "
        "run ros2 control set_controller_state arm_controller active -c /controller_manager"
    )
    assert said_of("gripper", ros).startswith("fault the controller /gripper_controller is unconf")
    states["arm_controller"] = "active"
    assert said_of("arm", ros) == "ok /arm_controller is an active a/Type"


def test_a_manager_that_does_not_answer_is_a_fault(ros, listener, states):
    (service,) = (s for s in ros.node.services if s.srv_name.endswith("list_controllers"))
    listener("hung").create_service(service.srv_type, "hung/list_controllers", print)
    assert said_of("manager", ros) == "fault /hung does not answer; see its log"


def test_a_controller_whose_topic_is_remapped_is_found_by_its_subscription(ros, listener, states):
    listener("scaled")
    states.update(arm_controller="inactive", scaled="active")
    assert said_of("arm", ros) == "ok /scaled is an active a/Type"


def test_the_bridge_names_a_controller_for_as_long_as_it_is_inactive(ros, states):
    states.update(arm_controller="active", gripper_controller="inactive")
    Bridge(ros.node, ARM, Wiring())
    ros.problem("gripper_controller is inactive")
    assert not any("arm_controller is" in problem for problem in ros.operator.problems())
    states["gripper_controller"] = "active"
    ros.until(lambda: not any("inactive" in problem for problem in ros.operator.problems()))

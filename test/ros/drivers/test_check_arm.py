import re
from pathlib import Path

import pytest
import yaml

pytest.importorskip("rclpy", reason="needs ROS 2, or the ros extra")
pytest.importorskip("mujoco", reason="the stand-in robot needs MuJoCo, from the test extra")

from awkward_robot import CAMERA, write_profile
from rclpy.node import Node
from real_arm_harness import cell
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from blocks_planner.motion.profile import load_arm
from blocks_planner.ros.check_arm import report
from blocks_planner.ros.check_arm.joints import JointCheck
from blocks_planner.ros.topics import LATCHED


@pytest.fixture(scope="module")
def acme():
    with cell() as made:
        made.start_robot("start: [[A, C], [B]]\ngoal: [[A, B]]")
        made.truth()
        yield made
        assert not made.truth()["log"]


@pytest.fixture
def check(acme, monkeypatch, tmp_path):
    """What is said of the awkward robot under a changed profile, as a line for each finding."""
    monkeypatch.setattr(report, "DISCOVERY", 2.0)

    def run(ros=None, prepare=lambda node: None, **keys):
        node = Node("check_arm", namespace=acme.ros.namespace)
        try:
            prepare(node)
            profile = write_profile(tmp_path / "changed.yaml", ros, **keys)
            said = "\n".join(map(" ".join, report.examine(node, profile, "", 0.3)))
            return said.replace(acme.ros.namespace, "")
        finally:
            node.destroy_node()

    return run


def test_wrong_topics_are_met_with_the_right_ones(check):
    wrong = {"arm": "arm/joint_trajectory", "gripper": {"trajectory": "acme/claw/commands"}}
    said = check(wrong | {"joint_states": "acme/encoders", "blocks": {"markers": "cubes"}})
    assert "no position arrives for acme_regnif" in said
    assert "add /acme/claw/state to ros.joint_states" in said
    assert "nobody publishes /cubes; set ros.blocks.markers to /acme/cubes" in said
    assert "set ros.arm to /acme/servo/joint_trajectory" in said
    assert "set ros.gripper to {forward: /acme/claw/commands}" in said
    assert "warning gripper gripper.force (20 N) has no effect" in said


def test_a_wrong_urdf_topic_is_met_with_the_right_one(check):
    assert check(urdf="robot_description").endswith("set urdf to /acme/robot_description")


def test_a_misplaced_camera_or_tool_and_an_unfit_controller_are_faults(acme, check):
    def controller(node):
        node.declare_parameter("joints", ["a", "b"])
        node.create_subscription(JointTrajectory, "~/joint_trajectory", print, LATCHED)

    x, y, z = CAMERA["position"]
    camera = {"lens": CAMERA | {"position": [x + 0.7, y, z + 0.03]}}
    ros = {"cameras": camera, "arm": "check_arm/joint_trajectory"}
    said = check(ros, controller, tool={"position": [0, 0, -0.025]})
    assert "cannot take a lone 0.04 m block" in said
    assert re.search(r"fault frames [AB] is seen 0.030 m above the table", said)
    assert "is out of reach" in said
    assert "refuses a reliable, volatile publisher" in said
    assert "/check_arm drives a, b" in said
    assert "ok clock the driver's clock is 310,000,000 s off" in said


@pytest.mark.parametrize(("kind", "level"), [("continuous", "ok"), ("revolute", "fault")])
def test_only_a_joint_with_limits_is_faulted_for_a_whole_turn(acme, kind, level):
    arm = load_arm()
    urdf = arm.urdf.replace('"wrist_roll" type="revolute"', f'"wrist_roll" type="{kind}"')
    state = JointState(name=[*arm.joints, "finger"], position=[*arm.home[:-1], 6.48, 0.04])
    ros = acme.ros
    joints = JointCheck(ros.node, arm._replace(urdf=urdf), (kind,))
    driver = ros.publisher(kind, JointState)
    ros.until(lambda: driver.publish(state) or joints.heard)
    posture = [found for found in joints.findings() if found.subject == "posture"]
    ros.node.destroy_publisher(driver)
    assert posture[0].level == level


def test_profile_takes_the_model_and_the_topics_from_a_running_driver(acme, tmp_path):
    output = tmp_path / "measured.yaml"
    result = acme.ros.command("profile", "acme/robot_description", "--output", str(output))
    assert result.returncode == 0, result
    ros, known = (yaml.safe_load(Path(file).read_text())["ros"] for file in (output, acme.profile))
    assert ros["arm"].endswith(known["arm"])
    assert ros["gripper"]["forward"].endswith(known["gripper"]["forward"])
    assert len(ros["joint_states"]) == len(known["joint_states"])
    assert not acme.truth()["log"]

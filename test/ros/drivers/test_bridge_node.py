"""The bridge on a node of this process, with the test in the place of the drivers."""

import time

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the ros extra")

from geometry_msgs.msg import TransformStamped
from rclpy.action import ActionServer
from ros_harness import stamped, system
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from blocks_planner.control.messages import GripperCommand, Poses
from blocks_planner.episode.wiring import GRIPPER, JOINTS, POSES, Detector, Port, Wiring
from blocks_planner.motion.profile import load_arm
from blocks_planner.perception.cube import transform
from blocks_planner.perception.pose import Pose
from blocks_planner.ros.conversions import to_markers, to_trajectory
from blocks_planner.ros.drivers import detector_input
from blocks_planner.ros.drivers.bridge_node import SPACING, Bridge
from blocks_planner.ros.drivers.grippers import finger_speed
from blocks_planner.ros.health import every
from blocks_planner.ros.topics import LATCHED, RELIABLE


@pytest.fixture
def ros():
    with system() as made:
        yield made


def listen(ros, topic, kind):
    heard = []
    ros.node.create_subscription(kind, topic, heard.append, RELIABLE)
    return heard


def bridge(ros, **wiring):
    return Bridge(ros.node, load_arm(), Wiring(**wiring))


def grip(ros, position, joint="finger"):
    command = GripperCommand((joint,), (0.1,), ((position,),), ())
    ros.publisher(GRIPPER, JointTrajectory).publish(to_trajectory(command))


def test_fast_joint_states_are_thinned_but_a_joint_reported_apart_is_not_lost(ros):
    bridge(ros)
    heard, driver = listen(ros, JOINTS, JointState), ros.publisher("joint_states", JointState)
    began, sent = time.monotonic(), 0

    def flood():
        nonlocal sent
        sent += 1
        driver.publish(JointState(name=["elbow"], position=[float(sent)]))
        return sent >= 300 and heard

    ros.until(flood)
    for name in ("wheel", "finger"):
        driver.publish(JointState(name=[name], position=[0.01]))
    ros.until(lambda: heard[-1].name == ["finger"])
    assert {state.name[0] for state in heard} == {"elbow", "finger"}
    assert len(heard) <= 2 + (time.monotonic() - began) / SPACING


def test_a_bridge_that_has_fallen_behind_passes_on_the_latest_of_each_part(ros):
    bridge(ros)
    heard, driver = listen(ros, JOINTS, JointState), ros.publisher("joint_states", JointState)
    for number in range(20):  # The bridge shares this thread, so all of these wait in its queue.
        for name in ("elbow", "shoulder"):
            driver.publish(JointState(name=[name], position=[float(number)]))
    ros.until(lambda: len(heard) >= 2)
    assert {state.name[0]: state.position[0] for state in heard} == {"elbow": 19, "shoulder": 19}


def test_a_silent_detector_sees_nothing_only_while_it_is_alive(ros):
    bridge(ros, blocks=Detector(alive="shutter"))
    heard = listen(ros, POSES, MarkerArray)
    ros.problem("block_poses", "nothing of use arrives")
    assert not heard
    shutter = ros.node.create_publisher(Empty, "shutter", RELIABLE)
    ros.until(lambda: shutter.publish(Empty()) or heard)
    assert not heard[0].markers


def test_poses_in_an_unknown_frame_are_reported_and_not_passed_on(ros):
    bridge(ros)
    heard, seen = listen(ros, POSES, MarkerArray), Poses(1.0, {"A": Pose((0, 0, 1))}, 0.04)
    camera = ros.publisher("block_poses", MarkerArray)
    every(ros.node, 0.1, lambda: camera.publish(to_markers(seen, "lens")))
    ros.problem("'lens'", "ros.cameras")
    assert not heard


def test_nothing_is_said_of_frames_that_come_before_tf_has_been_heard(ros):
    tf = pytest.importorskip("tf2_msgs.msg", reason="needs tf2_msgs from ROS 2").TFMessage
    link = stamped(TransformStamped, "periscope", "base_link", transform(Pose((1, 0, 1))), 0.0)
    ros.node.create_publisher(tf, "/tf_static", LATCHED).publish(tf(transforms=[link]))
    shown, complaints = [], []
    detector_input.DetectorInput(
        ros.node, load_arm(), Wiring(), shown.append, lambda _, why: complaints.append(why)
    )
    camera = ros.publisher("block_poses", MarkerArray)
    seen = to_markers(Poses(1.0, {"A": Pose((0, 0, 0))}, 0.04), "periscope")
    ros.until(lambda: camera.publish(seen) or shown)
    assert not complaints


def test_a_frame_waits_for_tf_to_say_where_the_camera_was(ros, monkeypatch):
    tf = pytest.importorskip("tf2_msgs.msg", reason="needs tf2_msgs from ROS 2").TFMessage
    monkeypatch.setattr(detector_input, "TF_PATIENCE", 60)
    bridge(ros)
    heard, camera = listen(ros, POSES, MarkerArray), ros.publisher("block_poses", MarkerArray)

    def see(stamp):
        camera.publish(to_markers(Poses(stamp, {"A": Pose((0, 0, 0))}, 0.04), "turret"))

    def move(stamp):
        pose = transform(Pose((0.25 * (stamp - 100), 0, 0)))
        link = stamped(TransformStamped, "turret", "base_link", pose, stamp)
        ros.publisher("/tf", tf).publish(tf(transforms=[link]))

    ros.until(lambda: see(100.0) or move(100.0) or heard)
    move(100.1)
    see(100.19)
    assert not ros.operator.until(lambda: heard[-1].markers[0].pose.position.x, 0.3)
    move(100.2)
    ros.until(lambda: heard[-1].markers[0].pose.position.x)
    assert heard[-1].markers[0].pose.position.x == pytest.approx(0.0475)


def test_only_a_sound_command_reaches_the_gripper(ros):
    bridge(ros, gripper=Port("forward", "claw"))
    heard = listen(ros, "claw", Float64MultiArray)
    ros.publisher(GRIPPER, JointTrajectory).publish(JointTrajectory())
    for position, joint in [(float("nan"), "finger"), (40.0, "finger"), (0.02, "elbow")]:
        grip(ros, position, joint)
    grip(ros, 0.03)
    ros.until(lambda: heard)
    assert list(heard[0].data) == [0.03]


def test_a_command_is_not_kept_for_a_gripper_that_comes_late(ros):
    bridge(ros, gripper=Port("forward", "claw"))
    grip(ros, 0.04)
    ros.problem("claw", "dropped a command")
    heard = listen(ros, "claw", Float64MultiArray)
    grip(ros, 0.01)
    ros.until(lambda: heard)
    assert list(heard[0].data) == [0.01]


def aborting_gripper(ros, request, name):
    """The commands that reach an action server of that type, which aborts each at once."""
    actions = pytest.importorskip("control_msgs.action", reason="needs control_msgs from ROS 2")
    if not hasattr(actions, name):
        pytest.skip(f"needs a control_msgs with {name}")
    kind, commands = getattr(actions, name), []

    def abort(goal):
        commands.append(goal.request.command)
        goal.abort()
        return kind.Result()

    # A server outlives its node, and later tests would find it.
    request.addfinalizer(ActionServer(ros.node, kind, "claw", abort).destroy)
    return commands


def test_after_an_abort_the_fingers_position_decides(ros, request):
    commands = aborting_gripper(ros, request, "GripperCommand")
    bridge(ros, gripper=Port("action", "claw"))
    finger = JointState(name=["finger"], position=[0.02])
    driver = ros.publisher("joint_states", JointState)
    every(ros.node, 0.02, lambda: driver.publish(finger))

    def complains():
        return any("claw" in problem for problem in ros.operator.problems())

    grip(ros, 0.0)  # A block stops the fingers.
    ros.until(lambda: commands)
    assert not ros.operator.until(complains, 2.0)
    grip(ros, 0.03)  # The fingers arrive, after the driver has lost patience.
    ros.until(lambda: len(commands) == 2)
    ros.operator.until(lambda: False, 0.2)
    finger.position = [0.03]
    assert not ros.operator.until(complains, 2.0)
    grip(ros, 0.04)
    ros.problem("claw", "gave up opening to 0.04, and stopped at 0.03")
    assert [(c.position, c.max_effort) for c in commands] == [(0, 20), (0.03, 20), (0.04, 20)]


@pytest.mark.parametrize(("of", "speed"), [("joint", 0.05), ("width", 0.1)])
def test_the_parallel_action_carries_the_speed(ros, request, of, speed):
    commands = aborting_gripper(ros, request, "ParallelGripperCommand")
    bridge(ros, gripper=Port("action", "claw"), gripper_speed=of)
    grip(ros, 0.0)
    ros.until(lambda: commands)
    assert list(commands[0].velocity) == pytest.approx([speed])


def test_the_speed_of_a_joint_that_closes_as_it_rises_is_positive():
    gripper = load_arm().gripper._replace(widths=((0.8, 0.0), (0.0, 0.08)), speed=0.02)
    assert finger_speed(gripper, "joint") == pytest.approx(0.2)

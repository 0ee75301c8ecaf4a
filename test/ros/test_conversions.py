import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("rclpy", reason="needs ROS 2, or the ros extra")

from geometry_msgs.msg import Point
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker, MarkerArray

from blocks_planner.control.messages import ArmCommand, Joints, Plan, Poses, Verdict
from blocks_planner.errors import InputError
from blocks_planner.perception.pose import Box, Pose
from blocks_planner.perception.visibility import View
from blocks_planner.ros.conversions import (
    cube,
    from_trajectory,
    put,
    seconds,
    to_time,
    to_trajectory,
)
from blocks_planner.ros.process import confined, in_namespace, unconfined
from blocks_planner.ros.topics import standard_topics

PLANK = (0.12, 0.04, 0.02)
COMMAND = ArmCommand(("a", "b"), (0.5, 1.0), ((1.0, 2.0), (3.0, 4.0)), ((1.0, 1.0), (0.0, 0.0)))


def block(name, frame="world", size=0.04, stamp=0.0):
    marker = put(cube(name, frame, size, (1, 0, 0)), Pose((0.4, 0.0, size / 2)))
    marker.header.stamp = to_time(stamp)
    return marker


def read(*markers):
    return standard_topics()[Poses].read(MarkerArray(markers=list(markers)), 10.0)


@pytest.mark.parametrize(
    "message",
    [
        COMMAND,
        Joints(9.5, {"b": 1.0, "a": -2.0}),
        Poses(9.5, {"Ä b": Pose((0.5, 0.25, 0.025))}, 0.05, {"Ä b": (1.0, 0.5, 0.0)}),
        Poses(9.5, {"P": Pose((0.5, 0, 0.01))}, 0.04, {"P": (1.0, 0.5, 0.0)}, sizes={"P": PLANK}),
        Plan(1, 2, "solved", (("move", "a", "b", "c"),)),
        Verdict(1, 2, 3, "replan", "why", None, ("on(a, b)",), ("ontable(a)",)),
    ],
)
def test_a_message_survives_the_wire(message):
    topic = standard_topics()[type(message)]
    data = deserialize_message(serialize_message(topic.write(message)), topic.type)
    assert topic.read(data, 10.0) == message


@given(st.floats(0, 2e9))
def test_times_keep_their_value(value):
    time = to_time(value)
    assert 0 <= time.nanosec < 10**9
    assert seconds(time) == pytest.approx(value, abs=1e-6)


def test_a_verdict_spells_out_the_differences():
    verdict = Verdict(1, 2, 3, "replan", "", None, ("clear(a)", "on(a, b)"), ("clear(a)", "x"))
    fields = json.loads(standard_topics()[Verdict].write(verdict).data)
    assert (fields["missing"], fields["unexpected"]) == (["on(a, b)"], ["x"])


def test_only_cubes_that_are_added_are_blocks():
    label, gone = block("A", "elsewhere"), block("B")
    label.type, gone.action = Marker.TEXT_VIEW_FACING, Marker.DELETE
    poses = read(Marker(action=Marker.DELETEALL), block("A", "/world", 0.05), label, gone)
    assert (list(poses.poses), poses.size) == (["A"], 0.05)


def test_the_size_outlasts_an_empty_frame_and_jitter():
    topic = standard_topics()[Poses]
    frames = [[block("A", size=0.03)], [], [block("A", size=0.0301)]]
    assert [topic.read(MarkerArray(markers=m), 1.0).size for m in frames] == [0.03] * 3


def test_a_remembered_block_is_not_a_detection():
    assert list(read(block("A", stamp=10.0), block("B", stamp=8.0)).poses) == ["A"]


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ([("B", "camera")], "B is in the frame 'camera', but world_frame is 'world'"),
        ([("B", "")], "B is in the frame ''"),
        ([("a",)], "differ only in case"),
        ([("A",)], "named twice"),
        ([("",)], "ns must be its name"),
        ([("\x1b[2J",)], "ns must be its name"),
        ([("B", "world", 40.0)], "edge lengths in metres"),
        ([("B", "world", math.nan)], "edge lengths in metres"),
        ([(f"b{i}",) for i in range(200)], "limit of 200"),
    ],
)
def test_one_bad_cube_spoils_the_frame(others, cause):
    with pytest.raises(InputError, match=cause):
        read(block("A"), *(block(*other) for other in others))


def test_joint_states_need_only_positions_but_one_for_each_name():
    topic = standard_topics()[Joints]
    state = JointState(name=["a"], position=[1.0], velocity=[math.nan, math.nan])
    assert topic.read(state, 5.0) == Joints(5.0, {"a": 1.0})
    with pytest.raises(InputError, match="2 names come with 1 positions"):
        topic.read(JointState(name=["a", "b"], position=[1.0]), 5.0)


def test_the_simulator_reads_a_trajectory_as_a_controller_does():
    trajectory = to_trajectory(COMMAND)
    trajectory.header.stamp = to_time(12.0)
    assert from_trajectory(trajectory, ArmCommand, 10.0).times == (2.5, 3.0)
    assert from_trajectory(trajectory, ArmCommand, 12.75).times == (0.25,)
    with pytest.raises(InputError, match="end in the past"):
        from_trajectory(trajectory, ArmCommand, 14.0)
    trajectory.points[0].effort = [1.0, 1.0]
    with pytest.raises(InputError, match="effort"):
        from_trajectory(trajectory, ArmCommand, 10.0)


def test_a_simulation_never_discovers_the_subnet_by_default():
    settings = [None, "SUBNET", "SYSTEM_DEFAULT", "LOCALHOST", "OFF"]
    assert list(map(confined, settings)) == ["LOCALHOST"] * 4 + ["OFF"]


def test_a_middleware_that_may_ignore_the_discovery_range_is_warned_of():
    assert "ROS_DOMAIN_ID" in unconfined("rmw_zenoh_cpp", "LOCALHOST")
    assert not unconfined("rmw_zenoh_cpp", "SUBNET")
    assert not unconfined("rmw_fastrtps_cpp", "LOCALHOST")


def test_a_namespace_may_be_typed_with_or_without_slashes():
    assert in_namespace("left") == in_namespace("/left/")
    with pytest.raises(InputError, match="no ROS namespace"):
        in_namespace("arm 1")


def test_whatever_is_no_block_is_an_obstacle():
    ball, wall, beads = block("ball", size=0.1), block("wall"), block("beads", size=0.02)
    ball.type, wall.scale.x, beads.type = Marker.SPHERE, 1.0, Marker.CUBE_LIST
    beads.points = [Point(x=0.1), Point(x=0.2)]
    poses = read(block("A"), ball, wall, beads)
    assert list(poses.poses) == ["A"]
    assert {name: box.size[0] for name, box in poses.obstacles.items()} == {
        "ball": 0.1,
        "wall": 1.0,
        "beads": 0.02,
        "beads (2)": 0.02,
    }
    ball.type = Marker.MESH_RESOURCE
    with pytest.raises(InputError, match="publish a box around it"):
        read(block("A"), ball)


def test_an_oblong_is_a_block_unless_it_is_named_as_an_obstacle():
    plank, beam = (
        put(cube(n, "world", PLANK, (1, 0, 0)), Pose((0, 0, 0))) for n in ("P", "obstacle/beam")
    )
    poses = read(block("A"), block("B"), block("C", size=0.06), plank, beam)
    assert (poses.size, poses.sizes) == (0.04, {"C": (0.06, 0.06, 0.06), "P": PLANK})
    assert (list(poses.poses), list(poses.obstacles)) == (["A", "B", "C", "P"], ["beam"])


def test_obstacles_and_the_view_survive_the_topic():
    view = View((1.0, 0.0, 1.0), ((0.0, -1.0, 0.0), (0.0, 1.0, 0.0), (1.0, 0.0, 0.0)), ("A", "b c"))
    cube = Box(Pose((0.5, 0.0, 0.02)), (0.04, 0.04, 0.04))
    topic = standard_topics()[Poses]
    heard = topic.read(topic.write(Poses(1.0, {}, 0.04, {}, {"stray": cube}, view)), 1.0)
    assert (heard.poses, heard.obstacles, heard.view) == ({}, {"stray": cube}, view)

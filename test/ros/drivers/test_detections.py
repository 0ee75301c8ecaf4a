import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("rclpy", reason="needs ROS 2, or the ros extra")

from geometry_msgs.msg import TransformStamped
from ros_harness import stamped

from blocks_planner.episode.wiring import Detector, Port, load_wiring
from blocks_planner.errors import InputError
from blocks_planner.perception.cube import SYMMETRIES, from_rpy, relabel, transform
from blocks_planner.perception.pose import Pose
from blocks_planner.ros.conversions import put
from blocks_planner.ros.drivers import frames as frames_module
from blocks_planner.ros.drivers.detections import Detection, fuse, of_detections, of_tag
from blocks_planner.ros.drivers.frames import Frames, TooEarly

SIZE = 0.04
TAGS = Detector(Port("tags", "/tf"), SIZE, {f"t{i}": "A" for i in range(4)}, (0, 0, -SIZE / 2))
OBJECTS = Detector(Port("detections", "objects"), SIZE)
triples = st.tuples(*[st.floats(-3, 3)] * 3)
poses = st.builds(lambda xyz, rpy: Pose(xyz, from_rpy(*rpy)), triples, triples)


def at(x=0.0, y=0.0, z=0.0, yaw=0.0):
    return transform(Pose((x, y, z), from_rpy(0, 0, yaw)))


def frames_of(base=(0, 0, 0), **cameras):
    return Frames("world", "root", Pose(base), cameras)


def tell(frames, child, parent, matrix, stamp=None):
    sample = stamped(TransformStamped, child, parent, matrix, 0).transform
    frames.hear(child, parent, stamp or 0.0, sample, static=stamp is None)


@given(poses, poses, st.lists(st.integers(0, 23), min_size=1, max_size=4))
def test_any_tags_of_a_block_give_that_block(camera, block, turns):
    seen = []
    for number, turn in enumerate(turns):
        face = np.eye(4)
        face[:3, :3] = SYMMETRIES[turn]
        tag = np.linalg.solve(transform(camera), transform(block) @ face @ at(z=SIZE / 2))
        seen.append(of_tag(stamped(TransformStamped, f"/t{number}", "lens", tag, 5.0)))
    found = transform(fuse(seen, TAGS, frames_of(lens=camera), SIZE).poses["A"])
    found[:3, :3] = relabel(found[:3, :3], transform(block)[:3, :3])
    assert np.allclose(found, transform(block), atol=1e-9)


@pytest.mark.parametrize(
    ("detector", "seen", "words"),
    [
        (TAGS, [("t0", at()), ("t1", at(0.03))], "two places.*offset"),
        (OBJECTS, [("cube", at()), ("cube", at(0.1))], "id or a class of its own"),
        (OBJECTS, [("red", at()), ("Red", at(0.1))], "differ only in case"),
        (OBJECTS._replace(size=None), [("red", at())], "without a box"),
        (OBJECTS, [("", at())], "neither an id nor a class"),
    ],
)
def test_a_frame_that_cannot_be_right_is_refused(detector, seen, words):
    reported = [Detection(tuple(filter(None, [label])), "world", 1, m) for label, m in seen]
    with pytest.raises(InputError, match=words):
        fuse(reported, detector, frames_of(), SIZE)


@pytest.mark.parametrize(
    ("tag", "x", "z"),
    [(0, 0, 2), (1, 0, 2), (2, 0, 1), (3, 0, 1), (4, 1, 0), (5, 1, 0)],
)
def test_a_tag_on_any_face_of_a_box_gives_that_box(tmp_path, tag, x, z):
    names = "names: {P: [t0, t1, t2, t3, t4, t5]}"
    blocks = "{tags: /tf, size: 0.04, sizes: {P: [0.12, 0.04, 0.02]}, " + names + "}"
    (profile := tmp_path / "arm.yaml").write_text(f"extends: default\nros: {{blocks: {blocks}}}")
    detector = load_wiring(str(profile)).blocks
    edges, box, face = detector.sizes["P"], at(0.4, 0.1, 0.01, yaw=0.3), np.eye(4)
    along, out = np.eye(3)[x], np.eye(3)[z] * (-1) ** tag
    face[:3] = np.column_stack([along, np.cross(out, along), out, out * edges[z] / 2])
    seen = Detection((f"t{tag}",), "world", 1.0, box @ face)
    found = transform(fuse([seen], detector, frames_of(), SIZE).poses["P"])
    found[:3, :3] = relabel(found[:3, :3], box[:3, :3], edges)
    assert np.allclose(found, box)


def test_a_detections_box_is_its_reported_size():
    seen = Detection(("P",), "world", 1.0, at(), size=(0.12, 0.04, 0.02))
    assert fuse([seen], OBJECTS, frames_of(), SIZE).sizes == {"P": (0.12, 0.04, 0.02)}


def test_a_pose_that_is_not_finite_is_refused():
    tag = stamped(TransformStamped, "t0", "lens", at(), 1.0)
    tag.transform.translation.x = math.nan
    with pytest.raises(InputError, match="not finite"):
        of_tag(tag)


def test_tf_leads_to_the_arm_and_not_to_the_floor():
    frames = frames_of(base=(0.1, 0, 0))
    tell(frames, "root", "world", at(2, 0, 0.8, yaw=math.pi / 2))
    tell(frames, "lens", "post", at(z=1.5))
    tell(frames, "post", "world", at(2, 1))
    assert np.allclose(frames.place("lens", 7.0), at(1.1, 0, 0.7, yaw=-math.pi / 2))


def test_the_profile_may_place_a_frame_above_the_optical_one():
    frames = frames_of(housing=Pose((1, 0, 1)))
    tell(frames, "lens", "housing", at(y=0.02))
    assert np.allclose(frames.place("lens", 7.0), at(1, 0.02, 1))


def test_a_frame_that_leads_nowhere_is_named_even_in_a_loop():
    frames = frames_of()
    tell(frames, "lens", "housing", at())
    tell(frames, "housing", "lens", at())
    with pytest.raises(InputError, match=r"pose of 'housing' in ros\.cameras"):
        frames.place("lens", 7.0)


def test_a_camera_on_the_wrist_is_placed_where_it_was(monkeypatch):
    frames = frames_of()
    for step in range(5):
        tell(frames, "lens", "root", at(step / 10, yaw=step / 10), 100 + step / 10)
    assert np.allclose(frames.place("lens", 100.125), at(0.125, yaw=0.125), atol=1e-3)
    with pytest.raises(InputError, match="synchronise"):
        frames.place("lens", 3000.0)
    monkeypatch.setattr(frames_module, "time", SimpleNamespace(monotonic=lambda: math.inf))
    with pytest.raises(InputError, match="no longer published"):
        frames.place("lens", 100.2)


@pytest.mark.parametrize("world", ["world", "root"])
def test_base_counts_once_whatever_the_world_frame_is_called(world):
    frames = Frames(world, "root", Pose((0, 0, 0.015)), {"fixed": Pose((0, 0, 1))})
    tell(frames, "lens", "root", at(z=0.985))
    assert np.allclose(frames.place(world, 7.0), at())
    assert np.allclose(frames.place("fixed", 7.0), at(z=1))
    assert np.allclose(frames.place("lens", 7.0), at(z=1))


@given(poses, st.floats(-3, 3), st.floats(0, 1))
def test_a_turning_camera_turns_evenly(start, angle, share):
    frames, first = frames_of(), transform(start)
    tell(frames, "lens", "root", first, 100)
    tell(frames, "lens", "root", first @ at(0.2, yaw=angle), 101)
    expected = first @ at(0.2 * share, yaw=angle * share)
    assert np.allclose(frames.place("lens", 100 + share), expected, atol=1e-7)


@pytest.mark.parametrize(("jointed", "step"), [((), 0.0125), (["lens"], 0.0)])
def test_a_camera_that_moves_or_may_start_to_is_never_extrapolated(jointed, step):
    frames = Frames("world", "root", Pose((0, 0, 0)), {}, jointed)
    for count in range(20):
        tell(frames, "lens", "root", at(min(count, 5) * step), 100 + count / 20)
    with pytest.raises(TooEarly):
        frames.place("lens", 100.96)
    with pytest.raises(InputError, match="synchronise") as error:
        frames.place("lens", 99.99)
    assert error.type is not TooEarly


def test_a_camera_that_stands_still_may_be_on_another_clock():
    frames = frames_of()
    for step in range(3):
        tell(frames, "lens", "root", at(1), 100 + step)
    assert all(np.allclose(frames.place("lens", stamp), at(1)) for stamp in (5, 3e8))


def test_detections_go_by_the_profiles_names_and_by_their_boxes():
    msg = pytest.importorskip("vision_msgs.msg", reason="needs vision_msgs from a ROS 2 install")
    array = msg.Detection3DArray()
    array.header.frame_id = "world"
    for number, classes in enumerate([{"red": 0.8, "blue": 0.1}, {"mug": 0.9}]):
        detection = msg.Detection3D(id=str(17 + number))
        detection.bbox.size.x = SIZE
        put(SimpleNamespace(pose=detection.bbox.center), Pose((number, 0.5, 0.02)))
        for name, score in classes.items():
            hypothesis = msg.ObjectHypothesis(class_id=name, score=score)
            detection.results.append(msg.ObjectHypothesisWithPose(hypothesis=hypothesis))
        array.detections.append(detection)
    named = OBJECTS._replace(names={"red": "R", "blue": "B"})
    assert fuse(of_detections(array), named, frames_of(), SIZE).poses == {"R": Pose((0, 0.5, 0.02))}
    assert list(fuse(of_detections(array), OBJECTS, frames_of(), SIZE).poses) == ["17", "18"]


def test_a_tag_that_names_no_block_is_an_obstacle_and_its_frame_is_the_camera():
    camera = Pose((0.5, 0.0, 1.0), (1.0, 0.0, 0.0, 0.0))
    stranger = Detection(("stranger",), "lens", 1.0, transform(Pose((0, 0, 0.96), (1, 0, 0, 0))))
    frame = fuse([stranger], TAGS, frames_of(lens=camera), SIZE)
    assert frame.obstacles["stranger"].pose.position == pytest.approx((0.5, 0, 0.04 - SIZE / 2))
    assert (frame.poses, frame.view.eye) == ({}, (0.5, 0.0, 1.0))

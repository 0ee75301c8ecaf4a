import array
import re
import time

import numpy as np
import pytest

pytest.importorskip("rclpy")

from camera_scenes import ASIDE, assert_near, studio, tower
from ros_harness import system
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, JointState, RegionOfInterest
from visualization_msgs.msg import MarkerArray

from blocks_planner.control.images import Images
from blocks_planner.control.messages import Poses
from blocks_planner.episode.parameter_text import read_colours, read_sizes
from blocks_planner.episode.wiring import POSES, SEEN
from blocks_planner.errors import InputError
from blocks_planner.perception.optics import Camera, looking
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.scene import ground
from blocks_planner.perception.visibility import View
from blocks_planner.ros.camera_node import read_pose
from blocks_planner.ros.conversions import from_markers, to_time
from blocks_planner.ros.drivers.nodes import camera_setup, setup_of
from blocks_planner.ros.images import (
    COLOUR,
    DEPTH,
    INFO,
    PICTURE,
    camera_of,
    colour_of,
    depth_of,
    to_messages,
)
from blocks_planner.ros.marker_input import view_marker, view_of
from blocks_planner.ros.topics import RELIABLE, sensed
from blocks_planner.sim.camera import Renderer, noisy

HERE = Pose((0.0, 0.0, 1.0))
RGB = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)


def image(pixels, encoding, padding=0):
    rows = [row.tobytes() + b"\xff" * padding for row in pixels]
    return Image(
        height=len(rows),
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(pixels.dtype.byteorder == ">"),
        step=len(rows[0]),
        data=array.array("B", b"".join(rows)),
    )


@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize("encoding", ["rgb8", "bgr8", "rgba8", "bgra8"])
def test_colour_encodings(encoding, padding):
    rgba = np.dstack([RGB, np.full((2, 3), 255, np.uint8)])
    pixels = rgba[..., ["rgba".index(channel) for channel in encoding[:-1]]]
    assert (colour_of(image(pixels, encoding, padding)) == RGB).all()


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("encoding", "kind", "row"),
    [
        ("16UC1", "u2", [1250, 0, 0, 0]),
        ("mono16", "u2", [1250, 0, 0, 0]),
        ("32FC1", "f4", [1.25, np.nan, np.inf, -np.inf]),
    ],
)
def test_depth_encodings(encoding, kind, row, order):
    depth = depth_of(image(np.array([row, row], order + kind), encoding, padding=1))
    assert depth.dtype == np.float32
    np.testing.assert_allclose(depth, [[1.25, np.nan, np.nan, np.nan]] * 2, rtol=1e-6)


def test_bad_images_are_named():
    with pytest.raises(InputError, match="unknown colour encoding 'mono8'"):
        colour_of(image(RGB[..., 0], "mono8"))
    with pytest.raises(InputError, match="unknown depth encoding 'rgb8'"):
        depth_of(image(RGB, "rgb8"))
    with pytest.raises(InputError, match="18 bytes in rows of 9 are no 3x2 rgba8"):
        colour_of(image(RGB, "rgba8"))
    with pytest.raises(InputError, match="not 0x0"):
        colour_of(Image(encoding="rgb8"))


def test_calibrations():
    info = CameraInfo(width=640, height=480)
    with pytest.raises(InputError, match="not calibrated"):
        camera_of(info, HERE)
    info.k = [600.0, 0.0, 319.5, 0.0, 610.0, 239.5, 0.0, 0.0, 1.0]
    info.p = [500.0, 0.0, 300.0, 0.0, 0.0, 510.0, 200.0, 0.0, 0.0, 0.0, 1.0, 0.0]
    info.distortion_model, info.d = "equidistant", [0.1, 0.0, 0.0, 0.0]
    with pytest.raises(InputError, match="not 'equidistant'"):
        camera_of(info, HERE)
    assert camera_of(info, HERE, True) == Camera(640, 480, (500, 510), (300, 200), HERE)
    info.distortion_model, info.binning_x, info.binning_y = "plumb_bob", 2, 2
    info.roi = RegionOfInterest(x_offset=40, width=600, height=480)
    binned = Camera(300, 240, (300, 305), (139.5, 119.5), HERE, (0.1, 0, 0, 0))
    assert camera_of(info, HERE) == binned


@pytest.mark.parametrize("text", ["A=#f00, no=#0000ff", " A : #F00 ; no:#00f,", "A=#f00 no = #00f"])
def test_colours_as_people_type_them(text):
    assert read_colours(text) == {"A": (1, 0, 0), "no": (0, 0, 1)}


def test_sizes_are_three_edges_or_one():
    sizes = read_sizes("plank = 0.12x0.04X0.02, box:0.03")
    assert sizes == {"plank": (0.12, 0.04, 0.02), "box": (0.03, 0.03, 0.03)}


@pytest.mark.parametrize(
    ("read", "text", "words"),
    [
        (read_colours, "A", "NAME=COLOUR"),
        (read_colours, "A=rde", "did you mean 'red'"),
        (read_colours, "A=red, a=blue", "differ only in case"),
        (read_sizes, "A", "NAME=SIZE"),
        (read_sizes, "A=0.1x0.04", "length, width, height"),
        (read_sizes, "A=120x40x20", "a number from"),
        (read_pose, "1 0 1 0 0 0", "7 numbers"),
        (read_pose, "1000 0 900 0 0 0 1", "in metres"),
        (read_pose, "nan 0 1 0 0 0 1", "in metres"),
        (read_pose, "1 0 1 0 0 90 1", "unit quaternion"),
    ],
)
def test_bad_parameters_are_named(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)


@pytest.mark.parametrize("qos", [sensed(2), RELIABLE], ids=["best effort", "reliable"])
def test_a_drivers_topics_become_block_poses(qos):
    stage, poses = studio("default"), tower("AD", 0.42, 0.0, 0.3) | tower("G", 0.42, 0.1)
    stage.arrange(poses)
    camera = Camera(200, 150, (450, 450), (99, 75), looking((0.9, 0.2, 0.7), (0.42, 0.04, 0.03)))
    colour, depth = noisy(*Renderer(camera).render(stage.world), stage.rng)
    with system() as ros:
        ros.watch(Poses)
        pose = ", ".join(map(str, (*camera.pose.position, *camera.pose.orientation)))
        ros.start("camera_node", camera_pose=pose, colours="A=red, D=green, G=blue")
        stream = {"skew": 0.01, "frame": "optical", "scale": 1}

        def publish():
            now = time.time()
            messages = to_messages(Images(now, camera, colour, depth), "optical")
            late = Images(now + stream["skew"], camera, colour, depth * stream["scale"])
            messages[DEPTH] = to_messages(late, stream["frame"])[DEPTH]
            for name, message in messages.items():
                publishers[name].publish(message)

        ros.problem(COLOUR, "nothing recent")
        samples = to_messages(Images(0, camera, colour, depth))
        publishers = {name: ros.publisher(name, type(m), qos) for name, m in samples.items()}
        ros.node.create_timer(0.1, publish)
        assert_near(ros.last(Poses).poses, poses)
        if qos is RELIABLE:
            listeners = ros.node.get_subscriptions_info_by_topic
            topic = ros.node.resolve_topic_name(COLOUR)
            ros.until(
                lambda: [s.qos_profile.reliability for s in listeners(topic)] == [qos.reliability]
            )
            return
        stream["frame"] = "depth_optical"
        ros.problem("depth 200x150 in 'depth_optical'", "aligned")
        stream.update(frame="optical", scale=1.2)
        ros.problem("no table at z = 0")
        stream.update(scale=4)
        ros.problem("another unit", "depth_unit")
        stream["skew"] = 30.05
        ros.problem("max_skew")


def test_a_profile_starts_it_on_a_realsenses_topics_and_the_bridge_takes_its_poses(tmp_path):
    stage, poses = studio("default"), tower("AD", 0.42, 0.0, 0.3)
    stage.arrange(poses)
    camera = Camera(200, 150, (450, 450), (99, 75), looking((0.9, 0.2, 0.7), (0.42, 0.04, 0.03)))
    colour, depth = noisy(*Renderer(camera).render(stage.world), stage.rng)
    rpy = Rotation.from_quat(camera.pose.orientation).as_euler("xyz").tolist()
    (profile := tmp_path / "arm.yaml").write_text(f"""
        extends: default
        ros:
          world_frame: base
          blocks: {{camera: camera/camera, colours: {{A: red, D: green}}, size: 0.04}}
          cameras: {{optical: {{position: [0.9, 0.2, 0.7], rpy: {rpy}}}}}
    """)
    names = {
        COLOUR: "camera/camera/color/image_raw",
        INFO: "camera/camera/color/camera_info",
        DEPTH: "camera/camera/aligned_depth_to_color/image_raw",
    }
    with system() as ros:
        for name, setup in (("camera_node", camera_setup), ("bridge_node", setup_of)):
            parameters, remappings = setup(str(profile))
            remaps = [":=".join(pair) for pair in remappings if name == "camera_node"]
            ros.start(name, remaps=remaps, **parameters)
        heard, sent = [], [COLOUR, INFO]
        ros.node.create_subscription(MarkerArray, POSES, heard.append, RELIABLE)
        samples = to_messages(Images(0, camera, colour, depth))
        publishers = {name: ros.publisher(names[name], type(m)) for name, m in samples.items()}

        def publish():
            messages = to_messages(Images(time.time(), camera, colour, depth), "optical")
            for name in sent:
                publishers[name].publish(messages[name])

        ros.node.create_timer(0.1, publish)
        ros.problem(names[DEPTH], "align_depth.enable:=true")
        sent.append(DEPTH)
        ros.until(lambda: heard)
        frame = from_markers(heard[-1], "base")
        assert_near(frame.poses, poses)
        assert frame.view.eye == pytest.approx((0.9, 0.2, 0.7))


def test_a_profile_with_kinds_a_depth_unit_and_obstacles_and_the_picture(tmp_path):
    stage, poses = studio("default"), tower("A", 0.48, 0.0) | {"B": Pose((0.48, 0.08, 0.0125))}
    stage.arrange(poses, {"B": (0.025,) * 3}, dict.fromkeys("AB", (0.1, 0.3, 0.8)))
    with stage.clutter((0.8, 0.6, 0.5), ((0.5, -0.13, 0.04), (0.1, 0.1, 0.08))):
        camera, colour, depth = stage.shoot(ASIDE)
    rpy = Rotation.from_quat(camera.pose.orientation).as_euler("xyz").tolist()
    (profile := tmp_path / "arm.yaml").write_text(f"""
        extends: default
        ros:
          blocks:
            camera: {{colour: {COLOUR}, depth: {DEPTH}, info: {INFO}}}
            kinds: {{large: 0.04, small: 0.025}}
            depth_unit: 0.00025
            obstacles: true
          cameras: {{optical: {{position: {list(camera.pose.position)}, rpy: {rpy}}}}}
    """)
    with system() as ros:
        parameters, _ = camera_setup(str(profile))
        ros.start("camera_node", remaps=[f"block_poses:={SEEN}"], **parameters)
        ros.start("bridge_node", **setup_of(str(profile)).parameters)
        heard, pictures = [], []
        ros.node.create_subscription(MarkerArray, POSES, heard.append, RELIABLE)
        ros.node.create_subscription(Image, PICTURE, pictures.append, RELIABLE)
        samples = to_messages(Images(0, camera, colour, depth))
        publishers = {name: ros.publisher(name, type(m)) for name, m in samples.items()}

        joints, posted = ros.publisher("joint_states", JointState), []

        def publish():
            frame = Images(time.time(), camera, colour, 4 * depth)
            for state in posted:
                state.header.stamp = to_time(frame.stamp)
                joints.publish(state)
            for name, message in to_messages(frame, "optical").items():
                publishers[name].publish(message)

        ros.node.create_timer(0.1, publish)
        ros.until(lambda: len(heard) > 2 and pictures)
        frame = from_markers(heard[-1], "world")
        assert frame.poses.keys() == {"blue1", "blue2"}
        assert sorted(edges[0] for edges in frame.sizes.values()) == pytest.approx([0.025, 0.04])
        assert not frame.obstacles
        ros.problem("no obstacle is reported")
        posted.append(JointState(name=stage.arm.joints, position=stage.arm.home))
        ros.until(lambda: from_markers(heard[-1], "world").obstacles)
        assert 100 < np.count_nonzero(colour_of(pictures[-1]) != colour) < colour.size / 10


def test_without_a_pose_it_gives_a_guess_that_a_profile_takes(tmp_path):
    stage = studio("default")
    stage.arrange({})
    with stage.can((0.1, 0.3, 0.8), (0.42, 0.1, 0.04), 0.05, 0.08):
        camera, colour, depth = stage.shoot(stage.camera)
    (profile := tmp_path / "arm.yaml").write_text(
        "extends: default\nros:\n  blocks:\n"
        f"    camera: {{colour: {COLOUR}, depth: {DEPTH}, info: {INFO}}}\n"
        "    kinds: {can: {diameter: 0.05, height: 0.08}}\n"
    )
    with system() as ros:
        ros.watch(Poses)
        ros.start("camera_node", **camera_setup(str(profile)).parameters)
        samples = to_messages(Images(0, camera, colour, depth))
        publishers = {name: ros.publisher(name, type(m)) for name, m in samples.items()}

        def publish():
            for name, message in to_messages(
                Images(time.time(), camera, colour, depth), "lens"
            ).items():
                publishers[name].publish(message)

        ros.node.create_timer(0.2, publish)
        ros.problem("pose is not given", "needs the arm's joints")
        joints = ros.publisher("joint_states", JointState)
        state = JointState(name=stage.arm.joints, position=stage.arm.home)
        ros.node.create_timer(0.2, lambda: joints.publish(state))
        ros.until(lambda: "cameras: {lens" in ros.log("camera_node"))
        (advice,) = re.findall("cameras: .*}}", ros.log("camera_node"))
        ros.stop("camera_node")
        profile.write_text(f"{profile.read_text()}  {advice}\n")
        ros.start("camera_node", **camera_setup(str(profile)).parameters)
        frame = ros.last(Poses)
        assert_near(frame.poses, {"blue1": Pose((0.42, 0.1, 0.04))}, 0.015)
        assert frame.sizes["blue1"] == pytest.approx((0.05, 0.05, 0.08))


def test_the_views_doubts_travel_in_its_marker():
    view = View((1.0, 0.0, 1.0), (), ("A", "B", "inferred"), ("A",), (("A", "B"),))
    assert view_of([view_marker(view, "world")]) == view


def test_the_simulators_images_need_no_parameters():
    with system() as ros:
        ros.watch(Poses)
        ros.start("sim_node", "camera_node", perception="camera")
        frame = ros.last(Poses)
        assert set(ground(frame.poses, frame.size).towers()) == {("A", "C"), ("B",)}

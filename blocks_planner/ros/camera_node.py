"""camera_node: from an RGB-D camera's topics to ``block_poses``."""

import math
import re
import time
from collections import deque
from collections.abc import Iterable
from functools import partial

import numpy as np
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from blocks_planner.control.camera import Perceiver
from blocks_planner.control.images import Images
from blocks_planner.control.lookout import Lookout
from blocks_planner.control.world_model import STALE_POSES
from blocks_planner.episode.parameter_text import read_colours, read_cylinders, read_sizes
from blocks_planner.episode.scenario_file import load_scenario
from blocks_planner.episode.scenario_start import EDGES
from blocks_planner.errors import InputError, unknown
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.table import EXTENT
from blocks_planner.perception.cube import unit
from blocks_planner.perception.detector import DEPTH_NOISE, Detector
from blocks_planner.perception.overlay import overlay
from blocks_planner.perception.pose import DEFAULT_BLOCK_SIZE, Pose
from blocks_planner.perception.table import check_table
from blocks_planner.ros import images
from blocks_planner.ros.adapter import Adapter
from blocks_planner.ros.camera_pose import PoseAdviser
from blocks_planner.ros.conversions import seconds
from blocks_planner.ros.drivers.description import arm_of
from blocks_planner.ros.health import Problem, every
from blocks_planner.ros.images import COLOUR, DEPTH, INFO, PICTURE, QUEUE, SIMULATED_FRAME
from blocks_planner.ros.parameters import bounded, parameter, trusts_simulator
from blocks_planner.ros.task import scenario_of
from blocks_planner.ros.topics import sensed
from blocks_planner.sim.camera import overlooking
from blocks_planner.sim.layout import palette


class CameraAdapter(Adapter):
    """Pairs colour and depth whose stamps are within ``skew`` seconds, and finds the blocks.

    Without a ``pose`` it takes only the simulator's images, and of others it says where the ``arm``
    puts the camera. ``unit`` is that of the depth in metres, if not the usual one of its encoding.
    """

    def __init__(
        self,
        node: Node,
        detector: Detector,
        pose: Pose | None,
        arm: Arm | None,
        rectified: bool,
        skew: float,
        unit: float | None = None,
        lookout: Lookout | None = None,
    ) -> None:
        super().__init__(node, Perceiver(detector, lookout))
        self._pose, self._arm, self._rectified, self._skew = pose, arm, rectified, skew
        self._simulated = overlooking(arm).pose if arm and trusts_simulator(node) else None
        self._adviser: PoseAdviser | None = None
        self._detector, self._unit, self._lookout = detector, unit, lookout
        self._picture = node.create_publisher(Image, PICTURE, 1)
        self._info: CameraInfo | None = None
        self._waiting: dict[str, deque[Image]] = {n: deque(maxlen=QUEUE) for n in (COLOUR, DEPTH)}
        self._heard = dict.fromkeys(self._waiting, -math.inf)
        self._paired, self._refusal = -math.inf, ""
        node.create_subscription(CameraInfo, INFO, partial(setattr, self, "_info"), sensed(1))
        self._subscriptions: dict[str, Subscription] = {}
        self._subscribe()
        every(node, 0.25, self._subscribe)
        self.health.checks.append(self._problems)

    def _subscribe(self) -> None:
        """Listen best-effort, which hears any driver, but reliably to one that offers it.

        An image travels in many fragments, and best effort loses it with any one of them.
        """
        node, reliable = self.node, ReliabilityPolicy.RELIABLE
        for name in (COLOUR, DEPTH):
            offers = node.get_publishers_info_by_topic(node.resolve_topic_name(name))
            qos, old = sensed(3), self._subscriptions.get(name)
            if {offer.qos_profile.reliability for offer in offers} == {reliable}:
                qos.reliability = reliable
            if old is None or old.qos_profile.reliability != qos.reliability:
                if old is not None:
                    node.destroy_subscription(old)
                hear = partial(self._hear, name)
                self._subscriptions[name] = node.create_subscription(Image, name, hear, qos)

    def _hear(self, name: str, image: Image) -> None:
        self._heard[name] = time.monotonic()
        others, stamp = self._waiting[DEPTH if name == COLOUR else COLOUR], _stamp(image)
        partner = min(reversed(others), key=lambda o: abs(_stamp(o) - stamp), default=None)
        if partner is None or abs(_stamp(partner) - stamp) > self._skew:
            self._waiting[name].append(image)
            return
        self._paired = self._heard[name]
        self._waiting[name].clear()
        while others.popleft() is not partner:
            pass
        if self._info is not None:
            colour, depth = (image, partner) if name == COLOUR else (partner, image)
            try:
                frame = self._images(colour, depth, self._info)
            except InputError as error:
                self._refusal = str(error)
            else:
                self._refusal = ""
                self.feed(frame)
                self._draw(frame, colour.header)

    def _images(self, colour: Image, depth: Image, info: CameraInfo) -> Images:
        frames = [message.header.frame_id.lstrip("/") for message in (colour, depth, info)]
        pose = self._pose or (self._simulated if frames[0] == SIMULATED_FRAME else None)
        camera = images.camera_of(info, pose or Pose((0.0, 0.0, 0.0)), self._rectified)
        sizes = [f"{m.width}x{m.height}" for m in (colour, depth, camera)]
        if len(set(sizes)) > 1 or len(set(frames) - {""}) > 1:
            found = (f"{size} in '{frame[:80]}'" for size, frame in zip(sizes, frames, strict=True))
            raise InputError(
                "colour is {}, depth {} and camera_info {}; ".format(*found)
                + "give the depth that the driver has aligned to the colour camera"
            )
        metres = images.depth_of(depth, self._unit)
        if pose is None and self._arm:
            self._adviser = self._adviser or PoseAdviser(self.node, self._arm)
            advice = self._adviser.advice(camera, metres, frames[0])
            raise InputError(f"the camera's pose is not given; {advice}")
        check_table(camera, metres)
        return Images(_stamp(colour), camera, images.colour_of(colour), metres)

    def _draw(self, frame: Images, header: Header) -> None:
        if self._picture.get_subscription_count():
            picture = overlay(frame.camera, frame.colour, self._detector.detections)
            self._picture.publish(images.to_image(np.asarray(picture), "rgb8", header))

    def _problems(self) -> Iterable[Problem]:
        recent = time.monotonic() - 2 * STALE_POSES
        silent = [name for name, heard in self._heard.items() if heard < recent]
        uncalibrated = [INFO] if self._info is None else []
        for name in [*silent, *uncalibrated]:
            text = "nothing recent has arrived"
            if name == DEPTH and COLOUR not in silent:
                text += "; a RealSense's driver needs align_depth.enable:=true"
            yield Problem(self.node.resolve_topic_name(name), text, True)
        if not silent and self._paired < recent:
            text = f"the stamps of colour and depth differ by more than max_skew, {self._skew:g} s"
            yield Problem("camera", text, error=True)
        elif not silent and self._refusal:
            yield Problem("camera", self._refusal, error=True)
        elif not silent and self._lookout and self._lookout.blind:
            text = "no obstacle is reported, since no joint state has the stamp of the images"
            yield Problem("camera", text)


def build(node: Node) -> Adapter:
    """The node from its parameters. A scenario supplies the colours and sizes that they omit."""
    colours = read_colours(parameter(node, "colours", "", "such as A=red, B=#2277ff"))
    pose = read_pose(parameter(node, "camera_pose", "", "x y z qx qy qz qw of the optical frame"))
    sizes = read_sizes(parameter(node, "sizes", "", "such as plank=0.12x0.04x0.02, small=0.03"))
    kinds = read_sizes(parameter(node, "kinds", "", "such as large=0.038, small=0.025"), "kinds")
    cylinders = read_cylinders(parameter(node, "cylinders", "", "such as can=0.05x0.08"))
    unit = parameter(node, "depth_unit", 0.0, "in metres; by default 0.001, or 1 for 32FC1")
    if not 0 <= unit <= 1:
        raise InputError(f"the parameter depth_unit is in metres, at most 1, and not {unit}")
    named = scenario_of(node)
    size = DEFAULT_BLOCK_SIZE
    if not (kinds or cylinders) and (named or not colours):
        if pose and not named:
            raise InputError(
                "name the blocks with the parameter colours, as in A=red, B=#2277ff, "
                "or give their sizes with the parameter kinds, as in large=0.038"
            )
        scenario = named or load_scenario("sussman")
        colours, size = colours or palette(scenario.blocks, scenario.colours), scenario.block_size
        sizes = {name: scenario.sizes[name] for name in colours if name in scenario.sizes} | sizes
    for name in sizes.keys() - colours.keys():
        raise InputError(f"the parameter sizes: {unknown('block', name, colours)}")
    detector = Detector(
        colours,
        bounded(node, "block_size", size, EDGES[1], "the edge of a block, in metres"),
        bounded(node, "depth_noise", DEPTH_NOISE, 0.02, "its standard deviation, in metres"),
        sizes,
        kinds.values(),
        cylinders.values(),
    )
    watchful = parameter(node, "obstacles", False, "whether to report all else near the arm")
    arm = arm_of(node) if watchful or not pose else None
    return CameraAdapter(
        node,
        detector,
        pose,
        arm,
        parameter(node, "rectified", False, "whether the images are free of distortion"),
        bounded(node, "max_skew", 0.02, 1, "seconds between the stamps of colour and depth"),
        unit or None,
        Lookout(arm) if arm and watchful else None,
    )


def read_pose(text: str) -> Pose | None:
    """Seven numbers, or None for no text."""
    if not text.strip():
        return None
    try:
        x, y, z, i, j, k, w = map(float, re.findall(r"[^\s,\[\]]+", text))
    except ValueError:
        raise InputError("the parameter camera_pose must be 7 numbers: x y z qx qy qz qw") from None
    if not (math.hypot(x, y, z) < EXTENT and z > 0):
        raise InputError("the parameter camera_pose must be in metres, and above the table")
    if not math.isclose(math.hypot(i, j, k, w), 1, abs_tol=0.02):
        raise InputError("the parameter camera_pose must end in a unit quaternion, qx qy qz qw")
    return Pose((x, y, z), unit((i, j, k, w)))


def _stamp(image: Image) -> float:
    return seconds(image.header.stamp)

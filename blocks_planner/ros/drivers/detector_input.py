"""Listens to a detector, and gives frames of block poses in the world."""

import string
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from blocks_planner.control.messages import Poses
from blocks_planner.episode.wiring import Wiring
from blocks_planner.errors import InputError
from blocks_planner.motion import urdf
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.ros.block_sizes import BlockSizes
from blocks_planner.ros.conversions import seconds
from blocks_planner.ros.drivers import detections
from blocks_planner.ros.drivers.detections import Detection
from blocks_planner.ros.drivers.frames import Frames, TooEarly, Unplaced
from blocks_planner.ros.drivers.optional import interface
from blocks_planner.ros.health import every
from blocks_planner.ros.topics import sensed

TYPES = {
    "markers": "visualization_msgs/msg/MarkerArray",
    "tags": "tf2_msgs/msg/TFMessage",
    "detections": "vision_msgs/msg/Detection3DArray",
}
GATHER = 0.01
"""Seconds without a tag that end a frame: some detectors send each tag by itself."""
BLIND = 0.6
"""Seconds of silence after which a detector that is alive is taken to see nothing."""
TF_PATIENCE = 0.5
"""Seconds for which a frame waits for TF to reach its stamp. Most robots publish TF at 20 Hz."""
TF_GRACE = 3.0
"""Seconds in which a new subscription finds TF's publishers, and collects what they say."""
_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class DetectorInput:
    """``show`` gets each frame, as stamped. ``complain`` gets a topic and what is wrong there.

    For ``tf_grace`` seconds after TF is first needed, a frame that it cannot place is just dropped.
    """

    def __init__(
        self,
        node: Node,
        arm: Arm,
        wiring: Wiring,
        show: Callable[[Poses], None],
        complain: Callable[[str, str], None],
        tf_grace: float = TF_GRACE,
    ) -> None:
        self._tf_grace, self._tf_expected = tf_grace, 0.0
        self._node, self._show, self._complain = node, show, complain
        detector = self._detector = wiring.blocks
        jointed = {joint.child for joint in urdf.joints(arm.urdf).values() if joint.kind != "fixed"}
        root = chain_of(arm).root
        self._frames = Frames(wiring.world_frame, root, arm.base, wiring.cameras, jointed)
        self._waiting: deque[tuple[float, list[Detection]]] = deque()
        self._sizes, self._heard = BlockSizes(detector.size, detector.sizes), time.monotonic()
        self._families = {name.rstrip(string.digits) for name in detector.names}
        self._listening: set[str] = set()
        self._tags: dict[tuple[str, str], Any] = {}
        self.labels: set[str] = set()
        """The first hundred things that the detector has named, be they blocks or not."""
        kind, topic = detector.port
        if kind == "tags":
            self._gathering = every(node, GATHER, self._end_frame)
            self._gathering.cancel()
            self._listen_to_tf(topic)
        else:
            read = detections.of_markers if kind == "markers" else detections.of_detections
            hear = partial(self._see, read)
            node.create_subscription(interface(TYPES[kind]), topic, hear, sensed(2))
        if detector.alive:
            self._searching = every(node, 0.2, partial(self._find_alive, detector.alive))

    def _see(self, read: Callable[[Any], list[Detection]], data: Any) -> None:
        self._heard = time.monotonic()
        try:
            seen = read(data)
            for detection in seen:
                self._note(*detection.labels)
                if detection.frame and self._frames.needs_tf(detection.frame):
                    self._need_tf(detection.frame)
        except InputError as error:
            self._ignore(error)
        else:
            self._waiting.append((self._heard, seen))
            self._show_waiting()

    def _show_waiting(self) -> None:
        """Pass on the frames in order, as far as TF can place them."""
        while self._waiting:
            arrived, seen = self._waiting.popleft()
            try:
                poses = detections.fuse(seen, self._detector, self._frames, self._sizes.size)
                poses = self._sizes.settle(poses)
            except InputError as error:
                if isinstance(error, TooEarly) and time.monotonic() - arrived < TF_PATIENCE:
                    self._waiting.appendleft((arrived, seen))
                    return
                if not (isinstance(error, Unplaced) and arrived < self._tf_expected):
                    self._ignore(error)
            else:
                self._show(poses)

    def _ignore(self, error: InputError) -> None:
        self._complain(self._detector.port.name, f"ignored a frame: {error}")

    def _note(self, *labels: str) -> None:
        if len(self.labels) < 100:
            self.labels.update(labels)

    def _need_tf(self, frame: str) -> None:
        try:
            self._listen_to_tf("/tf")
            self._listen_to_tf("/tf_static", static=True)
        except InputError as error:
            raise InputError(f"'{frame}' is not in ros.cameras; to ask TF, {error}") from None

    def _listen_to_tf(self, topic: str, static: bool = False) -> None:
        if (name := self._node.resolve_topic_name(topic)) not in self._listening:
            hear, qos = partial(self._hear_tf, static), _STATIC if static else sensed(100)
            self._node.create_subscription(interface(TYPES["tags"]), topic, hear, qos)
            self._listening.add(name)
            self._tf_expected = self._heard + self._tf_grace

    def _hear_tf(self, static: bool, message: Any) -> None:
        tags = self._detector.port.kind == "tags" and not static
        for link in message.transforms:
            child, parent = link.child_frame_id.lstrip("/"), link.header.frame_id.lstrip("/")
            if tags:
                self._note(child)
            if tags and self._is_tag(child):
                if (child, parent) in self._tags:
                    self._end_frame()
                self._tags[child, parent] = link
                self._gathering.reset()
            else:
                stamp = seconds(link.header.stamp)
                self._frames.hear(child, parent, stamp, link.transform, static)
        self._show_waiting()

    def _is_tag(self, frame: str) -> bool:
        """A tag that names no block is known by its family, as tag36h11:9 is from tag36h11:0."""
        family = frame.rstrip(string.digits)
        return frame in self._detector.names or (family != frame and family in self._families)

    def _end_frame(self) -> None:
        self._gathering.cancel()
        tags, self._tags = self._tags, {}
        if tags:
            self._see(lambda links: list(map(detections.of_tag, links)), tags.values())

    def _find_alive(self, topic: str) -> None:
        """The topic may be of any type, so its publisher has to be asked."""
        node = self._node
        for publisher in node.get_publishers_info_by_topic(node.resolve_topic_name(topic))[:1]:
            self._searching.cancel()
            try:
                kind = interface(publisher.topic_type)
            except InputError as error:
                self._complain(topic, str(error))
            else:
                node.create_subscription(kind, topic, self._on_alive, sensed(1), raw=True)

    def _on_alive(self, _: bytes) -> None:
        if time.monotonic() - self._heard > BLIND:
            self._show(Poses(0.0, {}, self._sizes.size))

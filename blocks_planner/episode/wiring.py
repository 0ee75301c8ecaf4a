"""A profile's ``ros`` section: what the drivers call their topics, and where the camera is."""

import math
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from blocks_planner.document import Value
from blocks_planner.episode.scenario_scene import read_colour
from blocks_planner.episode.scenario_start import EDGES, read_size
from blocks_planner.motion.profile import profile_section, read_frame
from blocks_planner.names import Names
from blocks_planner.perception.cube import from_rpy
from blocks_planner.perception.pose import NO_SIZES, UPRIGHT, Pose, Sizes, Vector

GRIPPERS = ("trajectory", "forward", "action")
SPEEDS = ("joint", "width")
DETECTORS = ("markers", "tags", "detections")
JOINTS, POSES, GRIPPER = "bridge/joint_states", "bridge/block_poses", "bridge/gripper"
"""Between bridge_node and the other nodes."""
SEEN = "bridge/camera_poses"
"""From a camera_node that the profile starts, to bridge_node."""
REALSENSE = {
    "colour": "color/image_raw",
    "depth": "aligned_depth_to_color/image_raw",
    "info": "color/camera_info",
}
"""The topics of realsense2_camera, below its namespace and name."""
_FACES = (UPRIGHT, from_rpy(math.pi / 2, 0, 0), from_rpy(-math.pi / 2, -math.pi / 2, 0))
"""A box's axes in the frame of a tag whose z lies along its third, its second or its first edge."""
T = TypeVar("T")
_AMERICAN = {"colors": "colours"}
_CAMERA_KEYS = ("colours", "kinds", "depth_unit", "obstacles")
_TOPIC = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


class Port(NamedTuple):
    """A topic or an action, and which of GRIPPERS or DETECTORS is behind it."""

    kind: str
    name: str


class Camera(NamedTuple):
    """The topics of an RGB-D camera, and what camera_node looks for.

    That is the named blocks by their ``colours``, and any others with the edges of ``kinds``.
    A kind with only a diameter and a height is a cylinder.
    With ``obstacles``, it reports all else near the arm too.
    """

    colour: str
    depth: str
    info: str
    colours: Mapping[str, Vector]
    kinds: Mapping[str, tuple[float, ...]] = NO_SIZES
    depth_unit: float | None = None
    obstacles: bool = False


class Detector(NamedTuple):
    """``names`` gives the block of each tag frame, id or class.

    ``offset`` is the block's centre in a tag's frame. While messages arrive on ``alive``, a
    silent detector sees nothing rather than being dead. ``mounts`` has, for each tag of a block
    with ``sizes``, that block's pose in the tag's frame. With a ``camera``, camera_node
    publishes on the ``port``.
    """

    port: Port = Port("markers", "block_poses")
    size: float | None = None
    names: Mapping[str, str] = {}
    offset: Vector = (0.0, 0.0, 0.0)
    alive: str | None = None
    sizes: Sizes = NO_SIZES
    mounts: Mapping[str, Pose] = {}
    camera: Camera | None = None


class Wiring(NamedTuple):
    """``cameras`` has the pose in the world of each frame that the profile places.

    With ``arm_action``, ``arm`` names a FollowJointTrajectory action and not a topic.
    ``gripper_speed`` says of what a ParallelGripperCommand's velocity is, as one of SPEEDS.
    """

    world_frame: str = "world"
    joint_states: tuple[str, ...] = ("joint_states",)
    arm: str = "arm_controller/joint_trajectory"
    gripper: Port = Port("trajectory", "gripper_controller/joint_trajectory")
    blocks: Detector = Detector()
    cameras: Mapping[str, Pose] = {}
    arm_action: bool = False
    gripper_speed: str = "joint"

    @property
    def arm_port(self) -> Port:
        """The arm's topic or action."""
        return Port("action" if self.arm_action else "trajectory", self.arm)


def load_wiring(profile: str) -> Wiring:
    """The ``ros`` section with what it inherits. A key that is left out has its default."""
    readers = {
        "world_frame": _frame,
        "joint_states": _joint_topics,
        "arm": _arm,
        "gripper": lambda value: _port(value, value.mapping(optional=GRIPPERS), GRIPPERS),
        "gripper_speed": lambda value: value.choice(SPEEDS),
        "blocks": _detector,
        "cameras": _cameras,
    }
    fields = profile_section(profile, "ros", (), list(readers))
    wiring = Wiring(**{key: readers[key](value) for key, value in fields.items()})
    if wiring.blocks.camera and len(wiring.cameras) > 1:
        raise fields["blocks"].error(
            "a camera takes only one entry in ros.cameras: the pose of its colour optical frame"
        )
    return wiring._replace(arm_action="arm" in fields and fields["arm"].is_mapping)


def topic_name(value: Value) -> str:
    """The text of ``value``, or an error at its line if ROS would refuse it as a name."""
    if not _TOPIC.fullmatch(value.text()):
        raise value.expected("a ROS name: letters, digits and _, with / between the parts")
    return value.text()


def _frame(value: Value) -> str:
    return value.text().lstrip("/")


def _one_or_more(value: Value) -> list[Value]:
    if value.is_list and not value.items():
        raise value.expected("a name or a list of names")
    return value.items() if value.is_list else [value]


def _joint_topics(value: Value) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(topic_name, _one_or_more(value))))


def _arm(value: Value) -> str:
    if value.is_mapping:
        return topic_name(value.mapping(["action"])["action"])
    return _trajectory_topic(value, f", or {{action: {value.text()}}}")


def _trajectory_topic(value: Value, or_else: str = "") -> str:
    controller, _, last = topic_name(value).rpartition("/")
    if last == "follow_joint_trajectory":
        topic = f"{controller}/joint_trajectory"
        raise value.error(f"that is the controller's action; give {topic}{or_else}")
    return value.text()


def _port(value: Value, fields: dict[str, Value], kinds: tuple[str, ...]) -> Port:
    given = [kind for kind in kinds if kind in fields]
    if len(given) != 1:
        raise value.error(f"{value.label} needs exactly one of the keys {', '.join(kinds)}")
    read = _trajectory_topic if given == ["trajectory"] else topic_name
    return Port(given[0], read(fields[given[0]]))


def _detector(value: Value) -> Detector:
    others = ["size", "sizes", "names", "offset", "alive", *_CAMERA_KEYS]
    fields = value.mapping(optional=[*DETECTORS, "camera", *others], synonyms=_AMERICAN)
    if "camera" in fields:
        needed = ["camera"] if "kinds" in fields and "colours" not in fields else ["camera", "size"]
        optional = [key for key in ("size", "sizes", *_CAMERA_KEYS) if key not in needed]
        return _camera(value.mapping(needed, optional, _AMERICAN))
    for key in fields.keys() & _CAMERA_KEYS:
        raise fields[key].error(f"'{key}' goes with the key 'camera'")
    port = _port(value, fields, (*DETECTORS, "camera"))
    if port.kind == "tags" and "size" not in fields:
        raise value.error("tags need the key 'size': a cube's edge, in metres")
    size = fields["size"].number(*EDGES) if "size" in fields else None
    names = _names(fields["names"]) if "names" in fields else {}
    if port.kind == "tags" and not names:
        raise value.error("tags need the key 'names', such as names: {A: [tag36h11:0, tag36h11:1]}")
    x, y, z = 0.0, 0.0, -size / 2 if size and port.kind == "tags" else 0.0
    if "offset" in fields:
        x, y, z = fields["offset"].vector(3, -0.3, 0.3)
    alive = topic_name(fields["alive"]) if "alive" in fields else None
    sizes = _sizes(fields["sizes"], names) if "sizes" in fields else {}
    mounts = _mounts(names, sizes) if port.kind == "tags" else {}
    return Detector(port, size, names, (x, y, z), alive, sizes, mounts)


def _camera(fields: dict[str, Value]) -> Detector:
    source = fields["camera"]
    if source.is_mapping:
        names = source.mapping(list(REALSENSE), synonyms={"color": "colour"})
        topics = {key: topic_name(name) for key, name in names.items()}
    elif source.text().endswith(tuple(REALSENSE.values())):
        raise source.expected("the prefix of its topics, or {colour: ..., depth: ..., info: ...}")
    else:
        topics = {key: f"{topic_name(source)}/{name}" for key, name in REALSENSE.items()}
    colours = _for_node(fields.get("colours"), read_colour, "a colour for each block: {A: red}")
    kinds = _for_node(fields.get("kinds"), _kind, "a size for each kind: {large: 0.038}")
    size = fields["size"].number(*EDGES) if "size" in fields else None
    if "sizes" in fields and not colours:
        raise fields["sizes"].error("'sizes' is for the blocks that 'colours' names; use 'kinds'")
    sizes = _sizes(fields["sizes"], {name: name for name in colours}) if "sizes" in fields else {}
    if size and not colours:
        kinds.setdefault("block", (size, size, size))
    if size and kinds:
        # With a usual size, the bridge would take every cube to have it.
        sizes, size = dict.fromkeys(colours, (size, size, size)) | sizes, None
    unit = fields["depth_unit"].number(1e-6, 1) if "depth_unit" in fields else None
    obstacles = "obstacles" in fields and fields["obstacles"].flag()
    colour, depth, info = (topics[key] for key in REALSENSE)
    camera = Camera(colour, depth, info, colours, kinds, unit, obstacles)
    return Detector(Port("markers", SEEN), size, sizes=sizes, camera=camera)


def _kind(value: Value) -> tuple[float, ...]:
    if not value.is_mapping:
        return read_size(value)
    fields = value.mapping(["diameter", "height"])
    return fields["diameter"].number(*EDGES), fields["height"].number(*EDGES)


def _for_node(value: Value | None, read: Callable[[Value], T], wanted: str) -> dict[str, T]:
    """Values by name, which reach camera_node as one line of text."""
    names, values = Names(), {}
    for key, item in value.entries() if value else ():
        if re.search(r"[\s,;:=]", key.text()):
            raise key.error("camera_node takes no name with a space or any of , ; : =")
        values[names.declare(key)] = read(item)
    if value and not values:
        raise value.expected(wanted)
    return values


def _sizes(value: Value, names: Mapping[str, str]) -> dict[str, Vector]:
    blocks = Names(dict.fromkeys(names.values()))
    name_of = blocks.read if names else blocks.declare
    return {name_of(key): read_size(item) for key, item in value.entries()}


def _mounts(names: Mapping[str, str], sizes: Sizes) -> dict[str, Pose]:
    """A box's tags are listed in pairs, for opposite faces in the order of ``_FACES``."""
    mounts = {}
    for block, edges in sizes.items():
        for number, tag in enumerate(tag for tag, owner in names.items() if owner == block):
            face = number // 2 % len(_FACES)
            mounts[tag] = Pose((0.0, 0.0, -edges[2 - face] / 2), _FACES[face])
    return mounts


def _names(value: Value) -> dict[str, str]:
    blocks, names = Names(), dict[str, str]()
    for key, labels in value.entries():
        block = blocks.declare(key)
        for label in _one_or_more(labels):
            if _frame(label) in names:
                raise label.error(f"'{label.text()}' already belongs to {names[_frame(label)]}")
            names[_frame(label)] = block
    return names


def _cameras(value: Value) -> dict[str, Pose]:
    return {
        _frame(frame): read_frame(pose.mapping(["position", "rpy"]))
        for frame, pose in value.entries()
    }

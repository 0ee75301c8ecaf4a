"""From what a detector reports to the blocks' centres in the world."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from visualization_msgs.msg import MarkerArray

from blocks_planner.control.messages import Poses
from blocks_planner.episode.wiring import Detector
from blocks_planner.errors import InputError
from blocks_planner.names import Names
from blocks_planner.perception.cube import Array, blend, pose_of, transform
from blocks_planner.perception.pose import Box, Pose, Vector
from blocks_planner.perception.visibility import View
from blocks_planner.ros.block_sizes import MAX_BLOCKS
from blocks_planner.ros.conversions import from_markers, seconds
from blocks_planner.ros.drivers.frames import Frames, checked, matrix_of
from blocks_planner.ros.marker_input import MAX_OBSTACLES, placed

AGREE = 0.5
"""Two detections of a block that are more block widths apart than this cannot both be right."""
LOWEST_CAMERA = 0.2
"""Metres above the table. A detector's frame that lies lower is not that of its camera."""


class Detection(NamedTuple):
    """Something at ``matrix`` in ``frame``. ``labels`` are what it is called, the best first.

    ``size`` is that of its box, if it has one. With ``obstacle`` it is no block, whatever its name.
    ``view`` is the camera in ``frame``, for the detection that stands for nothing else.
    """

    labels: tuple[str, ...]
    frame: str
    stamp: float
    matrix: Array
    colour: Vector | None = None
    size: Vector | None = None
    obstacle: bool = False
    view: View | None = None


def of_markers(array: MarkerArray) -> list[Detection]:
    """What the markers show. They share one frame."""
    frames = (m.header.frame_id.lstrip("/") for m in array.markers if placed(m))
    frame = next(frames, "")
    seen = from_markers(array, frame)
    detections = [
        Detection((name,), frame, seen.stamp, checked(pose), seen.colours[name], seen.sizes[name])
        for name, pose in seen.poses.items()
    ]
    for name, (pose, edges) in seen.obstacles.items():
        detections.append(Detection((name,), frame, seen.stamp, checked(pose), None, edges, True))
    if seen.view is not None:
        detections.append(Detection((), frame, seen.stamp, np.eye(4), view=seen.view))
    return detections


def of_tag(tag: Any) -> Detection:
    """``tag`` is a ``TransformStamped``."""
    matrix = matrix_of(tag.transform.translation, tag.transform.rotation)
    frame, stamp = tag.header.frame_id.lstrip("/"), seconds(tag.header.stamp)
    return Detection((tag.child_frame_id.lstrip("/"),), frame, stamp, matrix)


def of_detections(array: Any) -> list[Detection]:
    """Each goes by its id and by its likeliest class. Its box outranks that class's pose."""
    detections = []
    for found in array.detections:
        best = max(found.results, key=lambda result: result.hypothesis.score, default=None)
        labels = found.id.strip(), best.hypothesis.class_id.strip() if best else ""
        box = found.bbox
        pose = box.center if best is None or box.size.x > 0 else best.pose.pose
        frame = (found.header.frame_id or array.header.frame_id).lstrip("/")
        stamp = seconds(found.header.stamp) or seconds(array.header.stamp)
        matrix = matrix_of(pose.position, pose.orientation)
        edges = (box.size.x, box.size.y, box.size.z) if box.size.x > 0 else None
        detections.append(Detection(tuple(filter(None, labels)), frame, stamp, matrix, size=edges))
    return detections


def block_of(detection: Detection, detector: Detector) -> str | None:
    """None for what is no block: where the profile lists the blocks, anything else."""
    if detection.obstacle:
        return None
    if detector.names:
        return next(filter(None, map(detector.names.get, detection.labels)), None)
    if not detection.labels:
        raise InputError("a detection has neither an id nor a class, so it names no block")
    return detection.labels[0]


def fuse(detections: Iterable[Detection], detector: Detector, frames: Frames, size: float) -> Poses:
    """One frame. Any fault spoils all of it, as the arm would not avoid what was left out.

    Its ``sizes`` are as they were reported.
    """
    offset = transform(Pose(detector.offset))
    centres: dict[str, list[Array]] = {}
    places: dict[tuple[str, float], Array] = {}
    obstacles: dict[str, Box] = {}
    sizes: dict[str, Vector] = {}
    colours, newest, view = {}, 0.0, None
    for detection in detections:
        label = next(iter(detection.labels), "an unnamed thing")
        if not detection.frame:
            raise InputError(f"{label} comes without a frame_id")
        if (key := (detection.frame, detection.stamp)) not in places:
            places[key] = frames.place(*key)
        matrix, newest = places[key] @ detection.matrix, max(newest, detection.stamp)
        if detection.view is not None:
            view = _moved(detection.view, matrix, detector)
        elif (block := block_of(detection, detector)) is not None:
            mount = transform(detector.mounts[label]) if label in detector.mounts else offset
            centres.setdefault(block, []).append(matrix @ mount)
            if detection.size and min(detection.size) > 0:
                sizes.setdefault(block, detection.size)
            elif detector.port.kind == "detections" and not (
                detector.size or block in detector.sizes
            ):
                raise InputError(f"{block} comes without a box; give its size in ros.blocks")
            if detection.colour:
                colours[block] = detection.colour
        else:
            name = label if label not in obstacles else f"{label} ({len(obstacles) + 1})"
            centre = pose_of(matrix if detection.size else matrix @ offset)
            obstacles[name] = Box(centre, detection.size or (size, size, size))
    if len(centres) > MAX_BLOCKS or len(obstacles) > MAX_OBSTACLES:
        raise InputError(f"more than the limit of {MAX_BLOCKS} blocks or {MAX_OBSTACLES} obstacles")
    Names(centres)
    poses = {block: _mean(block, views, size, detector) for block, views in centres.items()}
    if view is None and len({frame for frame, _ in places}) == 1:
        camera = next(iter(places.values()))
        if camera[2, 3] > LOWEST_CAMERA:
            view = _moved(View((0.0, 0.0, 0.0)), camera, detector)
    return Poses(newest, poses, size, colours, obstacles, view, sizes)


def _moved(view: View, matrix: Array, detector: Detector) -> View:
    """``view`` in the world, looking for the blocks that the profile lists."""
    points = np.array([view.eye, *view.corners]) @ matrix[:3, :3].T + matrix[:3, 3]
    eye, *corners = ((x, y, z) for x, y, z in points.tolist())
    sought = tuple(dict.fromkeys(detector.names.values())) or view.sought
    return view._replace(eye=eye, corners=tuple(corners), sought=sought)


def _mean(block: str, views: list[Array], size: float, detector: Detector) -> Pose:
    for a, b in combinations(views, 2):
        if (apart := np.linalg.norm(a[:3, 3] - b[:3, 3])) > AGREE * size:
            advice = "each block needs an id or a class of its own"
            if detector.port.kind == "tags":
                advice = "check 'names', 'size' and 'offset' in ros.blocks, and the tags' size"
            raise InputError(f"{block} is seen in two places {apart:.3f} m apart; {advice}")
    mean = pose_of(views[0])
    for count, view in enumerate(views[1:], start=2):
        mean = blend(mean, pose_of(view), 1 / count)
    return mean

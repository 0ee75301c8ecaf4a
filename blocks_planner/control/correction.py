"""Corrects what the camera reports by what is known of its error."""

from dataclasses import replace

import numpy as np

from blocks_planner.control.messages import Poses
from blocks_planner.perception.calibration import Calibration
from blocks_planner.perception.cube import moved, pose_of, transform
from blocks_planner.perception.pose import Box, Pose, Vector

UNCORRECTED = Pose((0.0, 0.0, 0.0))


def correction_of(calibration: Calibration | None) -> Pose:
    """The rigid motion from what is reported to the frame that has the table at z = 0."""
    if calibration is None:
        return UNCORRECTED
    (x, y, z), turn = calibration.camera
    return Pose((x, y, z - calibration.level), turn)


def uncorrected(pose: Pose, correction: Pose) -> Pose:
    """What the camera reports of a block that is really at ``pose``."""
    return pose_of(np.linalg.inv(transform(correction)) @ transform(pose))


def corrected(frame: Poses, correction: Pose) -> Poses:
    """``frame`` after that motion. What is no pose stays none, to be reported as such."""

    def point(seen: Vector) -> Vector:
        return moved(correction, Pose(seen)).position

    if view := frame.view:
        view = view._replace(eye=point(view.eye), corners=tuple(map(point, view.corners)))
    boxes = {
        name: Box(moved(correction, pose), size) for name, (pose, size) in frame.obstacles.items()
    }
    poses = {name: moved(correction, pose) for name, pose in frame.poses.items()}
    return replace(frame, poses=poses, obstacles=boxes, view=view)

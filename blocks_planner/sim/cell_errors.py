"""The constant errors of a real cell: a camera, a table, blocks and servos that are a little off.

The physics keeps its table at z = 0, so a table that is off is an arm that is off the other way.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from blocks_planner.control.images import Images
from blocks_planner.control.messages import Message, Poses
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.motion.leverage import vertical_shares
from blocks_planner.perception.cube import (
    Array,
    from_rotation_vector,
    moved,
    pose_of,
    rotation,
    transform,
)
from blocks_planner.perception.pose import Pose
from blocks_planner.sim.faults import Faults

CAMERA_HEIGHT = 0.8
"""Metres above the region's middle of the point that the camera's error turns about."""
SAGGING = 0.1
"""Seconds in which an arm sinks to where its servos hold it."""
_UNMOVED = Pose((0.0, 0.0, 0.0))


class CellErrors:
    """``arm`` is mounted as it really is, ``down`` is where gravity pulls, and ``excess`` says by
    how many metres each block's edges are too long. Directions are drawn from the seed."""

    def __init__(self, arm: Arm, faults: Faults, blocks: Iterable[str], seed: int) -> None:
        rng, self._faults = np.random.default_rng([abs(seed), 1]), faults
        self._chain = chain_of(arm)
        xy = arm.region.middle(self._chain.centre)
        shift, axis, hinge = (_direction(rng.normal(size=3) * (1, 1, z)) for z in (1, 1, 0))
        table = _about((*xy, 0.0), faults.table_slope * hinge, (0, 0, faults.table_height))
        camera = _about(
            (*xy, CAMERA_HEIGHT), faults.camera_turn * axis, faults.camera_offset * shift
        )
        self._reported = pose_of(camera @ table)
        self.arm, self.down = arm, -table[2, :3]
        if faults.table_height or faults.table_slope:
            self.arm = arm._replace(base=pose_of(np.linalg.inv(table) @ transform(arm.base)))
        self.excess = {name: faults.size_tolerance * rng.uniform(-1, 1) for name in blocks}
        self._frames: deque[Poses | Images] = deque()
        self.droop: Array = np.zeros(len(arm.joints))
        """By how much the joints are off their set points."""
        self._settled = self.droop

    def seen(self, time: float, frames: Iterable[Message]) -> list[Message]:
        """Take the true ``frames`` of this moment, and give those that the camera now reports."""
        for frame in frames:
            if isinstance(frame, Poses) and self._reported == _UNMOVED:
                self._frames.append(frame)
            elif isinstance(frame, Poses):
                poses = {name: moved(self._reported, pose) for name, pose in frame.poses.items()}
                self._frames.append(replace(frame, poses=poses))
            elif isinstance(frame, Images):
                camera = frame.camera._replace(pose=moved(self._reported, frame.camera.pose))
                self._frames.append(replace(frame, camera=camera))
        due: list[Message] = []
        while self._frames and self._frames[0].stamp <= time - self._faults.latency:
            due.append(self._frames.popleft())
        return due

    def encoded(self, q: Array) -> Array:
        """The positions that the encoders report for joints at ``q``."""
        step = self._faults.encoder
        return step * np.round(q / step) if step else q

    def load(self, q: Array) -> None:
        """The arm is at ``q``, where each joint yields by its leverage."""
        if sag := self._faults.sag:
            self._settled = -sag * vertical_shares(self._chain, q)

    def sink(self, seconds: float) -> None:
        """Let the arm give way to its load for that long."""
        if self._faults.sag:
            self.droop = self.droop + (self._settled - self.droop) * seconds / SAGGING


def _direction(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)


def _about(pivot: Iterable[float], turn: Array, shift: Iterable[float]) -> Array:
    matrix, point = np.eye(4), np.array(list(pivot))
    matrix[:3, :3] = rotation(from_rotation_vector(turn))
    matrix[:3, 3] = point - matrix[:3, :3] @ point + list(shift)
    return matrix

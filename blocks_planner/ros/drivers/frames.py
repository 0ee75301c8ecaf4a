"""Places a sensor's frame in the world, from the profile or through TF."""

import math
import time
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from blocks_planner.errors import InputError
from blocks_planner.perception.cube import Array, quaternion, rotation, transform, unit
from blocks_planner.perception.pose import Pose

HISTORY, MAX_FRAMES = 500, 2000
STALE = 2.0
"""Seconds after which a transform on /tf no longer counts."""
AHEAD = 0.1
"""Seconds by which a sighting may lie outside the history of a frame that moves."""


def matrix_of(at: Any, turn: Any) -> Array:
    """The frame of a ROS point or vector and a quaternion."""
    position, orientation = (at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w)
    return checked(Pose(position, orientation))


def checked(pose: Pose) -> Array:
    norm = math.hypot(*pose.orientation)
    if not (math.isfinite(norm + sum(pose.position)) and norm > 0.5):
        raise InputError("a pose is not finite, or its quaternion is not of unit length")
    return transform(Pose(pose.position, unit(pose.orientation)))


class Edge:
    """One frame in its parent. Samples stay ROS messages, since few are ever looked at."""

    def __init__(self, parent: str) -> None:
        self.parent, self.expires = parent, math.inf
        self.samples: deque[tuple[float, Any]] = deque(maxlen=HISTORY)

    def at(self, stamp: float) -> Array | None:
        """Interpolated. Outside the history, only a frame that stands still has a pose."""
        if not stamp:
            return self._matrix(-1)
        stamps = [when for when, _ in self.samples]
        after = min(int(np.searchsorted(stamps, stamp)), len(stamps) - 1)
        before = max(after - 1, 0)
        a, b = self._matrix(before), self._matrix(after)
        if stamps[before] < stamp < stamps[after]:
            mixed = a + (b - a) * (stamp - stamps[before]) / (stamps[after] - stamps[before])
            mixed[:3, :3] = rotation(quaternion(mixed))
            return mixed
        if abs(stamp - stamps[after]) <= AHEAD:
            return b
        recent = range(max(len(stamps) - 10, 0) if after else 0, len(stamps))
        return b if all(np.allclose(self._matrix(i), b, atol=3e-4) for i in recent) else None

    def _matrix(self, index: int) -> Array:
        sample = self.samples[index][1]
        return matrix_of(sample.translation, sample.rotation)


class Frames:
    """``root`` is the first link of the arm's URDF, and stands at ``base`` in the world."""

    def __init__(self, world: str, root: str, base: Pose, cameras: Mapping[str, Pose]) -> None:
        self._root, self._edges = root, dict[str, Edge]()
        placed = {world: Pose((0.0, 0.0, 0.0)), root: base, **cameras}
        self._placed = {frame: transform(pose) for frame, pose in placed.items()}
        self._world, self._cameras = world, set(cameras)

    def needs_tf(self, frame: str) -> bool:
        return frame not in self._placed

    def hear(self, child: str, parent: str, stamp: float, sample: Any, static: bool) -> None:
        edge = self._edges.get(child)
        # A stamp that is well in the past means that the publisher's clock was set back.
        if edge is None or static or edge.parent != parent or stamp < edge.samples[-1][0] - STALE:
            if len(self._edges) >= MAX_FRAMES:
                self._edges = {c: e for c, e in self._edges.items() if e.expires == math.inf}
            edge = self._edges[child] = Edge(parent)
        if not edge.samples or stamp >= edge.samples[-1][0]:
            edge.samples.append((stamp, sample))
            edge.expires = math.inf if static else time.monotonic() + STALE

    def place(self, frame: str, stamp: float) -> Array:
        """Where ``frame`` was in the world at ``stamp``, on TF's clock.

        A camera of the profile outranks TF. A way to the arm outranks one to the world frame,
        since TF's world may well be the floor.
        """
        if frame in self._placed:
            return self._placed[frame]
        above, arm = self._ancestors(frame), self._ancestors(self._root)
        if camera := next((name for name in above if name in self._cameras), None):
            return self._placed[camera] @ self._within(above, camera, stamp)
        if shared := next((name for name in above if name in arm), None):
            to_root = np.linalg.inv(self._within(arm, shared, stamp))
            return self._placed[self._root] @ to_root @ self._within(above, shared, stamp)
        if self._world in above:
            return self._within(above, self._world, stamp)
        raise InputError(
            f"TF does not lead from '{frame}' to the arm's '{self._root}'"
            + (f", only to '{above[-1]}'" if len(above) > 1 else "")
            + f"; publish that transform, or give the pose of '{above[-1]}' in ros.cameras"
        )

    def _ancestors(self, frame: str) -> list[str]:
        line = [frame]
        while (edge := self._edges.get(line[-1])) and edge.parent not in line:
            line.append(edge.parent)
        return line

    def _within(self, line: list[str], ancestor: str, stamp: float) -> Array:
        matrix = np.eye(4)
        for frame in line[: line.index(ancestor)]:
            edge = self._edges[frame]
            if time.monotonic() > edge.expires:
                raise InputError(f"the transform of '{frame}' is no longer published")
            if (step := edge.at(stamp)) is None:
                raise InputError(
                    f"'{frame}' moves, and TF does not say where it was when the blocks were "
                    "seen; synchronise the clocks of the camera and the robot"
                )
            matrix = step @ matrix
        return matrix

"""Places a sensor's frame in the world, from the profile or through TF."""

import math
import time
from bisect import bisect_left
from collections import deque
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from blocks_planner.errors import InputError
from blocks_planner.perception.cube import Array, transform, unit
from blocks_planner.perception.pose import Pose

HISTORY, MAX_FRAMES = 500, 2000
STALE = 2.0
"""Seconds after which a transform on /tf no longer counts."""
STILL = 3e-4
"""Metres or radians within which a frame that is published again and again has not moved."""


class Unplaced(InputError):
    """TF does not say where a frame was."""


class TooEarly(Unplaced):
    """TF has yet to say where a frame was at that time."""


def matrix_of(at: Any, turn: Any) -> Array:
    """The frame of a ROS point or vector and a quaternion."""
    position, orientation = (at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w)
    return checked(Pose(position, orientation))


def checked(pose: Pose) -> Array:
    """The 4x4 matrix of a pose from outside. Raises ``InputError`` if it is no pose."""
    norm = math.hypot(*pose.orientation)
    if not (math.isfinite(norm + sum(pose.position)) and norm > 0.5):
        raise InputError("a pose is not finite, or its quaternion is not of unit length")
    return transform(Pose(pose.position, unit(pose.orientation)))


class Edge:
    """One frame in its parent. Samples stay ROS messages, since few are ever looked at.

    A ``jointed`` frame may start to move at any moment, however long it has stood still.
    """

    def __init__(self, parent: str, jointed: bool) -> None:
        self.parent, self.expires, self._jointed = parent, math.inf, jointed
        self.samples: deque[tuple[float, Any]] = deque(maxlen=HISTORY)

    def at(self, stamp: float) -> Array | None:
        """As tf2: interpolated, never extrapolated, and the latest for a stamp of zero.

        Unlike there, a fixed frame that is published on /tf has its pose at any time.
        """
        if not stamp or self.expires == math.inf:
            return self._matrix(-1)
        stamps = [when for when, _ in self.samples]
        if not stamps[0] <= stamp <= stamps[-1]:
            return self._matrix(-1) if self._is_fixed() else None
        after = bisect_left(stamps, stamp)
        if stamps[after] == stamp:
            return self._matrix(after)
        share = (stamp - stamps[after - 1]) / (stamps[after] - stamps[after - 1])
        return _between(self._matrix(after - 1), self._matrix(after), share)

    def _is_fixed(self) -> bool:
        if self._jointed or len(self.samples) < 2:
            return False
        latest = self.samples[-1][1]
        return all(_is_near(sample, latest) for _, sample in self.samples)

    def _matrix(self, index: int) -> Array:
        sample = self.samples[index][1]
        return matrix_of(sample.translation, sample.rotation)


def _between(a: Array, b: Array, share: float) -> Array:
    """The frame ``share`` of the way from ``a`` to ``b``, turning evenly about one axis."""
    turn = Rotation.from_matrix(a[:3, :3].T @ b[:3, :3]).as_rotvec()
    mixed = a + share * (b - a)
    mixed[:3, :3] = a[:3, :3] @ Rotation.from_rotvec(share * turn).as_matrix()
    return mixed


def _is_near(a: Any, b: Any) -> bool:
    """Whether two ROS transforms are the same, but for rounding or noise."""
    if a == b:
        return True
    first, second = (matrix_of(sample.translation, sample.rotation) for sample in (a, b))
    return bool(np.abs(first - second).max() <= STILL)


class Frames:
    """``root`` is the first link of the arm's URDF, and stands at ``base`` in the world.

    ``jointed`` are the links that a joint moves in their parent. Where ``world`` and ``root`` are
    one name, it means the world frame on a detection, and the link in TF, which has the URDF's.
    """

    def __init__(
        self,
        world: str,
        root: str,
        base: Pose,
        cameras: Mapping[str, Pose],
        jointed: Collection[str] = (),
    ) -> None:
        self._root, self._base, self._jointed = root, transform(base), jointed
        self._edges: dict[str, Edge] = {}
        placed = {root: base, world: Pose((0.0, 0.0, 0.0)), **cameras}
        self._placed = {frame: transform(pose) for frame, pose in placed.items()}
        self._world, self._cameras = world, set(cameras)

    def needs_tf(self, frame: str) -> bool:
        """Whether only TF can place ``frame``, as the profile does not."""
        return frame not in self._placed

    def hear(self, child: str, parent: str, stamp: float, sample: Any, static: bool) -> None:
        """Keep one transform of TF. A sample a little older than the last is dropped."""
        edge = self._edges.get(child)
        # A stamp that is well in the past means that the publisher's clock was set back.
        if edge is None or static or edge.parent != parent or stamp < edge.samples[-1][0] - STALE:
            if len(self._edges) >= MAX_FRAMES:
                self._edges = {c: e for c, e in self._edges.items() if e.expires == math.inf}
            edge = self._edges[child] = Edge(parent, child in self._jointed)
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
            return self._base @ to_root @ self._within(above, shared, stamp)
        if self._world in above:
            return self._within(above, self._world, stamp)
        raise Unplaced(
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
                error = TooEarly if stamp > edge.samples[-1][0] else Unplaced
                raise error(
                    f"'{frame}' moves, and TF does not say where it was when the blocks were "
                    "seen; synchronise the clocks of the camera and the robot"
                )
            matrix = step @ matrix
        return matrix

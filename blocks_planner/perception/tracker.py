"""Filters perceived poses: averages jitter, ignores one-frame jumps and remembers the unseen."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from blocks_planner.names import unidentified
from blocks_planner.perception.cube import aligned, blend, closeness, unit
from blocks_planner.perception.pose import (
    DEFAULT_BLOCK_SIZE,
    NO_SIZES,
    Box,
    Pose,
    Sizes,
    Vector,
    edges_of,
)

GATE = 5.0
"""A detection this many standard deviations from the estimate is a jump or a move."""
LEAST_GATE = 0.04
"""The gate is never narrower than this many block widths."""
SAME_TURN = math.cos(math.radians(12) / 2)
"""The ``closeness`` of orientations 12° apart. More than that is a turn, and not jitter."""
SLOW_FRAMES = 0.09
"""Seconds between frames from which an arm would move too far while it waited for the next."""
MEMORY = 30
"""An estimate averages about this many detections."""
STILL_DETECTIONS, STILL_SECONDS = 3, 0.09
"""A block is at rest once it has stayed within the gate for this many frames and seconds."""
IN_VIEW = 0.5
"""Seconds since its last detection for which a block counts as in view."""
RECENT = 30
"""How many raw detections of a block are kept: a second's worth from a usual camera."""
NOISE_STEPS, NOISE_FRAMES = 240, 15
"""The noise is measured on this many steps between frames, once in this many frames."""
LOWER_THIRD = 1.77
"""Standard deviations that a third of the steps stay below, for Gaussian noise in 3D."""
MOST_NOISE = 1 / 8
"""Block widths. With more, the gate would take a neighbour's place for the block's own."""
SHORTEST_QUATERNION, UNIT = 0.5, 1e-6
"""A shorter quaternion was never filled in. One this near to length 1 is left as it is."""


@dataclass(slots=True)
class Track:
    """One block: ``pose`` is its average since ``since``, when it last moved.

    ``recent`` has its last detections as they came, with their stamps.
    """

    pose: Pose
    recent: deque[tuple[float, Pose]]
    since: float
    seen: float
    detections: int = 1
    strayed: bool = False

    @property
    def still(self) -> bool:
        """Whether it has been seen in one place for long enough to be at rest."""
        return self.detections >= STILL_DETECTIONS and self.seen - self.since >= STILL_SECONDS


class Tracker:
    """The tracks of all blocks seen so far.

    It measures the sensor's noise as it goes, so exact poses are followed exactly and noisy ones
    are averaged. ``changes`` grows whenever a block appears, goes, starts to move or comes to rest.
    """

    def __init__(self) -> None:
        self.tracks: dict[str, Track] = {}
        self.size = DEFAULT_BLOCK_SIZE
        self.sizes: dict[str, Vector] = {}
        self.first: float | None = None
        self.stamp = -math.inf
        self.changes = 0
        self.invalid: list[str] = []
        self.noise = 0.0
        self._steps: deque[float] = deque(maxlen=NOISE_STEPS)
        self._frames, self._interval = 0, 0.0

    def update(
        self, stamp: float, poses: Mapping[str, Pose], size: float, sizes: Sizes = NO_SIZES
    ) -> None:
        """Take in one frame. Frames that are repeated or out of order are dropped."""
        if stamp <= self.stamp:
            return
        self._interval, self.stamp, self.size = stamp - self.stamp, stamp, size
        if sizes or self.sizes:
            self.sizes = {n: edges for n, edges in self.sizes.items() if n not in poses} | dict(
                sizes
            )
        if self.first is None:
            self.first = stamp
        self.invalid = []
        gate = max(LEAST_GATE * size, GATE * self.noise)
        for name, pose in poses.items():
            track = self.tracks.get(name)
            if (
                track is not None
                and pose == track.recent[-1][1]
                and track.detections > MEMORY
                and not track.strayed
                and math.dist(pose.position, track.pose.position) <= GATE * self.noise
            ):
                # Exact poses of a block at rest are the common case, and add nothing.
                track.recent.append((stamp, pose))
                track.seen = stamp
                self._steps.append(0.0)
                continue
            norm = math.hypot(*pose.orientation)
            if not (math.isfinite(norm + sum(pose.position)) and norm > SHORTEST_QUATERNION):
                self.invalid.append(name)
            else:
                self._see(
                    name,
                    pose if abs(norm - 1) < UNIT else Pose(pose.position, unit(pose.orientation)),
                    gate,
                )
        self._frames += 1
        if self._steps and (self._frames < NOISE_FRAMES or self._frames % NOISE_FRAMES == 0):
            # The lower third of the steps between frames belongs to blocks at rest.
            step = sorted(self._steps)[len(self._steps) // 3]
            self.noise = min(step / LOWER_THIRD, MOST_NOISE * size)

    def edges(self, name: str | None) -> Vector:
        """The size of a block, as it was last reported."""
        return edges_of(name, self.size, self.sizes)

    def box(self, name: str) -> Box:
        """A block that has a track."""
        return Box(self.tracks[name].pose, self.edges(name))

    def forget(self, names: Iterable[str]) -> None:
        """Drop those of ``names`` that the latest frame did not show."""
        for name in names:
            if name in self.tracks and self.tracks[name].seen < self.stamp:
                del self.tracks[name]
                self.changes += 1

    def expect(self, name: str, pose: Pose) -> None:
        """Take it that a block has been set down at ``pose``, until it is seen elsewhere."""
        track = self.tracks.get(name)
        if track is not None and track.seen < self.stamp:
            track.pose, track.strayed = pose, False
            track.detections, track.since = STILL_DETECTIONS, track.seen - 2 * STILL_SECONDS
            self.changes += 1

    def shift(self, move: Callable[[Pose], Pose]) -> None:
        """All that has been seen was really where ``move`` puts it."""
        for track in self.tracks.values():
            track.pose = move(track.pose)
            track.recent = deque(((stamp, move(pose)) for stamp, pose in track.recent), RECENT)

    def moving(self) -> set[str]:
        """The blocks in motion. One that has left the view cannot be waited for."""
        recent = self.stamp - IN_VIEW
        return {n for n, track in self.tracks.items() if not track.still and track.seen > recent}

    def settled(self, seconds: float = 0.0, but: str | None = None) -> bool:
        """Whether every block in view, ``but`` one, has been at rest for that long."""
        recent, moved = self.stamp - IN_VIEW, self.stamp - seconds
        return self.first is not None and all(
            track.seen <= recent or (track.still and not track.strayed and track.since <= moved)
            for name, track in self.tracks.items()
            if name != but
        )

    def unseen(self, since: float) -> set[str]:
        """The blocks with no detection after ``since``."""
        return {name for name, track in self.tracks.items() if track.seen <= since}

    def _urgent(self, pose: Pose, track: Track) -> bool:
        """Whether a detection is too far off to be left for the next frame to judge."""
        leap = math.dist(pose.position, track.pose.position) > self.size / 2
        return leap and self._interval > SLOW_FRAMES

    def _identify(self, name: str, pose: Pose) -> None:
        """A stand-in's name ends when another name is seen in its place."""
        for other in unidentified(self.tracks):
            near = math.dist(self.tracks[other].pose.position, pose.position) < self.size / 2
            if near and other != name:
                del self.tracks[other]

    def _see(self, name: str, pose: Pose, gate: float) -> None:
        track = self.tracks.get(name)
        if track is None:
            self._identify(name, pose)
            recent = deque([(self.stamp, pose)], RECENT)
            self.tracks[name] = Track(pose, recent, self.stamp, self.stamp)
            self.changes += 1
            return
        was_still = track.still
        self._steps.append(math.dist(pose.position, track.recent[-1][1].position))
        track.recent.append((self.stamp, pose))
        track.seen = self.stamp
        position, turn = track.pose
        offset = math.dist(pose.position, position)
        near = offset <= gate * math.sqrt(1 + 1 / track.detections)
        like = aligned(pose.orientation, turn, self.edges(name)) if near else pose.orientation
        if near and closeness(like, turn) >= SAME_TURN:
            track.detections += 1
            track.strayed = False
            if offset > max(GATE * self.noise, MEMORY * self._steps[-1]):
                # It was nudged by more than the noise and has stopped. The average would lag.
                track.pose = Pose(pose.position, like)
            else:
                weight = 1 / min(track.detections, MEMORY)
                track.pose = blend(track.pose, Pose(pose.position, like), weight)
        elif was_still and not track.strayed and not self._urgent(pose, track):
            track.strayed = True
        else:
            self._identify(name, pose)
            track.pose, track.since, track.detections, track.strayed = pose, self.stamp, 1, False
        if track.still != was_still:
            self.changes += 1

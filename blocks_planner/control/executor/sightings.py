"""What the camera has reported of blocks at rest, before any correction."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from blocks_planner.control.world_model import WorldModel
from blocks_planner.perception.cube import FLAT, Array, half_height, radius, tilt_and_yaw
from blocks_planner.perception.tracker import GATE, IN_VIEW, Tracker

OFF_TABLE = 0.6
"""Heights of a block. One that is seen this far off the table is on something, or misperceived."""


class Sighting(NamedTuple):
    """A block's mean position as it was reported, and its standard deviation."""

    position: Array
    sigma: float


def sighting_of(belief: WorldModel, block: str, after: float) -> Sighting | None:
    """From the recent frames that were taken ``after`` that time, if any show ``block``."""
    track = belief.tracker.tracks.get(block)
    positions = [pose.position for stamp, pose in (track.recent if track else ()) if stamp > after]
    if not positions:
        return None
    # A frame in which the block jumps is left out.
    gaps = np.linalg.norm(positions - np.median(positions, axis=0), axis=1)
    kept = np.array(positions)[gaps <= max(GATE * belief.tracker.noise, 2 * np.median(gaps))]
    return Sighting(belief.reported(kept.mean(axis=0)), belief.tracker.noise / math.sqrt(len(kept)))


def on_the_table(
    tracker: Tracker, blocks: Iterable[str], held: str | None, doubt: float
) -> Iterator[str]:
    """Those of ``blocks`` that are in view, level, low and on no other.

    The table may be seen ``doubt`` metres off, and is then likely to be under the lowest block.
    """
    boxes = [tracker.box(name) for name in tracker.tracks if name != held]
    lowest = min((box.pose.position[2] - half_height(box) for box in boxes), default=0.0)
    floors = (0.0, lowest) if abs(lowest) < doubt else (0.0,)
    for name in blocks:
        track, box = tracker.tracks[name], tracker.box(name)
        (x, y, z), half = box.pose.position, half_height(box)
        in_view = track.still and track.seen > tracker.stamp - IN_VIEW
        low = any(abs(z - half - floor) < OFF_TABLE * 2 * half for floor in floors)
        if in_view and low and tilt_and_yaw(box.pose.orientation)[0] < FLAT / 2:
            if not any(
                pose.position[2] < z - half
                and math.dist(pose.position[:2], (x, y)) < radius(box.size) + radius(edges)
                for pose, edges in boxes
            ):
                yield name

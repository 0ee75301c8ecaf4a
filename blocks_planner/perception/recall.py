"""Holds the places in which blocks were left against a new frame.

Little shows of a covered block, and nothing parts it from an alike neighbour, so a fit may be half
a block off. Where the depth allows the remembered place as well, the block has not moved.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from blocks_planner.perception.census import Census
from blocks_planner.perception.cube import Array
from blocks_planner.perception.finder import CLEAR_VIEW, Sighting
from blocks_planner.perception.fit import TOPPED
from blocks_planner.perception.frame import LEAST_PIXELS, Frame
from blocks_planner.perception.pose import Vector
from blocks_planner.perception.shape import Cuboid

EMPTY = 0.2
"""A place is empty if the camera sees through this share of it."""
AS_GOOD = 0.05
"""It is as good as a fit if at most this share more of it is seen through, or left unexplained."""
LOOSE = (1.0, 1.0, 0.4)
"""What a distance counts along each axis: a fit has the bias of the depth, and a place has not."""
SCREENED = 0.8
"""Blocks hide a place if this share of it shows either itself or them."""


class Recall(NamedTuple):
    """The ``sightings`` that stand as they are, and the places that were ``glimpsed`` instead.

    The other places without a sighting are ``empty`` or ``unseen``, and those that blocks hide are
    ``hidden`` too.
    """

    sightings: list[Sighting]
    glimpsed: list[tuple[Cuboid, Vector]]
    empty: set[str]
    unseen: list[Cuboid]
    hidden: dict[str, Cuboid]


def recall(
    frame: Frame,
    sightings: Sequence[Sighting],
    places: Mapping[str, Cuboid],
    suits: Callable[[str, Cuboid, Vector], bool],
) -> Recall:
    """``suits`` says whether a box of some colour may be the block of that name."""
    gaps = distances([box.position for box in places.values()], [s.box for s in sightings], LOOSE)
    same, found = gaps < frame.margin, Recall(list(sightings), [], set(), [], {})
    lost: dict[str, Census] = {}
    for (name, box), row in zip(places.items(), same, strict=True):
        there = compress(sightings, row)
        if not any(not _is_faint(frame, s) or suits(name, s.box, s.colour) for s in there):
            census = frame.census(box)
            if _through(census) > EMPTY * census.area:
                found.empty.add(name)
            else:
                lost[name] = census
    if not lost:
        return found
    kept = same[[name not in lost for name in places]]
    glimpses: dict[str, Vector] = {}
    for k, stray in enumerate(sightings):
        if kept[:, k].any() or stray.in_full_view:
            continue
        nearest = (name for _, name in sorted(zip(gaps[:, k], places, strict=True)))
        names = [name for name in nearest if name in lost and places[name].overlaps(stray.box)]
        suited = [name for name in names if suits(name, stray.box, stray.colour)]
        others = [other.census for other in found.sightings if other is not stray]
        others += [census for name, census in lost.items() if name not in names]
        if suited and _is_explained(stray.census, [lost[name] for name in names], others):
            glimpses.setdefault(suited[0], stray.colour)
            found.sightings.remove(stray)
        elif names and not suited and _is_faint(frame, stray):
            found.sightings.remove(stray)
    for name, census in lost.items():
        box = places[name]
        colour = glimpses.get(name) or paint_shown(frame, box, census)
        rivals = (sighting.box for sighting in found.sightings)
        if colour and suits(name, box, colour) and not any(map(box.overlaps, rivals)):
            found.glimpsed.append((box, colour))
            continue
        found.unseen.append(box)
        behind_blocks = len(census.screen) - len(frame.free(census.screen))
        if len(census.surface) + behind_blocks >= SCREENED * max(census.area, 1):
            found.hidden[name] = box
    return found


def paint_shown(frame: Frame, box: Cuboid, census: Census) -> Vector | None:
    """The colour of a block that is thought to be at ``box``, if the depth bears that out."""
    pixels = census.surface
    if census.on_top < TOPPED * len(pixels):
        # Nearer to the ends of a side, the colour may be a neighbour's.
        heights = frame.points(pixels)[:, 2] - box.position[2]
        pixels = pixels[np.abs(heights) < box.lying.height / 4]
    if len(pixels) < LEAST_PIXELS or _through(census) > AS_GOOD * census.area:
        return None
    clear = census.facing * frame.pitch(pixels) ** 2 >= CLEAR_VIEW * box.lying.width**2
    return frame.paint(box, pixels) if clear else None


def _through(census: Census) -> int:
    return census.through + census.past


def _is_faint(frame: Frame, sighting: Sighting) -> bool:
    """Whether so little of it shows that its colour may be a neighbour's."""
    pixels = sighting.census.surface
    return len(pixels) * frame.pitch(pixels) ** 2 < CLEAR_VIEW * sighting.box.lying.width**2


def _is_explained(own: Census, places: Sequence[Census], others: Sequence[Census]) -> bool:
    """Whether the ``places``, the nearest first, explain the depth as well as a fit's ``own``.

    A fit that lies across two blocks explains the gap between them, but not their far ends.
    """
    nearest, taken = places[0], [census.surface for census in others]
    remembered = np.concatenate([census.surface for census in places])
    gained = np.setdiff1d(own.surface, np.concatenate([remembered, *taken]))
    lost = np.setdiff1d(remembered, np.concatenate([own.surface, *taken]))
    worst = max(len(gained) - len(lost), _through(nearest) - _through(own))
    return worst <= AS_GOOD * nearest.area


def distances(
    positions: Sequence[Vector | None], boxes: Sequence[Cuboid], weights: Vector = (1, 1, 1)
) -> Array:
    """From each position, which is infinitely far if it is None, to each box."""
    points = np.reshape([position or (math.inf,) * 3 for position in positions], (-1, 3))
    return cdist(points * weights, np.reshape([box.position for box in boxes], (-1, 3)) * weights)

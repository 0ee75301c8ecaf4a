"""Finds the boxes of known sizes among whatever stands on the table.

Each segment is explained by one box after another, from its top corner down. The first pass parts
segments by colour, which tells touching blocks apart. The second takes what is left by depth
alone, which finds blocks that are printed, worn or grained.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from blocks_planner.perception.alignment import Sample
from blocks_planner.perception.census import Census
from blocks_planner.perception.cube import Array, clearance
from blocks_planner.perception.fit import (
    DECISIVE,
    PROBE,
    TOPPED,
    Fit,
    at_height,
    best_fits,
    is_clean,
    is_firm,
    parted,
    rivals,
    settled,
)
from blocks_planner.perception.frame import LEAST_PIXELS, Frame, Pixels, Segment
from blocks_planner.perception.pose import Vector
from blocks_planner.perception.shape import Cuboid, Lying
from blocks_planner.perception.watch import tiles_in

GLIMPSE, CLEAR_VIEW = 0.1, 0.45
"""How much must show of a block that is expected, and of any other: in squares of its width."""
THROUGH, OVERHUNG = 0.1, 0.15
"""A box is not there if the camera sees through this share of its area, or of its outline."""
ATTACHED = 0.5
"""A box is part of something larger if its segment goes on along this share of one side."""
TOUCHED, CROWDED = 0.8, 0.3
"""How much that is no block may be about an unexpected one: against this share of a side, and
over this share of its surroundings."""
TOP = 0.62
"""The share of an unexpected block's top that must show, or be behind other blocks."""
FULL_VIEW = 0.15
"""A block is in full view if less than this share of it is hidden."""
SHARP = 0.12
"""A camera that misses more than this share of a block smears its sides."""
SIDELONG = 0.38
"""The tangent of the least angle from the vertical at which a side shows how high it is."""
LEFT_OVER = 0.2
"""A colour vouches for nothing if this share of its segment is no block."""
UP = np.array([0.0, 0.0, 1.0])
COMPACT = 1.6
"""Diagonals of a block that the diagonal of its pixels' bounding box may have."""
CLOSE = 0.7
"""Diagonals of a block from the end of a row, within which little is of the next block."""
CORNERS = np.array([(1, 0.3, 3), (-1, -0.3, 3), (-0.3, 1, 3), (0.3, -1, 3)])
"""The directions in which a segment of several blocks is searched for one to begin with."""

Wanted = Mapping[Lying, bool]
"""How the blocks of some colour may lie, and whether that colour makes such a block expected."""


@dataclass(eq=False)
class Sighting:
    """A block that the images show. It is ``expected`` if its colour vouches for it.

    ``attached`` are the pixels of its own segment that touch it. By a floor's height, ``rested``
    keeps its fit on that floor, and ``columns`` the boxes of a tower that bears it.
    """

    fit: Fit
    colour: Vector
    expected: bool
    census: Census
    sample: Sample
    attached: Pixels
    segment: Segment
    rested: dict[float, Fit] = field(default_factory=dict)
    columns: dict[float, list[Cuboid]] = field(default_factory=dict)

    @cached_property
    def box(self) -> Cuboid:
        """Where the pixels alone put it."""
        return self.fit.box

    @property
    def in_full_view(self) -> bool:
        """Whether next to nothing hides it."""
        return len(self.census.screen) < FULL_VIEW * self.census.area

    @property
    def missed(self) -> float:
        """The share of it at which the depth shows neither itself nor something in front."""
        census = self.census
        return 1 - (len(census.surface) + len(census.screen)) / (census.area - census.holes)

    def could_rest_at(self, floor: float) -> bool:
        """Whether the pixels allow that height too, as when only the middle of a side shows."""
        near = self.box.level and self.box.bottom - floor < self.box.lying.height / 2
        return near and self._refit(floor).cost < self.fit.cost + 2 * DECISIVE

    def resting_at(self, floor: float, eye: Vector) -> Cuboid:
        """The level box at that height, where the pixels of a camera at ``eye`` then want it."""
        if not self.in_full_view:
            box, drop = self._refit(floor).box, self.box.bottom - floor
            # Along a row of alike blocks, nothing may stop it from sliding into a neighbour.
            slid = math.dist(box.position[:2], self.box.position[:2])
            near = slid < PROBE * box.lying.width + abs(drop)
            return box if near else self.box.moved(-drop * UP)
        # Its outline is surer than its depth, which may be biased.
        sight = np.subtract(self.box.position, eye)
        steep = sight[2] < -np.hypot(*sight[:2])
        return self.box.moved((floor - self.box.bottom) * (sight / sight[2] if steep else UP))

    def _refit(self, floor: float) -> Fit:
        if floor not in self.rested:
            self.rested[floor] = at_height(self.sample, self.box, floor)
        return self.rested[floor]


class Finder:
    """Looks in ``frame`` for the blocks that are ``wanted`` of each colour, of all ``sought``."""

    def __init__(self, frame: Frame, wanted: Callable[[Vector], Wanted], sought: Wanted) -> None:
        self._frame, self._wanted = frame, wanted
        self._smallest = min(_least(way, expected) for way, expected in sought.items())
        self._found: list[Sighting] = []

    def find(self, before: Sequence[Sighting], everywhere: bool) -> list[Sighting]:
        """The blocks that show. Those seen ``before`` stay, where the images have not changed.

        New ones are sought only where the images have changed, unless ``everywhere``.
        """
        frame, changed = self._frame, self._frame.changed.copy()
        for sighting in before:
            tiles = tiles_in(sighting.census.window)
            if changed[tiles].any():
                frame.changed[tiles] = True
            else:
                frame.taken[sighting.census.surface] = 1
                self._found.append(sighting)
        frame.changed |= everywhere
        for by_colour in (True, False):
            again = [each for each in frame.segments(by_colour) if self._explain(each, by_colour)]
            # The blocks that were found later may hold these in place.
            for segment in again if by_colour else ():
                self._explain(segment, by_colour)
        while parts := [k for k, sighting in enumerate(self._found) if self._is_part(sighting)]:
            for k in reversed(parts):
                frame.taken[self._found.pop(k).census.surface] = 0
        return self._found

    def _explain(self, segment: Segment, several: bool) -> bool:
        """Take one block after another out of it. Returns whether an expected one may be left."""
        frame, wanted = self._frame, None
        fitted: dict[bytes, tuple[Sample, list[Fit]]] = {}
        while len(pixels := frame.free(segment.pixels)) >= LEAST_PIXELS:
            if (area := len(pixels) * frame.pitch(pixels) ** 2) <= self._smallest:
                break
            wanted = self._wanted(frame.colour(pixels)) if wanted is None else wanted
            lyings = [way for way, expected in wanted.items() if area > _least(way, expected)]
            if not lyings:
                break
            tries: list[tuple[Sample, list[Fit]]] = []
            for parts in self._parts(segment, pixels, lyings, several, any(wanted.values())):
                tries = []
                for part, tumbled in parts:
                    # Taking a block from one corner leaves the others as they were.
                    if (key := part.tobytes()) not in fitted:
                        sample = frame.sample(part)
                        fitted[key] = sample, best_fits(sample, lyings, tumbled)
                    tries.append(fitted[key])
                # The block at a true corner has most of its outline, and so goes first.
                tries.sort(key=lambda each: -each[1][0].traced if each[1] else 0.0)
                if any(self._accept(segment, *each, wanted) for each in tries):
                    break
            else:
                return bool(tries) and any(wanted.values())
        return False

    def _parts(
        self, segment: Segment, pixels: Pixels, lyings: list[Lying], several: bool, expected: bool
    ) -> Iterator[list[tuple[Pixels, bool]]]:
        """All of its free ``pixels``, if they could be one block, and then those about each corner.

        Each comes with whether to try tumbled boxes: only an expected block may be in the air.
        A box can slide along a row, so there the last resort is the pixels close to each corner.
        """
        frame, reach = self._frame, max(2 * way.radius for way in lyings)
        # With a power of two, the same pixels stay the corners while the segment shrinks.
        some = frame.free(segment.pixels[:: 2 ** (len(pixels) // 256).bit_length()])
        rough = frame.points(some if len(some) else pixels)
        extent = math.hypot(*np.ptp(rough, axis=0))
        slack, width = 2 * frame.margin, max(way.width for way in lyings)
        row = expected and extent > reach + slack and _breadth(rough) < width + slack
        radii = [CLOSE * reach] if row else []
        if extent < COMPACT * reach + slack:
            yield [(pixels, expected or rough[:, 2].min() < reach)]
        else:
            radii.insert(0, reach)
        if several and radii:
            corners = rough[list(dict.fromkeys((rough @ CORNERS.T).argmax(axis=0)))]
            squares = cdist(corners, frame.points(pixels), "sqeuclidean")
            for radius in radii:
                yield [(pixels[near], False) for near in squares < radius**2]

    def _accept(self, segment: Segment, sample: Sample, fits: list[Fit], wanted: Wanted) -> bool:
        """Take the pixels of the best fit that the images allow, if it is firm and has no rival."""
        frame, near = self._frame, self._near(fits[0].box) if fits else []
        others = [sighting.box for sighting in near]
        fits = [parted(sample, settled(sample, fit, others), others) for fit in fits]
        fits.sort(key=lambda fit: fit.rank)
        fit, census = next(self._allowed(fits, others), (None, None))
        if fit is None or census is None:
            return False
        box, known = fit.box, wanted[fit.box.lying]
        free = frame.free(census.surface)
        own = free[frame.labels.take(free) == segment.label]
        # A glimpse counts for nothing where the camera smears the sides of blocks.
        sharp = all(each.missed < SHARP for each in near)
        x, y, z = np.subtract(box.position, frame.camera.pose.position).tolist()
        legible = fit.on_top > TOPPED or math.hypot(x, y) > SIDELONG * abs(z)
        glimpse = known and sharp and legible and (bool(near) or is_clean(sample, fit))
        count = len(own) if glimpse else min(len(own), census.facing)
        if count < LEAST_PIXELS or count * frame.pitch(own) ** 2 < _least(box.lying, glimpse):
            return False
        attached = census.touching[frame.labels.take(census.touching) == segment.label]
        sighting = Sighting(fit, frame.paint(box, own), known, census, sample, attached, segment)
        # All round such a block the depth falls away, or other blocks hem it in.
        plain = len(frame.free(census.crowding)) < FULL_VIEW * len(census.ring)
        if not ((plain and sighting.in_full_view) or is_firm(sample, fit)) or any(
            self._allowed(rivals(fit, fits), others)
        ):
            return False
        frame.taken[free] = 1
        self._found.append(sighting)
        return True

    def _near(self, box: Cuboid) -> list[Sighting]:
        """Those found so far beside, over or under ``box``, or another fit of its pixels."""
        reach = 2 * box.lying.radius
        return [
            each
            for each in self._found
            if math.dist(each.box.position[:2], box.position[:2]) < reach + each.box.lying.radius
        ]

    def _allowed(self, fits: Iterable[Fit], others: list[Cuboid]) -> Iterator[tuple[Fit, Census]]:
        """Those in view that are not seen through, and that reach into no other block."""
        for fit in fits:
            if fit.overhung <= OVERHUNG and self._frame.shows(fit.box):
                census = self._frame.census(fit.box)
                if census.through <= THROUGH * census.area:
                    if not any(fit.box.overlaps(other) for other in others):
                        yield fit, census

    def _is_part(self, sighting: Sighting) -> bool:
        """Whether a box is only a piece of something that is no block, such as an arm or a hand."""
        frame, census = self._frame, sighting.census
        if frame.sides(sighting.box, sighting.attached) > ATTACHED:
            if frame.sides(sighting.box, self._beyond_gaps(sighting)) > ATTACHED:
                return True
        left = len(frame.free(sighting.segment.pixels))
        return not (sighting.expected and left < LEFT_OVER * len(sighting.segment.pixels)) and (
            frame.sides(sighting.box, census.touching) > TOUCHED
            or len(frame.free(census.crowding)) > CROWDED * len(census.ring)
            or census.on_top + frame.taken.take(census.lid).sum() < TOP * census.top_area
        )

    def _beyond_gaps(self, sighting: Sighting) -> Pixels:
        """Its ``attached`` pixels, but for those in a gap to another block, which depth smears."""
        others = [each.box.box for each in self._near(sighting.box) if each is not sighting]
        if not others:
            return sighting.attached
        gaps = clearance(self._frame.points(sighting.attached), others)
        return sighting.attached[gaps > self._frame.margin]


def _breadth(points: Array) -> float:
    """How far they spread on the table, across the direction in which they spread most."""
    flat = points[:, :2] - points[:, :2].mean(axis=0)
    return float(np.ptp(flat @ np.linalg.eigh(flat.T @ flat)[1][:, 0]))


def _least(lying: Lying, expected: bool) -> float:
    """The area of a block that must show, in square metres."""
    return (GLIMPSE if expected else CLEAR_VIEW) * lying.width**2

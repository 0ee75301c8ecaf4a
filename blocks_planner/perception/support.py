"""Rests each block on what bears it, and infers the blocks that a tower's top covers."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from blocks_planner.perception.census import Census
from blocks_planner.perception.cube import about_z, penetration, rotation
from blocks_planner.perception.finder import FULL_VIEW, Sighting
from blocks_planner.perception.fit import FITTING
from blocks_planner.perception.frame import Frame
from blocks_planner.perception.pose import Vector
from blocks_planner.perception.recall import Recall, paint_shown
from blocks_planner.perception.shape import Cuboid, Lying

RESTING, SCALE_ERROR = 1.75, 0.02
"""A block rests on a surface within this many margins, plus this share of its height."""
BEARING = 0.1
"""Blocks that overlap by less than this share of an edge do not bear each other."""
LEDGE = 0.6
"""A block stands on a shelf if this share of its surroundings is level with its underside."""
HOLLOW, SMEARED = 0.1, 0.7
"""No tower stands under a block if the camera sees through this share of what would show of it.
It rises towards the second as the camera misses the sides of the top block itself."""
HELD = 0.03
"""A block may be in the fingers if this share of its surroundings is higher, and no block."""
SHOULDER = 0.15
"""Likewise for a block that is wider than the one on it, whose top must show around that."""
TWISTS = [rotation(about_z(math.radians(degrees))) for degrees in (0, 30, -30, 90)]
"""How a covered block may be turned against the top one."""
CLEAR = 0.5
"""The share of the surroundings of a tower's top in which the floor must show."""
UNLIKE = 0.25
"""The cost of a covered block of another size than the one on it, and twice that if it is narrower
than the top. A block that shows in full gains 1."""
MISFIT = 2.0
"""Likewise, the cost of a tower whose height is off by the whole tolerance."""
TALLEST = 16
"""The most blocks that are inferred under one."""


@dataclass
class Block:
    """A block that is ``resting``, or in the air. If only ``inferred``, it has no ``colour``."""

    box: Cuboid
    colour: Vector | None
    inferred: bool = False
    covered: bool = False
    resting: bool = True


class Column(NamedTuple):
    """Boxes from the top down, and how badly they explain the depth and a tower's height."""

    cost: float
    boxes: tuple[tuple[Cuboid, Census], ...] = ()


def stand(frame: Frame, recalled: Recall, kinds: Sequence[Lying]) -> list[Block]:
    """The blocks that show, at rest, with the covered blocks that bear them.

    Those are remembered ones if any fit, and else towers of ``kinds``.
    One that nothing can bear is no block, unless it is expected and fits well: that may be
    carried, or falling.
    """
    sightings, memories = recalled.sightings, recalled.unseen
    bottoms = [s.box.bottom for s in sightings if s.box.level and s.in_full_view]
    # Depth cameras read small tops too low. The blocks on the table show by how much.
    errors = [bottom for bottom in bottoms if abs(bottom) < _tolerance(frame, 0.0)]
    bias = statistics.median(errors) if errors else 0.0
    blocks = [Block(box, colour) for box, colour in recalled.glimpsed]
    eye = frame.camera.pose.position
    for sighting in sorted(sightings, key=lambda sighting: sighting.box.bottom):
        box, census = sighting.box, sighting.census
        bottom = box.bottom - bias
        tolerance = _tolerance(frame, bottom)
        if 2 * frame.taken.take(census.lid).sum() > census.top_area:
            # With its top covered, only the edges of its colour show its height.
            tolerance = max(tolerance, box.lying.height / 3)
        _remember(box, bottom, tolerance, memories, blocks)
        bearers = [block for block in blocks if block.resting and bottom > tolerance]
        lowers = [block for block in bearers if _is_over(box, block.box, tolerance)]
        floor = max((lower.box.top for lower in lowers), default=0.0)
        borne = bottom - floor < tolerance or sighting.could_rest_at(floor)
        if borne and sighting.expected and bottom - floor > frame.noise:
            # In the fingers, it may really be just above the floor.
            borne = not _is_held(frame, sighting)
        if not box.level:
            borne = borne and any(_leans(box, other.box, tolerance) for other in sightings)
        elif borne:
            box = sighting.resting_at(floor, eye)
        elif census.ledge > LEDGE * len(census.ring):
            borne, lowers = True, []
        elif column := _column(frame, sighting, bottom, floor, kinds):
            blocks += column
            borne, box = True, sighting.resting_at(column[-1].box.top, eye)
        for lower in lowers if borne else ():
            lower.covered = lower.covered or floor - lower.box.top < tolerance
        if borne or (sighting.expected and sighting.fit.fitting > FITTING):
            blocks.append(Block(box, sighting.colour, resting=borne))
    for box, _ in recalled.glimpsed:
        tolerance = _tolerance(frame, box.bottom)
        _remember(box, box.bottom, tolerance, memories, blocks)
        for lower in blocks:
            lower.covered = lower.covered or _bears(lower.box, box, box.bottom, tolerance)
    # A fit to the middle of a side can lie between two blocks of a tower.
    firm = [block.box for block in blocks if block.resting]
    blocks = [b for b in blocks if b.resting or not any(map(b.box.overlaps, firm))]
    return [_looked_at(frame, block) if block.inferred else block for block in blocks]


def _looked_at(frame: Frame, inferred: Block) -> Block:
    """The block as a seen one, if enough of its sides shows where it should be."""
    colour = paint_shown(frame, inferred.box, frame.census(inferred.box))
    return Block(inferred.box, colour, covered=True) if colour else inferred


def _remember(
    upper: Cuboid, bottom: float, tolerance: float, memories: Sequence[Cuboid], blocks: list[Block]
) -> bool:
    """Add to ``blocks`` the memories that bear ``upper``. Returns whether anything bears it."""
    if bottom < tolerance:
        return True
    for box in memories:
        if _bears(box, upper, bottom, tolerance):
            vacant = not any(block.resting and box.overlaps(block.box) for block in blocks)
            if vacant and _remember(box, box.bottom, tolerance, memories, blocks):
                blocks.append(Block(box, None, inferred=True, covered=True))
    return any(block.resting and _bears(block.box, upper, bottom, tolerance) for block in blocks)


def _bears(lower: Cuboid, upper: Cuboid, bottom: float, tolerance: float) -> bool:
    return abs(lower.top - bottom) < tolerance and _is_over(upper, lower, tolerance)


def _tolerance(frame: Frame, height: float) -> float:
    return RESTING * frame.margin + SCALE_ERROR * height


def _is_over(upper: Cuboid, lower: Cuboid, tolerance: float) -> bool:
    """Whether ``upper`` would meet ``lower`` if it were let down."""
    apart = math.dist(upper.position[:2], lower.position[:2])
    if apart > upper.lying.radius + lower.lying.radius:
        return False
    if lower.top > (upper.bottom + tolerance if upper.level else upper.top):
        return False
    if apart < upper.lying.thinnest / 2:
        return True
    sunk = upper.moved((0.0, 0.0, lower.position[2] - upper.position[2]))
    return penetration(sunk.box, lower.box) > BEARING * upper.lying.thinnest


def _leans(box: Cuboid, other: Cuboid, tolerance: float) -> bool:
    near = math.dist(box.position, other.position) < box.lying.radius + other.lying.radius
    return other is not box and near and penetration(box.box, other.box) > -tolerance


def _column(
    frame: Frame, upper: Sighting, bottom: float, floor: float, kinds: Sequence[Lying]
) -> list[Block]:
    """The likeliest tower from ``floor`` up to ``upper``, whose underside is seen at ``bottom``."""
    if floor not in upper.columns:
        upper.columns[floor] = _infer(frame, upper, bottom, floor, kinds)
    return [Block(box, None, inferred=True, covered=True) for box in upper.columns[floor]]


def _infer(
    frame: Frame, upper: Sighting, bottom: float, floor: float, kinds: Sequence[Lying]
) -> list[Cuboid]:
    top, tolerance = upper.box, _tolerance(frame, bottom)
    if bottom - floor > TALLEST * max(way.height for way in kinds):
        return []
    if not _stands_free(frame, upper, floor):
        return []

    @cache
    def placed(way: Lying, millimetres: int) -> tuple[float, Cuboid, Census]:
        rise = bottom - millimetres / 1000 - way.height / 2 - top.position[2]
        axes, centre = np.hsplit(top.moved((0.0, 0.0, rise)).matrix, [3])
        boxes = [Cuboid(np.hstack([axes @ twist, centre]), way) for twist in TWISTS]
        counts = [frame.census(box) for box in boxes]
        costs = [(3 * (c.through + c.past) - len(c.surface)) / upper.census.area for c in counts]
        best = int(np.argmin(np.add(costs, UNLIKE / 2 * (np.arange(len(costs)) > 0))))
        return costs[best], boxes[best], counts[best]

    @cache
    def below(above: Lying, millimetres: int, unlike: float) -> Column:
        """The best way to fill what is left, that far under ``bottom``."""
        left = bottom - millimetres / 1000 - floor
        if left < tolerance:
            return Column(MISFIT * (left / tolerance) ** 2 if left > -tolerance else math.inf)
        options = [Column(math.inf)]
        for way in kinds:
            rest = below(way, millimetres + round(1000 * way.height), unlike)
            if rest.cost < math.inf:
                cost, box, census = placed(way, millimetres)
                if way.width > above.width and census.through > SHOULDER * len(census.surface):
                    continue
                cost += unlike * ((way is not above) + 2 * (way.width < top.lying.width))
                options.append(Column(cost + rest.cost, ((box, census), *rest.boxes)))
        return min(options, key=lambda column: column.cost)

    # Whether there is a tower is for the depth alone to say. Which blocks it has is less sure.
    best, likeliest = (below(top.lying, 0, unlike).boxes for unlike in (0.0, UNLIKE))
    if not best or not _could_stand(frame, [census for _, census in best], upper):
        return []
    boxes = []
    for box, _ in reversed(likeliest):
        boxes.append(box.moved((0.0, 0.0, floor - box.bottom)))
        floor = boxes[-1].top
    return boxes


def _stands_free(frame: Frame, upper: Sighting, floor: float) -> bool:
    """Whether the floor shows around a block, and no fingers reach down to it."""
    low = frame.points(frame.free(upper.census.ring))[:, 2] < floor + upper.box.lying.thinnest
    hidden = len(frame.free(upper.census.screen)) > FULL_VIEW * upper.census.area
    return not hidden and low.sum() >= CLEAR * len(low) and not _is_held(frame, upper)


def _is_held(frame: Frame, sighting: Sighting) -> bool:
    """Whether something that is no block reaches down to one in full view."""
    box, census = sighting.box, sighting.census
    around = frame.points(frame.free(census.crowding))
    near = np.linalg.norm(around - box.position, axis=1) < 1.5 * box.lying.radius
    above = np.count_nonzero(near & (around[:, 2] > box.top))
    return sighting.in_full_view and int(above) > HELD * len(census.ring)


def _could_stand(frame: Frame, counts: Sequence[Census], upper: Sighting) -> bool:
    """Whether the depth shows a tower's sides, rather than empty space or something else."""
    shown = np.unique(np.concatenate([census.surface for census in counts]))
    screen = np.setdiff1d(frame.free(np.concatenate([census.screen for census in counts])), shown)
    top, left = upper.census, np.setdiff1d(frame.free(upper.segment.pixels), shown)
    through = sum(census.through + census.past for census in counts)
    # From straight above, next to nothing shows of the sides.
    sides = len(shown) + top.area / 4
    hollow = min(HOLLOW + 3 * upper.missed, SMEARED)
    return through < hollow * sides and len(screen) < sides and len(left) < top.area

"""Finds a free path that goes up, across and down, no higher than it needs to."""

import math
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from blocks_planner.motion.arches import arches, detours
from blocks_planner.motion.collision import ITSELF, RUB, TABLE, Collider
from blocks_planner.motion.grasps import Hold
from blocks_planner.motion.paths import TIGHT, WIDE, Column, Leg, departure, direct
from blocks_planner.motion.sampling import sampled
from blocks_planner.perception.cube import Array, clearance

STRAIGHT = 0.9
"""Block widths that fingers rise before they turn away, in case they have missed the block."""
STRAIGHT_HELD = 1.05
"""Block widths that a block comes straight down, so that one which slips falls clear."""
TURN_UP, TURN_DOWN, TURN_HELD = 0.6, 0.7, 0.3
"""Block widths above the straight parts, to give the corners of the lowest arch their radius.
A held block stops above its straight part, and so needs less."""
HEADROOM = 4
"""Block widths above the tallest thing beyond which no arch is tried: the hand is clear by then."""
NEARBY, WELL_ABOVE = 6, 4
"""Block widths. A hand crosses the first before a slow camera's next frame can stop it, so it
leaves upwards unless it is higher than the blocks there by the second."""
BETWEEN_FINGERS = 0.45
"""Block widths from the tool to a block's surface. A neighbour's is at least half a width away."""
POINTS_DOWN = math.cos(math.radians(60))
"""The cosine of the most that a hand can lean and still be drawn back along its own axis."""
SIDESTEP = 0.003
"""Metres that a block moves away from one that it touches."""
BESIDE = (0.7, 1.08)
"""Block widths between two centres, in x and y, at which the sides rub: not stacked, not apart."""
BENEATH = 0.6
"""Block widths. A block whose centre is this much lower is left behind by the first lift."""
FINGERTIPS = 0.025
"""Metres by which fingers may reach past the tool, with room for a block that tumbles."""
BALANCED = 0.5
"""Block widths. Neighbours whose offsets add up to less press from both sides; the step shrinks."""


class Route(NamedTuple):
    """The ``legs`` of a free path. If there are none, ``obstacle`` is in the way."""

    legs: list[Leg]
    obstacle: str = ""


def route(
    world: Collider,
    start: Array,
    goal: Array,
    widths: tuple[float, float],
    held: Hold | None,
    descend: bool = True,
    brushed: Collection[str] = (),
) -> Route:
    """The lowest free arch from ``start`` to ``goal``, or else a detour, or else a sampled path.

    The hand may rub against ``brushed`` on its way up. It comes to the goal from above only if it
    is to ``descend``. A block is carried high enough to fall clear, if any such arch is free.
    """
    size, empty = world.size, held is None
    first = [] if held is None else _unstuck(world, start, held)
    start = first[0].path[-1] if first else start
    up, down = _column(world, start, held), _column(world, goal, held)
    straights = (STRAIGHT * size, (STRAIGHT if empty else STRAIGHT_HELD) * size)
    ignore = touched(world, start, widths[0], held).union(brushed)
    spared = around(world, down.tool) if empty and world.fixed_jaw else frozenset()
    # A hand that only makes way may have set down a block that it still hides, so it rises first.
    aloft = descend and not ignore and world.hit(start, max(widths), WIDE + RUB, held) is None
    aloft = aloft and not (empty and _low(world, up.tool))
    least_up = 0.0 if aloft else straights[0] + TURN_UP * size
    least_down = straights[1] + (TURN_DOWN if empty else TURN_HELD) * size if descend else 0.0
    heights = [pose.position[2] for pose in world.poses.values()]
    highest = max([0.0, *heights, *world.obstacle_tops.values()]) + HEADROOM * size

    def first_free(options: Iterator[list[Leg]], slipped: Hold | None = None) -> Route:
        obstacle = ""
        for legs in options:
            legs[0] = legs[0]._replace(ignore=ignore)
            legs[-1] = legs[-1]._replace(spared=spared)
            hits = chain(
                (leg.hit(world, widths, held) for leg in legs),
                (_beneath(world, leg, slipped) for leg in legs if slipped),
            )
            if not (obstacle := next(filter(None, hits), "")):
                return Route(first + legs)
        return Route([], obstacle)

    ceiling, arch, too_low = 0.0, Route([]), Route([])
    slipped = _slipped(held) if held and descend else None
    while ceiling < min(highest, max(up.floor + up.height, down.floor + down.height) + size):
        tops = (
            min(up.height, max(least_up, ceiling - up.floor)),
            min(down.height, max(least_down, ceiling - down.floor)),
        )
        options = partial(arches, world.chain, up, down, tops, straights, 0.0 if empty else RUB)
        arch = first_free(options(), slipped)
        if arch.legs:
            return arch
        if slipped and not too_low.legs:
            too_low = first_free(options())
        # No height helps if the way straight up or straight down is what is blocked.
        rising = up.up_to(tops[0])
        shafts = np.vstack([rising, down.up_to(tops[1])])
        ends = Leg(shafts, np.full(len(shafts), TIGHT), len(rising), len(rising), ignore, spared)
        if obstacle := ends.hit(world, widths, held):
            return too_low if too_low.legs else Route([], obstacle)
        ceiling = max(ceiling, min(up.floor + tops[0], down.floor + tops[1])) + size / 2
        if arch.obstacle in world.poses:
            box = world.box(arch.obstacle)
            ceiling = max(ceiling, box.pose.position[2] + (box.size[2] + size) / 2 + WIDE)
        elif arch.obstacle in world.obstacle_tops:
            ceiling = max(ceiling, world.obstacle_tops[arch.obstacle] + size / 2 + WIDE)
    if too_low.legs:
        return too_low
    detour = first_free(detours(world.chain, up, down, size))
    # A block that is in the way can be moved, which is quicker than a search that may well fail.
    if not detour.legs and world.obstacle_tops.keys() & {arch.obstacle, detour.obstacle}:
        ceiling = min(highest, max(up.floor + up.height, down.floor + down.height))
        detour = first_free(sampled(world, up, down, max(widths), held, ceiling))
    return detour if detour.legs else arch


def rise(world: Collider, start: Array, width: float, height: float) -> Leg:
    """Straight up from ``start``, by ``height`` or as far as the arm can."""
    column = _column(world, start, None)
    path = column.through(min(height, column.height))
    return departure(path, ignore=touched(world, start, width))


def around(world: Collider, tool: Array) -> frozenset[str]:
    """The block between the fingers."""
    point, boxes = tool[:3, 3], ((name, world.box(name)) for name in world.poses)
    return frozenset(
        name
        for name, box in boxes
        if math.dist(box.pose.position, point) < max(box.size)
        and clearance(point, [box])[0] < BETWEEN_FINGERS * min(world.size, *box.size)
    )


def touched(world: Collider, q: Array, width: float, held: Hold | None = None) -> frozenset[str]:
    """What the hand is at or among already, so that drawing it away can do no more harm."""
    names = set(around(world, world.chain.tool(q)[0]) if held is None else ())
    while (name := world.hit(q, width, 2 * TIGHT, held, names)) not in (None, ITSELF):
        names.add(str(name))
    return frozenset(names)


def _slipped(held: Hold) -> Hold:
    """The block once it has fallen clear of the fingertips."""
    frame, height = held.frame.copy(), held.edges[2]
    frame[:3, 3] -= frame[:3, 2] * (height / 2 - frame[2, 3] + FINGERTIPS)
    return Hold(frame, held.edges)


def _beneath(world: Collider, leg: Leg, slipped: Hold) -> str | None:
    """What would catch a falling block while it is between fingers that move sideways."""
    crossing = leg.path[leg.leaving : leg.arriving]
    return world.hit(crossing, slipped.width, 0.0, slipped, {TABLE, *leg.ignore})


def _low(world: Collider, tool: Array) -> bool:
    """Whether a hand that set off sideways could meet a block just put on a nearby tower."""
    x, y, z = tool[:3, 3]
    return any(
        math.hypot(x - bx, y - by) < NEARBY * world.size and z - bz < WELL_ABOVE * world.size
        for (bx, by, bz), _ in world.poses.values()
    )


def _column(world: Collider, q: Array, held: Hold | None) -> Column:
    """Fingers come and go along the hand. A block keeps off any that it would rub against."""
    tool = world.chain.tool(q)[0]
    if held is not None:
        return Column(world.chain, q, world.size, _sidestep(world, tool @ held.frame) / world.size)
    if -tool[2, 2] > POINTS_DOWN:
        return Column(world.chain, q, world.size, tool[:2, 2] / tool[2, 2])
    return Column(world.chain, q, world.size)


def _sidestep(world: Collider, block: Array) -> Array:
    """A small step in x and y for the frame ``block``, away from blocks beside and above it."""
    step = np.zeros(2)
    for pose in world.poses.values():
        away = (block[:3, 3] - pose.position) / world.size
        if away[2] < BENEATH and BESIDE[0] < math.hypot(*away[:2]) < BESIDE[1]:
            step += away[:2]
    return step * SIDESTEP / max(math.hypot(*step), BALANCED)


def _unstuck(world: Collider, start: Array, held: Hold) -> list[Leg]:
    """Lifted straight up beside a tower, a block would catch the next one's edge."""
    tool = world.chain.tool(start)
    step = _sidestep(world, tool[0] @ held.frame)
    if math.hypot(*step) < SIDESTEP / 2:
        return []
    tool[0, :2, 3] += step
    q, solved = world.chain.solve(tool, start)
    if not solved[0] or world.hit(q, held.width, 0.0, held):
        return []
    return [departure(direct(start, q[0]).path, -RUB)]

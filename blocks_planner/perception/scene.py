"""Grounding: from named poses to ``on``, ``ontable``, ``clear`` and ``beside``.

Tolerances are fractions of the blocks' least edge. No rule depends on how a box's axes are named.
"""

import math
from collections.abc import Iterable, Mapping
from itertools import combinations
from types import MappingProxyType
from typing import NamedTuple

from blocks_planner.perception.cube import clearance, half_height, penetration, radius
from blocks_planner.perception.pose import (
    NO_PLACES,
    NO_SIZES,
    Box,
    Places,
    Pose,
    Seat,
    Sizes,
    Vector,
    edges_of,
)
from blocks_planner.perception.slabs import (
    NEAR,
    SAME_LEVEL,
    Slab,
    are_beside,
    is_at,
    is_upright,
    lying,
    separation,
)
from blocks_planner.perception.tracker import Tracker
from blocks_planner.perception.visibility import View
from blocks_planner.planning.strips import Atom, State

GAP = 0.35
"""A block this near to a surface below it, in block widths, rests on that surface."""
BEARING = 0.08
"""An overlap narrower than this carries no weight: towers that touch are still two towers."""
SAME_PLACE = 0.6
SET_DOWN = 0.005
"""Metres from which a block that is let go is dropped, and not set down."""
UNSEEN_SECONDS = 0.15


class Scene(NamedTuple):
    """What stands where. Only blocks at rest have atoms.

    ``poses`` has every block but the held one, and those that lie flat are snapped to their level.
    ``below`` gives the blocks that carry each one's weight. A block in ``askew`` leans,
    overhangs or lies on a wrong face, so it is on nothing. ``implausible`` says what is wrong with
    a pose that no block can have. ``unseen`` blocks are where they were last seen or released.
    ``obstacles`` are all else that perception reports, and ``view`` is its camera, where it tells.
    ``carried`` has the pose of the held block. ``slabs`` are those that are not askew.
    """

    size: float
    poses: dict[str, Pose]
    atoms: State
    below: dict[str, list[str]]
    askew: frozenset[str]
    implausible: dict[str, str]
    held: str | None
    moving: frozenset[str]
    unseen: frozenset[str]
    obstacles: Mapping[str, Box] = MappingProxyType({})
    view: View | None = None
    carried: Mapping[str, Pose] = MappingProxyType({})
    sizes: Sizes = NO_SIZES
    places: Places = NO_PLACES
    slabs: Mapping[str, Slab] = MappingProxyType({})
    beside: State = frozenset()

    @property
    def relations(self) -> State:
        """The ``atoms``, and those of ``beside``, each of which is there both ways round."""
        return self.atoms | self.beside if self.beside else self.atoms

    def edges(self, block: str | None) -> Vector:
        """The size of ``block``. Its third edge is the one that stands upright."""
        return edges_of(block, self.size, self.sizes)

    def box(self, block: str) -> Box:
        """The space that ``block`` fills."""
        return Box(self.poses[block], self.edges(block))

    def on_table(self, block: str) -> bool:
        """Whether ``block`` is as low as it can be, level or not."""
        box = self.box(block)
        return box.pose.position[2] - half_height(box) < GAP * min(box.size)

    def is_anchored(self, block: str) -> bool:
        """Whether the spot of ``block`` matters: it is at a place, or on a block."""
        return any(name == "on" and args[0] == block for name, args in self.atoms)

    def would_bear(self, block: str, seat: Seat) -> bool:
        """Whether ``block`` would stand at ``seat`` on its supports. They may have moved."""
        if not seat.supports:
            return True
        seated = ground(self.poses | {block: seat.pose}, self.size, sizes=self.sizes)
        return block in seated.slabs and set(seat.supports) <= set(seated.below[block])

    def would_rest(self, block: str, pose: Pose) -> bool:
        """Whether ``block`` would stand, and all but stay where it is, if let go at ``pose``."""
        slab = ground(self.poses | {block: pose}, self.size, sizes=self.sizes).slabs.get(block)
        return slab is not None and pose.position[2] - slab.box.pose.position[2] < SET_DOWN

    def heap(self, block: str) -> list[str]:
        """The blocks that bear on ``block`` or it on them, directly or not."""
        heap = [block]
        for name in heap:
            heap += [other for other in (*self.below[name], *self.above(name)) if other not in heap]
        return heap

    def above(self, block: str) -> list[str]:
        """The blocks whose weight ``block`` carries directly."""
        return [upper for upper, lowers in self.below.items() if block in lowers]

    def top(self, block: str) -> str:
        """The block to take first in order to uncover ``block``; itself if it is clear."""
        while uppers := self.above(block):
            block = max(uppers, key=lambda upper: self.poses[upper].position[2])
        return block

    def loose(self, block: str) -> bool:
        """Whether ``block`` is part of no tower: it is low or askew, under nothing tidy."""
        low = block in self.askew or self.on_table(block)
        return low and all(name in self.askew and self.loose(name) for name in self.above(block))

    def towers(self) -> tuple[tuple[str, ...], ...]:
        """The tidy towers: from the table up to a clear block, one block on each."""
        return tuple(
            tower
            for tower in towers_in(self.atoms)
            if all(len(self.above(block)) <= 1 and len(self.below[block]) <= 1 for block in tower)
        )

    def tidy(self) -> set[str]:
        """The blocks of towers and other structures in which nothing is askew."""
        untidy = {other for block in self.askew for other in self.heap(block)}
        return self.below.keys() - untidy


def towers_in(atoms: State) -> tuple[tuple[str, ...], ...]:
    """The chains of ``on`` that start on the table and end in a clear block, by their feet."""
    above = {args[1]: args[0] for predicate, args in sorted(atoms) if predicate == "on"}
    towers = [list(args) for predicate, args in sorted(atoms) if predicate == "ontable"]
    for tower in towers:
        while tower[-1] in above:
            tower.append(above[tower[-1]])
    return tuple(tuple(tower) for tower in towers if Atom("clear", (tower[-1],)) in atoms)


def ground(
    poses: Mapping[str, Pose],
    size: float,
    held: str | None = None,
    moving: Iterable[str] = (),
    unseen: Iterable[str] = (),
    sizes: Sizes = NO_SIZES,
    places: Places = NO_PLACES,
) -> Scene:
    """The scene of blocks at ``poses``. Those without ``sizes`` are cubes of edge ``size``."""
    moving, unseen = frozenset(moving) - {held}, frozenset(unseen) - {held}
    placed = {name: poses[name] for name in sorted(poses) if name != held}
    boxes = {
        n: Box(pose, edges_of(n, size, sizes)) for n, pose in placed.items() if n not in moving
    }
    neighbours = _neighbours(boxes)
    slabs = _levelled(boxes, neighbours)
    for name, slab in slabs.items():
        placed[name] = slab.box.pose
        boxes[name] = Box(placed[name], boxes[name].size)

    implausible: dict[str, str] = {}
    below: dict[str, list[str]] = {name: [] for name in boxes}
    for a, b in neighbours:
        if boxes[a].pose.position[2] > boxes[b].pose.position[2]:
            a, b = b, a
        width = min(*boxes[a].size, *boxes[b].size)
        if math.dist(placed[a].position, placed[b].position) < SAME_PLACE * width:
            # A memory gives way to a sighting.
            for name in unseen & {a, b} or {a, b}:
                implausible[name] = f"{a} and {b} are seen in the same place"
        elif a in slabs and b in slabs:
            if abs(slabs[b].bottom - slabs[a].top) < SAME_LEVEL and _overlap(slabs[b], slabs[a]):
                below[b].append(a)
        elif _rests_on(boxes[b], boxes[a]):
            below[b].append(a)

    atoms, askew = set(), set()
    # From the bottom up, since what stands on an implausible block is implausible too.
    for name, box in sorted(boxes.items(), key=lambda item: item[1].pose.position[2]):
        doubtful = [lower for lower in below[name] if lower in implausible.keys() - unseen]
        lowers = below[name] = [lower for lower in below[name] if lower not in implausible]
        flat, near = slabs.get(name), GAP * min(box.size)
        gap = flat.bottom if flat else box.pose.position[2] - half_height(box)
        if name in implausible:
            continue
        if gap < -near:
            implausible[name] = f"{name} is seen below the table top"
        elif gap > near and not lowers:
            implausible[name] = f"{name} is seen floating {gap:.3f} m above the table"
        elif doubtful and not lowers:
            implausible[name] = f"{name} is seen on {doubtful[0]}, and {implausible[doubtful[0]]}"
        elif flat and gap < near:
            atoms.add(Atom("ontable", (name,)))
            atoms.update(Atom("on", (name, p)) for p, place in places.items() if is_at(flat, place))
        elif flat and _borne(flat, [slabs.get(lower) for lower in lowers]):
            atoms.update(Atom("on", (name, lower)) for lower in lowers)
        else:
            askew.add(name)
    below = {name: lowers for name, lowers in below.items() if name not in implausible}
    slabs = {name: slab for name, slab in slabs.items() if name in below and name not in askew}
    pairs = ((a, b) for a, b in neighbours if a in slabs and b in slabs)
    sides = [(a, b) for a, b in pairs if are_beside(slabs[a], slabs[b])]
    beside = frozenset(Atom("beside", pair[::step]) for pair in sides for step in (1, -1))
    covered = {lower for lowers in below.values() for lower in lowers}
    covered.update(args[1] for predicate, args in atoms if predicate == "on")
    atoms |= {Atom("clear", (name,)) for name in (*below, *places) if name not in covered}
    for name in unseen & implausible.keys():
        del placed[name], implausible[name]
    known = placed, frozenset(atoms), below, frozenset(askew), implausible
    scene = Scene(size, *known, held, moving, unseen)
    return scene._replace(sizes=sizes, places=places, slabs=slabs, beside=beside)


def observe(tracker: Tracker, held: str | None = None, places: Places = NO_PLACES) -> Scene:
    """The scene that ``tracker`` knows."""
    poses = {name: track.pose for name, track in tracker.tracks.items()}
    unseen = tracker.unseen(tracker.stamp - UNSEEN_SECONDS)
    unseen |= {name for name, track in tracker.tracks.items() if not track.still}
    moving = tracker.moving()
    return ground(poses, tracker.size, held, moving, unseen - moving, tracker.sizes, places)


def riders(boxes: Mapping[str, Box], seat: Box) -> set[str]:
    """The blocks that lie on top of ``seat``, whether or not they have come to rest."""
    top, level = seat.pose.position[2] + half_height(seat), seat.pose.position[2]

    def is_over(x: float, y: float) -> bool:
        return bool(clearance((x, y, level), [seat])[0] == 0)

    centres = ((name, *pose.position, edges[2]) for name, (pose, edges) in boxes.items())
    return {name for name, x, y, z, height in centres if 0 < z - top < height and is_over(x, y)}


def offset(a: Pose, b: Pose) -> float:
    """The horizontal distance between two centres."""
    return math.dist(a.position[:2], b.position[:2])


def _neighbours(boxes: Mapping[str, Box]) -> list[tuple[str, str]]:
    """The pairs that are near enough to touch or be beside each other, the lower one first."""
    names = sorted(boxes, key=lambda name: boxes[name].pose.position[2])
    balls = [
        (name, boxes[name].pose.position, radius(boxes[name].size) + NEAR / 2) for name in names
    ]
    return [(a, b) for (a, p, r), (b, q, s) in combinations(balls, 2) if math.dist(p, q) < r + s]


def _levelled(boxes: Mapping[str, Box], neighbours: Iterable[tuple[str, str]]) -> dict[str, Slab]:
    """The upright blocks that lie on the table or on another such, at the height that implies."""
    seen = {n: slab for n, box in boxes.items() if (slab := lying(box)) and is_upright(slab, box)}
    near: dict[str, list[str]] = {name: [] for name in boxes}
    for a, b in neighbours:
        near[a].append(b)
        near[b].append(a)
    slabs: dict[str, Slab] = {}
    for name, slab in sorted(seen.items(), key=lambda item: item[1].bottom):
        gap = GAP * min(boxes[name].size)
        others = (slabs[other] for other in near[name] if other in slabs)
        levels = [o.top for o in others if abs(slab.bottom - o.top) < gap and _overlap(slab, o)]
        if levels or abs(slab.bottom) < gap:
            slabs[name] = slab.resting_at(max(levels, default=0.0))
    return slabs


def _overlap(upper: Slab, lower: Slab) -> bool:
    """Whether the outlines share enough to carry weight."""
    half = min(*upper.half, *lower.half)
    if math.dist(upper[:2], lower[:2]) < half:
        return True
    return separation(upper, lower) < -2 * BEARING * half


def _rests_on(upper: Box, lower: Box) -> bool:
    """Whether ``upper`` would sink into ``lower`` if it were let down a little."""
    (x, y, z), width = upper.pose.position, min(*upper.size, *lower.size)
    if z - lower.pose.position[2] < 0.1 * width:
        return False
    sunk = Box(Pose((x, y, z - GAP * width), upper.pose.orientation), upper.size)
    return penetration(sunk, lower) > BEARING * width


def _borne(upper: Slab, lowers: list[Slab | None]) -> bool:
    """Whether level blocks alone hold ``upper`` up: several, or one that is under its centre."""
    level = [lower for lower in lowers if lower is not None]
    return len(level) == len(lowers) and (len(level) > 1 or level[0].depth(upper.x, upper.y) > 0)

"""Where each part goes: against its anchors, into its tray, or onto free table."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from types import MappingProxyType

import numpy as np

from blocks_planner.motion.free_space import free_spots
from blocks_planner.motion.hand_room import HandRoom, touches
from blocks_planner.motion.workspace import Workspace, cells
from blocks_planner.perception.cube import clearance, half_height, pose_of, radius
from blocks_planner.perception.pose import Box, Places
from blocks_planner.perception.scene import Scene, ground
from blocks_planner.perception.slabs import (
    SAME_LEVEL,
    Point,
    Slab,
    lying,
    outline,
    separation,
    turned,
)
from blocks_planner.planning.strips import Atom
from blocks_planner.structures import packing
from blocks_planner.structures.arrangement import GAP
from blocks_planner.structures.assembly import Placement, assemble
from blocks_planner.structures.parts import Part, Shape
from blocks_planner.structures.relations import Structure, Unbuildable

Placements = dict[str, Placement]
MOST_SITES, MOST_PACKINGS = 12, 6
"""How many of each are checked in full."""
PUSH_COST = 1.5
"""In moves. A push is less sure than a move."""
OVERHANG = 0.003
"""Metres off-centre that cost nothing. Each further such is as bad as a move."""
LEEWAY, MOST_LEEWAY = 0.003, 0.02
"""Metres outside the region from which a push may start, for each block that stands, and in all.
So the error of a placement never turns a site down that was accepted before it."""
_NONE: Mapping[str, Box] = MappingProxyType({})


class Site:
    """The table as it will be: ``standing`` blocks, and the ``placements`` that have been chosen.

    The scene's other blocks are loose. They are kept clear of if that can be done.
    """

    def __init__(
        self,
        structure: Structure,
        scene: Scene,
        standing: Mapping[str, Slab],
        workspace: Workspace,
        hand: HandRoom,
    ) -> None:
        self._structure, self._scene, self._workspace, self._hand = (
            structure,
            scene,
            workspace,
            hand,
        )
        self._solid = dict(standing)
        self._loose = {name: scene.box(name) for name in scene.poses if name not in standing}
        self.placements: Placements = {}

    def anchor(self, part: Part) -> None:
        """Place ``part`` against the blocks and places that it is tied to."""
        places = (self._scene.places.get(atom.args[1]) for atom in part.atoms)
        point = next((place.position for place in places if place), (1.0, 0.0))
        # A block that stays, and is no part of this, can still make way for the fingers and return.
        own = {other for block in part.anchors for other in self._scene.heap(block)}
        others = self._solid.keys() - own - self.placements.keys()
        yielding = {name: self._scene.box(name) for name in sorted(others)}
        frames, refusal = part.frames([*self._alignments(point), self._tangent(*point)]), None
        for shapes in part.shapes(frames):
            options = []
            for shape in _distinct(shapes):
                try:
                    options.append(self._checked(shape, self._solid, yielding))
                except Unbuildable as error:
                    refusal = refusal or error
                if options and not any(placement.blockers for placement in options[-1].values()):
                    break
            if options:
                self._take(min(options, key=cost))
                return
        raise refusal or part.refusal(frames[0])

    def pack(self, area: str, parts: Sequence[Part]) -> None:
        """Place all of ``parts`` in ``area``."""
        tray, shapes = outline(self._scene.places[area], 0.0), [self._rigid(part) for part in parts]
        halves = [_extent(shape) for shape in shapes]
        solid = [*self._solid.values(), *map(_shadow, self._scene.obstacles.values())]
        loose = list(map(_shadow, self._loose.values()))
        solid, loose = ([s for s in slabs if separation(s, tray) < 0] for slabs in (solid, loose))
        options = chain(
            packing.packings(tray, halves, solid + loose, packing.ROOMY if loose else ()),
            packing.packings(tray, halves, solid, packing.ROOMY + packing.TIGHT),
        )
        refusal = None
        for poses in islice(options, MOST_PACKINGS):
            placements: Placements = {}
            try:
                for shape, pose in zip(shapes, poses, strict=True):
                    before = self._solid | {name: p.slab for name, p in placements.items()}
                    placements |= self._checked(_moved(shape, *pose), before)
            except Unbuildable as error:
                refusal = refusal or error
            else:
                self._take(placements)
                return
        atoms = (atom for atom in self._structure.atoms if atom.args[1:] == (area,))
        inside = " by ".join(f"{2 * half:g}" for half in tray.half)
        room = f"{packing.WALL} m from its edge and {packing.TIGHT[-1][0]} m from each other"
        raise refusal or Unbuildable(atoms, f"they do not fit into {area}, {inside} m, {room}")

    def find_room(self, part: Part) -> None:
        """Place ``part`` on the free table that suits it best."""
        shape, options, refusal = self._rigid(part), [], None
        for pose in islice(self._sites(shape), MOST_SITES):
            try:
                options.append(self._checked(_moved(shape, *pose), self._solid))
            except Unbuildable as error:
                refusal = refusal or error
            if options and not any(placement.blockers for placement in options[-1].values()):
                break
        if not options:
            raise refusal or Unbuildable(
                part.atoms, "no part of the table that is in reach takes it"
            )
        self._take(min(options, key=cost))

    def _take(self, placements: Placements) -> None:
        self.placements |= placements
        self._solid |= {name: placement.slab for name, placement in placements.items()}

    def _rigid(self, part: Part) -> Shape:
        """The first shape that can be built on an empty table, about the origin."""
        refusal = None
        for shape in chain.from_iterable(part.shapes([0.0])):
            corners = np.array([corner for slab in shape.values() for corner in slab.corners()])
            x, y = ((corners.min(axis=0) + corners.max(axis=0)) / 2).tolist()
            try:
                if len(shape) > 1:
                    built = self._built(shape, {}, {})
                    assemble(self._structure, built, list(shape), {}, self._hand)
            except Unbuildable as error:
                refusal = refusal or error
            else:
                return _moved(shape, -x, -y, 0.0)
        raise refusal or part.refusal(0.0)

    def _sites(self, shape: Shape) -> Iterator[tuple[float, float, float]]:
        """Poses along the rings about the base, or across them. Those with room come first."""
        scene, space = self._scene, self._workspace
        boxes = [*self._loose.values(), *(slab.box for slab in self._solid.values())]
        fixed = [
            *scene.obstacles.values(),
            *(outline(p, scene.size).box for p in scene.places.values()),
        ]
        starts = [scene.poses[block].position[:2] for block in shape if block in scene.poses]
        origin = np.mean(starts, axis=0) if starts else np.add(space.chain.centre, (1.0, 0.0))
        spots = np.reshape(list(free_spots(space.spots({}, origin, 1, {}), scene, "", {})), (-1, 2))
        parts = cells({name: slab.box for name, slab in shape.items()}, scene.size)
        offsets = np.unique([complex(*pose.position[:2]) for pose in parts.values()])
        yaws = np.concatenate([space.polar(spots)[1] + turn for turn in (math.pi / 2, 0.0)])
        spots = np.vstack([spots, spots])
        points = (spots @ (1, 1j))[:, None] + np.exp(1j * yaws)[:, None] * offsets
        centres = np.stack(
            [points.real, points.imag, np.full(points.shape, scene.size / 2)], axis=2
        )
        room = clearance(centres, boxes + fixed).reshape(points.shape).min(axis=1, initial=np.inf)
        enough = space.spacing - scene.size
        for index in np.argsort(-np.minimum(room, enough), kind="stable"):
            pose = float(spots[index, 0]), float(spots[index, 1]), float(yaws[index])
            if all(space.covers(slab.box.pose) for slab in _moved(shape, *pose).values()):
                yield pose
        if len(spots):
            yield float(spots[0, 0]), float(spots[0, 1]), float(yaws[0])

    def _alignments(self, point: Point) -> list[float]:
        """Yaws that leave room for a block at the next spot, if that is too near for just any."""
        scene, taken = self._scene, self._structure.place
        reach = GAP + max(math.hypot(*scene.edges(block)[:2]) for block in self._structure.blocks)
        spots = (place for place in scene.places.values() if place.size is None)
        near = [spot for spot in spots if 0 < math.dist(point, spot.position) < reach]
        wanted = [scene.places[name] for name in taken.values()]
        near.sort(key=lambda spot: (spot not in wanted, math.dist(point, spot.position)))
        yaws = [spot.yaw for spot in near if spot.yaw is not None]
        lines = [math.atan2(y - point[1], x - point[0]) for x, y in (s.position for s in near)]
        return yaws[:1] + lines[:1]

    def _tangent(self, x: float, y: float) -> float:
        return float(self._workspace.polar(np.array([x, y]))[1]) + math.pi / 2

    def _checked(
        self, shape: Shape, solid: Mapping[str, Slab], yielding: Mapping[str, Box] = _NONE
    ) -> Placements:
        """The placements of ``shape`` among ``solid``, if nothing speaks against it."""
        structure, space = self._structure, self._workspace
        for block, slab in shape.items():
            for name, other in solid.items():
                if math.dist(slab[:2], other[:2]) > sum((*slab.half, *other.half)):
                    continue
                level = max(slab.bottom, other.bottom) < min(slab.top, other.top) - SAME_LEVEL
                if level and separation(slab, other) < SAME_LEVEL:
                    apart = f"with their centres {math.dist(slab[:2], other[:2]):.3f} m apart"
                    cause = f"{block} would meet {name}, {apart}"
                    raise Unbuildable(structure.ties([block, name]), cause)
            for name, box in self._scene.obstacles.items():
                if touches(slab.box, box, SAME_LEVEL):
                    raise Unbuildable(structure.ties([block]), f"{block} would meet {name}")
            if not all(space.table.holds(*corner) for corner in slab.corners()):
                raise Unbuildable(structure.ties([block]), f"{block} would be off the table")
            if not space.can_place(slab.box):
                radius = float(space.polar(np.array(slab[:2]))[0])
                where = f"{radius:.2f} m from the base and {slab.top:.2f} m up"
                usual = "towers stand {:g} to {:g} m from it".format(*space.arm.region.radius)
                raise Unbuildable(
                    structure.ties([block]),
                    f"{block} would be {where}, out of reach; {usual}",
                )
        built = self._built(shape, solid, self._scene.places)
        built, loose = built._replace(obstacles=self._scene.obstacles), self._loose | dict(yielding)
        placements = assemble(structure, built, list(shape), loose, self._hand)
        leeway = min(LEEWAY * len(solid), MOST_LEEWAY)
        for block, placement in placements.items():
            if (approach := placement.approach) and approach.stroke and not structure.place:
                if not space.covers(pose_of(approach.stroke[0]), leeway):
                    raise Unbuildable(
                        structure.ties([block]), f"{block} cannot be pushed home there"
                    )
        return placements

    def _built(self, shape: Shape, solid: Mapping[str, Slab], places: Places) -> Scene:
        """The scene of ``shape`` among ``solid`` and ``places``, in which its atoms must hold."""
        scene, poses = self._scene, {n: slab.box.pose for n, slab in {**solid, **shape}.items()}
        built = ground(poses, scene.size, sizes=scene.sizes, places=places)
        wanted = [a for a in self._structure.ties(shape) if a.args[1] in {*poses, *places}]
        covered = (args[1] for name, args in built.atoms if name == "on" and args[0] in shape)
        lacking = [atom for atom in wanted if atom not in built.relations]
        lacking += self._structure.atoms.intersection(Atom("clear", (name,)) for name in covered)
        if tipping := [block for block in shape if block not in built.slabs]:
            lowest = min(tipping, key=lambda block: shape[block].bottom)
            atoms = self._structure.ties([lowest, *self._structure.supports[lowest]])
            raise Unbuildable(atoms, f"it would not stand, as {lowest} would tip")
        if lacking:
            raise Unbuildable(lacking, "no poses were found in which that holds too")
        return built


def cost(placements: Placements, pushes: bool = True) -> float:
    """The moves that it takes besides those of the blocks themselves."""
    blockers = {name for placement in placements.values() for name in placement.blockers}
    pushed = sum(bool(p.approach and p.approach.stroke) for p in placements.values())
    leaning = sum(max(0.0, p.overhang / OVERHANG - 1) for p in placements.values())
    # One that moves anyway may be able to go first.
    clearing = len(blockers) - len(blockers & placements.keys()) / 2
    return clearing + leaning + (PUSH_COST * pushed if pushes else 0.0)


def _distinct(shapes: Iterable[Shape]) -> Iterator[Shape]:
    seen = set()
    for shape in shapes:
        key = tuple(
            (round(s.x, 3), round(s.y, 3), round(s.yaw % s.symmetry, 2)) for s in shape.values()
        )
        if key not in seen:
            seen.add(key)
            yield shape


def _moved(shape: Shape, x: float, y: float, yaw: float) -> Shape:
    offsets = {name: turned(slab[:2], yaw) for name, slab in shape.items()}
    return {
        name: shape[name]._replace(x=x + dx, y=y + dy, yaw=shape[name].yaw + yaw)
        for name, (dx, dy) in offsets.items()
    }


def _extent(shape: Shape) -> tuple[float, float]:
    x, y = np.max([corner for slab in shape.values() for corner in slab.corners()], axis=0).tolist()
    return round(x, 6), round(y, 6)


def _shadow(box: Box) -> Slab:
    """What ``box`` covers of the table, or for one that leans a square around that."""
    (x, y, z), half = box.pose.position, radius(box.size)
    return lying(box) or Slab(x, y, 0.0, (half, half), 0.0, z + half_height(box))

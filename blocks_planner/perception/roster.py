"""Gives blocks their names, and keeps them from frame to frame.

Size and colour say which names a block may have. Among alike blocks, where they were decides.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from blocks_planner.names import unidentified
from blocks_planner.perception.colours import appearance, colour_name, difference, vividness
from blocks_planner.perception.cube import Array
from blocks_planner.perception.finder import Sighting, Wanted
from blocks_planner.perception.frame import Frame
from blocks_planner.perception.pose import Vector
from blocks_planner.perception.recall import distances, recall
from blocks_planner.perception.shape import Cuboid, Lying, Solid, lyings
from blocks_planner.perception.support import Block, stand

GIVEN_PAINT, SEEN_PAINT = 0.9, 0.35
"""The largest ``difference`` of a block from the colour that it was given, or was seen to have."""
RIVAL = 0.1
"""A given colour is in question too up to this much beyond twice the nearest one's difference."""
TOLD, HELD, LEFT, STRAYED, NEW, HIDDEN, PER_METRE = -0.01, 0.0, 0.03, 0.06, 0.09, 0.12, 0.03
"""What a name costs for a block that is not in the name's place, as a difference of colour: if it
is where the name was told to be; if the name is in the hand, has left its place, was told to be
elsewhere, has never been seen, or has a place that is hidden; and more by the distance."""
STAYED = 0.25
"""The share of its width by which a block that has not moved may be seen off its place."""
_NEVER = 1e3


@dataclass
class Entry:
    """A named block. ``place`` is where it rests, until it is seen to have left.

    It was ``last`` seen there or in the air, and was ``told`` to be somewhere since. Frames are
    counted from 1: it was last at rest in frame ``rested``, and came there unaided in frame
    ``arrived``.
    """

    solid: Solid
    colour: Vector | None
    given: bool = False
    place: Cuboid | None = None
    last: Vector | None = None
    told: Vector | None = None
    rested: int = 0
    arrived: int = 0

    def is_at(self, position: Vector | None, block: Block, share: float = 0.5) -> bool:
        """Whether ``block`` is within that ``share`` of its width, as no second block can be."""
        near = min(self.solid.edges) * share
        return position is not None and math.dist(position, block.box.position) < near


class Roster:
    """The ``entries`` of all blocks that have a name. Those of ``colours`` are given.

    A further block that is one of ``kinds`` is named after its colour, such as ``red1``.
    A given block that lies unidentified in a tower is ``?1``, ``?2`` and so on.
    """

    def __init__(
        self, colours: Mapping[str, Vector], solids: Mapping[str, Solid], kinds: Collection[Solid]
    ) -> None:
        self._given = {name: Entry(solids[name], colours[name], True) for name in colours}
        self._colours, self._kinds, self.entries = colours, kinds, dict(self._given)
        sizes = dict.fromkeys(kinds, False) | dict.fromkeys(solids.values(), True)
        self.sought: Wanted = {
            way: given for solid, given in sizes.items() for way in lyings(solid)
        }
        """All that may be wanted of some colour."""
        self.hidden: dict[str, Cuboid] = {}
        """The places of those that the last frame did not show, since blocks hide them."""
        self.held: str | None = None
        """The block that the arm has in its hand."""
        self.mixups: set[tuple[str, str]] = set()
        """The pairs of alike blocks that have moved at the same time, and so may have swapped."""
        self._frame = 0

    def wanted(self, colour: Vector) -> Wanted:
        """The ``kinds``, and the given blocks that may have this colour.

        Only a close match of a vivid colour makes a block expected, since arms and tools are
        white, grey or black.
        """
        gaps = {name: difference(colour, own) for name, own in self._colours.items()}
        limit = self._limit(colour)
        sizes = dict.fromkeys(self._kinds, False)
        for name in sorted(gaps, key=gaps.__getitem__, reverse=True):
            if gaps[name] < limit:
                sizes[self._given[name].solid] = gaps[name] < SEEN_PAINT and vividness(colour) == 1
        return {way: expected for solid, expected in sizes.items() for way in lyings(solid)}

    def missing(self, seen: Collection[str]) -> list[Solid]:
        """The shape of each given block that is not among those ``seen``."""
        return [entry.solid for name, entry in self._given.items() if name not in seen]

    def tell(self, name: str, position: Vector) -> None:
        """The block of that name is now about there, if the name is known."""
        if entry := self.entries.get(name):
            entry.place, entry.last, entry.told = None, position, position

    def name(
        self, frame: Frame, sightings: Sequence[Sighting], bearers: Sequence[Lying]
    ) -> dict[str, Block]:
        """The blocks of a frame that have a name, or may have one. ``bearers`` may be inferred."""
        if self.held in self.entries:
            self.entries[self.held].place = None
        self._frame += 1
        places = {name: entry.place for name, entry in self.entries.items() if entry.place}
        recalled = recall(frame, sightings, places, self._suits)
        blocks = stand(frame, recalled, bearers)
        names, named = list(self.entries), {}
        paint = self._paint(names, blocks)
        gaps = distances([box.position for box in places.values()], [b.box for b in blocks])
        for (name, box), row in zip(places.items(), gaps, strict=True):
            occupied = len(row) and row.min() < box.lying.thinnest / 2
            taken = occupied and paint[names.index(name), row.argmin()] >= _NEVER
            if taken or (name in recalled.empty and not occupied):
                self.entries[name].place = None
        self.hidden = {
            name: box for name, box in recalled.hidden.items() if self.entries[name].place
        }
        if paint.size:
            costs = paint + self._moves(blocks)
            for row, k in zip(*linear_sum_assignment(costs), strict=True):
                if costs[row, k] < _NEVER:
                    named[names[row]] = blocks[k]
                    alike = np.flatnonzero(paint[:, k] < paint[row, k] + RIVAL)
                    self._note_move(names[row], blocks[k], (names[other] for other in alike))
        for name in unidentified(self.entries.keys() - named.keys()):
            if self.entries[name].place is None:
                del self.entries[name]
        spare = Counter(self.missing(named.keys() | self.hidden.keys()))
        spare.subtract(self.entries[name].solid for name in unidentified(self.entries))
        remembered = [e.place for n, e in self.entries.items() if e.place and n not in named]
        known = set(map(id, named.values()))
        for block in (block for block in blocks if id(block) not in known):
            if block.inferred and any(map(block.box.overlaps, remembered)):
                continue
            if block.inferred and spare[block.box.lying.solid] > 0:
                spare[block.box.lying.solid] -= 1
                named[self._enrol("?", block)] = block
            elif block.box.lying.solid in self._kinds:
                stem = colour_name(block.colour) if block.colour else "block"
                named[self._enrol(stem, block)] = block
        for name, block in named.items():
            entry = self.entries[name]
            if block.inferred and entry.place and entry.colour:
                named[name] = block = replace(block, box=entry.place)
            entry.last = block.box.position
            if block.resting:
                entry.place, entry.told, entry.rested = block.box, None, self._frame
            entry.colour = entry.colour if entry.given else block.colour or entry.colour
        self.hidden = {
            name: box
            for name, box in self.hidden.items()
            if name in self.entries and name not in named
        }
        return named

    def _suits(self, name: str, box: Cuboid, colour: Vector) -> bool:
        return bool(self._paint([name], [Block(box, colour)]) < _NEVER)

    def _moves(self, blocks: Sequence[Block]) -> Array:
        """What it costs that each name has come to each block."""
        entries, boxes = self.entries.values(), [block.box for block in blocks]
        near = np.array([[min(entry.solid.edges) / 2] for entry in entries])
        stays = distances([e.place.position if e.place else None for e in entries], boxes) < near
        costs = np.array([[self._moving(name)] for name in self.entries])
        gaps = distances([entry.last for entry in entries], boxes)
        costs = costs + PER_METRE * gaps.clip(max=1.0)
        costs[distances([entry.told for entry in entries], boxes) < near] = TOLD
        for row, (name, entry) in enumerate(self.entries.items()):
            if unidentified([name]):
                # What was seen elsewhere while this lay covered is another block.
                there = gaps[row] < near[row]
                costs[np.ix_([e.rested >= entry.arrived for e in entries], there)] += HIDDEN
        costs[:, [block.inferred for block in blocks]] = _NEVER
        return np.where(stays, 0.0, costs)

    def _moving(self, name: str) -> float:
        entry = self.entries[name]
        if not entry.given and (name in self.hidden or entry.colour is None):
            return _NEVER  # More likely, another block has come into view.
        if name == self.held:
            return HELD
        if entry.place or not entry.rested:
            return HIDDEN if entry.place else NEW
        return STRAYED if entry.told else LEFT

    def _note_move(self, name: str, block: Block, alike: Iterable[str]) -> None:
        """If it has moved unaided, it may be any of those that arrived since it was last seen."""
        entry = self.entries[name]
        place = entry.place.position if entry.place else None
        accounted = name == self.held or entry.is_at(entry.told, block)
        if block.resting and entry.rested and not (accounted or entry.is_at(place, block, STAYED)):
            # One that has only shifted may be the held block, which fell and knocked it away.
            dropped = self.held if entry.is_at(place, block) else None
            for other in alike:
                arrived = self.entries[other].arrived > entry.rested or other == dropped
                if arrived and not unidentified([other]):
                    self.mixups.add((min(name, other), max(name, other)))
            entry.arrived = self._frame

    def _paint(self, names: Sequence[str], blocks: Sequence[Block]) -> Array:
        """How unlike the blocks are to those with these names."""
        if not (names and blocks):
            return np.empty((len(names), len(blocks)))
        entries, unknown = [self.entries[name] for name in names], (math.nan,) * 5
        paint = cdist(
            [appearance(entry.colour) if entry.colour else unknown for entry in entries],
            [appearance(block.colour) if block.colour else unknown for block in blocks],
        )
        given = np.array([[entry.given] for entry in entries])
        nearest = np.array([self._limit(b.colour) if b.colour else GIVEN_PAINT for b in blocks])
        limits = np.where(given, nearest, SEEN_PAINT)
        shapes = [[e.solid != block.box.lying.solid for block in blocks] for e in entries]
        # A stand-in's name lasts only until the block is seen.
        stand_ins = np.outer(np.isin(names, unidentified(names)), [not b.inferred for b in blocks])
        return np.where((paint > limits) | shapes | stand_ins, _NEVER, np.fmin(paint, limits))

    def _limit(self, colour: Vector) -> float:
        """How far a given colour may be from this one, and still be in question."""
        gaps = (difference(colour, own) for own in self._colours.values())
        return min(2 * min(gaps, default=0.0) + RIVAL, GIVEN_PAINT)

    def _enrol(self, stem: str, block: Block) -> str:
        taken = {name.casefold() for name in self.entries}
        name = next(f"{stem}{n}" for n in count(1) if f"{stem}{n}" not in taken)
        self.entries[name] = Entry(block.box.lying.solid, block.colour, arrived=self._frame)
        return name

"""Gives blocks their names, and keeps them from frame to frame.

Size and colour say which names a block may have. Among alike blocks, where they were decides.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from blocks_planner.names import unidentified
from blocks_planner.perception.colours import appearance, colour_name, difference, vividness
from blocks_planner.perception.cube import Array
from blocks_planner.perception.finder import Wanted
from blocks_planner.perception.frame import Frame
from blocks_planner.perception.pose import Vector
from blocks_planner.perception.shape import Cuboid, lyings
from blocks_planner.perception.support import Block

GIVEN_PAINT, SEEN_PAINT = 0.9, 0.35
"""The largest ``difference`` of a block from the colour that it was given, or was seen to have."""
RIVAL = 0.1
"""A given colour is in question too up to this much beyond twice the nearest one's difference."""
LEFT, NEW, HIDDEN, PER_METRE = 0.04, 0.08, 0.12, 0.04
"""What a name costs for a block in a new place, as a difference of colour: if the name's place is
seen empty, if it has had none, and if it is hidden; and more by the distance from there."""
EMPTY = 0.2
"""A place is empty if the camera sees through this share of it."""
SCREENED = 0.8
"""The share of a remembered block that must show either itself or other blocks."""
_NEVER = 1e3


@dataclass
class Entry:
    """A named block. ``place`` is where it was ``last`` seen, until it is seen to have left."""

    edges: Vector
    colour: Vector | None
    given: bool = False
    place: Cuboid | None = None
    last: Vector | None = None


class Roster:
    """The ``entries`` of all blocks that have a name. Those of ``colours`` are given.

    A further block with the edges of one of ``kinds`` is named after its colour, such as ``red1``.
    A given block that lies unidentified in a tower is ``?1``, ``?2`` and so on.
    """

    def __init__(
        self, colours: Mapping[str, Vector], edges: Mapping[str, Vector], kinds: Collection[Vector]
    ) -> None:
        self._given = {name: Entry(edges[name], colours[name], True) for name in colours}
        self._colours, self._kinds, self.entries = colours, kinds, dict(self._given)
        self.hidden: dict[str, Cuboid] = {}
        """The places of those that the last frame did not show, since blocks hide them."""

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
                sizes[self._given[name].edges] = gaps[name] < SEEN_PAINT and vividness(colour) == 1
        return {way: expected for edges, expected in sizes.items() for way in lyings(edges)}

    def missing(self, seen: Collection[str]) -> list[Vector]:
        """The edges of each given block that is not among those ``seen``."""
        return [entry.edges for name, entry in self._given.items() if name not in seen]

    def name(self, frame: Frame, blocks: Sequence[Block]) -> dict[str, Block]:
        """Those of ``blocks`` that have a name, or may have one."""
        self._check_places(frame, blocks)
        names, named = list(self.entries), {}
        if names and blocks:
            costs = self._costs(names, blocks)
            pairs = zip(*linear_sum_assignment(costs), strict=True)
            named = {names[row]: blocks[k] for row, k in pairs if costs[row, k] < _NEVER}
        for name in unidentified(self.entries.keys() - named.keys()):
            if self.entries[name].place is None:
                del self.entries[name]
        spare = Counter(self.missing(named.keys() | self.hidden.keys()))
        spare.subtract(self.entries[name].edges for name in unidentified(self.entries))
        remembered = [e.place for n, e in self.entries.items() if e.place and n not in named]
        known = set(map(id, named.values()))
        for block in (block for block in blocks if id(block) not in known):
            if block.inferred and any(map(block.box.overlaps, remembered)):
                continue
            if block.inferred and spare[block.box.lying.edges] > 0:
                spare[block.box.lying.edges] -= 1
                named[self._enrol("?", block)] = block
            elif block.box.lying.edges in self._kinds:
                stem = colour_name(block.colour) if block.colour else "block"
                named[self._enrol(stem, block)] = block
        for name, block in named.items():
            entry = self.entries[name]
            if block.inferred and entry.place and entry.colour:
                named[name] = block = replace(block, box=entry.place)
            entry.place, entry.last = block.box, block.box.position
            entry.colour = entry.colour if entry.given else block.colour or entry.colour
        self.hidden = {
            name: box
            for name, box in self.hidden.items()
            if name in self.entries and name not in named
        }
        return named

    def _check_places(self, frame: Frame, blocks: Sequence[Block]) -> None:
        """Forget the places that are empty or taken, and note those that blocks hide."""
        places = {name: entry.place for name, entry in self.entries.items() if entry.place}
        centres = np.reshape([block.box.position for block in blocks], (-1, 3))
        gaps = cdist(np.reshape([box.position for box in places.values()], (-1, 3)), centres)
        self.hidden = {}
        for (name, box), row in zip(places.items(), gaps, strict=True):
            if len(row) and row.min() < box.lying.thinnest / 2:
                if self._paint([name], [blocks[row.argmin()]]).item() >= _NEVER:
                    self.entries[name].place = None
                continue
            census = frame.census(box)
            behind_blocks = len(census.screen) - len(frame.free(census.screen))
            if census.through + census.past > EMPTY * census.area:
                self.entries[name].place = None
            elif len(census.surface) + behind_blocks >= SCREENED * max(census.area, 1):
                self.hidden[name] = box

    def _costs(self, names: list[str], blocks: Sequence[Block]) -> Array:
        """Of each name for each block."""
        entries = [self.entries[name] for name in names]
        last = [entry.last or (math.inf,) * 3 for entry in entries]
        apart = cdist(last, [block.box.position for block in blocks])
        stays = apart < np.array([[min(e.edges) / 2 if e.place else 0.0] for e in entries])
        moves = np.array([[self._moving(name)] for name in names])
        moves = np.where([block.inferred for block in blocks], _NEVER, moves)
        costs = np.where(stays, 0.0, moves + PER_METRE * np.minimum(apart, 1.0))
        return costs + self._paint(names, blocks)

    def _moving(self, name: str) -> float:
        entry = self.entries[name]
        if not entry.given and (name in self.hidden or entry.colour is None):
            return _NEVER  # More likely, another block has come into view.
        return HIDDEN if entry.place else LEFT if entry.last else NEW

    def _paint(self, names: list[str], blocks: Sequence[Block]) -> Array:
        """How unlike the blocks are to those with these names."""
        entries, unknown = [self.entries[name] for name in names], (math.nan,) * 5
        paint = cdist(
            [appearance(entry.colour) if entry.colour else unknown for entry in entries],
            [appearance(block.colour) if block.colour else unknown for block in blocks],
        )
        given = np.array([[entry.given] for entry in entries])
        nearest = np.array([self._limit(b.colour) if b.colour else GIVEN_PAINT for b in blocks])
        limits = np.where(given, nearest, SEEN_PAINT)
        sizes = cdist([e.edges for e in entries], [block.box.lying.edges for block in blocks])
        # A stand-in's name lasts only until the block is seen.
        stand_ins = np.outer(np.isin(names, unidentified(names)), [not b.inferred for b in blocks])
        return np.where((paint > limits) | (sizes > 0) | stand_ins, _NEVER, np.fmin(paint, limits))

    def _limit(self, colour: Vector) -> float:
        """How far a given colour may be from this one, and still be in question."""
        gaps = (difference(colour, own) for own in self._colours.values())
        return min(2 * min(gaps, default=0.0) + RIVAL, GIVEN_PAINT)

    def _enrol(self, stem: str, block: Block) -> str:
        taken = {name.casefold() for name in self.entries}
        name = next(f"{stem}{n}" for n in count(1) if f"{stem}{n}" not in taken)
        self.entries[name] = Entry(block.box.lying.edges, block.colour)
        return name

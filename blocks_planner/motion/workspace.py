"""Where on the table towers can stand, and how tall."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blocks_planner.motion.arm import Arm
from blocks_planner.motion.kinematics import chain_of, leading
from blocks_planner.motion.table import Table
from blocks_planner.perception.cube import Array, clearance, rotation
from blocks_planner.perception.pose import Box, Pose
from blocks_planner.perception.slabs import outline

DOWN = np.diag([-1.0, 1.0, -1.0, 1.0])
"""The tool's frame in that of an upright block which it holds from straight above."""
MAX_HEIGHT = 20
"""Blocks in a tower. Reach is not tried any higher."""
EDGE = 0.75
"""The least distance from a spot to the edge of the table, in block widths."""
SLACK = 0.93
"""Perceived towers are never exactly on their spots, so this share of the spacing is enough."""
BORDER = 0.01
"""Metres outside the region at which a block still counts as in it, as poses are noisy."""
ROUNDING = 1e-6
"""Metres that keep a spot exactly on a boundary from falling on either side by chance."""
RINGS, GRID = 20, 45
"""The most rings on each side of the best radius, and the points along a side of the fine grid."""

# A spot's cost is in radians that the first joint turns to get there.
RADIUS_COST = 12
"""For a metre from the best radius, so that one ring fills before the next."""
OFF_LATTICE_COST = 4
"""More than half a turn, since a tower off the lattice spoils the spots around it."""
CROWDING_COST = 40
"""For a spot with too little room for the hand, falling to half at the full spacing."""
SCREEN_COST, LOW_SCREEN = 0.5, 3
"""For each block above this many in a tower that the arm must reach over to get to another."""
IN_LINE = 0.7
"""The share of the spacing, sideways, within which one tower stands in front of another."""
NEAREST = 1.6
"""Block widths between centres. Much nearer, two blocks could meet corner to corner."""

LIFT = 1.5
"""Block widths above its place from which a block comes down."""
OFF_PLACES = 1.6
"""Block widths from a spot to a place, which leaves the fingers room at both."""

LOW_TOWER = 2
"""Blocks. The hand passes over a tower of no more, so it may stand wherever it is in reach."""
HEMMED = 0.8
"""The share of the spacing within which a taller tower keeps the hand from its neighbour."""
OUTLYING = (0.85, 1.15)
"""Shares of the region's inner and outer radius between which a taller tower may stay."""


class Capacity(NamedTuple):
    """How many towers may stand at once, and how many blocks tall they may be."""

    spots: int
    height: int


class Workspace:
    """The arm's region of one table.

    ``lattice`` is a set of spots with room for the hand between any two, best first. Keeping to it
    wastes no space. A finer grid serves when stray blocks lie across it.
    """

    def __init__(self, arm: Arm, size: float, table: Table) -> None:
        self.arm, self.size, self.table = arm, size, table
        self.chain = chain_of(arm)
        self.spacing = size + arm.region.gap
        self._places = [outline(place, size).box for _, place in arm.places]
        self._heights: dict[float, int] = {}
        self._grid = self._fine_grid()
        self.lattice = self._rings()
        if not table.holds(self.chain.centre[0], self.chain.centre[1], arm.region.radius[1]):
            # A small table may hold more towers in rows than in rings.
            rows = [self._grid[np.lexsort(self._grid.T[::step])] for step in (1, -1)]
            options = [self.lattice, *(self._pack(row, np.empty((0, 2)), 1.0) for row in rows)]
            self.lattice = max(options, key=len)
        self.height = max(map(self.tallest, self.lattice), default=0)

    def polar(self, xy: Array) -> tuple[Array, Array]:
        """Radius and angle about the first joint."""
        x, y = np.transpose(xy - self.chain.centre)
        return np.hypot(x, y), np.arctan2(y, x)

    def tallest(self, xy: Array) -> int:
        """How many blocks can be stacked this far from the base, from straight above."""
        radius = round(float(self.polar(xy)[0]), 2)
        if radius not in self._heights:
            angle = self.arm.region.facing
            x, y = self.chain.centre + radius * np.array([math.cos(angle), math.sin(angle)])
            solved = self.reaches([(x, y, (k + 0.5) * self.size) for k in range(MAX_HEIGHT + 1)])
            # The top block is carried in one level above its place.
            self._heights[radius] = max(0, leading(solved) - 1)
        return self._heights[radius]

    def covers(self, pose: Pose, leeway: float = 0.0) -> bool:
        """Whether a block is within ``leeway`` metres of the region, and no higher than towers."""
        xy, level = np.array(pose.position[:2]), pose.position[2] / self.size
        return bool(self._in_region(xy, BORDER + leeway)) and 0 < level < self.tallest(xy)

    def can_place(self, box: Box) -> bool:
        """Whether the hand can come straight down to a level ``box``, in the region or outside."""
        x, y, z = box.pose.position
        if self.covers(box.pose):
            return True
        outside = self.polar(np.array([x, y]))[0] > self.arm.region.keep_out
        return bool(outside and self.reaches([(x, y, z), (x, y, z + LIFT * self.size)]).all())

    def vacant(self, poses: Mapping[str, Pose]) -> Array:
        """As many spots as can be added beside these blocks, best first."""
        return self._pack(np.vstack([self.lattice, self._grid]), _footprints(poses), SLACK)

    def capacity(self, poses: Mapping[str, Pose] | None = None, towers: int = 0) -> Capacity:
        """What a plan may use, where ``towers`` of its own stand among ``poses``."""
        return Capacity(towers + len(self.vacant(poses or {})), self.height)

    def spots(
        self,
        poses: Mapping[str, Pose],
        origin: Array,
        height: int,
        heights: Mapping[str, int],
        span: float = 0.0,
    ) -> Iterator[Array]:
        """Free spots for a tower that will grow to ``height``, from the best to the worst.

        The best is near ``origin``, and puts no tall tower between the base and another one.
        ``heights`` says how tall the towers on other blocks will grow. ``span`` is the length of
        what is to stand there, if that is more than a block's.
        """
        spots = np.vstack([self.lattice, self._grid])
        radii, angles = self.polar(spots)
        cost = np.abs(angles - self.polar(origin)[1]) + RADIUS_COST * np.abs(
            radii - self.arm.region.best
        )
        cost[len(self.lattice) :] += OFF_LATTICE_COST
        others, overhang = _footprints(poses), max(0.0, span - self.size) / 2
        if overhang:
            edge = [self.table.holds(x, y, self.size + overhang) for x, y in spots.tolist()]
            room = clearance(np.insert(spots, 2, 0.0, axis=1), self._places)
            cost[np.logical_not(edge) | (room < self.size + overhang)] = np.inf
        if len(others):
            gaps = np.linalg.norm(spots[:, None] - others, axis=2).min(axis=1)
            gaps = (gaps - overhang) / self.spacing
            cost += np.where(gaps < SLACK, CROWDING_COST - CROWDING_COST / 2 * gaps, 0)
            cost[gaps * self.spacing < NEAREST * self.size] = np.inf
            tall = [max(heights.get(n, 1), p.position[2] / self.size) for n, p in poses.items()]
            their_radii, their_angles = self.polar(others)
            in_line = np.abs(angles[:, None] - their_angles) * their_radii < IN_LINE * self.spacing
            inner = np.where(radii[:, None] < their_radii, height, tall)
            cost += SCREEN_COST * np.where(in_line, np.maximum(inner - LOW_SCREEN, 0), 0).max(
                axis=1
            )
        for index in np.argsort(cost, kind="stable"):
            if cost[index] < np.inf and self.tallest(spots[index]) >= height:
                yield spots[index]

    def suits(self, xy: Array, height: int, poses: Mapping[str, Pose]) -> bool:
        """Whether a tower of ``height`` can be built at ``xy`` without hemming in ``poses``."""
        gaps = np.linalg.norm(_footprints(poses) - xy, axis=1)
        crowded = height > LOW_TOWER and bool((gaps < HEMMED * self.spacing).any())
        inner, outer = np.multiply(OUTLYING, self.arm.region.radius)
        outlying = height > LOW_TOWER and not inner <= self.polar(xy)[0] <= outer
        return not (crowded or outlying) and self.tallest(xy) >= height

    def _in_region(self, xy: Array, slack: float = ROUNDING) -> NDArray[np.bool_]:
        (near, far), (first, last) = self.arm.region.radius, self.arm.region.angle
        radius, angle = self.polar(xy)
        around = (angle - first + slack / far) % math.tau <= last - first + 2 * slack / far
        return around & (radius > near - slack) & (radius < far + slack)

    def _rings(self) -> Array:
        """Spots on rings about the base, from the best radius and the middle outwards."""
        region, step = self.arm.region, self.spacing
        middle, half = region.facing, (region.angle[1] - region.angle[0]) / 2
        points = []
        for radius in (region.best + k * step for k in sorted(range(-RINGS, RINGS + 1), key=abs)):
            if radius > step:
                pitch = 2 * math.asin(step / (2 * radius))
                count = int(min(half, math.pi - pitch / 2) / pitch)
                angles = middle + pitch * np.array(sorted(range(-count, count + 1), key=abs))
                points.append(radius * np.column_stack([np.cos(angles), np.sin(angles)]))
        return self._usable(np.vstack(points) + self.chain.centre)

    def _fine_grid(self) -> Array:
        far, edge = self.arm.region.radius[1], EDGE * self.size + ROUNDING
        xs, ys = (
            np.linspace(max(low + edge, middle - far), min(high - edge, middle + far), GRID)
            for (low, high), middle in zip(self.table, self.chain.centre, strict=True)
        )
        grid = self._usable(np.reshape(np.meshgrid(xs, ys), (2, -1)).T)
        return grid[np.argsort(np.abs(self.polar(grid)[0] - self.arm.region.best), kind="stable")]

    def _usable(self, spots: Array) -> Array:
        spots = spots[self._in_region(spots)]
        spots = spots[[self.table.holds(x, y, EDGE * self.size) for x, y in spots.tolist()]]
        low, lifted = (np.insert(spots, 2, level * self.size, axis=1) for level in (0.5, 1.5))
        roomy = clearance(low, (box for _, box in self.arm.obstacles)) > self.spacing - self.size
        roomy &= clearance(low, self._places) > OFF_PLACES * self.size
        return spots[roomy & self.reaches(low) & self.reaches(lifted)]

    def reaches(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Whether the hand can be at each point, pointing down with its fingers side by side."""
        frames = np.tile(DOWN, (len(np.reshape(points, (-1, 3))), 1, 1))
        frames[:, :3, 3] = np.reshape(points, (-1, 3))
        angles = self.polar(frames[:, :2, 3])[1]
        solved = np.zeros(len(frames), bool)
        for turn in (0.0, math.pi):
            cos, sin = np.cos(angles + turn), np.sin(angles + turn)
            frames[:, :2, :2] = np.array([[-cos, -sin], [-sin, cos]]).transpose(2, 0, 1)
            if not solved.all():
                solved[~solved] = self.chain.solve(frames[~solved])[1]
        return solved

    def _pack(self, spots: Array, taken: Array, slack: float) -> Array:
        """Greedily, those of ``spots`` that keep their distance from ``taken`` and each other."""
        least, chosen = self.spacing * slack - ROUNDING, []
        for xy in taken:
            spots = spots[np.linalg.norm(spots - xy, axis=1) >= least]
        while len(spots):
            chosen.append(spots[0])
            spots = spots[np.linalg.norm(spots - spots[0], axis=1) >= least]
        return np.reshape(chosen, (-1, 2))


@lru_cache(16)
def workspace_of(arm: Arm, size: float, table: Table) -> Workspace:
    """The workspace, kept for reuse since laying out its spots takes much inverse kinematics."""
    return Workspace(arm, size, table)


def cells(boxes: Mapping[str, Box], size: float) -> dict[str, Pose]:
    """Cubes of edge ``size`` that cover ``boxes``, for the rules that know no other block."""
    poses = {}
    for name, (pose, edges) in boxes.items():
        poses[name] = pose
        if max(edges) > size:
            spare = np.maximum(np.subtract(edges, size), 0.0) / 2
            steps = (np.linspace(-half, half, 1 + math.ceil(2 * half / size)) for half in spare)
            offsets = np.reshape(np.meshgrid(*steps), (3, -1)).T @ rotation(pose.orientation).T
            for number, (x, y, z) in enumerate((pose.position + offsets).tolist()):
                poses[f"{name}\n{number}"] = Pose((x, y, z))
    return poses


def _footprints(poses: Mapping[str, Pose]) -> Array:
    return np.reshape([pose.position[:2] for pose in poses.values()], (-1, 2))

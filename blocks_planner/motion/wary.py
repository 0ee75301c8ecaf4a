"""Plans picks and places for blocks that may not be quite where they are seen."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from typing import NamedTuple

import numpy as np

from blocks_planner.motion import routes
from blocks_planner.motion.destinations import Destination
from blocks_planner.motion.grasps import Hold, pitched
from blocks_planner.motion.paths import TIGHT, WIDE, Leg
from blocks_planner.motion.pick_place import ROOMY, Blocked, GraspConfiguration, PickPlacePlanner
from blocks_planner.motion.workspace import DOWN
from blocks_planner.perception.cube import Array, about_z, half_height, transform
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.scene import Scene

OPENINGS = 3
"""How many widths are tried between the usual opening and the one that the doubt asks for."""
TWISTED = math.cos(math.radians(85))
"""The cosine of the least turn of the hand that shows the camera's error across the fingers."""
GROWTH_STEP = 0.005
"""Metres to which the growth of blocks is rounded up, so that few sizes need a model."""
SUNKEN = -0.1
"""The height of a table that is so low that no hand is inside it."""
SIDES = (-1.0, 0.0, 1.0)
"""Where a block is shown: to the right of the region's middle, there, and to its left."""
SHOWN_APART, SHOWN_ABOVE = 0.5, 2.5
"""Radians from the region's middle, and block widths above it, at which a block is shown."""
SHOWN_TILTS = (math.radians(25), math.radians(-25), 0.0)
"""Only a tilted hand tells a camera that is too high from a block that lies low in the hand."""
_ORIGIN = (0.0, 0.0, 0.0)


class Doubt(NamedTuple):
    """Metres by which blocks may be off."""

    sideways: float = 0.0
    height: float = 0.0


class WaryPlanner(PickPlacePlanner):
    """Opens the fingers as much wider as the ``doubt`` asks, or all the way if it ``opens_wide``.

    It prefers to release a block with the fingers turned away from the axis ``twist_from``.
    """

    doubt = Doubt()
    opens_wide = False
    twist_from: Array | None = None

    @property
    def growth(self) -> float:
        """Metres of clearance that a hand in transit needs beyond the usual."""
        return GROWTH_STEP * math.ceil(max(self.doubt.sideways - WIDE, 0.0) / GROWTH_STEP)

    def grasps(
        self, poses: Mapping[str, Pose], block: str, q: Array, obstacles: list[str]
    ) -> Iterator[GraspConfiguration]:
        """As usual, but opened as much wider as there is room for."""
        for grasp in super().grasps(poses, block, q, obstacles):
            gripper = self.arm.gripper
            lacking = max(self.doubt.sideways + gripper.tolerance - gripper.clearance, 0.0)
            widest = min(
                grasp.width + (math.inf if self.opens_wide else 2 * lacking), gripper.widest
            )
            wider = np.linspace(widest, grasp.width, OPENINGS, endpoint=False).tolist()
            free = (
                w
                for w in wider
                if w > grasp.width and not self.world.hit(grasp.q, w, ROOMY, None, [block])
            )
            yield grasp._replace(width=next(free, grasp.width))

    def steeper(
        self, legs: list[Leg], widths: tuple[float, float], hold: Hold | None, metres: float
    ) -> list[Leg] | None:
        """The way that ``legs`` go, with the ``growth``, and straight down for ``metres`` more.

        Where there is no room for all of the growth, it takes what there is.
        """
        last = legs[-1]
        shaft = last.path[max(last.arriving - 1, 0) :]
        heights = self.chain.tool(shaft)[:, 2, 3]
        hover = max(int((heights >= heights[-1] + metres + self.growth).sum()) - 1, 0)
        for growth in dict.fromkeys((self.growth, self.growth / 2, 0.0)):
            with self.grown(growth):
                if found := routes.route(
                    self.world, legs[0].path[0], shaft[hover], widths, hold
                ).legs:
                    break
        if not found:
            return None
        path = np.vstack([found[-1].path, shaft[hover + 1 :]])
        margins = np.append(found[-1].margins, np.full(len(shaft) - hover - 1, TIGHT))
        return [*found[:-1], found[-1]._replace(path=path, margins=margins, spared=last.spared)]

    @contextmanager
    def grown(self, metres: float) -> Iterator[None]:
        """Within this, each block takes up so much more room on every side."""
        world, sizes = self.world, self.world.sizes
        grown = {name: np.add(world.box(name).size, 2 * metres) for name in world.poses}
        world.sizes = {name: (x, y, z) for name, (x, y, z) in grown.items()}
        world.update(world.poses)
        try:
            yield
        finally:
            world.sizes = sizes
            world.update(world.poses)

    def show(self, scene: Scene, q: Array, hold: Hold, side: float) -> list[Leg]:
        """Hold a block up over one ``side`` of the region, from -1 to 1, turned and tilted.

        What the camera sees of it there tells the camera's error in every direction.
        """
        region, (first, last) = self.arm.region, self.arm.region.angle
        angle = region.facing + side * min(SHOWN_APART, (last - first) / 3)
        x, y = self.chain.centre + region.best * np.array([math.cos(angle), math.sin(angle)])
        tops = (box.pose.position[2] + half_height(box) for box in map(scene.box, scene.poses))
        low, now = SHOWN_ABOVE * self.size, self.chain.tool(q)[0]
        # The hand's turn is taken against the world's, since the camera's error is fixed in that.
        yaws = math.atan2(now[1, 1], now[0, 1]) - math.pi / 2 + np.array([1, -1]) * math.pi / 2
        self.world.update(scene.poses)
        obstacles: list[str] = []
        for z, tilt in product((low, low + max(tops, default=0.0)), SHOWN_TILTS):
            outwards = transform(Pose((x, y, z), about_z(angle))) @ pitched(tilt if side else -tilt)
            frames = [
                outwards @ transform(Pose(_ORIGIN, about_z(yaw - angle))) @ DOWN for yaw in yaws
            ]
            goals, solved = self.chain.solve(np.array(frames))
            for goal in sorted(goals[solved], key=lambda goal: np.abs(goal - q).max()):
                # Without room to turn, the hand might find no way on from there.
                if obstacle := self.world.hit(goal, hold.width, self.size, hold):
                    obstacles.append(obstacle)
                    continue
                with self.grown(self.growth):
                    route = routes.route(
                        self.world, q, goal, (hold.width,) * 2, hold, descend=False
                    )
                if route.legs:
                    return route.legs
                obstacles.append(route.obstacle)
        raise Blocked("no_path", obstacles)

    def lowest_point(self, q: Array, width: float) -> Array:
        """Beneath the tool, at the height of the hand's lowest point."""
        tool = self.chain.tool(q)[0]
        x, y, z = tool[:3, 3].tolist()
        return np.array([x, y, SUNKEN + self._above(SUNKEN, tool, width, z - SUNKEN)])

    def _releases(
        self, scene: Scene, q: Array, hold: Hold, to: Destination, obstacles: list[str]
    ) -> Iterator[GraspConfiguration]:
        axis, straight = self.twist_from, []
        for release in super()._releases(scene, q, hold, to, obstacles):
            if axis is not None and self.chain.tool(release.q)[0, :3, 1] @ axis > TWISTED:
                straight.append(release)
            else:
                yield release
        yield from straight

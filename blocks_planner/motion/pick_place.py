"""Plans each motion of a pick and place from the perceived scene."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from blocks_planner.motion import routes
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.collision import Collider
from blocks_planner.motion.destinations import Destination, seats
from blocks_planner.motion.grasps import (
    AWKWARD,
    PLAIN,
    Hold,
    edges_as_lying,
    grasps_of,
    hold_of,
    openings,
    place_frames,
    turns_to_upright,
)
from blocks_planner.motion.hand_room import HandRoom
from blocks_planner.motion.paths import TIGHT, WIDE, Column, Leg, direct
from blocks_planner.motion.workspace import Workspace
from blocks_planner.perception.cube import FLAT, Array, tilt_and_yaw
from blocks_planner.perception.pose import Box, Pose, edges_of
from blocks_planner.perception.scene import Scene

ROUTES = 4
"""How many free hand poses get a path search before a motion counts as blocked."""
LIFT = 1.6
"""Block widths by which a block is raised when it is not put down straight away."""
VIEWPOINTS = (0.0, 1.0)
"""Radians by which the arm turns away from home in order to clear the camera's view."""
AT_VIEWPOINT = 0.02
"""Radians from a viewpoint within which a move to it would show nothing new."""
VIEWPOINT_ROOM = 0.1
"""Radians that a viewpoint keeps from the first joint's limits."""
MOST_GRASPS, MOST_RELEASES = 5 * ROUTES, 2 * ROUTES
"""How many of each one motion looks at, which bounds the time that a hopeless one takes."""
OPENING_STEPS = 6
PATH_VOTES = 100
"""What blocks a whole path counts as much as what spoils this many hand poses."""
ROOMY, SNUG = 4 * TIGHT, 1.5 * TIGHT
"""Metres around the hand at a block: preferred, and the least that leaves a path some slack."""
SAG = 0.0015
"""Metres above its seat at which a heavy block is let go, since one edge may hang that low."""
HARMLESS_FALL = 0.004
"""Metres from which a block may be let go above its seat."""
SLAB = (0.6, 0.6, 0.2)
"""A piece of table that is larger than any hand."""
HEAP = 1.8
"""Block widths from the tool within which a block may touch the held one, corner to corner."""
PARKED, PARK_HEIGHT = 2 * WIDE, 2
"""A hand with this many metres around it is clear. Any other rises by this many block widths."""
NEAR_LIMIT, STRAIN_COST = 0.04, 5.0
"""Radians from a joint's limit, and the seconds that make such a configuration a last resort."""
TRAVEL_COST = 0.1
"""The share of all joints' seconds that is added to the slowest's, so that none turns in vain."""


class GraspConfiguration(NamedTuple):
    """A configuration at a block, and a width for the open fingers that fits there."""

    q: Array
    width: float


class Blocked(Exception):
    """No free motion was found. ``obstacles`` were in the way, the commonest first."""

    def __init__(self, cause: str, obstacles: Iterable[str] = ()) -> None:
        super().__init__(cause)
        seen = list(obstacles)
        self.cause = cause
        self.obstacles = sorted(dict.fromkeys(seen), key=seen.count, reverse=True)


class PickPlacePlanner:
    """Every method takes the scene as it is now, and keeps nothing from one call to the next.

    Only the blocks' sizes are kept, in ``world.sizes``.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.size, self.chain = workspace, workspace.size, workspace.chain
        self.arm: Arm = workspace.arm
        self.world = Collider(self.arm, self.size)
        self.hand = HandRoom(self.world, self.arm)

    def pick(
        self, scene: Scene, q: Array, width: float, to: Destination, tried: int = 0
    ) -> tuple[list[Leg], float]:
        """The way to a grasp from which the block can reach ``to``, and the width to open to.

        The best grasps come last if that many have been ``tried`` in vain.
        """
        obstacles: list[str] = []
        cause, pose = "no_grasp", scene.poses[to.block]
        grasps = self.grasps(scene.poses, to.block, q, obstacles)
        if to.block in scene.askew and to.block in scene.sizes:
            grasps = self._righting_first(scene.box(to.block), grasps)
        spent = list(islice(grasps, tried))
        for grasp in chain(islice(grasps, MOST_GRASPS), spent):
            column = Column(self.chain, grasp.q, self.size)
            if column.height < self.size:
                continue
            hold = hold_of(self.arm, column.tool, pose, scene.edges(to.block))
            if other := self._overhang(scene, to.block, column, hold):
                obstacles.append(other)
                continue
            if cause == "no_grasp":
                cause = "no_place"
                obstacles.clear()
            if next(self._releases(scene, grasp.q, hold, to, obstacles), None) is None:
                continue
            self.world.update(scene.poses)
            route = routes.route(self.world, q, grasp.q, (width, grasp.width), None)
            if route.legs:
                return route.legs, grasp.width
            cause = "no_path"
            obstacles += [route.obstacle] * PATH_VOTES
            if len(obstacles) >= PATH_VOTES * ROUTES:
                break
        raise Blocked(cause, obstacles)

    def place(self, scene: Scene, q: Array, hold: Hold, to: Destination) -> tuple[list[Leg], float]:
        """The way to carry the held block to ``to``, and the width that releases it."""
        obstacles: list[str] = []
        # A block cannot be drawn out of a heap without stirring those that lie loose around it.
        tool = self.chain.tool(q)[0, :3, 3]
        near = (
            n for n in scene.below if math.dist(scene.poses[n].position, tool) < HEAP * self.size
        )
        # One that has its place in a structure or on the table is not loose, however low.
        heap = [
            name for name in near if scene.loose(name) and (to.seat is None or name in scene.askew)
        ]
        for release in islice(self._releases(scene, q, hold, to, obstacles), MOST_RELEASES):
            widths = hold.width, hold.width
            route = routes.route(self.world, q, release.q, widths, hold, brushed=heap)
            if route.legs:
                return route.legs, release.width
            obstacles.append(route.obstacle)
        raise Blocked("no_place", obstacles)

    def park(self, scene: Scene, q: Array, width: float) -> list[Leg]:
        """Lift the hand clear of the blocks, unless it is clear already."""
        self.world.update(scene.poses)
        if self.world.hit(q, width, PARKED) is None:
            return []
        leg = routes.rise(self.world, q, width, PARK_HEIGHT * self.size)
        if obstacle := leg.hit(self.world, (width, width), None):
            raise Blocked("no_path", [obstacle])
        return [leg] if len(leg.path) > 1 else []

    def withdraw(self, scene: Scene, q: Array, width: float, viewpoint: int = 0) -> list[Leg]:
        """Rise, and go to one of the ``VIEWPOINTS``, on whichever side of home is free."""
        self.world.update(scene.poses)
        turn = VIEWPOINTS[viewpoint % len(VIEWPOINTS)]
        for angle in dict.fromkeys((turn, -turn)):
            goal = self.chain.home.copy()
            goal[0] += angle
            if np.abs(q - goal).max() < AT_VIEWPOINT:
                return []
            low, high = self.chain.lower[0] + VIEWPOINT_ROOM, self.chain.upper[0] - VIEWPOINT_ROOM
            if low < goal[0] < high or not angle:
                route = routes.route(self.world, q, goal, (width, width), None, descend=False)
                if route.legs:
                    return route.legs
        return self.park(scene, q, width)

    def home(self, scene: Scene, q: Array, width: float, hold: Hold | None) -> list[Leg]:
        """Rise, and go to the profile's home."""
        self.world.update(scene.poses)
        if np.abs(q - self.chain.home).max() < AT_VIEWPOINT:
            return []
        route = routes.route(self.world, q, self.chain.home, (width, width), hold, descend=False)
        if not route.legs:
            raise Blocked("no_path", [route.obstacle])
        return route.legs

    def widest_opening(self, q: Array, width: float) -> float:
        """How far the fingers can open from ``width`` without meeting anything, or a little."""
        gripper, touched = self.arm.gripper, routes.touched(self.world, q, width)
        least = openings(gripper, width)[-1]
        widths = np.linspace(gripper.widest, least, OPENING_STEPS).tolist()
        return float(
            next((w for w in widths if not self.world.hit(q, w, TIGHT, None, touched)), least)
        )

    def lift(self, scene: Scene, q: Array, hold: Hold) -> list[Leg]:
        """Raise the held block from where it was grasped."""
        tool = self.chain.tool(q)[0]
        tool[2, 3] += LIFT * self.size
        return self.reach(scene, q, hold.width, hold, tool)

    def reach(
        self, scene: Scene, q: Array, width: float, hold: Hold | None, tool: Array
    ) -> list[Leg]:
        """Take the tool to the frame ``tool``, with the block at ``hold`` if there is one."""
        self.world.update(scene.poses)
        obstacles = []
        for seeds in (q, None):
            goal, solved = self.chain.solve(tool[None], seeds)
            if not solved[0]:
                continue
            straight = direct(q, goal[0], WIDE)
            if np.abs(goal[0] - q).max() < 1e-3:
                return []
            if straight.hit(self.world, (width, width), hold) is None:
                return [straight]
            route = routes.route(self.world, q, goal[0], (width, width), hold, descend=False)
            if route.legs:
                return route.legs
            obstacles.append(route.obstacle)
        raise Blocked("no_path", obstacles)

    def grasps(
        self, poses: Mapping[str, Pose], block: str, q: Array, obstacles: list[str]
    ) -> Iterator[GraspConfiguration]:
        """The free grasps of ``block``, best first. What spoils the rest joins ``obstacles``."""
        for variants in (PLAIN, AWKWARD):
            for width, frames, costs in grasps_of(
                self.arm, self._box(poses, block), self.size, variants
            ):
                widths = openings(self.arm.gripper, width)
                for grasp in self.configurations(poses, frames, costs, q, obstacles, widths):
                    # The closed fingers must not also take hold of a neighbour, or of one below.
                    if other := self.world.hit(grasp.q, width, SNUG, ignore=[block]):
                        obstacles.append(other)
                    else:
                        yield grasp

    def grasps_squarely(self, poses: Mapping[str, Pose], block: str, q: Array) -> bool:
        """Whether ``block`` can be taken from straight above."""
        plain = grasps_of(self.arm, self._box(poses, block), self.size, PLAIN)
        free = (
            grasp
            for width, frames, costs in plain
            for grasp in self.configurations(
                poses, frames, costs, q, [], openings(self.arm.gripper, width)
            )
        )
        return tilt_and_yaw(poses[block].orientation)[0] < FLAT and next(free, None) is not None

    def configurations(
        self,
        poses: Mapping[str, Pose],
        frames: Array,
        costs: Array | float,
        q: Array,
        obstacles: list[str],
        widths: list[float],
    ) -> Iterator[GraspConfiguration]:
        """Those of ``frames`` that are in reach and free: the roomy ones, then the tight."""
        joints, solved = self.chain.solve(frames)
        seconds = np.abs(joints - q) / self.arm.velocity
        # From a joint's limit the arm may be unable to lift the block that it has reached.
        room = np.minimum(joints - self.chain.planned_lower, self.chain.planned_upper - joints)
        strain = np.where(room.min(axis=1) < NEAR_LIMIT, STRAIN_COST, 0.0)
        costs = costs + seconds.max(axis=1) + TRAVEL_COST * seconds.sum(axis=1) + strain
        order = np.argsort(costs, kind="stable")
        left = [index for index in order if solved[index]]
        for width, margin in [(widths[0], ROOMY), *((width, SNUG) for width in widths)]:
            for index in list(left):
                self.world.update(poses)
                # A fixed jaw lies right against the block, which no other finger does.
                tool = self.chain.tool(joints[index])[0]
                ignore = routes.around(self.world, tool) if self.arm.gripper.fixed_jaw else ()
                if obstacle := self.world.hit(joints[index], width, margin, None, ignore):
                    obstacles.append(obstacle)
                else:
                    left.remove(index)
                    yield GraspConfiguration(joints[index], width)

    def _overhang(self, scene: Scene, block: str, column: Column, hold: Hold) -> str | None:
        """A hand that leans comes in along its axis, under things that it then cannot rise past."""
        if -column.tool[2, 2] > math.cos(FLAT):
            return None
        self.world.update({n: pose for n, pose in scene.poses.items() if n != block})
        rubbed = routes.touched(self.world, column.q, hold.width, hold)
        loose = (name for name in scene.below if scene.loose(name))
        path = column.up_to(min(column.height, PARK_HEIGHT * self.size))
        return self.world.hit(path, hold.width, TIGHT, hold, rubbed.union(loose))

    def _box(self, poses: Mapping[str, Pose], block: str) -> Box:
        return Box(poses[block], edges_of(block, self.size, self.world.sizes))

    def _righting_first(
        self, box: Box, grasps: Iterator[GraspConfiguration]
    ) -> Iterator[GraspConfiguration]:
        """Puts off the grasps from which a block on a wrong face cannot be turned towards right."""
        gripper, others = self.arm.gripper, []
        turns = turns_to_upright(gripper, edges_as_lying(box), box.size)
        for grasp in grasps:
            hold = hold_of(self.arm, self.chain.tool(grasp.q)[0], *box)
            if turns_to_upright(gripper, hold.edges, box.size) < max(turns, 1):
                yield grasp
            else:
                others.append(grasp)
        yield from others

    def _off_table(self, tool: Array, width: float) -> float:
        """How much higher a block is let go, if it was gripped so low that the fingers need it."""
        lacking = 2 * TIGHT - self._above(0.0, tool, width, 2 * TIGHT)
        return lacking if lacking < HARMLESS_FALL else 0.0

    def _above(self, height: float, tool: Array, width: float, within: float) -> float:
        """Metres from the hand at ``tool`` down to that ``height``, or ``within`` if less."""
        x, y = tool[:2, 3].tolist()
        table = Box(Pose((x, y, height - SLAB[2] / 2)), SLAB)
        return self.world.hand_gap(tool, width, table, within)

    def _releases(
        self, scene: Scene, q: Array, hold: Hold, to: Destination, obstacles: list[str]
    ) -> Iterator[GraspConfiguration]:
        others = {name: pose for name, pose in scene.poses.items() if name != to.block}
        widths, origin = openings(self.arm.gripper, hold.width), self.chain.tool(q)[0, :2, 3]
        edges = scene.edges(to.block) if to.seat else None
        above = max(self.arm.release_height, SAG if hold.heavy else 0.0)
        for (x, y, z), orientation in seats(self.workspace, self.hand, scene, origin, hold, to):
            pose = Pose((x, y, z + above), orientation)
            frames = place_frames(pose, hold, edges)
            # The held block is checked on the way down, where it may touch its seat.
            if len(frames):
                frames[:, 2, 3] += self._off_table(frames[0], hold.width)
                yield from self.configurations(others, frames, 0.0, q, obstacles, widths)

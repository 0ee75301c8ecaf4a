"""Pushing a block with closed fingers: clear of its neighbours, or home to its seat."""

import math
from collections.abc import Collection, Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from blocks_planner.motion.grasps import LOWEST_GRIP, TILTS, pitched
from blocks_planner.motion.hand_room import LEAN
from blocks_planner.motion.kinematics import Chain
from blocks_planner.motion.paths import TIGHT, Column, Leg, departure, direct
from blocks_planner.motion.pick_place import Blocked, PickPlacePlanner
from blocks_planner.motion.routes import route
from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.motion.workspace import DOWN
from blocks_planner.perception.cube import (
    Array,
    about_z,
    extent,
    half_height,
    penetration,
    radius,
    rotation,
    transform,
    upright,
)
from blocks_planner.perception.pose import Box, Pose
from blocks_planner.perception.scene import Scene

RUN_UP = 0.028
"""Metres from the tool to the face that it is about to push: room for the closed fingers."""
BACK_OFF = 0.004
"""Metres that the fingers draw back from a block that is home, so as not to rub it as they rise."""
WORTH_A_PUSH = 0.002
"""Metres off its seat, along the lesser axis, from which a push there is better than none."""
SPREADS = (0.5, 0.35, 0.2, 0.0)
"""The share of its face by which the fingers are apart to push a block home. Two keep it square."""
SIDES = (0.0, math.pi / 2)
"""The hand's turn to push with the fingers' edges or, where those are too wide, with a finger's
back. That may slope, and wedge a block down."""
LEAN_COST = 5
"""Seconds for a radian by which a hand that shoves is off its ``LEAN``."""
SQUAT = 2.5
"""How many of its foot's widths tall a pile may be, and still slide rather than topple."""
STROKES = (1.4, 2.4)
"""How far a block is pushed, in block widths."""
CONTACT_SPEED = 0.03
"""Metres a second at which fingers may meet a block. The knock grows with the speed."""
STROKE_POINTS = 12
"""Configurations along a stroke, which keep it straight between them."""
STEPS_A_WIDTH = 4
"""How often in a block's width a push is checked for the blocks that it runs into."""
SHOVE = 0.05
"""Block widths of overlap from which a block is carried along, rather than grazed."""
IN_REACH = (0.7, 1.25)
"""Shares of the region's inner and outer radius between which a block can still be fetched."""


class Push(NamedTuple):
    """The way to a point behind the block, the straight line on, and the fingers' width."""

    approach: list[Leg]
    stroke: Leg
    width: float

    def back_off(self, chain: Chain) -> Leg:
        """A little way back along the stroke."""
        start, end = self.stroke.path[[0, -1]]
        length = math.dist(*chain.tool([start, end])[:, :3, 3])
        path = direct(end, end + (start - end) * BACK_OFF / length).path
        return departure(path, ignore=self.stroke.ignore)


def plan_push(planner: PickPlacePlanner, scene: Scene, q: Array, width: float, block: str) -> Push:
    """A push that leaves ``block`` graspable if any does. It may shove other low piles too.

    A block that stands on others goes with them.
    """
    obstacles, closed = list[str](), planner.arm.gripper.widths[0][1]
    foot = min(scene.heap(block), key=lambda name: scene.poses[name].position[2])
    foot, freeing = (block if scene.on_table(block) else foot), scene.top(block)
    options: list[tuple[bool, int, float, int, Array, dict[str, Pose]]] = []
    for frame, stroke, shoved in _shoves(planner, scene, foot):
        after = scene.poses | shoved
        freed = next(planner.grasps(after, freeing, q, []), None) is not None
        options.append((not freed, len(shoved), stroke, len(options), frame, shoved))
    for side, (*_, stroke, _, frame, shoved) in product(SIDES, sorted(options)):
        back = extent(scene.box(foot), frame[:3, 0]) + RUN_UP
        behind = frame @ transform(Pose((-back, 0.0, 0.0)))
        for start in _starts(planner, scene, q, behind, side, obstacles):
            line = (RUN_UP + stroke) * frame[:3, 0]
            push = _push(planner, q, (width, closed), start, line, shoved)
            if push is None:
                continue
            if not (other := _overtaken(planner, scene, push, foot, shoved)):
                return push
            obstacles.append(other)
    raise Blocked("no_grasp", obstacles)


def plan_push_home(
    planner: PickPlacePlanner, scene: Scene, q: Array, width: float, block: str, seat: Pose
) -> Push:
    """The push that takes ``block`` to ``seat``, where the fingers had no room.

    It goes along the axis on which the block is furthest off, or else along the other.
    """
    box, obstacles = scene.box(block), list[str]()
    way, axes = np.subtract(seat.position, box.pose.position), rotation(seat.orientation).T[:2]
    first, second, *_ = sorted((*axes, *-axes), key=lambda axis: -float(axis @ way))
    for ahead in (first, second) if second @ way > WORTH_A_PUSH else (first,):
        face = 2 * extent(box, np.cross(ahead, (0.0, 0.0, 1.0)))
        frames = planner.hand.pushing(box, math.atan2(ahead[1], ahead[0]))
        for share, behind in product(SPREADS, frames):
            spread = max(planner.arm.gripper.widths[0][1], min(share * face, width))
            starts = planner.configurations(scene.poses, behind[None], 0.0, q, obstacles, [spread])
            for start in starts:
                line = (planner.hand.run_up(behind, spread, box, ahead) + ahead @ way) * ahead
                if push := _push(planner, q, (width, spread), start.q, line, [block]):
                    return push
    raise Blocked("no_place", obstacles)


def gently(chain: Chain, stroke: Trajectory) -> Trajectory:
    """``stroke``, slowed until the tool keeps to ``CONTACT_SPEED``."""
    steps = np.linalg.norm(np.diff(chain.tool(stroke.positions)[:, :3, 3], axis=0), axis=1)
    return stroke.slowed(max(1.0, (steps / np.diff(stroke.times)).max() / CONTACT_SPEED))


def _starts(
    planner: PickPlacePlanner,
    scene: Scene,
    q: Array,
    behind: Array,
    side: float,
    obstacles: list[str],
) -> Iterator[Array]:
    """The free configurations with closed fingers at the level frame ``behind``, ``side`` on."""
    turns = [transform(Pose((0, 0, 0), about_z(side + yaw))) for yaw in (0.0, np.pi)]
    hands = [turn @ pitched(tilt) @ DOWN for tilt in TILTS for turn in turns]
    hands = [pitched(-LEAN) @ hand for hand in hands[: len(turns)]] + hands
    frames, best = behind @ np.array(hands), hands[0][:3, 2]
    costs = LEAN_COST * np.array([math.dist(hand[:3, 2], best) for hand in hands])
    closed = planner.arm.gripper.widths[0][1]
    for start in planner.configurations(scene.poses, frames, costs, q, obstacles, [closed]):
        yield start.q


def _push(
    planner: PickPlacePlanner,
    q: Array,
    widths: tuple[float, float],
    start: Array,
    line: Array,
    shoved: Collection[str],
) -> Push | None:
    """From ``q`` to ``start``, and on by ``line``, touching nothing but the ``shoved`` blocks."""
    tools = np.tile(planner.chain.tool(start), (STROKE_POINTS, 1, 1))
    tools[:, :3, 3] += np.outer(np.linspace(0, 1, STROKE_POINTS), line)
    path, solved = planner.chain.solve(tools, start)
    leg = departure(path, ignore=frozenset(shoved))
    if not solved.all() or leg.hit(planner.world, (widths[1], widths[1]), None):
        return None
    if Column(planner.chain, start, planner.size).height < planner.size:
        return None  # The fingers take their width on the way down, so there must be one.
    legs = route(planner.world, q, start, widths, None).legs
    return Push(legs, leg, widths[1]) if legs else None


def _overtaken(
    planner: PickPlacePlanner, scene: Scene, push: Push, block: str, shoved: Mapping[str, Pose]
) -> str:
    """One of the ``shoved`` blocks that the hand would meet before ``block`` has moved it on."""
    world, own, path = planner.world, _pile(scene, block), push.stroke.path
    points = planner.chain.tool(path)[:, :3, 3]
    for q, left in zip(path, np.linalg.norm(points - points[-1], axis=1), strict=True):
        poses = dict(scene.poses)
        for name, end in shoved.items():
            way = np.subtract(end.position, poses[name].position)
            x, y, z = (end.position - way * left / max(left, np.linalg.norm(way), TIGHT)).tolist()
            poses[name] = Pose((x, y, z), end.orientation)
        world.update(poses)
        if other := world.hit(q, push.width, TIGHT, None, own):
            break
    world.update(scene.poses)
    return other or ""


def _shoves(
    planner: PickPlacePlanner, scene: Scene, block: str
) -> Iterator[tuple[Array, float, dict[str, Pose]]]:
    """Each safe push: a level frame at the block with x ahead, its length, and what it moves."""
    size, pose = scene.size, scene.poses[block]
    if not scene.on_table(block):
        return
    axes = upright(pose.orientation)
    yaw = np.arctan2(axes[1, 0], axes[0, 0])
    for quarter in range(4):
        point = *pose.position[:2], min(size / 2, max(LOWEST_GRIP, pose.position[2]))
        frame = transform(Pose(point, about_z(yaw + quarter * np.pi / 2)))
        for stroke in STROKES:
            moved = _shoved(scene, block, frame[:3, 0], stroke * size)
            loose = all(_slides(scene, name) for name in moved)
            if loose and all(_stays_in_reach(planner, scene.poses[n], p) for n, p in moved.items()):
                yield frame, stroke * size, moved


def _shoved(scene: Scene, block: str, ahead: Array, distance: float) -> dict[str, Pose]:
    """Where each block ends, if all that ``block`` runs into slides along with it."""
    size, moved = scene.size, {name: scene.poses[name] for name in _pile(scene, block)}
    steps = int(STEPS_A_WIDTH * distance / size)
    for _ in range(steps):
        for name, ((x, y, z), orientation) in moved.items():
            dx, dy = ahead[:2] * distance / steps
            moved[name] = Pose((x + dx, y + dy, z), orientation)
        for name in scene.poses:
            if name not in moved and any(_runs_into(scene, *m, name, ahead) for m in moved.items()):
                moved |= {n: scene.poses[n] for n in _pile(scene, name) if n not in moved}
    return moved


def _runs_into(scene: Scene, pusher: str, pose: Pose, block: str, ahead: Array) -> bool:
    box, moving = scene.box(block), Box(pose, scene.edges(pusher))
    way = np.subtract(box.pose.position, pose.position)
    near = np.linalg.norm(way) < radius(box.size) + radius(moving.size)
    return bool(near and way @ ahead > 0) and penetration(box, moving) > SHOVE * scene.size


def _pile(scene: Scene, block: str) -> list[str]:
    """What moves with ``block``: the tower that it is part of, unless it lies loose."""
    return [block] if block not in scene.below or scene.loose(block) else scene.heap(block)


def _slides(scene: Scene, block: str) -> bool:
    """Whether ``block`` lies loose, or is in a tower that is squat enough to be pushed whole."""
    if scene.loose(block):
        return True
    tower = next((tower for tower in scene.towers() if block in tower), None)
    if tower is None:
        return False
    top = scene.box(tower[-1])
    return top.pose.position[2] + half_height(top) < SQUAT * min(scene.edges(tower[0])[:2])


def _stays_in_reach(planner: PickPlacePlanner, before: Pose, after: Pose) -> bool:
    space, region = planner.workspace, planner.arm.region
    old, new = (float(space.polar(np.array(pose.position[:2]))[0]) for pose in (before, after))
    inside = IN_REACH[0] * region.radius[0] < new < IN_REACH[1] * region.radius[1]
    better = abs(new - region.best) < abs(old - region.best)
    return (inside or better) and space.table.holds(*after.position[:2], margin=planner.size)

"""What to do first when a move cannot be made as the blocks lie."""

from itertools import islice

import numpy as np

from blocks_planner.control.blind_spots import unseen_name
from blocks_planner.control.executor.failure import Failure
from blocks_planner.control.messages import SkillCall
from blocks_planner.control.repairs import set_aside
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion.destinations import Destination
from blocks_planner.motion.pick_place import Blocked, PickPlacePlanner
from blocks_planner.motion.pushes import plan_push
from blocks_planner.perception.cube import Array
from blocks_planner.perception.pose import Box
from blocks_planner.perception.scene import Scene, offset

_WORDS = {
    "no_grasp": "no grasp of {} is free",
    "no_place": "there is no room to put {} down",
    "no_path": "there is no free path to {}",
}


def check_site(planner: PickPlacePlanner, scene: Scene, to: Destination) -> None:
    """Refuse to start a tower where it could not be finished, if there is a better place."""
    foot, space = to.target, planner.workspace
    if foot is None or (foot,) not in scene.towers() or scene.is_anchored(foot):
        return
    xy, height = np.array(scene.poses[foot].position[:2]), to.heights.get(foot, 2)
    others = {name: pose for name, pose in scene.poses.items() if name not in (foot, to.block)}
    if not space.suits(xy, height, others):
        spots = islice(space.spots(scene.poses, xy, height, to.heights), 1)
        if any(space.suits(spot, height, others) for spot in spots):
            why = f"a tower of {height} needs a roomier spot"
            raise Failure(Cause.NO_PLACE, f"{foot} must move: {why}", set_aside(foot, why))


def explain(
    planner: PickPlacePlanner,
    scene: Scene,
    q: Array,
    width: float,
    to: Destination,
    blocked: Blocked,
) -> Failure:
    """The failure to report, with the least disruptive remedy that is itself possible."""
    reason = _WORDS[blocked.cause].format(to.block)
    if blocked.obstacles:
        reason += f"; in the way: {', '.join(blocked.obstacles[:4])}"
    if scene.held is not None:
        return Failure(blocked.cause, reason)

    def lone(block: str) -> bool:
        return scene.on_table(block) and not scene.above(block)

    def possible(order: SkillCall) -> bool:
        block = order.block or ""
        try:
            if order.do == "push":
                plan_push(planner, scene, q, width, block)
            else:
                planner.pick(
                    scene,
                    q,
                    width,
                    Destination(block, None, {}, scene.poses[block], None, to.reserved),
                )
        except Blocked:
            return False
        return True

    def push(block: str) -> SkillCall:
        return SkillCall("push", block, None, f"push {block} clear of its neighbours")

    in_the_way = [*_fewest_blockers(planner, scene, to, blocked.cause), *blocked.obstacles]
    tops = dict.fromkeys(scene.top(name) for name in in_the_way if name in scene.below)
    tops |= dict.fromkeys(name for name in scene.below if unseen_name(name) in blocked.obstacles)
    supports = to.seat.supports if to.seat else ()
    neighbours = [name for name in tops if name not in (to.block, to.target, *supports)][:5]
    asides = {name: set_aside(name, f"it is in the way of {to.block}") for name in neighbours}
    options = [asides[name] for name in neighbours if lone(name) or name in scene.askew]
    if blocked.cause == "no_place" and (to.target or to.seat):
        if to.target and lone(to.target) and not scene.is_anchored(to.target):
            options.append(set_aside(to.target, "the hand cannot get to it"))
        if not planner.grasps_squarely(scene.poses, to.block, q):
            options.append(set_aside(to.block, "it needs a straighter grasp"))
    else:
        # A block that is cradled by others comes free when one of them is pushed away.
        cradle = scene.below[to.block] if to.block in scene.askew else []
        options += map(push, [to.block, *cradle])
    options += [*asides.values(), *map(push, neighbours)]
    if (to.target or to.seat) and blocked.cause == "no_place":
        if to.target is not None:
            options.append(set_aside(to.target, "its tower stands where the hand cannot get to"))
    else:
        # In a heap, taking any block from the rim makes room for the next.
        gaps = {name: offset(scene.poses[name], scene.poses[to.block]) for name in scene.below}
        rim = [name for name in sorted(gaps, key=gaps.__getitem__)[1:9] if not scene.above(name)]
        options += [set_aside(n, "it is on a heap") for n in rim if gaps[n] < 4 * scene.size]
    return Failure(blocked.cause, reason, next(filter(possible, dict.fromkeys(options)), None))


def _fewest_blockers(
    planner: PickPlacePlanner, scene: Scene, to: Destination, cause: str
) -> list[str]:
    """The blocks that spoil the least spoilt grasp, so that one side is not cleared after another.

    That is where the block lies, or at its seat.
    """
    if cause == Cause.NO_PLACE and to.seat is not None:
        box = Box(to.seat.pose, scene.edges(to.block))
    elif cause == Cause.NO_GRASP and to.block in scene.slabs:
        box = scene.box(to.block)
    else:
        return []
    others = {name: scene.box(name) for name in scene.below if name != to.block}
    ways = planner.hand.blockers(box, others | dict(scene.obstacles))
    return sorted(min((way for way in ways if way <= others.keys()), key=len, default=()))

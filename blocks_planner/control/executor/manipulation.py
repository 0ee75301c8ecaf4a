"""Picks, places and moves out of the way, from the poses that are perceived."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from blocks_planner.control.blind_spots import unseen_obstacles
from blocks_planner.control.executor import obstructions
from blocks_planner.control.executor.approach import REROUTES, Approach
from blocks_planner.control.executor.calibrating import Calibrator
from blocks_planner.control.executor.failure import Failure
from blocks_planner.control.executor.fingers import Fingers
from blocks_planner.control.executor.guarded_move import GuardedMove, Narrowing
from blocks_planner.control.executor.hand import Hand
from blocks_planner.control.executor.learning import CellLearner
from blocks_planner.control.executor.pushing import SHORT, Pusher, is_short
from blocks_planner.control.executor.trajectory_follower import TrajectoryFollower
from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import Release, SkillCall
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion.destinations import Destination
from blocks_planner.motion.grasps import Hold
from blocks_planner.motion.paths import TIGHT, Leg
from blocks_planner.motion.pick_place import Blocked
from blocks_planner.motion.wary import SIDES, WaryPlanner
from blocks_planner.perception.cube import SYMMETRIES, Array, pose_of
from blocks_planner.perception.pose import Box, Pose, Vector
from blocks_planner.perception.scene import Scene, offset, riders

ROUGHLY = 3.0
"""How many times further off line and off square a block may be, if it can only be pushed."""


class Manipulation:
    """``report`` takes the fields of the outcome that have changed."""

    def __init__(
        self, follower: TrajectoryFollower, fingers: Fingers, report: Callable[..., None]
    ) -> None:
        self._follower, self.world, self._report = follower, follower.belief, report
        self._fingers, self.hand = fingers, Hand(self.world, fingers)
        self._planner = WaryPlanner(self.world.workspace)
        self._approach = Approach(follower, self.hand, CellLearner(self.world), self._travel)
        self.pusher = Pusher(
            follower, fingers, self._approach, self.settled, lambda: self.planner, report
        )
        self._unseen: list[tuple[str, Box]] = []
        self._picked: Destination | None = None
        self._opening: float | None = None
        """The width that the fingers closed from, until the arm moves again."""
        self._riders: set[str] = set()
        """Blocks that were put on the held one too late to be seen, and now travel with it."""

    @property
    def planner(self) -> WaryPlanner:
        """For the present block sizes and table."""
        if self._planner.workspace is not self.world.workspace:
            self._planner = WaryPlanner(self.world.workspace)
        self._planner.world.sizes = self.world.tracker.sizes
        return self._planner

    @property
    def blind(self) -> bool:
        """Whether the camera's error has yet to be measured."""
        return self._approach.learner.blind

    def is_free(self, path: Array) -> bool:
        """Whether the arm could pass through these configurations, among the blocks as they are."""
        hand, collider = self.hand, self.planner.world
        collider.update(self.world.scene(hand.block).poses)
        return not collider.hit(path, self.world.width, TIGHT, hand.hold if hand.block else None)

    def learn(self, patient: bool) -> Procedure[None]:
        """Correct what is perceived by all that has been measured. It may replace ``planner``."""
        learner = self._approach.learner
        yield from learner.learn(self.hand.block, patient)
        if self.hand.block is not None and (offset := learner.offset_in_hand()) is not None:
            self.hand.correct(offset)

    def calibrate(self) -> Procedure[None]:
        """With the block in the hand, on a table that is otherwise empty."""
        calibrator = Calibrator(self._follower, self.hand, self.planner, self._report)
        self._approach.learner = yield from calibrator.run()

    def make_way(self, call: SkillCall) -> Procedure[None]:
        """Carry out a ``park`` or a ``look``."""
        world, scene = self.world, (yield from self.settled())
        yield from self.hand.loosen()
        if call.do == "park":
            legs = self.planner.park(scene, world.q, self._fingers.width)
        else:
            legs = self.planner.withdraw(scene, world.q, self._fingers.width, call.viewpoint)
        yield from self._travel(legs, None)

    def go_home(self) -> Procedure[None]:
        """By a checked path, with whatever is in the hand."""
        world = self.world
        for _ in range(REROUTES):
            scene = yield from self.settled()
            hold = self.hand.hold if self.hand.block else None
            if (
                yield from self._travel(
                    self.planner.home(scene, world.q, self._fingers.width, hold), None
                )
            ):
                return
        raise Failure(Cause.SCENE_CHANGED, "the blocks kept moving")

    def open(self, force: bool) -> Procedure[None]:
        """Open the fingers as far as there is room. A block that would fall takes ``force``."""
        world, block = self.world, self.hand.block
        scene = yield from self.settled()
        if block is not None:
            pose = self._held_pose(self.hand.hold, scene.edges(block))
            if not (force or scene.would_rest(block, pose)):
                raise Failure(Cause.HAND_FULL, f"{block} would fall; hold it, and use open --force")
            world.tracker.expect(block, pose)
        self.planner.world.update({n: pose for n, pose in scene.poses.items() if n != block})
        width = self.planner.widest_opening(world.q, world.width)
        if block is not None:
            yield from self.hand.release(width)
        yield from self._fingers.set_width(max(width, self._fingers.width) if block else width)

    def move(self, to: Destination) -> Procedure[None]:
        """Put a block down at its destination, after picking it up unless it is in the hand."""
        world = self.world
        if to.seat is not None and self.hand.block is None:
            if is_short((yield from self.settled(to.block)), to.block, to.seat.pose):
                with suppress(Blocked):
                    return (yield from self.pusher.home(to.block, to.seat.pose))
        try:
            yield from self.pick(to)
        except Failure as failure:
            # The last of a layer may fall where nothing can be grasped or cleared any more.
            if failure.cause == Cause.NO_GRASP and failure.remedy is None and to.seat is not None:
                if is_short(world.scene(), to.block, to.seat.pose, ROUGHLY):
                    with suppress(Blocked):
                        return (yield from self.pusher.home(to.block, to.seat.pose))
            raise
        if self._picked is not None and self._picked.block == to.block:
            to = to._replace(origin=self._picked.origin)
        self._report(phase="carry", holding=to.block)
        if self.blind:
            yield from self._show(to.block)
        for _ in range(REROUTES):
            scene = yield from self.settled(to.target)
            _require_seat(scene, to)
            self._approach.allow_for_errors(self.planner, to, held=True)
            try:
                legs, width = self.planner.place(scene, world.q, self.hand.hold, to)
            except Blocked as blocked:
                if self._opening is not None and scene.below.keys() & blocked.obstacles:
                    # It is still where it lay, and the hand is needed for what hems it in.
                    self._report(phase="release")
                    yield from self.hand.release(self._opening)
                    self._report(phase="", holding=None)
                    scene = yield from self.settled(to.block)
                    blocked.cause = "no_path"
                raise self._explained(scene, to, blocked) from None
            hold = self.hand.hold
            if (yield from self._approach.to_seat(self.planner, scene, legs, to)):
                tool = world.chain.tool(world.q)[0]
                pose = self._held_pose(hold, world.tracker.edges(to.block))
                world.tracker.expect(to.block, pose)
                self._report(phase="release", released=Release(to.block, pose))
                yield from self.hand.release(width)
                self._picked, landed = None, self._approach.met is not None
                self._approach.learner.released(to.block, tool, tool @ hold.frame, landed)
                if to.seat is not None and offset(pose, to.seat.pose) > SHORT:
                    yield from self.pusher.home(to.block, to.seat.pose)
                return
        raise Failure(Cause.SCENE_CHANGED, f"the blocks kept moving while {to.block} was carried")

    def pick(self, to: Destination) -> Procedure[None]:
        """Close the fingers on a block, in a grasp from which it can reach its destination."""
        world = self.world
        if self.hand.block is not None:
            return
        self._report(phase="approach", holding=None)
        for _ in self._approach.attempts():
            scene = yield from self.settled(to.block)
            if to.target is not None:
                _require_clear(scene, to.target, but=to.block)
            _require_seat(scene, to)
            if not scene.below[to.block] and to.block not in scene.askew:
                to = to._replace(origin=scene.poses[to.block])
            if world.settings.strategy.repairs:
                obstructions.check_site(self.planner, scene, to)
            self._approach.allow_for_errors(self.planner, to, held=False)
            try:
                legs, width = self.planner.pick(
                    scene, world.q, self._fingers.width, to, self.hand.misses
                )
            except Blocked as blocked:
                raise self._explained(scene, to, blocked) from None
            if (yield from self._approach.to_block(self.planner, scene, legs, width, to.block)):
                break
        else:
            raise Failure(Cause.SCENE_CHANGED, f"{to.block} kept moving")
        self._report(phase="grasp")
        self._picked, self._opening = to, width
        level = to.block if to.block in scene.slabs else None
        self._approach.learner.grasped(level, world.chain.tool(world.q)[0])
        (x, y, z), turn = scene.poses[to.block]
        z += self._approach.excess(scene, [to.block])
        yield from self.hand.grasp(to.block, Pose((x, y, z), turn))

    def lift(self, to: Destination) -> Procedure[None]:
        """Pick a block, and raise it far enough to show that it is held."""
        yield from self.pick(to)
        self._report(phase="carry", holding=to.block)
        scene = yield from self.settled()
        legs = self.planner.lift(scene, self.world.q, self.hand.hold)
        if not (yield from self._travel(legs, None)):
            raise Failure(Cause.SCENE_CHANGED, f"the blocks moved while {to.block} was lifted")

    def reach(self, tool: Array) -> Procedure[None]:
        """Take the tool to this frame, with whatever it holds."""
        world, hand = self.world, self.hand
        self._report(phase="carry" if hand.block else "", holding=hand.block)
        for _ in range(REROUTES):
            scene = yield from self.settled()
            hold = hand.hold if hand.block else None
            legs = self.planner.reach(scene, world.q, self._fingers.width, hold, tool)
            if (yield from self._travel(legs, None)):
                return
        raise Failure(Cause.SCENE_CHANGED, "the blocks kept moving")

    def settled(self, block: str | None = None) -> Procedure[Scene]:
        """The scene once nothing but the held block moves. ``block`` must be clear in it."""
        if not (yield from self.hand.calm()):
            raise Failure(Cause.SCENE_CHANGED, "the blocks did not come to rest")
        yield from self.learn(patient=True)
        scene, self._riders = self.world.scene(self.hand.block), set()
        if self.hand.block is not None:
            hold = self.hand.hold
            seat = Box(pose_of(self.world.chain.tool(self.world.q)[0] @ hold.frame), hold.edges)
            self._riders = riders({name: scene.box(name) for name in scene.poses}, seat)
            scene = scene._replace(
                poses={n: pose for n, pose in scene.poses.items() if n not in self._riders},
                below={n: lowers for n, lowers in scene.below.items() if n not in self._riders},
            )
        self._unseen = unseen_obstacles(scene, self.world.sought)
        self.planner.world.place_obstacles([*scene.obstacles.items(), *self._unseen])
        if block is not None:
            _require_clear(scene, block)
        return scene

    def _show(self, block: str) -> Procedure[None]:
        """Measure the camera's error on the held block, if the camera can see that."""
        learner = self._approach.learner
        sides = SIDES if self.world.q[0] < self.world.chain.home[0] else SIDES[::-1]
        for side in sides if learner.closing_axis is not None else ():
            scene = yield from self.settled()
            self.planner.doubt = learner.doubt()
            with suppress(Blocked):
                legs = self.planner.show(scene, self.world.q, self.hand.hold, side)
                if not (
                    (yield from self._travel(legs, None))
                    and (yield from learner.look_at_held(block))
                ):
                    return

    def _held_pose(self, hold: Hold, edges: Vector) -> Pose:
        """Where the held block is, with its axes named as its ``edges`` have them."""
        frame = self.world.chain.tool(self.world.q)[0] @ hold.frame
        errors = np.abs(np.abs(SYMMETRIES) @ edges - hold.edges).sum(axis=1)
        frame[:3, :3] = frame[:3, :3] @ SYMMETRIES[np.argmin(errors)]
        return pose_of(frame)

    def _explained(self, scene: Scene, to: Destination, blocked: Blocked) -> Failure:
        world = self.world
        return obstructions.explain(self.planner, scene, world.q, self._fingers.width, to, blocked)

    def _travel(
        self,
        legs: list[Leg],
        width: float | None,
        aim: str | None = None,
        narrowing: Narrowing | None = None,
    ) -> Procedure[bool]:
        hand, self._opening = self.hand, None
        hold, carried = (hand.hold, {hand.block, *self._riders}) if hand.block else (None, set())
        move = GuardedMove(
            self._follower, self._fingers, self.planner.world, self._unseen, aim, carried, hold
        )
        return move.make(legs, width, narrowing)


def _require_seat(scene: Scene, to: Destination) -> None:
    if to.seat is not None and not scene.would_bear(to.block, to.seat):
        raise Failure(Cause.SCENE_CHANGED, f"what was to bear {to.block} has moved")


def _require_clear(scene: Scene, block: str, but: str | None = None) -> None:
    if block not in scene.below or set(scene.above(block)) - {but}:
        raise Failure(Cause.SCENE_CHANGED, f"{block} is covered or out of sight")

"""Calibrates with the block in the hand: sets it down at several sites, looks, and fits.

The camera may be far off, so every motion is planned in the arm's own frame, from where the
fingers have put the block. The loop's calibration changes only at the very end.

A camera that sees the block in the hand is measured in free air, and then shows where the table is.
Only where the hand hides the block does the arm have to feel for the table.
"""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from blocks_planner.control.executor.approach import Approach, Descent
from blocks_planner.control.executor.descent import Zone
from blocks_planner.control.executor.failure import Failure
from blocks_planner.control.executor.guarded_move import GuardedMove
from blocks_planner.control.executor.hand import UNKNOWN, Hand
from blocks_planner.control.executor.learning import SIGMAS, CellLearner
from blocks_planner.control.executor.trajectory_follower import TrajectoryFollower
from blocks_planner.control.machine import Procedure
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion import routes
from blocks_planner.motion.destinations import Destination
from blocks_planner.motion.paths import Leg
from blocks_planner.motion.pick_place import Blocked
from blocks_planner.motion.wary import SIDES, Doubt, WaryPlanner
from blocks_planner.perception.cell_fit import Spread, table_through
from blocks_planner.perception.cube import Array, about_z, moved, pose_of, tilt_and_yaw
from blocks_planner.perception.pose import Pose, Seat
from blocks_planner.perception.scene import Scene, ground

UNKNOWN_CELL = Spread(0.3, 0.5, 0.05, 0.1)
SITES, FEWEST_SEEN = 5, 3
WIDEST_TURN = 1.2
"""Radians from the region's middle within which the sites lie."""
SEARCH = 0.02
"""Metres above and below its expected height at which the table is felt for."""
STEEPEST, UNEVEN = math.radians(1.2), 0.003
"""From one site to the next, the table may slope by this, and differ by these metres more."""
IN_HAND = 0.01
"""Metres by which an operator may miss the middle of the fingers."""
GLANCE, GLIMPSE = 1.5, 0.4
"""Seconds for which the camera is given a clear view, and a view of the block in the hand."""
SEES_REGION = "does the camera see the profile's 'region'?"
MOST_RESIDUAL = 0.002
"""Metres. More is not a camera that is merely misplaced."""


class Calibrator:
    """One run. ``report`` takes the fields of the outcome that have changed."""

    def __init__(
        self,
        follower: TrajectoryFollower,
        hand: Hand,
        planner: WaryPlanner,
        report: Callable[..., None],
    ) -> None:
        self._follower, self._belief, self._hand = follower, follower.belief, hand
        self._planner, self._report = planner, report
        self._learner = CellLearner(self._belief, UNKNOWN_CELL)
        self._approach = Approach(follower, hand, self._learner, self._travel)
        self._by_sight = False
        """Whether the camera has been measured on the block in the hand."""
        self._block: Pose | None = None
        """Where it is on the table, as the fingers have it."""
        self._name: str | None = None
        self._height = 0.0
        """By how many metres that is above its nominal height."""
        self._table: float | None = None
        """The height of the table, where it was last felt or seen."""
        self._depth, self._play = 0.0, IN_HAND
        """How many metres too low the block lies in the hand, and by how many that is unsure."""

    def run(self) -> Procedure[CellLearner]:
        """Raises ``Failure`` unless the belief has taken a good fit. That learner goes on."""
        belief, planner = self._belief, self._planner
        # The camera cannot be asked yet: it may see the block anywhere.
        if not (belief.gripping() and (self._hand.block or self._hand.fingers.pressing)):
            raise Failure(Cause.MISSED, "the fingers hold no block")
        self._identify(belief.now - GLANCE)
        self._hand.rename(UNKNOWN)
        planner.doubt, planner.opens_wide, belief.depth = Doubt(IN_HAND), True, 2 * SEARCH
        planner.world.place_obstacles(belief.obstacles.items())
        sites, seen = self._sites(), 0
        try:
            self._by_sight = yield from self._show()
            for number, site in enumerate(sites):
                if number and not self._by_sight:
                    yield from self._feel_table(site)
                if number:
                    yield from self._pick()
                yield from self._set_down(site)
                seen += yield from self._look()
        finally:
            belief.depth = 0.0
        if seen < FEWEST_SEEN:
            reason = (
                f"the block was seen at {seen} of {len(sites)} sites, and it takes {FEWEST_SEEN}"
            )
            raise Failure(Cause.BAD_PERCEPTION, f"{reason}; {SEES_REGION}")
        errors = [self._learner.fit.error(each) for each in self._learner.measurements]
        if (residual := math.sqrt(np.mean(np.square(errors)))) > MOST_RESIDUAL:
            reason = f"no camera pose fits to better than {residual * 1e3:.1f} mm"
            advice = "check the profile's 'tool', the blocks' size, and the camera's intrinsics"
            raise Failure(Cause.BAD_PERCEPTION, f"{reason}; {advice}")
        self._learner.conclude(residual)
        return self._learner

    def _sites(self) -> list[Array]:
        """Spots that are far apart, in their order round the base."""
        space = self._planner.workspace
        spots = space.vacant({})
        if len(spots) < FEWEST_SEEN:
            raise Failure(
                Cause.NO_PLACE, f"the profile's 'region' has no room for {FEWEST_SEEN} sites"
            )
        middle = space.polar(spots[0])[1]
        turns = np.remainder(space.polar(spots)[1] - middle + math.pi, math.tau) - math.pi
        ahead = int(np.argmax(space.polar(spots)[0] * np.cos(turns)))
        chosen, near = [ahead], np.abs(turns) <= WIDEST_TURN
        while len(chosen) < min(SITES, near.sum()):
            gaps = np.linalg.norm(spots[:, None] - spots[chosen], axis=2).min(axis=1)
            chosen.append(int(np.argmax(gaps * near)))
        return [spots[index] for index in sorted(chosen, key=turns.__getitem__)]

    def _show(self) -> Procedure[bool]:
        """Hold the block up, turned and tilted both ways. True if that has measured the camera."""
        belief, hand, learner = self._belief, self._hand, self._learner
        self._report(phase="carry", holding=hand.block)
        yield from self._look_at_held()
        for side in SIDES:
            with suppress(Blocked):
                yield from self._travel(
                    self._planner.show(self._scene(), belief.q, hand.hold, side)
                )
                if not (yield from self._look_at_held()):
                    break
        if (offset := learner.offset_in_hand()) is None:
            return False
        seen = belief.reported(belief.tracker.tracks[self._name or ""].pose.position)
        if measured := max(learner.fit.sigmas(seen)) < UNEVEN:
            hand.correct(offset)
        else:
            learner.forget_block()
        return measured

    def _look_at_held(self) -> Procedure[bool]:
        since = self._belief.now
        while self._belief.tracker.stamp < since + GLIMPSE:
            yield
        name = self._identify(since)
        return name is not None and (yield from self._learner.look_at_held(name))

    def _set_down(self, site: Array) -> Procedure[None]:
        belief, hand, planner, learner = self._belief, self._hand, self._planner, self._learner
        self._report(phase="carry", holding=hand.block)
        to = Destination(UNKNOWN, None, {}, seat=Seat(self._upright_at(site)))
        last, self._block, planner.twist_from = self._block, None, learner.closing_axis
        legs, width = planner.place(self._scene(), belief.q, hand.hold, to)
        shown = False
        if self._by_sight:
            end = self._highest_table(site, last) + self._follower.height_error
            yield from self._approach.descend(
                planner, Descent(legs, hand.hold.width, None, (), end)
            )
            shown = yield from self._look_at_held()
        else:
            expected = (self._table or 0.0) + self._depth - belief.arm.release_height
            play = SEARCH + IN_HAND if self._table is None else self._play
            yield from self._feel(legs, hand.hold.width, expected, play)
        tool = belief.chain.tool(belief.q)[0]
        self._block = pose_of(held := tool @ hand.hold.frame)
        self._height = self._block.position[2] - belief.size / 2
        if self._table is not None and not self._by_sight:
            self._depth, self._play = self._height - self._table, UNEVEN
        self._report(phase="release")
        yield from hand.release(width)
        yield from hand.fingers.set_width(width)
        learner.released(self._name or UNKNOWN, tool, held, landed=False)
        if shown:
            learner.forget_block()  # It has been measured already, and may shift as it falls.
        self._report(phase="", holding=None)

    def _highest_table(self, site: Array, last: Pose | None) -> float:
        """The most that the table's height at ``site`` can be. The block was ``last`` put there."""
        if self._table is None or last is None:
            return SEARCH
        fit, ground = self._learner.fit, table_through((*site, self._belief.level), 0.0)
        by_slope = self._table + UNEVEN + STEEPEST * math.dist(site, last.position[:2])
        return min(by_slope, fit.error(ground) + SIGMAS * fit.sigma(ground))

    def _look(self) -> Procedure[bool]:
        belief, learner, block = self._belief, self._learner, self._block
        assert block is not None
        yield from self._travel(self._planner.withdraw(self._scene(), belief.q, belief.width))
        since = belief.now
        while belief.tracker.stamp < since + GLANCE:
            yield
        name = self._identify(since)
        if name is not None:
            yield from learner.await_release(patient=True)
        seen = name is not None and learner.lies_on_table(name)
        if self._by_sight and not seen:
            reason = "the block was seen in the hand, but not on the table"
            raise Failure(Cause.BAD_PERCEPTION, f"{reason}; {SEES_REGION}")
        if self._by_sight:
            reported = belief.uncorrected(belief.tracker.tracks[name or ""].pose)
            (x, y, z), turn = moved(learner.fit.calibration(0.0, None).camera, reported)
            self._block = Pose((x, y, z - belief.level), about_z(tilt_and_yaw(turn)[1]))
            self._table = self._height = z - belief.level - belief.size / 2
            if abs(self._table) > 2 * SEARCH:
                reason = f"the table is {self._table * 1e3:.0f} mm off the profile's"
                raise Failure(Cause.BAD_PERCEPTION, f"{reason}; check its 'base' and 'tool'")
        return seen

    def _feel_table(self, site: Array) -> Procedure[None]:
        """With the fingertips, since a block lies at an unknown depth in the hand, and slips."""
        belief, planner = self._belief, self._planner
        grasp = next(planner.grasps({"": self._upright_at(site)}, "", belief.q, []), None)
        if grasp is None:
            raise Blocked("no_path")
        planner.world.update(self._scene().poses)
        route = routes.route(planner.world, belief.q, grasp.q, (belief.width, grasp.width), None)
        if not route.legs:
            raise Blocked("no_path", [route.obstacle])
        assert self._block is not None
        tips = planner.lowest_point(grasp.q, grasp.width)[2]
        play = self._play + STEEPEST * math.dist(site, self._block.position[:2])
        yield from self._feel(route.legs, grasp.width, self._height - self._depth - tips, play)
        point = planner.lowest_point(belief.q, grasp.width)
        self._learner.touched(point, self._follower.height_error)
        if self._table is None:
            self._depth, self._play = self._height - point[2], play - IN_HAND + UNEVEN
        self._table = point[2]
        yield from self._approach.back_off(planner)

    def _pick(self) -> Procedure[None]:
        belief, planner, block = self._belief, self._planner, self._block
        assert block is not None
        self._report(phase="approach")
        legs, width = planner.pick(
            self._scene(), belief.q, belief.width, Destination(UNKNOWN, None, {})
        )
        yield from self._approach.descend(
            planner, Descent(legs, width, None, [UNKNOWN], self._height)
        )
        if self._name is not None:
            self._learner.grasped(self._name, belief.chain.tool(belief.q)[0])
        self._report(phase="grasp")
        yield from self._hand.grasp(UNKNOWN, block)

    def _feel(self, legs: list[Leg], width: float, height: float, play: float) -> Procedure[None]:
        """Come down until the table is met, within ``play`` of ``height`` above the goal."""
        # Once a contact has been felt, the arm may be trusted to search a little deeper.
        lowest = height - play - (0.0 if self._table is None else IN_HAND)
        zone = Zone(height + play, lowest, hard=-math.inf if self._hand.block else math.inf)
        yield from self._approach.descend(
            self._planner, Descent(legs, width, None, (), lowest, zone)
        )
        if self._approach.met is None:
            yield from self._approach.back_off(self._planner)
            reason = f"no table was felt within {play * 1e3:.0f} mm of where it should be"
            raise Failure(Cause.CONTACT, f"{reason}; check the profile's 'base' and 'tool'")

    def _identify(self, since: float) -> str | None:
        """The one block in view. Any other would be where the arm cannot know."""
        tracker = self._belief.tracker
        names = sorted(tracker.tracks.keys() - tracker.unseen(since))
        if len({*names, *filter(None, [self._name])}) > 1:
            seen = ", ".join(sorted({*names, *filter(None, [self._name])}))
            raise Failure(
                Cause.BAD_PERCEPTION, f"{seen} are in view; leave only the block in the hand"
            )
        self._name = names[0] if names else self._name
        return names[0] if names else None

    def _upright_at(self, site: Array) -> Pose:
        angle = float(self._planner.workspace.polar(site)[1])
        return Pose((site[0], site[1], self._belief.size / 2), about_z(angle))

    def _scene(self) -> Scene:
        poses = {}
        if self._block is not None:
            (x, y, _), turn = self._block
            poses[UNKNOWN] = Pose((x, y, self._belief.size / 2), turn)
        return ground(poses, self._belief.size)._replace(obstacles=self._belief.obstacles)

    def _travel(self, legs: list[Leg], width: float | None = None, *_: object) -> Procedure[bool]:
        hold = self._hand.hold if self._hand.block else None
        unwatched = self._belief.tracker.tracks
        move = GuardedMove(
            self._follower, self._hand.fingers, self._planner.world, [], None, unwatched, hold
        )
        if width is not None:
            yield from self._hand.fingers.set_width(width)
        if not (yield from move.make(legs, None)):
            raise Failure(Cause.SCENE_CHANGED, "something came into the arm's way")
        return True

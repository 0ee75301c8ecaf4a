"""Takes the hand down to a block or a seat, with as much caution as the uncertainty asks for.

Contact is avoided where it can be: the fingers open wider, grasp higher and let go higher. The hand
creeps only where that is not enough.
"""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from blocks_planner.control.executor.descent import Creep, Zone, can_feel, zone_beside
from blocks_planner.control.executor.failure import Failure
from blocks_planner.control.executor.groping import Groping
from blocks_planner.control.executor.guard import IsFree, lowest
from blocks_planner.control.executor.guarded_move import Narrowing
from blocks_planner.control.executor.hand import Hand
from blocks_planner.control.executor.learning import CellLearner
from blocks_planner.control.executor.trajectory_follower import PRECISE, TrajectoryFollower
from blocks_planner.control.machine import Procedure
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion import routes
from blocks_planner.motion.collision import TABLE
from blocks_planner.motion.destinations import Destination
from blocks_planner.motion.grasps import Hold, hold_of, openings
from blocks_planner.motion.paths import TIGHT, WIDE, Leg, direct
from blocks_planner.motion.pick_place import HARMLESS_FALL
from blocks_planner.motion.shaft import SAME_LEVEL, Shaft
from blocks_planner.motion.wary import WaryPlanner
from blocks_planner.perception.cube import Array, half_height
from blocks_planner.perception.scene import Scene

REROUTES, MOST_GUESSES = 5, 8
"""How often one motion is planned again, after a change of the scene or a look; and how many
places are tried for a block that the fingers have landed on."""
BACK_OFF = 0.015
"""Metres that the hand rises after it has met something."""
LEAST_GRIP = 0.008
"""Metres by which the fingertips must reach below a block's top, however far off that is."""
MOST_SPARE = 0.008
"""Nothing yields if the fingertips meet the table, so they allow for twice the doubt, up to these
metres."""
CLEAR = 0.01
"""Metres by which the fingertips stop above a block that may have slipped onto its seat,
and may be tumbling there."""
SEATED = 0.003
"""Metres beyond the doubt within which what is met is the surface that was expected."""
ADVICE = (
    "the cause is unknown: look for something in the way, then check the profile's 'tool', "
    "and run blocks-planner calibrate"
)

Travel = Callable[[list[Leg], float | None, str | None, Narrowing | None], Procedure[bool]]
"""Follows legs towards a block, while the fingers go to a width. False if it had to brake."""


class Descent(NamedTuple):
    """How to end a route: at the level ``end`` of its shaft, creeping across any ``zone``.

    The hand, with its fingers ``width`` apart, is bound for the block ``aim``. It is meant to come
    close to the blocks that are ``near``. Below the level ``entry``, the fingertips are lower than
    the top of the block that they hold or take, and may narrow to ``snug``.
    """

    legs: list[Leg]
    width: float
    aim: str | None
    near: Collection[str]
    end: float
    zone: Zone | None = None
    entry: float = -np.inf
    snug: float | None = None


class Approach:
    """``met`` is the level at which the last descent was stopped, or None if it was not."""

    def __init__(
        self, follower: TrajectoryFollower, hand: Hand, learner: CellLearner, travel: Travel
    ) -> None:
        self._follower, self._belief, self._hand = follower, follower.belief, hand
        self.learner, self._travel = learner, travel
        self.met: float | None = None
        self._crept: Array | None = None
        """How far a creep had come, if it was cut short."""
        self._groping: Groping | None = None

    def attempts(self) -> Iterator[None]:
        """One for each time that a block may be approached. A guess at where it is costs none."""
        for _ in range(REROUTES):
            yield
            while self.met is not None and self._groping is not None:
                self.met = None
                yield

    def allow_for_errors(self, planner: WaryPlanner, to: Destination, held: bool) -> None:
        """Tell ``planner`` how far off the blocks may be, and whether to turn a ``held`` one."""
        learner, free = self.learner, not (to.target or to.seat)
        points = [to.seat.pose.position] if held and to.seat else []
        planner.doubt = learner.doubt([to.target if held else to.block], points)
        planner.opens_wide = not learner.confirmed
        planner.twist_from = learner.closing_axis if held and free and learner.blind else None

    def excess(self, scene: Scene, blocks: Collection[str]) -> float:
        """By how many metres ``blocks`` are seen higher than their level in ``scene``."""
        tracks = self._belief.tracker.tracks
        known = scene.poses.keys() & tracks.keys() & set(blocks)
        heights = (tracks[n].pose.position[2] - scene.poses[n].position[2] for n in known)
        return max(heights, default=0.0)

    def to_block(
        self, planner: WaryPlanner, scene: Scene, legs: list[Leg], width: float, block: str
    ) -> Procedure[bool]:
        """Bring the fingers to ``block``. False if the way has to be planned again."""
        belief, box, high = self._belief, scene.box(block), self.excess(scene, [block])
        doubt, goal = planner.doubt, legs[-1].path[-1]
        unsure = doubt.height + self._follower.height_error
        tips = float(planner.lowest_point(goal, width)[2])
        across = hold_of(belief.arm, planner.chain.tool(goal)[0], *box).width
        reach, spare = box.pose.position[2] + half_height(box) - tips, (width - across) / 2
        # The fingertips must keep off what the block stands on, and still get a grip. Where the
        # doubt allows only one, both are risked alike until a miss shows which went wrong.
        off_floor = max(unsure, min(2 * unsure, MOST_SPARE))
        lacking = off_floor + TIGHT - (tips - box.pose.position[2] + half_height(box))
        gripping = min(reach - unsure - LEAST_GRIP, lacking)
        upwards = (1 + float(np.sign(self._hand.missed_by))) / 2
        rise = max(min(gripping + upwards * (lacking - gripping), reach - LEAST_GRIP), 0.0)
        floor = high + lacking - TIGHT
        zone = Zone(floor, high + rise, hard=floor) if floor > high + rise else None
        astride = spare > 0  # Otherwise the fingers come down beside it, to push.
        if astride and doubt.sideways > spare and not belief.arm.gripper.fixed_jaw:
            zone = Zone(high + reach + unsure, high + reach - unsure).joined(zone)
        snug = openings(belief.arm.gripper, across)[-1] + 2 * doubt.sideways
        descent = Descent(legs, width, block, [block] if astride else [], high + rise, zone)
        descent = descent._replace(entry=high + reach - unsure, snug=snug if snug < width else None)
        if not (yield from self.descend(planner, descent)):
            return False
        if self.met is None:
            self._groping = None
            return True
        level, felt = self.met - high, planner.lowest_point(belief.q, width)
        yield from self.back_off(planner)
        if level < min(lacking + SEATED, reach / 2) and scene.on_table(block):
            self.learner.touched(felt, self._follower.height_error)
        elif not self.learner.blind:
            self.learner.distrust()
        elif (groping := self._groping or Groping(doubt.sideways)).tries < MOST_GUESSES:
            self._groping, tool = groping, planner.chain.tool(goal)[0]
            self.learner.guess((yield from groping.step(planner.world, tool, width, block)))
        else:
            self._groping = None
            self.learner.guess(-groping.guess)
            where = f"{level * 1e3:.0f} mm above {block}'s grasp"
            raise Failure(Cause.CONTACT, f"the fingers kept meeting something, {where}; {ADVICE}")
        return False

    def to_seat(
        self, planner: WaryPlanner, scene: Scene, legs: list[Leg], to: Destination
    ) -> Procedure[bool]:
        """Bring the held block to its seat. False if the way has to be planned again."""
        belief, learner = self._belief, self.learner
        supports = to.seat.supports if to.seat else tuple(filter(None, [to.target]))
        point, high = planner.chain.tool(legs[-1].path[-1])[0, :3, 3], self.excess(scene, supports)
        if not supports and belief.calibration is not None:
            high = belief.calibration.table_at(*point[:2]) - belief.level
        unsure = learner.landing_doubt(point, not supports)
        descent = self._set_down(planner, legs, supports, high)
        if unsure > HARMLESS_FALL and learner.would_show(to.block, point):
            above = descent._replace(end=descent.entry + unsure + CLEAR)
            if (yield from self.descend(planner, above)):
                yield from learner.look_at_held(to.block)
            return False
        # The planner has already left the profile's release height below the block.
        seat, margin = high - belief.arm.release_height, unsure + self._follower.height_error
        descent = descent._replace(end=max(high, seat + margin))
        if unsure > HARMLESS_FALL and not learner.has_seen_held and can_feel(self._follower):
            end = max(seat - margin, lowest(belief) + TIGHT - float(point[2]))
            zone = Zone(seat + margin, end, trusted=seat + margin + SEATED)
            descent = descent._replace(end=end, zone=zone)
        if not (yield from self.descend(planner, descent)):
            return False
        if self.met is not None and self.met > seat + margin + SEATED:
            reason = f"{to.block} met something {(self.met - seat) * 1e3:.0f} mm above its seat"
            yield from self.back_off(planner)
            learner.distrust()
            raise Failure(Cause.CONTACT, f"{reason}; {ADVICE}")
        return True

    def _set_down(
        self, planner: WaryPlanner, legs: list[Leg], supports: Collection[str], end: float
    ) -> Descent:
        """The descent that brings the held block onto ``supports``, which are at that level."""
        goal, hold = legs[-1].path[-1], self._hand.hold
        top = (planner.chain.tool(goal)[0] @ hold.frame)[2, 3] + hold.edges[2] / 2
        entry = end + float(top - planner.lowest_point(goal, hold.width)[2])
        return Descent(legs, hold.width, next(iter(supports), None), supports, end, entry=entry)

    def descend(self, planner: WaryPlanner, descent: Descent) -> Procedure[bool]:
        """Follow a route to its end or to a contact. False if the scene changed on the way.

        A block that slips falls to its seat, where the hand could not stop in time. So the hand
        stops above it, and goes on only if the fingers still hold the block.
        """
        belief, follower, hand = self._belief, self._follower, self._hand
        legs, width, aim, near, end, zone, entry, snug = descent
        hold, soft = hand.hold if hand.block else None, follower.stray > PRECISE
        self.met, shaft = None, Shaft(planner.chain, legs[-1], near if hold else ())
        if end < 0 and shaft.leg(legs[-1].path[-1], end).hit(planner.world, (width, width), hold):
            end = 0.0  # The route was planned only so far, and a neighbour leaves no more room.
        if beside := zone_beside(planner.world, shaft, (width, hold), near, planner.doubt):
            zone = zone.joined(beside) if zone else beside
        crept = self._crept if self._crept is not None and shaft.passes(self._crept) else None
        if zone and crept is not None:
            zone = zone._replace(high=min(zone.high, shaft.level(crept)))
        creep = (
            Creep(follower, shaft, zone, end) if zone and zone.high > max(end, zone.low) else None
        )
        above = min(entry + CLEAR, max(shaft.height, entry + TIGHT)) if hold or soft else end
        pause = max(end, above, creep.start if creep else end)
        narrowing = Narrowing(shaft.floor + entry, snug) if snug and pause == end else None
        way = self._way_to(planner, descent, hold, pause)
        if not (yield from self._travel(way, None if hold else width, aim, narrowing)):
            return False
        if soft:
            yield from follower.rest()
        if hold is not None:
            yield from hand.require_grip()
        elif narrowing is None:
            yield from hand.fingers.set_width(width)
        level = shaft.level(way[-1].path[-1] if way else belief.q)
        if creep is not None:
            if level > creep.start + TIGHT:
                if not (
                    yield from self._travel([shaft.leg(belief.q, creep.start)], None, aim, None)
                ):
                    return False
            try:
                met = yield from creep.run(self._is_free(planner, near))
            finally:
                self._crept = (
                    creep.lowest if crept is None else min(creep.lowest, crept, key=shaft.level)
                )
            self._crept = None
            if met:
                self.met = shaft.level(belief.q)
                return True
            level = shaft.level(belief.q)
        if level < end + (TIGHT if creep else SAME_LEVEL):
            return True
        return (yield from self._travel([shaft.leg(belief.q, end)], None, aim, None))

    def back_off(self, planner: WaryPlanner) -> Procedure[None]:
        """Rise from what has been met."""
        leg = routes.rise(planner.world, self._belief.q, self._belief.width, BACK_OFF)
        yield from self._follower.run(
            self._follower.timed(leg.path), self._is_free(planner, leg.ignore)
        )

    def _way_to(
        self, planner: WaryPlanner, descent: Descent, hold: Hold | None, level: float
    ) -> list[Leg]:
        """The route as far as that level of its shaft, and with room for the doubt."""
        (legs, width, _, near, *_), q = descent, self._belief.q
        shaft = Shaft(planner.chain, legs[-1])
        here = shaft.level(q)
        points = planner.chain.tool([q, shaft.at(here)[0]])[:, :3, 3]
        if 0 < here < level + BACK_OFF and np.linalg.norm(points[0] - points[1]) < WIDE:
            # It is all but there, as after a look at its block.
            across = direct(q, shaft.at(max(level, 0.0))[0], TIGHT)
            if hold and not across.hit(planner.world, (width, width), hold):
                return [across]
        if (lacking := max(level - shaft.height, 0.0)) > TIGHT or planner.growth:
            widths = width if hold else self._hand.fingers.width, width
            legs = planner.steeper(legs, widths, hold, lacking) or legs
        return [*legs[:-1], *Shaft(planner.chain, legs[-1], near if hold else ()).ended_at(level)]

    def _is_free(self, planner: WaryPlanner, touched: Collection[str]) -> IsFree:
        """For a hand that is meant to meet the table or the ``touched`` blocks."""
        hand, ignore = self._hand, {*touched, TABLE}
        hold, width = hand.hold if hand.block else None, self._belief.width
        return lambda path: planner.world.hit(path, width, -TIGHT, hold, ignore) is None

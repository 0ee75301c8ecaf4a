"""Learns the camera's error and the table's plane from the arm's own grasps and placements.

The fingers centre a block along their closing axis, so each sighting of it in the hand, or where it
was let go, measures the camera along that axis. In the other directions the block keeps whatever
offset it has in the hand, so a hand that has turned since the grasp measures those too.
"""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blocks_planner.control.executor.sightings import Sighting, on_the_table, sighting_of
from blocks_planner.control.machine import Procedure
from blocks_planner.control.world_model import WorldModel
from blocks_planner.motion.grasps import edges_as_lying
from blocks_planner.motion.wary import Doubt
from blocks_planner.perception.calibration import Calibration
from blocks_planner.perception.cell_fit import (
    UP,
    CellFit,
    Measurement,
    Spread,
    aligned_with,
    on_table,
    table_through,
)
from blocks_planner.perception.cube import FLAT, Array
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.tracker import IN_VIEW, MEMORY

UNCALIBRATED = Spread(0.008, math.radians(1), 0.008, math.radians(0.5))
"""A camera that was placed by a tape or an ordinary hand-eye calibration."""
FINEST, BASELINE = 0.0003, 0.5
"""No calibration is better than these metres, which it measures across about those."""
SIGMAS, MOST_DOUBT = 2.5, 0.03
"""How many standard deviations of error the arm allows for, up to these metres."""
MEASURED = 0.004
"""Metres of standard deviation below which the camera is known well enough to build with."""
SURPRISING = 4.0
"""Standard deviations. One such measurement is a mishap; two in a row say that the cell changed."""
TRIFLING = 0.0045
"""Metres by which a real detector may misplace one block, however steadily it reports that."""
SLIP, TOUCH = 0.0006, 0.0004
"""Metres by which a block may shift in the fingers, and by which a contact is uncertain."""
SLIDE = 0.1
"""Fingers that close off a block's centre shift it by this share of that distance too."""
FINE_ENOUGH, SIGHTING_SECONDS = 0.0006, 1.5
"""Sightings are averaged down to these metres of noise, if enough come in that time."""
SAME_SITE = 0.05
"""Metres. The table, and a held block, are looked at once in each such square."""
KEPT = 120
"""Measurements. Older ones are dropped, so that a slow drift is followed."""


class Tie(NamedTuple):
    """A ``sighting`` of a block while the tool, at this frame of the profile's world, was at it."""

    sighting: Sighting
    tool: Array
    closing: bool = False
    """Whether the fingers had yet to close on it."""

    def offset(self, axis: int) -> Measurement:
        """That the block is at the tool's point along this axis of the tool."""
        sigma = math.hypot(self.sighting.sigma, SLIP)
        return aligned_with(self.sighting.position, self.tool[:3, 3], self.tool[:3, axis], sigma)


class LetGo(NamedTuple):
    """A block that has yet to be seen where the ``tool`` left it, with its centre at ``height``.

    ``landed`` says that it was felt to be down, and ``grasp`` how it was taken.
    """

    block: str
    time: float
    tool: Array
    height: float
    landed: bool
    grasp: Tie | None


class CellLearner:
    """Its methods take frames of the loop's working frame. Nothing that it learns is stored.

    With a ``spread`` of its own it starts afresh, and no measurement is too surprising.
    """

    def __init__(self, belief: WorldModel, spread: Spread | None = None) -> None:
        self._belief, self._stored, self._credulous = belief, belief.stored, spread is not None
        middle = belief.arm.region.middle(belief.chain.centre)
        self._prior = belief.calibration or Calibration(middle)
        self._grasp: Tie | None = None
        """The latest sighting of the held block: just before the grasp, or in the hand."""
        self._let_go: LetGo | None = None
        self._released: dict[str, float] = {}
        self._shown_at: Array | None = None
        self.has_seen_held = False
        """Whether the last look at a block in the hand has measured it."""
        self._fit: CellFit | None = None
        self._restart(spread or _spread_of(self._prior))

    @property
    def fit(self) -> CellFit:
        """To all that has been measured so far."""
        if self._belief.stored is not self._stored and self._belief.stored is not None:
            self._prior = self._stored = self._belief.stored
            self._restart(_spread_of(self._prior))
        if self._fit is None:
            self._fit = fit = CellFit(self._prior, self._spread, self.measurements)
            places = [*self._sites, self._belief.reported((*self._prior.middle, 0.0))]
            self._blind = all(fit.sigmas(place)[0] > MEASURED for place in places)
        return self._fit

    @property
    def measurements(self) -> list[Measurement]:
        """All that count."""
        return [*self._felt, *self._levels.values()]

    @property
    def blind(self) -> bool:
        """Whether the camera's sideways error is unknown everywhere."""
        return self.fit is not None and self._blind

    @property
    def confirmed(self) -> bool:
        """Whether the last block that the hand had was seen where it was expected."""
        return bool(self._sites) and not self._suspect

    @property
    def closing_axis(self) -> Array | None:
        """Along which the fingers took the block that they hold, if that can be measured."""
        return None if self._grasp is None else self._grasp.tool[:3, 1]

    def doubt(self, blocks: Iterable[str | None] = (), points: Iterable[ArrayLike] = ()) -> Doubt:
        """By how much ``blocks``, or any at ``points``, may be off; or else one in the middle."""
        belief, tracker = self._belief, self._belief.tracker
        tracks = [tracker.tracks[name] for name in blocks if name in tracker.tracks]
        places = [*(track.pose.position for track in tracks), *points]
        sigmas = [self.fit.sigmas(belief.reported(p)) for p in places or [(*self._prior.middle, 0)]]
        noise = tracker.noise / math.sqrt(min([MEMORY, *(track.detections for track in tracks)]))
        return Doubt(
            *np.minimum(SIGMAS * np.hypot(np.max(sigmas, axis=0), noise), MOST_DOUBT).tolist()
        )

    def landing_doubt(self, point: Array, unsupported: bool) -> float:
        """By how many metres the held block may meet its seat at ``point`` too soon or too late.

        An ``unsupported`` seat is on the table. Whatever the camera is off by at both the grasp and
        the seat cancels out.
        """
        if self._grasp is None:
            return max(self.doubt(points=[point]).height, SIGMAS * TOUCH)
        seat = aligned_with(self._belief.reported(point), point, UP, TOUCH)
        if unsupported:
            seat = table_through(point, TOUCH)
        position, noise = self._grasp.sighting
        sigma = self.fit.sigma(seat - aligned_with(position, point, UP, noise))
        return min(SIGMAS * sigma, MOST_DOUBT)

    def offset_in_hand(self) -> Array | None:
        """Where the held block's centre is in the tool's frame, by all that is known by now."""
        if self._grasp is None:
            return None
        sighting, tool, _ = self._grasp
        return (self.fit.position(sighting.position) - tool[:3, 3]) @ tool[:3, :3]

    def grasped(self, block: str | None, tool: Array) -> None:
        """The fingers are about to close on ``block``. None is one that does not lie level."""
        self._measure_release()
        self.forget_block()
        if block is not None and _points_down(tool) and (sighting := self._at_rest(block)):
            self._grasp = Tie(sighting, self._in_profile(tool), closing=True)

    def would_show(self, block: str, point: Array) -> bool:
        """Whether a look at the held ``block`` near ``point`` would tell anything new."""
        tracker, last = self._belief.tracker, self._shown_at
        in_view = (
            block in tracker.tracks and tracker.tracks[block].seen > tracker.stamp - IN_VIEW / 4
        )
        new = last is None or math.dist(last[:2], point[:2]) > SAME_SITE
        return in_view and new and self._grasp is not None

    def look_at_held(self, block: str) -> Procedure[bool]:
        """Measure the camera on ``block``, in a hand that stands still. False if it is not seen."""
        belief, since, deadline = self._belief, math.inf, self._belief.awake + SIGHTING_SECONDS
        self._shown_at, self.has_seen_held = belief.chain.tool(belief.q)[0, :3, 3], False
        while True:
            if since == math.inf and belief.resting(belief.arm.latency):
                since = belief.measured
            sighting = sighting_of(belief, block, since)
            late = belief.awake > deadline
            if sighting and (sighting.sigma < FINE_ENOUGH or late):
                break
            if late or (not sighting and belief.tracker.stamp > since + IN_VIEW / 2):
                return False
            yield
        if not belief.gripping():
            return False
        tie = Tie(sighting, self._in_profile(belief.chain.tool(belief.q)[0]))
        self._take(tie, self._grasp, (0, 2))
        self._grasp, self.has_seen_held = tie, True
        return True

    def released(self, block: str, tool: Array, held: Array, landed: bool) -> None:
        """The fingers have opened on ``block``, which was at the frame ``held``."""
        now, grasp, self._grasp = self._belief.now, self._grasp, None
        self._released[block] = now
        if _points_down(tool):
            self._let_go = LetGo(block, now, self._in_profile(tool), held[2, 3], landed, grasp)

    def forget_block(self) -> None:
        """The last block may no longer be where the fingers left it."""
        self._let_go = self._grasp = self._shown_at = None
        self.has_seen_held = False

    def touched(self, point: Array, play: float) -> None:
        """The hand has met the table at ``point``, and may have pressed on by ``play`` metres."""
        point = point + self._belief.level * UP
        self._felt.append(table_through(point, math.hypot(TOUCH, play)))
        self._fit = None

    def guess(self, shift: Array) -> None:
        """Until something is measured, take all blocks to be ``shift`` further along x and y."""
        ((x, y, z), turn), (dx, dy) = self._prior.camera, shift.tolist()
        self._prior = self._prior._replace(camera=Pose((x + dx, y + dy, z), turn))
        self._fit = None

    def distrust(self) -> None:
        """The cell is not as it was measured, so start again from the present estimate."""
        self._prior = self.fit.calibration(SIGMAS, None)
        self._restart(UNCALIBRATED)

    def learn(self, held: str | None, patient: bool) -> Procedure[None]:
        """Bring the belief's calibration up to date.

        If ``patient``, wait for the sight of the last block, but only while much depends on that.
        """
        self._look_at_table(held)
        yield from self.await_release(patient and (self.blind or self._suspect))
        self._adopt()

    def await_release(self, patient: bool) -> Procedure[None]:
        """Compare the last release with where that block now rests, once it has been seen there."""
        belief, deadline = self._belief, self._belief.awake + SIGHTING_SECONDS
        while self._let_go and not self._measure_release(belief.awake > deadline) and patient:
            track = belief.tracker.tracks.get(self._let_go.block)
            if belief.awake > deadline or not track or track.seen < belief.now - 2 * IN_VIEW:
                return
            yield

    def conclude(self, residual: float) -> None:
        """A calibration is complete, and is what further work starts from."""
        self._prior, self._credulous = self.fit.calibration(SIGMAS, residual), False
        self._restart(_spread_of(self._prior))
        self._belief.adopt(self._prior)

    def lies_on_table(self, block: str) -> bool:
        """``block`` is known to be on the table. False if it has not been seen there."""
        if level := self._level_of(block):
            self._levels.update([level])
            self._fit = None
        return level is not None

    def _adopt(self) -> None:
        """Each change makes all three nodes move what they know, so a trifling one is left out."""
        found, old = self.fit.calibration(SIGMAS, self._prior.residual), self._belief.calibration
        if old is not None and found.departure(old, self._belief.arm.region.radius[1]) < FINEST:
            found = found._replace(camera=old.camera, height=old.height, slope=old.slope)
        self._belief.adopt(found)

    def _restart(self, spread: Spread) -> None:
        self._spread, self._suspect, self._blind = spread, False, True
        self._felt: deque[Measurement] = deque(maxlen=KEPT)
        self._sites: deque[Array] = deque(maxlen=3)
        self._levels: dict[tuple[int, int], Measurement] = {}
        self._levelled: dict[str, float] = {}
        """When each block came to rest that has shown all that it can of the table."""
        self._fit = None

    def _measure_release(self, hurried: bool = False) -> bool:
        belief, let_go = self._belief, self._let_go
        if let_go is None or not (sighting := self._at_rest(let_go.block)):
            return False
        track = belief.tracker.tracks[let_go.block]
        if not (track.still and (hurried or sighting.sigma < 2 * FINE_ENOUGH)):
            return False
        self._let_go = None
        fell = let_go.height - track.pose.position[2] > belief.size / 2
        if self._credulous or not fell:
            self._take(Tie(sighting, let_go.tool), let_go.grasp, (0, 2) if let_go.landed else (0,))
        return True

    def _take(self, tie: Tie, grasp: Tie | None, kept_along: tuple[int, ...]) -> None:
        """Since the ``grasp``, the block has kept its offset along these axes of the tool."""
        centred = tie.offset(1)
        if self._belief.arm.gripper.fixed_jaw:
            centred = centred._replace(value=centred.value + (self._belief.grip or 0.0) / 2)
        found = [centred, *(self._kept(tie, grasp, axis) for axis in kept_along if grasp)]
        if not self._credulous and any(map(self._is_odd, found)):
            if not self._suspect:
                self._suspect = True
                return
            self.distrust()
        self._felt.extend(found)
        self._sites.append(tie.sighting.position)
        self._suspect, self._fit = False, None

    def _is_odd(self, found: Measurement) -> bool:
        return self.fit.surprise(found) > SURPRISING and abs(self.fit.error(found)) > TRIFLING

    def _kept(self, tie: Tie, before: Tie, axis: int) -> Measurement:
        fit, kept = self.fit, tie.offset(axis) - before.offset(axis)
        if not before.closing:
            return kept
        off_centre = [fit.error(before.offset(0)), fit.error(before.offset(1))]
        slide = SLIDE * math.hypot(*off_centre, SIGMAS * fit.sigmas(before.sighting.position)[0])
        return kept._replace(sigma=math.hypot(kept.sigma, slide))

    def _look_at_table(self, held: str | None) -> None:
        tracks = self._belief.tracker.tracks
        new = [
            n for n, track in tracks.items() if n != held and self._levelled.get(n) != track.since
        ]
        if not new:
            return
        doubt = SIGMAS * math.hypot(self._spread.shift, self._spread.height)
        low = on_the_table(self._belief.tracker, new, held, 0.0 if self._levels else doubt)
        levels = dict(filter(None, map(self._level_of, low)))
        if levels and not self._sites and self._prior.residual is not None:
            # A camera that has been knocked since its calibration no longer sees the table right.
            # One odd block among others that were right has only fallen on something.
            odd = {site for site, level in levels.items() if self._is_odd(level)}
            if len(odd) > max(len(levels) / 2, bool(self._levels)):
                self.distrust()
            else:
                levels = {site: level for site, level in levels.items() if site not in odd}
        self._levelled |= {n: tracks[n].since for n in new if tracks[n].detections >= MEMORY}
        if levels:
            self._levels |= levels
            self._fit = None

    def _level_of(self, block: str) -> tuple[tuple[int, int], Measurement] | None:
        if not (sighting := self._at_rest(block)):
            return None
        half = edges_as_lying(self._belief.tracker.box(block))[2] / 2
        (x, y, _), sigma = self.fit.position(sighting.position), math.hypot(sighting.sigma, SLIP)
        site = round(x / SAME_SITE), round(y / SAME_SITE)
        return site, on_table(sighting.position, (x, y), half, sigma)

    def _at_rest(self, block: str) -> Sighting | None:
        """Of ``block``, since it last moved or was let go."""
        track, released = (
            self._belief.tracker.tracks.get(block),
            self._released.get(block, -math.inf),
        )
        return sighting_of(self._belief, block, max(track.since, released)) if track else None

    def _in_profile(self, frame: Array) -> Array:
        raised = frame.copy()
        raised[2, 3] += self._belief.level
        return raised


def _spread_of(calibration: Calibration) -> Spread:
    """How far off a cell may be that comes with ``calibration``."""
    if calibration.residual is None:
        return UNCALIBRATED
    sigma = max(calibration.residual, FINEST)
    return Spread(sigma, sigma / BASELINE, sigma, sigma / BASELINE)


def _points_down(tool: Array) -> bool:
    """A hand that leans lets a block shift as it is taken or released."""
    return bool(-tool[2, 2] > math.cos(FLAT))

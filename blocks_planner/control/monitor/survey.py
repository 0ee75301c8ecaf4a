"""The first move in a cell whose camera has yet to be measured.

The executor measures the camera on any block that it carries. Until then the hand may be far off,
so that block should be one with room all round it, and go to a free spot.
"""

import math
from collections import Counter

from blocks_planner.control.correction import correction_of
from blocks_planner.control.messages import Outcome, SkillCall
from blocks_planner.control.monitor.executor_client import ExecutorClient
from blocks_planner.control.monitor.recovery import BLOCKED
from blocks_planner.control.repairs import set_aside
from blocks_planner.domains.motions import Layout
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion.grasps import reachable
from blocks_planner.perception.cube import clearance, half_height, moved
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.scene import Scene, ground

TRIALS, ATTEMPTS = 2, 5
"""How many such moves are made, and begun. One is enough if the camera sees the block."""
TELLING = ("", Cause.MISSED, *BLOCKED)
"""The ends of a move that say something of its block. After any other, it is tried again."""
WHY = "that measures the camera's error"
ENOUGH_ROOM = 0.06
"""Metres round a block beyond which more is no better."""


class Survey:
    """Remembers how the blocks stood before, since a user's domain may need them back."""

    def __init__(self, link: ExecutorClient) -> None:
        self._link, self._belief = link, link.belief
        self._tried: Counter[str | None] = Counter()
        self._made = 0
        self._reported: dict[str, Pose] = {}

    @property
    def due(self) -> bool:
        """Whether a block should be moved for this before any other."""
        blind = self._link.outcome is not None and self._link.outcome.blind
        return blind and self._made < TRIALS and self._tried.total() < ATTEMPTS

    def call(self, scene: Scene, wanted: str | None = None) -> SkillCall | None:
        """The move, if it is ``due``. Of blocks with equal room it takes the ``wanted`` one."""
        if not self.due or scene.held:
            return None
        free = [name for name in scene.slabs if not scene.above(name) and name not in scene.unseen]
        ranked = sorted(free, key=lambda n: (self._tried[n], -_room(scene, n), n != wanted))
        block = next(
            (n for n in ranked if reachable(self._belief.arm, scene.box(n), scene.size)), None
        )
        if block is not None and not self._reported:
            tracks = self._belief.tracker.tracks
            self._reported = {n: self._belief.uncorrected(tracks[n].pose) for n in scene.below}
        return set_aside(block, WHY) if block else None

    def note(self, call: SkillCall, outcome: Outcome) -> None:
        """Take in how any call has ended."""
        if not outcome.blind:
            self._tried, self._made = Counter(), 0
        elif is_survey(call) and outcome.cause in TELLING:
            self._tried[call.block] += 1
            self._made += outcome.state == "done"

    def layout_before(self, scene: Scene) -> Layout | None:
        """How the blocks stood before it, by what is now known. It is told once, at the end."""
        if self.due or not self._reported:
            return None
        correction, reported, self._reported = (
            correction_of(self._belief.calibration),
            self._reported,
            {},
        )
        poses = {name: moved(correction, pose) for name, pose in reported.items()}
        return Layout.of(ground(poses, scene.size, sizes=scene.sizes, places=scene.places))


def is_survey(call: SkillCall) -> bool:
    """Whether ``call`` is such a move."""
    return call == set_aside(call.block or "", WHY)


def _room(scene: Scene, block: str) -> float:
    """Metres that fingers beside ``block`` have, along its roomier axis, to the nearest 5 mm.

    A thin block leaves them little room above the table.
    """
    box = scene.box(block)
    (x, y, z), floor = box.pose.position, box.pose.position[2] - half_height(box) / 2
    others = [scene.box(name) for name in scene.poses if name != block]
    others = [o for o in others if o.pose.position[2] + half_height(o) > floor]
    slab, rooms = scene.slabs[block], []
    for half, yaw in zip(slab.half, (slab.yaw, slab.yaw + math.pi / 2), strict=True):
        dx, dy = ((half + ENOUGH_ROOM / 3) * f(yaw) for f in (math.cos, math.sin))
        fingers = [(x + dx, y + dy, z), (x - dx, y - dy, z)]
        gap = clearance(fingers, [*others, *scene.obstacles.values()]).min()
        rooms.append(min(gap, ENOUGH_ROOM) - max(half - scene.size / 2, 0.0))
    return round(200 * min(max(rooms), 3 * half_height(box))) / 200

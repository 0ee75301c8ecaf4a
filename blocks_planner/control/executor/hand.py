"""What the fingers hold, and how they take hold and let go."""

import math

from blocks_planner.control.executor.failure import Failure
from blocks_planner.control.executor.fingers import MOVED, Fingers
from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import SLIPPED
from blocks_planner.control.world_model import WorldModel
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion.grasps import Hold, hold_of, openings
from blocks_planner.perception.cube import Array
from blocks_planner.perception.pose import Pose

UNKNOWN = "an unseen block"
SETTLE_SECONDS = 5.0
NEAR_MISS = 0.008
"""Metres from a block's width within which fingers that have stalled may well be holding it."""
JUST_CLOSED = 0.25
"""Seconds after a grasp for which the fingers are known to have come to rest."""


class Hand:
    """``block`` is the one that the fingers last closed on, until they are known to be empty."""

    def __init__(self, belief: WorldModel, fingers: Fingers) -> None:
        self._belief, self.fingers = belief, fingers
        self.block: str | None = None
        self.misses = 0
        """Grasps in a row that did not close on a block."""
        self.missed_by = 0.0
        """Metres by which the fingers stopped wider than the block, in the last of those."""
        self._hold: Hold | None = None
        self._grasped = self._closed = -math.inf
        self._grip = math.inf
        self._fresh = True
        """Nothing is known yet, as after a restart."""
        self._released = False
        """The last grasp ended as planned, so nothing can be caught between the fingers."""

    @property
    def hold(self) -> Hold:
        """How the block lies in the hand."""
        if self._hold is None:
            track = self._belief.tracker.tracks.get(self.block or "")
            self._hold = self._frame(track.pose if track else None)
        return self._hold

    def correct(self, offset: Array) -> None:
        """The held block's centre is at ``offset`` in the tool's frame. The fingers fix its y."""
        self.hold.frame[0:3:2, 3] = offset[::2]

    def require_grip(self) -> Procedure[None]:
        """Fail unless the fingers, now that the arm has stopped, still hold the block."""
        belief, block, since = self._belief, self.block, self._belief.measured
        while belief.width_measured < since:
            yield
        if abs(belief.width - self._grip) > MOVED:
            yield from self._steady()
            self._grip = belief.width
        if not belief.gripping():
            self.block = None
            raise Failure(Cause.STOPPED, f"{block} {SLIPPED}")

    def feel(self) -> Procedure[None]:
        """Work out from the fingers and the poses what is in the hand."""
        belief = self._belief
        just_closed = belief.now < self._closed + JUST_CLOSED
        if (self.block is not None and not just_closed) or self._fresh:
            yield from self._steady()
        if not belief.gripping() or (
            self.block and belief.in_hand(self.block, self._grasped) is False
        ):
            self.block = None
        elif self._fresh:
            self.block = next(filter(belief.in_hand, belief.tracker.tracks), UNKNOWN)
        self._fresh = False
        if self.block is None and not self._released:
            # A block can also be wedged between fingers that do not grip it squarely.
            yield from self.calm()
            aloft = belief.scene().implausible
            self.block, self._hold = next(filter(belief.in_hand, aloft), None), None

    def calm(self) -> Procedure[bool]:
        """Wait a while for every block but the held one to come to rest."""
        deadline = self._belief.awake + SETTLE_SECONDS
        while self._belief.tracker.moving() - {self.block}:
            if self._belief.awake > deadline:
                return False
            yield
        return True

    def grasp(self, block: str, pose: Pose) -> Procedure[None]:
        """Close the fingers on the block at ``pose``, and check that they hold it."""
        opened, self._grasped = self._belief.width, self._belief.now
        self.block, self._released = block, False
        self._hold = self._frame(pose)
        if not (yield from self.fingers.close(self._hold)):
            stopped, self.block, self.misses = self._belief.width, None, self.misses + 1
            self.missed_by = stopped - self._hold.width
            yield from self.fingers.set_width(opened)
            raise Failure(Cause.MISSED, self._missed(block, stopped))
        self.misses, self.missed_by = 0, 0.0
        self._closed, self._grip = self._belief.now, self._belief.width

    def close(self) -> Procedure[None]:
        """Close on whatever is between the fingers. With nothing there, they end up shut."""
        belief = self._belief
        if self.block is not None and belief.gripping():
            return
        seen = next(filter(belief.in_hand, belief.tracker.tracks), None)
        self.block, self._released = seen, False
        hold = self._frame(belief.tracker.tracks[seen].pose if seen else None)
        self.block, self._hold, self._grasped = None, hold, belief.now
        if (yield from self.fingers.close(hold)):
            self.block, self._closed, self._grip = seen or UNKNOWN, belief.now, belief.width
        elif belief.width <= hold.width / 2:
            yield from self.fingers.set_width(belief.arm.gripper.widths[0][1])
        else:
            reason = f"no block {hold.width:g} m wide is between the fingers"
            raise Failure(Cause.GRIPPER_STALLED, f"{reason}: they stopped at {belief.width:.3f} m")

    def rename(self, block: str) -> None:
        """Take the held block for ``block``, and for centred, whatever has been seen of it."""
        self.block, self._hold = block, None

    def release(self, width: float) -> Procedure[None]:
        """Open to ``width``, and by as much more as a crooked block keeps the fingers apart."""
        belief = self._belief
        crooked = belief.width - self.hold.width - belief.arm.gripper.tolerance
        # Once the block is free of them, the fingers may finish while the next move is planned.
        free = openings(belief.arm.gripper._replace(narrow=True), belief.width)[-1]
        yield from self.fingers.set_width(width + max(0.0, crooked), enough=free)
        self.block, self._released = None, True

    def loosen(self) -> Procedure[None]:
        """After a mishap, make sure that a block between the fingers stays where it is."""
        belief, clearance = self._belief, self._belief.arm.gripper.clearance
        if not self._released and any(map(belief.in_hand, belief.tracker.tracks)):
            yield from self.fingers.set_width(
                max(belief.width, (belief.grip or belief.size) + clearance) + clearance
            )

    def _steady(self) -> Procedure[None]:
        """Wait for the fingers to stand still."""
        belief = self._belief
        width, since = belief.width, belief.now
        while belief.width_measured - since < 0.05 + belief.arm.latency + belief.jitter:
            yield
            if abs(belief.width - width) > MOVED:
                width, since = belief.width, belief.width_measured

    def _missed(self, block: str, width: float) -> str:
        wanted, tolerance = self.hold.width, self._belief.arm.gripper.tolerance
        reason = f"the fingers closed to {width:.3f} m, not on {block}"
        if width < wanted / 2:
            return f"the fingers closed on nothing, where {block} was seen"
        if abs(width - wanted) > NEAR_MISS:
            return reason
        return (
            f"{reason}, which is {wanted:g} m wide; if they did hold it, measure the gripper's "
            f"'widths' again, or raise its 'tolerance' of {tolerance:g} m"
        )

    def _frame(self, pose: Pose | None) -> Hold:
        belief = self._belief
        return hold_of(
            belief.arm, belief.chain.tool(belief.q)[0], pose, belief.tracker.edges(self.block)
        )

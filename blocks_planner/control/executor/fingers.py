"""Sends the gripper its commands, and follows the fingers from their joint's position."""

import math
from collections.abc import Callable

from blocks_planner.control.executor.failure import Failure
from blocks_planner.control.executor.tracking import patience
from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import GripperCommand, Message
from blocks_planner.control.world_model import WorldModel
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion.grasps import Hold

SPARE_SECONDS = 2.0
MOVED = 0.0003
"""Metres of width that are more than the gripper's noise."""
CLOSING, STALLED = 0.001, 0.5
"""Fingers that closed by these metres, and then stood for these seconds, will close no further."""
ON_HEAVY = 0.4
"""The share of their speed at which they close on a block that is too heavy to give way."""
NEVER_MOVED = "the fingers did not move; is the gripper's controller active and listening?"


class Fingers:
    """The only sender of gripper commands."""

    def __init__(self, belief: WorldModel, send: Callable[[Message], None]) -> None:
        self._belief, self._send, self._gripper = belief, send, belief.arm.gripper
        self._share = 1.0
        self._aimed = (0.0, -math.inf, 0.0)
        """The last command: its width, when it was sent, and the width at that time."""

    @property
    def width(self) -> float:
        """The metres that the fingers are apart, or will be once they have finished opening."""
        belief, (width, sent, before) = self._belief, self._aimed
        opening = before < belief.width < width and belief.now < sent + self._allowance(width)
        return width if opening else belief.width

    @property
    def pressing(self) -> bool:
        """Whether something keeps the fingers from closing as far as they were told."""
        width, sent, _ = self._aimed
        return sent > -math.inf and self._belief.width > width + self._gripper.tolerance

    def aim(self, width: float, share: float = 1.0) -> None:
        """Start the fingers towards ``width``, at that ``share`` of their speed."""
        belief, gripper = self._belief, self._gripper
        seconds = max(self.seconds_to(width) / share, 0.02)
        self._aimed, self._share = (width, belief.now, belief.width), share
        self._send(GripperCommand((gripper.joint,), (seconds,), ((gripper.position(width),),), ()))

    def at_width(self, width: float) -> bool:
        """Whether the fingers are ``width`` apart."""
        return abs(self._belief.width - width) <= 0.6 * self._gripper.tolerance

    def seconds_to(self, width: float) -> float:
        """How long the fingers would take to get to ``width``."""
        return abs(width - self._belief.width) / self._gripper.speed

    def set_width(self, width: float, enough: float = math.inf) -> Procedure[None]:
        """Move the fingers to ``width``. Once they are ``enough`` apart, the work may go on."""
        belief, width = self._belief, min(width, self._gripper.widest)
        if self.at_width(width):
            return
        before, deadline = belief.width, belief.awake + self._allowance(width)
        self.aim(width)
        while not (self.at_width(width) or belief.width >= enough):
            if belief.awake > deadline:
                self._require_moved(before)
                reason = (
                    f"the fingers stopped at {belief.width:.3f} m on their way to {width:.3f} m"
                )
                raise Failure(Cause.GRIPPER_STALLED, reason)
            self._aim_again_if_unheard()
            yield

    def close(self, hold: Hold) -> Procedure[bool]:
        """Squeeze, and say whether the block of ``hold`` stopped the fingers."""
        belief, grip = self._belief, hold.width
        opened = width = belief.width
        belief.grip = grip
        target = max(grip - self._gripper.squeeze, 0.0)
        self.aim(target, ON_HEAVY if hold.heavy else 1.0)
        since, deadline = belief.now, belief.awake + self._allowance(0.0)
        while belief.width > grip / 2:
            # The fingers stand still only if later reports say so, and not for want of any.
            still = belief.width_measured - since
            if abs(belief.width - width) > MOVED:
                width, since = belief.width, belief.width_measured
            elif belief.gripping() and still > 0.01 + belief.arm.latency:
                # A crooked block may stay so, or turn square. Neither must look like a slip.
                belief.grip = (grip + max(belief.width, grip)) / 2
                return True
            elif opened - width > CLOSING and still > STALLED:
                break
            if belief.awake > deadline:
                if not self.at_width(target):
                    self._require_moved(opened)
                break
            self._aim_again_if_unheard()
            yield
        return False

    def _require_moved(self, before: float) -> None:
        if abs(self._belief.width - before) <= MOVED:
            raise Failure(Cause.GRIPPER_STALLED, NEVER_MOVED)

    def _aim_again_if_unheard(self) -> None:
        belief, (width, sent, before) = self._belief, self._aimed
        unmoved = abs(belief.width - before) <= MOVED
        if unmoved and belief.width_measured > sent + patience(belief.arm):
            self.aim(width, self._share)

    def _allowance(self, width: float) -> float:
        """Seconds that the fingers may take to get to ``width``."""
        return 3 * self.seconds_to(width) + SPARE_SECONDS

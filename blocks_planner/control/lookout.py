"""The monitor's looks at the world: settled observations, and the watch on a carried block."""

import math
from collections.abc import Collection

from blocks_planner.control.link import Link, Setback
from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import Order
from blocks_planner.control.senses import Senses
from blocks_planner.perception.scene import Scene

RESTLESS_SECONDS = 10.0
GLANCE_SECONDS, MISSING_SECONDS = 0.7, 4.0
"""How long a block may be unseen before the arm gets out of the way, and then before it is gone."""
LOOK = Order("look", label="move out of the camera's view")


def settled(link: Link, after: float, seconds: float) -> Procedure[Scene]:
    """The scene in a frame stamped later than ``after``, once it has been still for ``seconds``."""
    senses = link.senses

    def ready() -> bool:
        tracker = senses.tracker
        still = not tracker.moving() - {link.holding} if link.holding else tracker.settled(seconds)
        return tracker.stamp > after and still

    if not (yield from link.until(ready, RESTLESS_SECONDS)):
        moving = ", ".join(sorted(senses.tracker.moving())) or "the blocks"
        raise Setback("scene_unsettled", f"{moving} will not come to rest", ready)
    return senses.scene(link.holding)


def confirm(link: Link, blocks: Collection[str], after: float) -> Procedure[bool]:
    """Say True if each of ``blocks`` has been seen since ``after``, or holds up one that has.

    Otherwise wait for them, with the arm out of the way if need be, and say False: the scene must
    be looked at afresh. A block that never shows is forgotten.
    """
    senses = link.senses

    def hidden() -> set[str]:
        unseen = senses.tracker.unseen(after)
        missing = unseen.intersection(blocks) | (set(blocks) - senses.tracker.tracks.keys())
        missing -= link.gone
        if missing:
            scene = senses.scene()
            return {
                name for name in missing if name not in scene.below or scene.top(name) in unseen
            }
        return missing

    if not hidden():
        return True
    stamp = senses.tracker.stamp

    def shown() -> bool:
        nonlocal stamp
        fresh, stamp = senses.tracker.stamp > stamp, senses.tracker.stamp
        return fresh and not hidden()

    if not (yield from link.until(shown, GLANCE_SECONDS)):
        link.order(LOOK)
        yield from link.finish()
        if not (yield from link.until(shown, MISSING_SECONDS)):
            link.gone |= hidden()
            senses.tracker.forget(link.gone)
    return False


class GripWatch:
    """Notices that a carried block has left the hand.

    The fingers tell soonest, by opening or by closing on nothing. Failing that, two sightings in a
    row away from the tool do. One could be a jump, and no sighting says nothing.
    """

    def __init__(self, senses: Senses, block: str) -> None:
        self._senses, self._block = senses, block
        self._began = self._judged = senses.now
        self._gripped, self._slack_since, self._strikes = False, math.inf, 0

    def lost(self) -> str:
        """How the loss shows, or nothing."""
        senses = self._senses
        if senses.gripping():
            self._gripped, self._slack_since = True, math.inf
        elif self._gripped or senses.now - self._began > 0.3 + senses.arm.latency:
            self._slack_since = min(self._slack_since, senses.now)
            if senses.now - self._slack_since > 0.01:
                return f"{self._block} slipped out of the fingers"
        sighting = senses.sighting(self._block)
        if sighting and sighting[0] > self._judged:
            self._judged = sighting[0]
            self._strikes = self._strikes + 1 if senses.in_hand(self._block) is False else 0
        return f"{self._block} is not in the hand" if self._strikes >= 2 else ""

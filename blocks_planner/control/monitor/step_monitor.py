"""Watches one step while it is under way."""

import math
from collections.abc import Callable

from blocks_planner.control.messages import SLIPPED, Outcome
from blocks_planner.control.world_model import WorldModel

FIRST_GRIP, SLACK = 0.3, 0.01
"""Seconds in which the fingers must show a grip, and for which they may then fail to."""
SIGHTINGS_AWAY = 2


class StepMonitor:
    """Gives a reason to stop the arm, or nothing.

    On the way to a block, that is a change after which the step is not ``still_next``. During the
    carry it is a drop. The fingers tell of that soonest, by closing on nothing. Failing that, two
    sightings in a row away from the tool do: one could be a jump, and no sighting says nothing.
    A change of the facts, which ``revisions`` counts, matters throughout.
    """

    def __init__(
        self,
        world: WorldModel,
        still_next: Callable[[bool], bool] | None,
        revisions: Callable[[], int],
    ) -> None:
        self._world, self._still_next, self._revisions = world, still_next, revisions
        self._changes, self._revised = world.tracker.changes, revisions()
        self._start_carry()

    def __call__(self, outcome: Outcome) -> str:
        """Judge the step by the executor's latest ``outcome``."""
        tracker = self._world.tracker
        if self._still_next is not None and self._revisions() != self._revised:
            self._revised = self._revisions()
            if not self._still_next(False):
                return "the facts changed"
        if outcome.phase == "carry" and outcome.holding is not None:
            return self._dropped(outcome.holding)
        self._start_carry()
        if outcome.phase == "approach" and self._still_next is not None:
            if tracker.changes != self._changes and tracker.settled():
                self._changes = tracker.changes
                if not self._still_next(True):
                    return "the scene changed"
        return ""

    def _start_carry(self) -> None:
        self._lifted = self._judged = self._slack_since = math.inf
        self._gripped, self._away = False, 0

    def _dropped(self, block: str) -> str:
        world, slipped = self._world, f"{block} {SLIPPED}"
        if self._lifted > world.now:
            self._lifted = self._judged = world.now
        if world.gripping():
            self._gripped, self._slack_since = True, math.inf
        elif self._gripped or world.now - self._lifted > FIRST_GRIP + world.arm.latency:
            self._slack_since = min(self._slack_since, world.now)
            if world.now - self._slack_since > SLACK:
                return slipped
        sighting = world.sighting(block)
        if sighting and sighting[0] > self._judged:
            self._judged = sighting[0]
            self._away = self._away + 1 if world.in_hand(block) is False else 0
        return f"{block} is not in the hand" if self._away >= SIGHTINGS_AWAY else ""

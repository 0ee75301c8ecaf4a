"""Runs a plug-in's skill: plain blocking code, on a thread that takes turns with the executor."""

from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

import numpy as np

from blocks_planner.control.executor.failure import Failure
from blocks_planner.control.executor.manipulation import Manipulation
from blocks_planner.control.machine import Procedure
from blocks_planner.domains.plugin import PluginError, guarded
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion.destinations import Destination
from blocks_planner.motion.pick_place import Blocked
from blocks_planner.perception.cube import about_z, rotation
from blocks_planner.perception.pose import Vector
from blocks_planner.perception.scene import Scene

FIRST_WAIT, LATER_WAIT = 0.1, 0.005
"""Seconds that the executor waits for a skill's own code: at first, and then with each message."""


class Interrupted(BaseException):
    """Ends a skill whose step has been stopped. ``except Exception`` does not catch it."""


class Robot:
    """What a skill can do. Each call returns when it is over, and every path is checked.

    Lengths are in metres and angles in radians, in the world frame.
    """

    def __init__(
        self, hand: Manipulation, run: Callable[[Callable[[], Procedure[Any]]], Any]
    ) -> None:
        self._hand, self._world, self._run = hand, hand.world, run

    @property
    def holding(self) -> str | None:
        """The block in the hand."""
        return self._hand.hand.block

    def scene(self) -> Scene:
        """The blocks, once they have come to rest."""
        return self._run(self._hand.settled)

    def position(self) -> Vector:
        """Where the point between the fingertips is."""
        x, y, z = self._tool()[:3, 3].tolist()
        return x, y, z

    def pick(self, block: str) -> None:
        """Grasp ``block``, and lift it clear."""
        if self.holding is not None:
            raise ValueError(f"the hand already holds {self.holding}")
        self._run(lambda: self._hand.lift(Destination(block, None, {})))

    def place(self, on: str | None = None) -> None:
        """Put the held block on the block ``on``, or else on a free spot of the table."""
        if (block := self.holding) is None:
            raise ValueError("the hand holds no block")
        self._run(lambda: self._hand.move(Destination(block, on, {})))

    def move_to(self, x: float, y: float, z: float, turn: float = 0.0) -> None:
        """Take the fingertips to this point, and ``turn`` the hand about the vertical."""
        tool = self._tool()
        tool[:3, :3], tool[:3, 3] = rotation(about_z(turn)) @ tool[:3, :3], (x, y, z)
        if not np.isfinite(tool).all():
            raise ValueError("a coordinate is not finite")

        def reaching() -> Procedure[None]:
            try:
                yield from self._hand.reach(tool)
            except Blocked as blocked:
                why = (
                    f"{blocked.obstacles[0]} is in the way" if blocked.obstacles else "out of reach"
                )
                reason = f"cannot move to ({x:g}, {y:g}, {z:g}) m: {why}"
                raise Failure(blocked.cause, reason) from None

        self._run(reaching)

    def wait(self, seconds: float) -> None:
        """Let that much of the robot's time pass."""

        def waiting() -> Procedure[None]:
            until = self._world.now + seconds
            while self._world.now < until:
                yield

        self._run(waiting)

    def _tool(self) -> Any:
        return self._world.chain.tool(self._world.q)[0]


def perform(
    skill: Callable[..., object], args: Sequence[str], hand: Manipulation
) -> Procedure[None]:
    """Run ``skill`` to its end. If this procedure is dropped, its next call of the robot raises."""
    requests: SimpleQueue[Any] = SimpleQueue()
    replies: SimpleQueue[Any] = SimpleQueue()

    def run(procedure: Callable[[], Procedure[Any]]) -> Any:
        requests.put(procedure)
        if isinstance(reply := replies.get(), Interrupted):
            replies.put(reply)  # for any call that a ``finally`` makes
            raise reply
        return reply

    def work() -> None:
        try:
            with guarded(skill):
                succeeded = skill(Robot(hand, run), *args) is not False
            failure = Failure(Cause.SKILL_FAILED, f"{skill.__name__} returned False")
            requests.put(None if succeeded else failure)
        except PluginError as error:
            requests.put(Failure(Cause.PLUGIN_ERROR, str(error)))
        except Interrupted:
            pass

    Thread(target=work, daemon=True).start()
    try:
        while (request := (yield from _next(requests))) is not None:
            if isinstance(request, Failure):
                raise request
            replies.put((yield from request()))
    finally:
        replies.put(Interrupted())


def _next(requests: SimpleQueue[Any]) -> Procedure[Any]:
    wait = FIRST_WAIT
    while True:
        try:
            return requests.get(timeout=wait)
        except Empty:
            wait = LATER_WAIT
        yield

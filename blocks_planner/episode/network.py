"""Timing faults between the nodes: messages that are late, lost or overtaken, and stalls."""

import heapq
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from blocks_planner.control.images import Images
from blocks_planner.control.messages import (
    Command,
    Dispatch,
    Goal,
    JointCommand,
    Joints,
    Message,
    Poses,
    Searched,
    Shutdown,
    Tell,
    Tick,
)
from blocks_planner.control.party import Party
from blocks_planner.sim.faults import Faults
from blocks_planner.sim.simulator import PERIOD, Meddle, Simulator

LONGEST_STALL, LONGEST_HOLD = 4.0, 0.5
"""Seconds for which a node stalls, and for which an overtaken message is held back."""
AFTERMATH = 2.0
"""Seconds after a stall for which the failure that it caused may still show."""
QUEUE_DEPTH = 20
"""How many messages of a topic wait for a stalled node. Older ones are dropped, as in DDS."""
_IN_PROCESS = (Tick, Searched, Shutdown)
_RELIABLE = (Goal, Tell, Command)
"""Their senders wait for an answer, and so would know of a loss."""
_DRIVERS = ((Joints,), (Poses, Images))
"""The robot's drivers stall too. Their topics fall silent, while the arm carries on."""


class Network:
    """Carries each message to each party by itself, with its own luck.

    A topic keeps its order, but for the messages that ``reorder`` holds back. It spares
    trajectories: DDS discards a message that has been overtaken, so such a one is ``lost``.
    """

    def __init__(self, faults: Faults, seed: int, counts: Counter[str]) -> None:
        self._faults, self._counts = faults, counts
        self._rng = random.Random(f"network {seed}")
        self._flying: list[tuple[float, int, Party, Message]] = []
        self._numbers = count()
        self._last_arrival: dict[tuple[Party, type], float] = {}
        self._stalled_until: dict[object, float] = {}
        self._queues: dict[Party, dict[type, list[Message]]] = {}

    def post(self, time: float, party: Party, message: Message) -> None:
        """Put ``message`` on its way to ``party``."""
        faults, rng, arrival = self._faults, self._rng, time
        # These two reach the simulator as the cues for its faults, and not as a robot's input.
        cue = isinstance(party, Simulator) and isinstance(message, Dispatch | Meddle)
        if not (cue or isinstance(message, _IN_PROCESS)):
            if any(isinstance(message, kinds) and self._stalled(kinds, time) for kinds in _DRIVERS):
                return
            if not isinstance(message, _RELIABLE) and rng.random() < faults.lost:
                self._counts["lost"] += 1
                return
            topic = party, type(message)
            arrival = max(time + rng.uniform(0, faults.late), self._last_arrival.get(topic, time))
            self._last_arrival[topic] = arrival
            if not isinstance(message, (JointCommand, *_RELIABLE)):
                if rng.random() < faults.reorder:
                    self._counts["reorder"] += 1
                    arrival += rng.uniform(0, LONGEST_HOLD)
        heapq.heappush(self._flying, (arrival, next(self._numbers), party, message))

    def arrivals(self, time: float) -> Iterator[tuple[Party, Message]]:
        """What has arrived by ``time``, including all that is posted meanwhile."""
        while self._flying and self._flying[0][0] <= time + PERIOD / 2:
            _, _, party, message = heapq.heappop(self._flying)
            if party not in self._queues:
                yield party, message
            elif not isinstance(message, Tick):
                self._queues[party][type(message)].append(message)
            elif not self._stalled(party, time):
                # A node that wakes reads its clock, and then its topics in no particular order.
                queues = list(self._queues.pop(party).values())
                self._rng.shuffle(queues)
                yield party, message
                yield from ((party, old) for queue in queues for old in queue[-QUEUE_DEPTH:])

    def stall_at_random(self, time: float, nodes: Sequence[Party]) -> None:
        """Call once a period."""
        if self._rng.random() < self._faults.stall * PERIOD:
            victims: list[Party | tuple[type, ...]] = [*nodes, *_DRIVERS]
            self.stall(self._rng.choice(victims), time + self._rng.uniform(0, LONGEST_STALL))

    def stall(self, node: Party | tuple[type, ...], until: float) -> None:
        """Hold up a node, or silence the driver of these kinds of message."""
        self._counts["stall"] += 1
        self._stalled_until[node] = until
        if not isinstance(node, tuple):
            self._queues.setdefault(node, defaultdict(list))

    def troubled(self, time: float) -> bool:
        """Whether a stall is under way, or has only just ended."""
        return time < max(self._stalled_until.values(), default=-math.inf) + AFTERMATH

    def _stalled(self, node: object, time: float) -> bool:
        return time < self._stalled_until.get(node, 0.0)

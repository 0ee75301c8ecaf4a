"""What one machine knows of the world: the time, the joints, the blocks and the grip."""

import math
from collections import deque
from collections.abc import Collection

import numpy as np

from blocks_planner.control.messages import Joints, Message, Poses, Simulated, Tick
from blocks_planner.control.settings import Settings
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.motion.workspace import Workspace, workspace_of
from blocks_planner.perception.cube import Array
from blocks_planner.perception.scene import Scene, observe
from blocks_planner.perception.tracker import Tracker

STALE_JOINTS, STALE_GRIPPER, STALE_POSES, STALE_SIMULATOR = 0.5, 1.5, 1.5, 3.0
LONGEST_TICK = 0.1
"""A longer gap means that this process was busy. Its inputs are queued, not stale."""
IN_HAND = 0.8
"""A held block is seen within this many block widths of the tool."""


class Senses:
    """``now`` is the machine's own time, which never jumps.

    ``measured`` is when the oldest of the arm's joint positions was taken, and ``width`` is the
    distance between the fingers.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings, self.arm, self.chain = settings, settings.arm, chain_of(settings.arm)
        self.now = 0.0
        self.table = self.arm.table
        self._clock: float | None = None
        self._announced = -math.inf
        self._names = (*self.arm.joints, self.arm.gripper.joint)
        self.tracker = Tracker()
        self.sought: Collection[str] = ()
        """The blocks that perception looks for, where it tells."""
        self.measured, self.width = -math.inf, 0.0
        self._positions = [0.0] * len(self._names)
        self._stamps = [-math.inf] * len(self._names)
        self._trail: deque[tuple[float, list[float]]] = deque()

    def hear(self, message: Message) -> None:
        if isinstance(message, Tick):
            passed = 0.0 if self._clock is None else message.time - self._clock
            if passed < -LONGEST_TICK:
                self.tracker = Tracker()
            elif passed < 0:
                return
            self._clock = message.time
            self.now += min(max(passed, 0.0), LONGEST_TICK)
        elif isinstance(message, Joints):
            self._hear_joints(self._own(message.stamp), message)
        elif isinstance(message, Poses):
            self.tracker.update(self._own(message.stamp), message.poses, message.size)
            self.sought = message.colours.keys()
        elif isinstance(message, Simulated) and self.settings.trust_simulator:
            if message.arm == self.arm.name:
                self._announced, self.table = self.now, message.table

    @property
    def simulated(self) -> bool:
        return self.now - self._announced < STALE_SIMULATOR

    @property
    def size(self) -> float:
        return self.tracker.size

    @property
    def workspace(self) -> Workspace:
        return workspace_of(self.arm, self.size, self.table)

    @property
    def q(self) -> Array:
        return np.array(self._positions[:-1])

    def silence(self) -> tuple[str, str] | None:
        """The failure to name, and why, if a sensor is not being heard."""
        if self.now - self.measured > STALE_JOINTS or self.now - self._stamps[-1] > STALE_GRIPPER:
            stamps = zip(self._names, self._stamps, strict=True)
            silent = ", ".join(name for name, stamp in stamps if self.now - stamp > STALE_JOINTS)
            return "no_joint_states", f"joint_states has no recent position for {silent}"
        if self.now - self.tracker.stamp > STALE_POSES:
            return "no_block_poses", "nothing recent has arrived on block_poses"
        return None

    def scene(self, held: str | None = None) -> Scene:
        scene = observe(self.tracker, held)
        if self.settings.grounder is None:
            return scene
        resting = {name: self.tracker.tracks[name].pose for name in scene.below}
        return scene._replace(atoms=frozenset(self.settings.grounder(resting, self.size)))

    def resting(self, seconds: float = 0.1) -> bool:
        """Whether the arm has stood still for that long."""
        recent = [q for stamp, q in self._trail if stamp >= self.measured - seconds]
        if len(recent) == len(self._trail):
            return False
        recent.append(self._trail[-len(recent) - 1][1])
        return bool(np.ptp(recent, axis=0).max() < 0.002)

    def gripping(self) -> bool:
        """Whether the fingers are a block's width apart."""
        return abs(self.width - self.size) <= self.arm.gripper.tolerance

    def in_hand(self, block: str) -> bool | None:
        """Whether the last sighting that can be judged puts ``block`` in the hand.

        It is compared with everywhere that the tool was within the arm's latency of that moment.
        None if there is no such sighting: unseen does not mean dropped.
        """
        sighting = self.sighting(block)
        if sighting is None:
            return None
        seen, position = sighting
        slack = self.arm.latency + 0.02
        near = [q for stamp, q in self._trail if abs(stamp - seen) <= slack]
        if not near:
            return None
        distances = np.linalg.norm(self.chain.tool(near)[:, :3, 3] - position, axis=1)
        return bool(distances.min() < (IN_HAND + 0.5 * self.arm.gripper.fixed_jaw) * self.size)

    def sighting(self, block: str) -> tuple[float, tuple[float, float, float]] | None:
        """The latest time and place that ``block`` was seen, of those that joint states cover."""
        track = self.tracker.tracks.get(block)
        covered = self.measured - self.arm.latency
        recent = reversed(track.recent) if track else ()
        return next(((stamp, pose.position) for stamp, pose in recent if stamp <= covered), None)

    def _own(self, stamp: float) -> float:
        return self.now - max(0.0, (stamp if self._clock is None else self._clock) - stamp)

    def _hear_joints(self, stamp: float, message: Joints) -> None:
        for i, name in enumerate(self._names):
            position = message.positions.get(name, math.nan)
            if math.isfinite(position) and stamp >= self._stamps[i]:
                self._positions[i], self._stamps[i] = position, stamp
        self.measured, self.width = (
            min(self._stamps[:-1]),
            self.arm.gripper.width(self._positions[-1]),
        )
        last = self._trail[-1][0] if self._trail else -math.inf
        if self.measured > last + 0.01:
            self._trail.append((self.measured, self._positions[:-1]))
            while self._trail[0][0] < self.measured - 2 * self.arm.latency - 0.6:
                self._trail.popleft()

"""What one machine knows of the world: the time, the joints, the blocks and the grip."""

import math
from collections import deque
from collections.abc import Collection, Mapping
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from blocks_planner.control.correction import UNCORRECTED, corrected, correction_of, uncorrected
from blocks_planner.control.messages import (
    Joints,
    Message,
    Outcome,
    Poses,
    Release,
    Scaling,
    Simulated,
    Tick,
)
from blocks_planner.control.settings import Settings
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion.grasps import widest_grip
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.motion.obstacles import labelled
from blocks_planner.motion.workspace import Workspace, workspace_of
from blocks_planner.perception.calibration import Calibration
from blocks_planner.perception.cube import Array, moved, pose_of, transform
from blocks_planner.perception.pose import Box, Pose
from blocks_planner.perception.scene import Scene, observe
from blocks_planner.perception.tracker import Tracker
from blocks_planner.perception.visibility import View

STALE_JOINTS, STALE_GRIPPER, STALE_POSES, STALE_SIMULATOR = 0.5, 1.5, 1.5, 3.0
LONGEST_TICK = 0.1
"""Of a longer gap between ticks, only this much counts towards a wait for another node."""
STALL, CATCH_UP = 0.3, 0.1
"""A gap this long is a stall, after which the queued messages get this long to come in."""
FRESH = 0.1
"""Seconds beyond the arm's latency for which joint states say where the arm is."""
RESCALING = 0.4
"""Seconds after which the joints have surely shown a change of the speed scaling."""
RESTING = 0.002
"""Radians within which the joints of an arm at rest stay."""
FAR_OUT = 0.5
"""Radians past its limit at which no joint can really be."""
OBSTACLE_MEMORY = 10.0
"""Seconds for which an obstacle stays after its last report, since the arm itself may hide it."""
IN_HAND = 0.8
"""A held block is seen within this many block widths of the tool."""


class WorldModel:
    """``now`` is the time that has really passed, and never goes back. It ages the sensors' data.

    ``awake`` leaves out the machine's own stalls. It times the waits for others, who are not to
    blame for those. ``measured`` is when the oldest of the arm's joint positions was taken, and
    ``width`` is the distance between the fingers.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings, self.arm, self.chain = settings, settings.arm, chain_of(settings.arm)
        self.domain = settings.robot_domain()
        self.now = self.awake = 0.0
        self._woke, self._stalled = -math.inf, False
        self._clock: float | None = None
        self._announced = -math.inf
        self._names = (*self.arm.joints, self.arm.gripper.joint)
        self.tracker = Tracker()
        self.sought: Collection[str] = ()
        """The blocks that perception looks for, where it tells."""
        self.view: View | None = None
        self._places = dict(self.arm.places)
        self.grip: float | None = None
        """The width of the block that the fingers last closed on, where that is known."""
        self._fixed = labelled(self.arm.obstacles)
        self.obstacles: Mapping[str, Box] = self._fixed
        self._obstacles_seen: dict[str, float] = {}
        self._outcome = (-math.inf, 0)
        self._released: tuple[int, Release | None] = 0, None
        self.measured, self.width = -math.inf, 0.0
        self._positions = [0.0] * len(self._names)
        self._stamps = [-math.inf] * len(self._names)
        self._trail: deque[tuple[float, list[float]]] = deque()
        self._lateness: deque[float] = deque(maxlen=120)
        self._usually_late = 0.0
        self._wraps = [False] * len(self._names)
        self.turns: Array = np.zeros(len(self.arm.joints))
        """The whole turns, in radians, that the driver has added to each continuous joint."""
        self._impossible: dict[str, float] = {}
        """The joints whose latest readings are far outside their limits."""
        self._bounds = np.transpose(
            [self.chain.lower - FAR_OUT, self.chain.upper + FAR_OUT]
        ).tolist()
        self._efforts = [math.nan] * len(self.arm.joints)
        self.scaling, self.slowed, self.quickened = 1.0, -math.inf, -math.inf
        """The controller's speed scaling as last reported, and when that last fell and rose."""
        self.depth = 0.0
        """By how many metres the table may be lower than believed, while the arm looks for it."""
        self.stored = settings.calibration
        """The calibration that the cell came with."""
        self.calibration: Calibration | None = None
        self._correction = UNCORRECTED
        self.adopt(self.stored)

    def hear(self, message: Message) -> None:
        """Bring the model up to date with a tick or a sensor's message."""
        if isinstance(message, Tick):
            passed = 0.0 if self._clock is None else message.time - self._clock
            if passed < -LONGEST_TICK:
                self.tracker = Tracker()
            elif passed < 0:
                return
            self._clock = message.time
            if passed > 0:
                self._pass(passed)
        elif isinstance(message, Joints):
            self._hear_joints(self._own(message.stamp), message)
        elif isinstance(message, Poses):
            self._hear_poses(self._own(message.stamp), message)
        elif isinstance(message, Scaling):
            if message.factor < self.scaling:
                self.slowed = self.now
            elif message.factor > self.scaling:
                self.quickened = self.now
            self.scaling = message.factor
        elif isinstance(message, Outcome):
            self.grip = message.grip
            if message.executor != self._outcome[0] or message.count > self._outcome[1]:
                self._outcome = message.executor, message.count
                self.adopt(message.calibration)
            if (
                message.released
                and message.released != self._released[1]
                and message.step_id >= self._released[0]
            ):
                self._released = message.step_id, message.released
                self.tracker.expect(message.released.block, message.released.pose)
        elif isinstance(message, Simulated) and self.settings.trust_simulator:
            if message.arm == self.arm.name:
                self._announced = self.awake
                if self.stored is None and message.calibration is not None:
                    self.stored = message.calibration
                    self.adopt(self.stored)

    def adopt(self, calibration: Calibration | None) -> None:
        """Work from now on in the frame in which, by ``calibration``, the table is at z = 0."""
        if calibration == self.calibration:
            return
        level, before = self.level, self._correction
        self.calibration, self._correction = calibration, correction_of(calibration)
        if self._correction != before:
            change = transform(self._correction) @ np.linalg.inv(transform(before))
            self.tracker.shift(partial(moved, pose_of(change)))
        if self.level != level:
            (x, y, z), turn = self.settings.arm.base
            self.arm = self.settings.arm._replace(base=Pose((x, y, z - self.level), turn))
            self.chain = chain_of(self.arm)

    def reported(self, position: ArrayLike) -> Array:
        """Where the camera says that a block is, which is really at ``position``."""
        return np.linalg.solve(transform(self._correction), np.append(position, 1.0))[:3]

    def uncorrected(self, pose: Pose) -> Pose:
        """The same for a whole pose."""
        return uncorrected(pose, self._correction)

    @property
    def level(self) -> float:
        """By how many metres the working frame is above the profile's."""
        return self.calibration.level if self.calibration else 0.0

    @property
    def efforts(self) -> Array:
        """The latest of the arm's joints, or NaN where the driver has none."""
        return np.array(self._efforts)

    @property
    def lateness(self) -> float:
        """Seconds that the joint states take to come, at worst but for a tenth."""
        return min(self._lateness, default=0.0) + self.jitter

    @property
    def simulated(self) -> bool:
        """Whether a simulator has lately announced that the arm is its own."""
        return self.awake - self._announced < STALE_SIMULATOR

    @property
    def catching_up(self) -> bool:
        """Whether a stall has just ended, so that a stop may still be among the queued messages."""
        return self.now < self._woke + CATCH_UP

    @property
    def fresh(self) -> bool:
        """Whether the joint states say where the arm is now."""
        return self.now - self.measured <= FRESH + self.arm.latency + self.jitter

    @property
    def rescaled(self) -> float:
        """When the speed scaling last changed."""
        return max(self.slowed, self.quickened)

    @property
    def quickening(self) -> bool:
        """Whether a safeguard stop may be ending, so that the set point is ahead of what shows."""
        return self.scaling > 0 and self.now < self.quickened + RESCALING

    @property
    def jitter(self) -> float:
        """By how many seconds the delay of the joint states varies. A command's may do so too."""
        delays = sorted(self._lateness)
        return delays[len(delays) * 9 // 10] - delays[0] if delays else 0.0

    @property
    def velocity(self) -> Array:
        """Of the arm's joints, between their last two reports."""
        if len(self._trail) < 2:
            return np.zeros(len(self.arm.joints))
        (before, start), (after, end) = self._trail[-2], self._trail[-1]
        return np.subtract(end, start) / (after - before)

    @property
    def after_gap(self) -> bool:
        """Whether the last report is the first for long, so that it tells no ``velocity``."""
        return len(self._trail) < 2 or self._trail[-1][0] - self._trail[-2][0] > STALL

    @property
    def width_measured(self) -> float:
        """When ``width`` was."""
        return self._stamps[-1]

    @property
    def size(self) -> float:
        """The edge of the usual block."""
        return self.tracker.size

    @property
    def workspace(self) -> Workspace:
        """Where the arm can pick and place."""
        return workspace_of(self.arm, self.size, self.arm.table)

    @property
    def q(self) -> Array:
        """The arm's latest joint positions, without the fingers."""
        return np.array(self._positions[:-1])

    def silence(self) -> tuple[Cause, str] | None:
        """The failure to name, and why, if a sensor is not being heard."""
        for name, position in self._impossible.items():
            reason = f"joint_states puts {name} at {position:.4g}, far outside its limits"
            return Cause.NO_JOINT_STATES, f"{reason}; does the driver report degrees, not radians?"
        # Joint states that always come late are not silent for that.
        now = self.now - self._usually_late
        if now - self.measured > STALE_JOINTS or now - self._stamps[-1] > STALE_GRIPPER:
            stamps = zip(self._names, self._stamps, strict=True)
            silent = ", ".join(name for name, stamp in stamps if now - stamp > STALE_JOINTS)
            return Cause.NO_JOINT_STATES, f"joint_states has no recent position for {silent}"
        if self.now - self.tracker.stamp > STALE_POSES:
            return Cause.NO_BLOCK_POSES, "nothing recent has arrived on block_poses"
        return None

    def scene(self, held: str | None = None) -> Scene:
        """The blocks and obstacles as they are now believed to be."""
        scene = observe(self.tracker, held, self._places)
        scene = scene._replace(obstacles=self.obstacles, view=self.view)
        if held in self.tracker.tracks:
            scene = scene._replace(carried={held: self.tracker.tracks[held].pose})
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
        return all(max(joint) - min(joint) < RESTING for joint in zip(*recent, strict=True))

    def gripping(self) -> bool:
        """Whether the fingers are a block's width apart."""
        widest = widest_grip(self.arm.gripper)
        others = (edge for edges in self.tracker.sizes.values() for edge in edges if edge <= widest)
        widths = (self.size, *others) if self.grip is None else (self.grip,)
        return any(abs(self.width - width) <= self.arm.gripper.tolerance for width in widths)

    def in_hand(self, block: str, since: float = -math.inf) -> bool | None:
        """Whether the last sighting that can be judged puts ``block`` in the hand.

        It is compared with everywhere that the tool was within the arm's latency of that moment.
        None if there is no such sighting after ``since``: unseen does not mean dropped.
        """
        sighting = self.sighting(block)
        if sighting is None or sighting[0] < since:
            return None
        seen, position = sighting
        slack = self.arm.latency + 0.02
        near = [q for stamp, q in self._trail if abs(stamp - seen) <= slack]
        if not near:
            return None
        distances = np.linalg.norm(self.chain.tool(near)[:, :3, 3] - position, axis=1)
        longest = max(self.tracker.edges(block))
        beyond = max(0.0, longest - self.size) / 2
        near_enough = (IN_HAND + 0.5 * self.arm.gripper.fixed_jaw) * min(longest, self.size)
        # The hand was off by the camera's error as it took the block, and may have turned since.
        doubt = 2 * self.calibration.doubt if self.calibration else 0.0
        return bool(distances.min() < near_enough + beyond + doubt)

    def sighting(self, block: str) -> tuple[float, tuple[float, float, float]] | None:
        """The latest time and place that ``block`` was seen, of those that joint states cover."""
        track = self.tracker.tracks.get(block)
        covered = self.measured - self.arm.latency
        recent = reversed(track.recent) if track else ()
        return next(((stamp, pose.position) for stamp, pose in recent if stamp <= covered), None)

    def _pass(self, seconds: float) -> None:
        self.now += seconds
        self.awake += min(seconds, LONGEST_TICK)
        # Gaps in a row are a coarse clock, such as that of a fast simulation.
        if seconds > STALL and not self._stalled:
            self._woke = self.now
        self._stalled = seconds > STALL

    def _unwrapped(self, joint: int, position: float, stamp: float) -> float:
        """Some drivers keep a continuous joint within ±π. No joint really leaps by a turn."""
        last, seconds = self._positions[joint], stamp - self._stamps[joint]
        if seconds == math.inf:
            self.turns[joint] = math.tau * round((position - self.arm.home[joint]) / math.tau)
        position -= self.turns[joint]
        if abs(position - last) > math.pi + self.arm.velocity[joint] * seconds:
            self._wraps[joint] = True
        return last + math.remainder(position - last, math.tau) if self._wraps[joint] else position

    def _own(self, stamp: float) -> float:
        return self.now - max(0.0, (stamp if self._clock is None else self._clock) - stamp)

    def _hear_poses(self, stamp: float, frame: Poses) -> None:
        if stamp <= self.tracker.stamp:
            return
        if self._correction != UNCORRECTED:
            frame = corrected(frame, self._correction)
        self.tracker.update(stamp, frame.poses, frame.size, frame.sizes)
        self.view = frame.view or self.view
        self.sought = {*frame.colours, *(self.view.sought if self.view else ())}
        if frame.obstacles or self._obstacles_seen:
            seen = self._obstacles_seen | dict.fromkeys(frame.obstacles, stamp)
            boxes = {**self.obstacles, **frame.obstacles}
            self._obstacles_seen = {n: t for n, t in seen.items() if t > stamp - OBSTACLE_MEMORY}
            self.obstacles = {name: boxes[name] for name in self._obstacles_seen} | self._fixed

    def _hear_joints(self, stamp: float, message: Joints) -> None:
        for i, name in enumerate(self._names):
            position = message.positions.get(name, math.nan)
            if math.isfinite(position) and stamp >= self._stamps[i]:
                if i < len(self.arm.joints) and self.chain.continuous[i]:
                    position = self._unwrapped(i, position, stamp)
                elif (
                    i < len(self.arm.joints)
                    and not self._bounds[i][0] < position < self._bounds[i][1]
                ):
                    self._impossible[name] = position
                    continue
                self._impossible.pop(name, None)
                self._positions[i], self._stamps[i] = position, stamp
                if message.efforts and i < len(self._efforts):
                    self._efforts[i] = message.efforts.get(name, math.nan)
        self.measured, self.width = (
            min(self._stamps[:-1]),
            self.arm.gripper.width(self._positions[-1]),
        )
        last = self._trail[-1][0] if self._trail else -math.inf
        if self.measured > last + 0.01:
            self._trail.append((self.measured, self._positions[:-1]))
            if not self.catching_up:
                self._lateness.append(self.now - self.measured)
                self._usually_late = min(self.arm.latency, *self._lateness)
            while self._trail[0][0] < self.measured - 2 * self.arm.latency - 0.6:
                self._trail.popleft()

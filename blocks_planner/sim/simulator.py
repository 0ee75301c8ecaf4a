"""The simulator as just another robot: trajectories in, joint states and block poses out."""

import math
import random
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from blocks_planner.blocks.domain import Towers
from blocks_planner.control.messages import (
    ArmCommand,
    Dispatch,
    GripperCommand,
    JointCommand,
    Joints,
    Message,
    Poses,
    Scaling,
    Simulated,
    Tick,
)
from blocks_planner.errors import InputError
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.fit import obstructed_home
from blocks_planner.motion.grasps import widest_grip
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.motion.obstacles import labelled
from blocks_planner.motion.table import Table
from blocks_planner.motion.workspace import workspace_of
from blocks_planner.perception.calibration import Calibration
from blocks_planner.perception.cube import clearance, pose_of, transform
from blocks_planner.perception.pose import NO_SIZES, Pose, Sizes, Vector, edges_of
from blocks_planner.perception.scene import ground
from blocks_planner.planning.strips import State
from blocks_planner.sim.cell_errors import CellErrors
from blocks_planner.sim.controller import Controller, Safeguard, Servo, refusal
from blocks_planner.sim.disturbances import Disturbances
from blocks_planner.sim.faults import Faults
from blocks_planner.sim.judge import Judge
from blocks_planner.sim.layout import lay_out, palette
from blocks_planner.sim.robot_faults import RobotFaults
from blocks_planner.sim.world import GRAVITY, RATE, World

STEPS = 4
"""Physics steps between joint states, which makes them 60 Hz. Poses come with every second one."""
PERIOD = STEPS / RATE
MAX_BLOCKS = 100
SMALLEST_BLOCK = 0.02
SURVEY = 6
"""Periods between two looks at the towers, for the solver and the judge."""
BY_HAND = 0.002
"""Metres by which a person misses the middle of the fingers, along them and across them."""
RESTING_SPEED, LEAST_TURN, LEAST_OPENING = 0.02, 0.02, 0.004
"""A start is a command to a joint slower than the first, in radians a second, to move by more than
the second, in radians; or to the fingers to go to a new width, by more than the third in metres."""


class Stage(NamedTuple):
    """What the simulator needs of a scenario."""

    towers: Towers
    size: float
    table: Table
    faults: Faults
    poses: Mapping[str, Pose]
    colours: Mapping[str, Vector]
    hidden: bool = False
    sizes: Sizes = NO_SIZES
    relations: State = frozenset()
    """How the blocks stand, where ``towers`` cannot say it all."""


@dataclass(frozen=True)
class Meddle(Message):
    """A person's doing: make a block slip, push over a tower, or put ``block`` down at ``xy``."""

    do: Literal["drop", "topple", "put", "reset"]
    block: str | None = None
    xy: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class Refused(Message):
    """The simulator has ignored a trajectory or a ``Meddle``."""

    reason: str


Sensor = Callable[["Simulator"], list[Message]]
"""Asked after every period for the messages that are due."""


def pose_sensor(simulator: "Simulator") -> list[Message]:
    """The true poses at 30 Hz, with the scenario's noise, and unseen or unidentified blocks."""
    if simulator.periods % 2:
        return []
    world, faults, rng = simulator.world, simulator.stage.faults, simulator.noise
    poses = {name: pose for name, pose in world.poses().items() if pose.position[2] > -world.size}
    if faults.occlusion:
        tool = chain_of(world.arm).tool(world.joints()[:-1])[0, :3, 3]
        poses = {n: p for n, p in poses.items() if math.dist(p.position, tool) > faults.occlusion}
    if faults.noise or faults.dropout:
        errors = rng.normal(0, faults.noise, (len(poses), 3)).tolist()
        poses = {
            name: Pose((x + dx, y + dy, z + dz), orientation)
            for (name, ((x, y, z), orientation)), (dx, dy, dz), luck in zip(
                poses.items(), errors, rng.random(len(poses)), strict=True
            )
            if luck >= faults.dropout
        }
    if not simulator.unidentified:
        return [Poses(simulator.time, poses, world.size, world.colours, sizes=world.sizes)]
    truth = ground(world.poses(), world.size, sizes=world.sizes)
    for name in simulator.unidentified.keys() & truth.below.keys():
        if not truth.above(name):
            del simulator.unidentified[name]
    names = {name: simulator.unidentified.get(name, name) for name in poses}
    poses = {names[name]: pose for name, pose in poses.items()}
    colours = {names[n]: world.colours[n] if names[n] == n else (0.5, 0.5, 0.5) for n in names}
    sizes = {names[name]: edges for name, edges in world.sizes.items() if name in names}
    return [Poses(simulator.time, poses, world.size, colours, sizes=sizes)]


class Simulator:
    """``faults`` counts what has been injected, by kind. The same seed gives the same episode.

    ``starts`` counts the commands that have set the arm or the fingers in motion.
    """

    inputs = (ArmCommand, GripperCommand, Dispatch, Meddle)
    outputs = (Tick, Joints, Scaling, Poses, Simulated, Refused)

    def __init__(
        self, arm: Arm, stage: Stage, seed: int = 0, gui: bool = False, sensor: Sensor = pose_sensor
    ) -> None:
        self.arm, self.stage, self.seed, self._sensor = arm, stage, seed, sensor
        blocks = [block for tower in stage.towers for block in tower]
        if len(blocks) > MAX_BLOCKS:
            raise InputError(f"the simulator takes at most {MAX_BLOCKS} blocks, not {len(blocks)}")
        if stage.hidden and sensor is not pose_sensor:
            raise InputError("a camera tells blocks by colour, so it cannot play a hidden scenario")
        largest = widest_grip(arm.gripper)
        if not SMALLEST_BLOCK <= stage.size <= largest:
            widths = f"from {SMALLEST_BLOCK} to {math.floor(largest * 1000) / 1000} m"
            raise InputError(f"this gripper takes blocks {widths} wide")
        if cause := obstructed_home(arm):
            raise InputError(cause)
        self._workspace = workspace_of(arm, stage.size, stage.table)
        rng = random.Random(f"layout {seed}")
        self._start = lay_out(
            stage.towers, stage.poses, self._workspace, rng, stage.sizes, stage.relations
        )
        self._colours = palette(blocks, stage.colours)
        self._errors = CellErrors(arm, stage.faults, blocks, seed)
        self.world = World(self._errors.arm, stage.table, stage.size, gui, stage.sizes)
        self.world.excess = self._errors.excess
        self.world.bullet.setGravity(*GRAVITY * self._errors.down)
        self.periods = self.starts = self._resets = 0
        self.faults: Counter[str] = Counter()
        self.reset()
        for block, pose in self._start.items():
            if self.world.near_arm(block, pose, 0.0):
                raise InputError(f"{block} starts inside the arm")
            for name, box in labelled(arm.obstacles).items():
                if (
                    clearance(pose.position, [box])[0]
                    < min(edges_of(block, stage.size, stage.sizes)) / 2
                ):
                    raise InputError(f"{block} starts inside {name}")

    @property
    def time(self) -> float:
        """Simulated seconds since the start."""
        return self.periods * PERIOD

    def announcement(self) -> Simulated:
        """What tells the other nodes that the arm is not real, and how its cell is calibrated."""
        middle = self.arm.region.middle(chain_of(self.arm).centre)
        calibration = Calibration(middle, residual=0.0) if self.stage.faults.calibrated else None
        return Simulated(self.arm.name, self.stage.table, self._resets, calibration)

    def reset(self) -> None:
        """Back to the start. Time goes on."""
        arm, stage, world = self.arm, self.stage, self.world
        # Blocks that may be too large start clear of each other, and settle.
        stretch = 1 + stage.faults.size_tolerance / stage.size
        start = {n: Pose((x, y, z * stretch), turn) for n, ((x, y, z), turn) in self._start.items()}
        world.reset(start, self._colours)
        self.judge = Judge(world)
        continuous = chain_of(arm).continuous
        self.controller = Controller(arm.joints, arm.home, stage.faults.slider, continuous)
        self._servo = Servo(arm.home, stage.faults.lag, stage.faults.dead_band)
        self.safeguard = Safeguard(stage.faults.safeguard, self.seed, self.faults)
        self._gripper = Controller([arm.gripper.joint], [arm.gripper.position(arm.gripper.widest)])
        self._fingers = float(self._gripper.positions[0, 0])
        self._step_id, self._driven = 0, False
        self._offered: str | None = None
        covered = [block for tower in stage.towers for block in tower[:-1] if stage.hidden]
        self.unidentified = {block: f"?{number}" for number, block in enumerate(covered, 1)}
        self.faults.clear()
        self.noise = np.random.default_rng(abs(self.seed))
        self.robot_faults = RobotFaults(
            world, self.controller, stage.faults, self.seed, self.faults
        )
        self.disturbances = Disturbances(
            world, self._workspace, stage.faults, self.seed, self.faults
        )

    def handle(self, message: Message) -> list[Message]:
        """Carry out a command, and return the answers to it."""
        reason = ""
        if isinstance(message, JointCommand):
            reason = self._command(message)
        elif isinstance(message, Meddle):
            reason = self._meddle(message)
        elif isinstance(message, Dispatch) and message.step_id != self._step_id:
            self._step_id = message.step_id
            if message.order.do in ("move", "pick", "lift") and self.world.gripped() is None:
                self.disturbances.on_dispatch(self.robot_faults.picks + 1)
        return [Refused(reason)] if reason else []

    def hand_over(self, block: str) -> None:
        """A person keeps ``block`` between the fingers, until they close on it."""
        self._offered = block

    def advance(self) -> list[Message]:
        """Let one period pass."""
        world, controller, robot_faults = self.world, self.controller, self.robot_faults
        errors, faults = self._errors, self.stage.faults
        self.disturbances.on_step(self.time)
        errors.load(self._servo.position)
        pace = controller.pace
        for step in range(STEPS):
            before, controller.pace = (
                self._servo.position,
                self.safeguard.pace(self.time + step / RATE),
            )
            errors.sink(1 / RATE)
            if controller.advance() or self._servo.settling or faults.sag:
                # The motors add a correction for the present error to the velocity for this step.
                after = self._servo.follow(controller.set_point + robot_faults.error + errors.droop)
                world.drive(before.tolist(), ((after - before) * RATE).tolist())
                self._driven = True
            elif self._driven:
                world.drive(before.tolist(), [0.0] * len(before))
                self._driven = False
            if self._offered is not None:
                self._keep_offering(self._offered)
            robot_faults.on_step(self.time + step / RATE)
            self._gripper.advance()
            fingers = float(self._gripper.set_point[0])
            if robot_faults.fingers is not None:
                fingers = self.arm.gripper.position(robot_faults.fingers)
            if fingers != self._fingers:
                self._fingers = fingers
                world.drive_gripper(fingers)
            world.step()
            self.judge.check_contacts(self.time)
        self.periods += 1
        if self.periods % SURVEY == 0:
            world.tune_solver()
            self.judge.check_towers(self.time)
        *q, finger = world.joints()
        reported = errors.encoded(q - robot_faults.error).tolist()
        positions = dict(
            zip((*self.arm.joints, self.arm.gripper.joint), (*reported, finger), strict=True)
        )
        torques = zip(self.arm.joints, world.efforts(), strict=True) if faults.efforts else ()
        efforts = {joint: faults.efforts * torque for joint, torque in torques}
        frames = errors.seen(self.time, self._sensor(self))
        messages = [Tick(self.time), Joints(self.time, positions, efforts), *frames]
        if min(pace, controller.pace) < 1:
            messages.append(Scaling(controller.pace * controller.scale))
        if self.periods % 60 == 1:
            messages.insert(0, self.announcement())
        return messages

    def _keep_offering(self, block: str) -> None:
        world = self.world
        if world.gripped() == block:
            self._offered = None
            return
        tool = chain_of(world.arm).tool(world.joints()[:-1])[0]
        across = world.size / 2 + world.excess[block] if self.arm.gripper.fixed_jaw else 0.0
        world.put(block, pose_of(tool @ transform(Pose((BY_HAND, across, -BY_HAND)))))

    def _command(self, command: JointCommand) -> str:
        controller = self.controller if isinstance(command, ArmCommand) else self._gripper
        if reason := refusal(command, controller.joints):
            return f"a trajectory was rejected: {reason}"
        *q, finger = self.world.joints()
        if controller is self.controller:
            error = self.robot_faults.error
            speeds = (self.world.speeds() - self.robot_faults.error_rate).tolist()
            played = controller.start(command, self._errors.encoded(q - error), speeds)
            self.judge.check_trajectory(self.time, played, speeds)
            if played.leaps is None and controller.restart != "desired":
                # The set point is now where the arm has sunk to.
                self._servo.restart(np.array(q))
                self._errors.droop = np.zeros(len(q))
            self.robot_faults.on_arm(error)
            travel = np.ptp(self.controller.positions[: int(RATE / controller.scale)], axis=0).max()
            started = np.abs(speeds).max() < RESTING_SPEED and travel * controller.pace > LEAST_TURN
        else:
            width = self.arm.gripper.width(command.positions[-1][0])
            change = abs(width - self.arm.gripper.width(controller.positions[-1, 0]))
            started = change > LEAST_OPENING
            controller.start(command, [finger], [0.0])
            self.robot_faults.on_gripper(width)
        if started:
            self.starts += 1
            self.disturbances.on_start(self.time)
        return ""

    def _meddle(self, meddle: Meddle) -> str:
        if meddle.do == "reset":
            self._resets += 1
            self.reset()
            return ""
        if meddle.do == "drop":
            return "" if self.robot_faults.drop() else "the gripper holds no block"
        if meddle.do == "topple":
            done, kind = self.disturbances.topple(meddle.block), "topple"
        else:
            known = meddle.block in self._start and self.stage.table.holds(*meddle.xy)
            done, kind = known and self.disturbances.put(meddle.block or "", *meddle.xy), "relocate"
        if done:
            self.faults[kind] += 1
        return "" if done else f"cannot {meddle.do} {meddle.block or 'a tower'} there and then"

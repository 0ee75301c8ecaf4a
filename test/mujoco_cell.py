"""A robot cell on MuJoCo, with the errors of a real one. It needs no ROS.

It shares no physics, controller or judge with ``blocks_planner.sim``, so that the loop is also
tried on something that it has not grown up with. Of the package it takes only an arm's profile.
"""

import math
from collections import deque
from typing import NamedTuple

import mujoco
import mujoco_model
import numpy as np
from mujoco_controller import FRANKA, TrajectoryController, Tuning
from mujoco_judge import Judge
from mujoco_model import ARM_GROUP, FINGER_YIELD, RUBBER, STEP
from mujoco_servos import PositionServos, TorqueServos
from scipy.spatial.transform import Rotation

from blocks_planner.errors import InputError

STEPS, FRAME = 5, 5
"""Steps of physics for each joint state, and joint states for each frame: 100 Hz and 20 Hz."""
PERIOD = STEPS * STEP
CAMERA = {"position": [0.9, -0.3, 0.7], "rpy": [-2.4, 0.05, 1.1]}
"""Where the camera is believed to be, 0.9 m from the middle of the region."""
EFFORT_NOISE = 0.002
"""The standard deviation of a reported torque, as a share of the joint's rating."""
TILT_NOISE = 10.0
"""Radians of noise in a cube's orientation, for each metre of noise in its position."""
SECTOR = 1.0
"""Radians to each side within which the towers start."""
AT_REST = 0.005
"""Radians a second below which a joint stands."""
SLIP_AFTER = (0.02, 0.15)
"""The least and the most metres for which a cube is carried before it slips."""
SOAP = 0.001
"""The fingers' friction while it does."""


class Errors(NamedTuple):
    """How the cell differs from its profile, in metres, seconds and degrees.

    The camera really is ``camera_offset`` from CAMERA, and turned about its own position on a
    seeded axis. The table slopes in a seeded direction from the world's origin. Every cube is
    ``oversize`` too large, and each is off by up to ``size_tolerance`` more. ``sag`` is the share
    of gravity that the servos leave uncompensated, and ``drop`` the chance of one in each carry.
    With ``hiding``, a cube is not seen while it is held or the arm is in front of its centre.

    Each of the arm's joints has ``friction`` in N m, and is measured in steps of ``encoder``
    radians. A position servo has a ``lag``, and ignores ``dead_band`` radians either way.
    """

    camera_offset: tuple = (0.0, 0.0, 0.0)
    camera_turn: float = 0.0
    table_height: float = 0.0
    table_slope: float = 0.0
    noise: float = 0.0
    latency: float = 0.0
    oversize: float = 0.0
    size_tolerance: float = 0.0
    sag: float = 0.0
    hiding: bool = False
    drop: float = 0.0
    friction: float = 0.0
    encoder: float = 0.0
    lag: float = 0.0
    dead_band: float = 0.0


class Encoders(NamedTuple):
    """A driver's reading. An effort is the motor's whole torque, gravity included."""

    time: float
    positions: dict
    efforts: dict


class Frame(NamedTuple):
    """The cubes that were seen, as 4 by 4 matrices in the camera's frame."""

    time: float
    cubes: dict


def matrix_of(position, turn):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = turn.as_matrix(), position
    return matrix


def direction(rng, dimensions=3):
    """A random unit vector, which with two dimensions is level."""
    vector = rng.normal(size=3) * (np.arange(3) < dimensions)
    return vector / np.linalg.norm(vector)


LENS = matrix_of(CAMERA["position"], Rotation.from_euler("xyz", CAMERA["rpy"]))
NO_ERRORS, STOCK = Errors(), Tuning()


class Cell:
    """``towers`` lists names from the bottom up. They stand at seeded spots of the arm's region.

    ``lens`` is the camera's true pose, and ``table`` the true origin and turn of the table top.
    Efforts are reported in ``effort`` units a newton metre, or with 0 not at all. ``pace`` is the
    controller's speed scaling.
    """

    def __init__(
        self, arm, towers, errors=NO_ERRORS, seed=0, size=0.04, pace=1.0, effort=1.0, tuning=STOCK
    ):
        self.arm, self.errors, self.size, self._effort = arm, errors, size, effort
        # A stream for each purpose, so that one error does not change the draws of another.
        layout, build, self._sensing, self._slips = map(
            np.random.default_rng, np.random.SeedSequence(seed).spawn(4)
        )
        turn = Rotation.from_rotvec(errors.camera_turn * direction(build), degrees=True)
        self.lens = matrix_of(
            LENS[:3, 3] + errors.camera_offset, turn * Rotation.from_matrix(LENS[:3, :3])
        )
        slope = Rotation.from_rotvec(errors.table_slope * direction(build, 2), degrees=True)
        self.table = np.array([0.0, 0.0, errors.table_height]), slope
        self.edges = {
            name: size + errors.oversize + errors.size_tolerance * build.uniform(-1, 1)
            for tower in towers
            for name in tower
        }
        self.model = model = mujoco_model.build(arm, self.table, self._lay_out(towers, layout))
        self.data = data = mujoco.MjData(model)
        model.body_gravcomp *= 1 - errors.sag

        driven, count = model.actuator_trnid[:, 0], len(arm.joints)
        self._q, self._v = model.jnt_qposadr[driven], model.jnt_dofadr[driven]
        self._rated = model.jnt_actfrcrange[driven, 1][: count + 1]
        model.dof_frictionloss[self._v[:count]] = errors.friction
        self._pads = np.isin(model.geom_bodyid, model.jnt_bodyid[driven[count:]])
        self._cubes = {name: data.joint(f"cube {name}") for name in self.edges}
        self._finger = self._finger_goal = arm.gripper.widths[-1][0]
        data.qpos[self._q] = data.ctrl[:] = [*arm.home, self._finger, self._finger]
        mujoco.mj_step(model, data, round(0.3 / STEP))  # Everything settles.

        self.controller = TrajectoryController(arm.joints, arm.home, tuning, pace)
        period = self.controller.period
        self._between_updates = round(period / STEP)
        if not math.isclose(self._between_updates * STEP, period):
            raise InputError(f"update_rate must divide {1 / STEP:g}")
        if not tuning.effort_control:
            self._servos = PositionServos(model, arm.home, period, errors.lag, errors.dead_band)
        elif count == FRANKA.shape[1] and self._between_updates == 1 and tuning.velocity_state:
            self._servos = TorqueServos(model, count)
        else:
            needs = f"seven joints, velocity_state and an update_rate of {1 / STEP:g}"
            raise InputError(f"effort_control needs {needs}")
        self.judge, self.periods = Judge(self), 0
        self._on_the_way, self._offered = deque(), None
        self._carried, self._slip_in, self._tool = None, math.inf, np.zeros(3)

    @property
    def time(self):
        return self.periods * PERIOD

    @property
    def speeds(self):
        return self.data.qvel[self._v[:-2]]

    @property
    def moving(self):
        return bool(np.abs(self.speeds).max() > AT_REST)

    def measured(self):
        """The arm's joint positions, as the encoders count them."""
        positions, step = self.data.qpos[self._q[:-2]], self.errors.encoder
        return np.round(positions / step) * step if step else positions

    def centre(self, name):
        return self._cubes[name].qpos[:3].copy()

    def follow(self, names, times, positions, velocities):
        """Start a trajectory. The answer is why it is rejected, if it is."""
        if objection := self.controller.objection(names, times, positions, velocities):
            return objection
        self.controller.start(names, times, positions, velocities)
        self.judge.commanded()
        return ""

    def halt(self):
        """Hold the measured position, as the controller does when a goal is cancelled or fails."""
        self.controller.hold(self.measured())

    def grip(self, position):
        """Drive the fingers to this position of their joint, at their own speed and force."""
        self._finger_goal = position
        self.judge.commanded(self.arm.gripper.width(position))

    def hand_over(self, name, offset=(0.0, 0.0, 0.0)):
        """An operator keeps a cube between the fingers until they close on it.

        It is ``offset`` from the tool's point, in the tool's frame.
        """
        self._offered = name, np.array(offset, float)
        self._place_at_tool(*self._offered)

    def step(self):
        """Let one PERIOD pass. Returns the readings that arrive, each stamped as it was taken."""
        model, data = self.model, self.data
        readings = np.empty((STEPS, model.nsensordata))
        for index, finger in enumerate(self._drive_fingers()):
            if (self.periods * STEPS + index) % self._between_updates == 0:
                self._servos.command(self.controller.update(self.measured(), self.speeds))
            data.ctrl[:-2], data.ctrl[-2:] = self._servos.control(), finger
            mujoco.mj_step(model, data)
            readings[index] = data.sensordata
        self.periods += 1
        self.judge.watch(readings)
        self._keep_offering()
        self._let_slip()

        self._on_the_way.append(self._encoders())
        if self.periods % FRAME == 0:
            self._on_the_way.append(self._frame())
        arrived, due = [], self.time - self.errors.latency + STEP / 2
        while self._on_the_way and self._on_the_way[0].time < due:
            arrived.append(self._on_the_way.popleft())
        return arrived

    def _lay_out(self, towers, rng):
        region, (origin, slope), cubes = self.arm.region, self.table, {}
        apart, spots = self.size * math.sqrt(2) + region.gap, []
        for _ in range(1000):
            angle = rng.uniform(max(region.angle[0], -SECTOR), min(region.angle[1], SECTOR))
            spot = rng.uniform(*region.radius) * np.array([math.cos(angle), math.sin(angle)])
            if len(spots) < len(towers) and all(math.dist(spot, s) > apart for s in spots):
                spots.append(spot)
        for tower, spot in zip(towers, spots, strict=True):
            turn, height = slope * Rotation.from_euler("z", rng.uniform(0, math.pi / 2)), 0.0
            for name in tower:
                edge = self.edges[name]
                centre = (*(spot + self.arm.base.position[:2]), height + edge / 2)
                cubes[name], height = (origin + slope.apply(centre), turn, edge), height + edge
        return cubes

    def _drive_fingers(self):
        """The set point stays near fingers that have stalled, so they open without delay."""
        measured, lead = self.data.qpos[self._q[-2]], 2 * FINGER_YIELD
        start = min(max(self._finger, measured - lead), measured + lead)
        travel = self.arm.gripper.speed / 2 * STEP * np.arange(1, STEPS + 1)
        points = start + np.clip(self._finger_goal - start, -travel, travel)
        self._finger = points[-1]
        return points

    def _place_at_tool(self, name, offset):
        tool, cube = self.data.site("tool"), self._cubes[name]
        cube.qpos[:3], cube.qvel[:] = tool.xpos + tool.xmat.reshape(3, 3) @ offset, 0.0
        mujoco.mju_mat2Quat(cube.qpos[3:], tool.xmat)
        self.data.body(f"cube {name}").xfrc_applied[:3] = (
            -mujoco_model.CUBE_MASS * self.model.opt.gravity
        )

    def _keep_offering(self):
        if self._offered:
            (name, offset), tool = self._offered, self.data.site("tool")
            if self.judge.held == name:
                self._offered, self.data.xfrc_applied[:] = None, 0.0
            else:  # The operator's hand gives way to the finger that comes first.
                offset[1] = (self.centre(name) - tool.xpos) @ tool.xmat[1::3]
                self._place_at_tool(name, offset)

    def _let_slip(self):
        held = self.judge.held
        if held != self._carried:
            self._carried, self._tool = held, self.data.site("tool").xpos.copy()
            self.model.geom_friction[self._pads, 0] = RUBBER
            slips = held and self._slips.random() < self.errors.drop
            self._slip_in = self._slips.uniform(*SLIP_AFTER) if slips else math.inf
        elif self._slip_in < math.inf:
            before, self._tool = self._tool, self.data.site("tool").xpos.copy()
            self._slip_in -= math.dist(before, self._tool)
            if self._slip_in < 0:
                self.model.geom_friction[self._pads, 0] = SOAP

    def _encoders(self):
        names, data = (*self.arm.joints, self.arm.gripper.joint), self.data
        noise = EFFORT_NOISE * self._rated * self._sensing.normal(size=len(names))
        torques = self._effort * (data.qfrc_actuator[self._v[:-1]] + noise)
        angles = np.append(self.measured(), data.qpos[self._q[-2]])
        efforts = dict(zip(names, torques.tolist(), strict=True))
        positions = dict(zip(names, angles.tolist(), strict=True))
        return Encoders(self.time, positions, efforts if self._effort else {})

    def _frame(self):
        cubes, to_lens = {}, np.linalg.inv(self.lens)
        for name, cube in self._cubes.items():
            shift, tilt = self.errors.noise * self._sensing.normal(size=(2, 3))
            if not (self.errors.hiding and self._hidden(name)):
                matrix, turn, axes = np.eye(4), cube.qpos[3:].copy(), np.empty(9)
                mujoco.mju_quatIntegrate(turn, tilt, TILT_NOISE)
                mujoco.mju_quat2Mat(axes, turn)
                matrix[:3, :3], matrix[:3, 3] = axes.reshape(3, 3), cube.qpos[:3] + shift
                cubes[name] = to_lens @ matrix
        return Frame(self.time, cubes)

    def _hidden(self, name):
        eye, groups = self.lens[:3, 3].copy(), (np.arange(6) == ARM_GROUP).astype(np.uint8)
        ray, geom = self.centre(name) - eye, np.empty(1, np.int32)
        share = mujoco.mj_ray(self.model, self.data, eye, ray, groups, True, -1, geom)
        return name == self.judge.held or 0 <= share < 1

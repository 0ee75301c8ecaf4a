"""The stand-in is the yardstick for the loop, so it is measured too."""

import math

import numpy as np
import pytest

pytest.importorskip("mujoco", reason="needs MuJoCo, from the test extra")

import mujoco
from mujoco_cell import LENS, PERIOD, Cell, Encoders, Errors, Frame
from mujoco_controller import FRANKA, TrajectoryController, Tuning
from mujoco_lock_step import LockStep

from blocks_planner.control.messages import Command, Goal
from blocks_planner.control.settings import Settings
from blocks_planner.motion.profile import load_arm

ARMS = ["default", "panda"]


def run(cell, seconds):
    return [reading for _ in range(round(seconds / PERIOD)) for reading in cell.step()]


def tool(cell):
    return cell.data.site("tool").xpos.copy()


def move(cell, position, seconds=1.0):
    """Take the tool to ``position`` without turning it, by MuJoCo's own kinematics."""
    model, count = cell.model, len(cell.arm.joints)
    data, jacobian = mujoco.MjData(model), np.empty((6, model.nv))
    data.qpos[:], path = cell.data.qpos, []
    for point in np.linspace(tool(cell), position, 40)[1:]:
        for _ in range(3):
            mujoco.mj_forward(model, data)
            mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], data.site("tool").id)
            step = [*(point - data.site("tool").xpos), 0, 0, 0]
            data.qpos[:count] += np.linalg.pinv(jacobian[:, :count]) @ step
        path.append(data.qpos[:count].copy())
    assert not cell.follow(cell.arm.joints, np.linspace(0, seconds, 40)[1:], path, [])
    return run(cell, seconds + 0.3)


def holding(name="default", errors=None):
    cell = Cell(load_arm(name), [["A"]], errors or Errors())
    cell.hand_over("A", (0.002, 0.003, 0.0))
    run(cell, 0.5)
    cell.grip(0.0)
    run(cell, 0.6)
    return cell


@pytest.mark.parametrize("name", ARMS)
def test_the_arm_yields_as_a_collaborative_one_does_and_a_press_shows_in_the_efforts(name):
    cell = Cell(load_arm(name), [["A"]])
    spot = np.array([cell.arm.region.best, 0.0, 0.0])
    assert math.dist(cell.centre("A"), spot) > 0.1
    free = move(cell, spot + np.array([0, 0, 0.02]), 2.0)
    assert cell.judge.peak == 0
    before, hand = (
        tool(cell),
        cell.data.xfrc_applied[cell.model.jnt_bodyid[len(cell.arm.joints) - 1]],
    )
    hand[2] = 20.0
    run(cell, 0.3)
    assert 10e3 < 20.0 / (tool(cell) - before)[2] < 25e3
    hand[2] = 0.0
    pressed = move(cell, spot + np.array([0, 0, 0.009]), 3.0)
    force = cell.data.sensordata[:3]
    assert 15 < cell.judge.peak == pytest.approx(np.linalg.norm(force), rel=0.1)
    shoulder = cell.data.joint(cell.arm.joints[1])
    torque = np.cross(tool(cell) - shoulder.xanchor, force) @ shoulder.xaxis
    before, after = (
        np.mean([r.efforts[cell.arm.joints[1]] for r in part[-20:] if isinstance(r, Encoders)])
        for part in (free, pressed)
    )
    assert abs(before) > 10
    assert abs(after - before) == pytest.approx(abs(torque), rel=0.15)


@pytest.mark.parametrize("name", ARMS)
def test_a_cube_that_is_handed_over_is_centred_and_held_by_friction(name):
    cell = holding(name)
    move(cell, tool(cell) + np.array([0.1, 0.1, 0]), 0.5)
    site = cell.data.site("tool")
    offset = (cell.centre("A") - site.xpos) @ site.xmat.reshape(3, 3)
    assert offset == pytest.approx([0.002, 0, 0], abs=5e-4)
    assert (cell.judge.held, cell.judge.grasps, cell.judge.drops) == ("A", 1, 0)
    assert cell.judge.peak < 5 and not cell.judge.towers()


def test_a_cube_slips_only_once_it_is_carried():
    cell = holding(errors=Errors(drop=1.0))
    assert cell.judge.held == "A"
    move(cell, tool(cell) + np.array([0.15, 0.1, 0]))
    run(cell, 1.0)
    assert (cell.judge.held, cell.judge.drops, cell.judge.towers()) == (None, 1, [["A"]])


def test_each_error_shows_in_the_readings():
    def seen(**errors):
        cell = Cell(load_arm(), [["A", "B"]], Errors(**errors))
        frames = [reading for reading in run(cell, 0.5) if isinstance(reading, Frame)]
        assert cell.judge.towers() == [["A", "B"]]
        return cell, frames[-1].time, (LENS @ frames[-1].cubes["B"])[:3, 3]

    ideal, time, at = seen()
    assert at == pytest.approx(ideal.centre("B")) and at[2] == pytest.approx(0.06, abs=1e-4)
    assert seen(camera_offset=(0.01, 0, 0))[2] - at == pytest.approx([-0.01, 0, 0])
    assert 0.001 < math.dist(seen(camera_turn=1.0)[2], at) < 0.02
    assert seen(table_height=0.012, oversize=0.001)[2][2] == pytest.approx(0.0735, abs=1e-4)
    assert 1e-4 < abs(seen(table_slope=0.5)[2][2] - at[2]) < 0.005
    assert seen(latency=0.2)[1] == pytest.approx(time - 0.2)
    assert 2e-4 < tool(ideal)[2] - tool(seen(sag=0.5)[0])[2] < 0.002
    hidden = holding(errors=Errors(hiding=True))
    assert not any(r.cubes for r in run(hidden, 0.1) if isinstance(r, Frame))


def turn_base(cell, angle, seconds=1.0):
    """The last reading after the first joint was told to be ``angle`` from home, and what it is."""
    target = np.add(cell.arm.home, angle * np.eye(len(cell.arm.joints))[0])
    assert not cell.follow(cell.arm.joints, [seconds], [target], [np.zeros_like(target)])
    reading = [r for r in run(cell, seconds + 0.7) if isinstance(r, Encoders)][-1]
    return reading, cell.data.qpos[0] - cell.arm.home[0]


def test_a_hobby_servo_ignores_its_dead_band_and_counts_in_steps():
    cell = Cell(load_arm(), [["A"]], Errors(encoder=0.0015, dead_band=0.003), effort=0.0)
    assert turn_base(cell, 0.002)[1] == pytest.approx(0.0, abs=1e-5)
    assert turn_base(cell, 0.2)[1] == pytest.approx(0.197, abs=1e-5)
    reading, angle = turn_base(cell, 0.1)
    assert angle == pytest.approx(0.103, abs=1e-5) and not reading.efforts
    assert reading.positions[cell.arm.joints[0]] == pytest.approx(69 * 0.0015)


def test_efforts_come_in_the_unit_asked_for():
    plain, scaled = (run(Cell(load_arm(), [["A"]], effort=k), 0.01)[0] for k in (1.0, 1000.0))
    assert scaled.efforts == pytest.approx({j: 1000 * e for j, e in plain.efforts.items()})


def test_a_lagging_servo_trails_by_its_lag():
    cell = Cell(load_arm(), [["A"]], Errors(lag=0.05))
    cell.follow(cell.arm.joints, [1.0], [np.add(cell.arm.home, 0.2)], [])
    run(cell, 0.5)
    assert cell.measured() - cell.arm.home == pytest.approx(0.2 * 0.45, abs=5e-4)


def test_under_frankas_gains_a_joint_sticks_until_its_friction_is_overcome():
    tuning = Tuning(effort_control=True, update_rate=500)
    cell = Cell(load_arm("panda"), [["A"]], Errors(friction=0.2), tuning=tuning)
    stuck = 0.2 / FRANKA[0, 0]
    assert abs(turn_base(cell, 0.8 * stuck)[1]) < 0.1 * stuck
    assert turn_base(cell, 0.1, 2.0)[1] == pytest.approx(0.1, abs=1.1 * stuck)
    assert cell.measured()[1:] == pytest.approx(cell.arm.home[1:], abs=0.005)


@pytest.mark.parametrize(
    ("tuning", "start"),
    [
        (Tuning(), (0.45, 0.9)),
        (Tuning(velocity_state=False), (0.45, 0.0)),
        (Tuning(velocity_state=False, interpolate_from_desired_state=True), (0.52, 1.0)),
    ],
)
def test_where_a_new_trajectory_sets_out_from(tuning, start):
    controller, measured = TrajectoryController(["a"], [0.0], tuning), np.array([[0.45], [0.9]])
    controller.start(["a"], [1.0], [[1.0]], [])
    for _ in range(51):
        controller.update(np.zeros(1), np.zeros(1))
    controller.start(["a"], [1.0], [[1.0]], [[0.0]])
    controller.update(*measured)
    assert np.ravel(controller.reference) == pytest.approx(start, abs=0.025)


def test_a_trajectory_sent_at_a_speed_scaling_of_zero_plays_when_that_ends():
    cell = Cell(load_arm(), [["A"]], pace=0.0)
    assert abs(turn_base(cell, 0.2)[1]) < 1e-3
    cell.controller.scaling = 1.0
    run(cell, 1.2)
    assert cell.measured()[0] - cell.arm.home[0] == pytest.approx(0.2, abs=1e-4)


def test_a_move_is_timed_but_a_grasp_that_leaves_the_cube_where_it_was_is_not():
    cell = holding()
    move(cell, tool(cell) + np.array([0.05, 0, 0]), 0.5)
    cell.grip(0.04)
    run(cell, 0.5)
    assert cell.judge.move_seconds == pytest.approx([0.6 + 0.8], abs=0.15)
    cell = holding()
    cell.grip(0.04)
    run(cell, 0.5)
    assert (cell.judge.grasps, cell.judge.move_seconds) == (1, [])


@pytest.mark.parametrize("name", ARMS)
def test_the_loop_builds_a_tower_on_a_second_engine(name):
    arm = load_arm(name)
    cell = Cell(arm, [["A", "C"], ["B"]])
    loop = LockStep(cell, Settings(arm, speed=1.0, trust_simulator=False))
    loop.until(lambda: False, 0.5)
    loop.send(Goal("on(A, B), on(B, C)"), Command("resume"))
    assert loop.until(lambda: loop.status.status == "goal_reached", 120), loop.status
    assert (cell.judge.towers(), loop.rejections) == ([["C", "B", "A"]], [])

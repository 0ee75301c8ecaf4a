"""Calibration and learning on the MuJoCo cell, in lock step."""

import pytest

pytest.importorskip("mujoco", reason="the stand-in robot needs MuJoCo, from the test extra")

from calibrating import errors_left
from mujoco_cell import Cell, Errors
from mujoco_lock_step import LockStep

from blocks_planner.control.messages import Command, Goal
from blocks_planner.control.settings import Settings
from blocks_planner.motion.profile import load_arm

FAR_OFF = Errors((0.06, -0.06, 0.05), 10.0, table_height=0.008, table_slope=0.5, noise=0.001)


def started(errors, towers, effort=True, **settings):
    arm = load_arm()._replace(latency=0.2, release_height=0.002)
    cell = Cell(arm, towers, errors, effort=effort)
    loop = LockStep(cell, Settings(arm, speed=1.0, trust_simulator=False, **settings))
    loop.until(lambda: False, 1.0)
    return cell, loop


def operate(loop, do):
    loop.send(Command(do))
    assert loop.until(lambda: loop.status.manual.state != "running", 300)
    return loop.status.manual.reason


def handed_over(errors, towers=(["A"],), **options):
    cell, loop = started(errors, towers, **options)
    cell.hand_over("A", (0.004, 0.0, -0.003))
    loop.until(lambda: False, 0.5)
    assert not operate(loop, "close") and cell.judge.held == "A"
    return cell, loop


@pytest.mark.parametrize(
    ("errors", "options"),
    [
        (FAR_OFF, {}),
        (FAR_OFF._replace(hiding=True), {}),
        (FAR_OFF._replace(hiding=True), {"effort": 1000.0}),
        (FAR_OFF._replace(encoder=0.001534, dead_band=0.00314), {"effort": 0.0}),
    ],
    ids=["by sight", "by touch", "in milliamperes", "with cheap servos"],
)
def test_a_camera_that_is_far_off_is_measured_and_then_builds_with_no_extra_grasp(errors, options):
    cell, loop = handed_over(errors, **options)
    assert not operate(loop, "calibrate")
    found = loop.status.calibration
    assert max(errors_left(cell, found)) < 0.002 + errors.encoder and found.residual < 0.001
    assert cell.judge.peak < 25 and cell.judge.towers() == [["A"]]

    cell, loop = started(errors, [["A"], ["B"]], calibration=found, **options)
    loop.send(Goal("on(A, B)"), Command("resume"))
    assert loop.until(lambda: loop.status.status == "goal_reached", 60), loop.status
    assert (cell.judge.towers(), cell.judge.grasps) == ([["B", "A"]], 1)


def test_a_stop_keeps_the_block_and_the_calibration_before():
    cell, loop = handed_over(FAR_OFF)
    loop.send(Command("calibrate"))
    loop.until(lambda: False, 1.5)
    loop.send(Command("pause"))
    loop.until(lambda: False, 1.5)
    assert (loop.status.manual.state, loop.status.calibration.residual) == ("failed", None)
    assert loop.status.holding and cell.judge.held == "A" and not cell.controller.moving
    assert "would fall" in operate(loop, "open")


def test_other_blocks_on_the_table_are_refused_before_any_motion():
    cell, loop = handed_over(FAR_OFF, [["A"], ["B"]])
    before = cell.data.site("tool").xpos.copy()
    assert "leave only the block in the hand" in operate(loop, "calibrate")
    assert cell.data.site("tool").xpos == pytest.approx(before, abs=1e-3)


def test_a_table_that_is_far_too_low_is_named():
    cell, loop = handed_over(Errors(table_height=-0.04, hiding=True))
    assert "no table was felt" in operate(loop, "calibrate") and cell.judge.held == "A"
    cell, loop = handed_over(Errors(table_height=-0.045))
    assert "-45 mm off the profile's" in operate(loop, "calibrate")


@pytest.mark.parametrize("effort", [True, False])
def test_a_high_table_that_looks_right_is_measured_without_being_touched(effort):
    cell, loop = started(Errors((0, 0, 0.013), table_height=0.013), [["A"], ["B"]], effort)
    loop.send(Goal("on(A, B)"), Command("resume"))
    assert loop.until(lambda: loop.status.status == "goal_reached", 90), loop.status
    assert cell.judge.peak < 5
    assert loop.status.calibration.table_at(*cell.centre("B")[:2]) == pytest.approx(
        0.013, abs=0.003
    )


def test_blocks_that_are_seen_in_the_table_are_levelled_before_any_goal():
    _, loop = started(Errors(camera_offset=(0, 0, 0.017)), [["A"], ["B"]])
    assert not loop.parties[1].belief.scene().implausible

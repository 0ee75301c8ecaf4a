"""No command jumps, whatever has become of the joint states, the brake or the controller."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from episodes import REAL, Played

from blocks_planner.control.executor import Executor
from blocks_planner.control.executor.brake import HOLDS
from blocks_planner.control.executor.guard import hazard
from blocks_planner.control.messages import (
    ArmCommand,
    Command,
    Dispatch,
    GripperCommand,
    Joints,
    Tick,
)
from blocks_planner.motion.profile import load_arm
from blocks_planner.motion.trajectory import hold

FAR = "start: [[A], [X], [Y], [Z], [B]]\ngoal: on(A, B)\n"


def carrying(after, faults="", real=True, wire=None):
    episode = Played(FAR + faults, settings=REAL if real else {}, wire=wire)
    episode.send(Command("resume"))
    return episode.during("carry", after)


def record(episode, seconds):
    """The arm's joints in each period."""
    world = episode.simulator.world
    rows = [world.joints()[:-1]]
    for _ in range(round(60 * seconds)):
        episode.step()
        rows.append(world.joints()[:-1])
    return np.array(rows)


def speeds(rows):
    return np.linalg.norm(np.diff(rows, axis=0), axis=1) * 60


@pytest.mark.parametrize("seconds", [0.3, 1, 2, 4])
def test_a_stop_that_reaches_a_stalled_executor_before_its_joint_states_gives_no_jump(seconds):
    episode = carrying(0.4)
    executor = episode.party(Executor)
    episode.parties.remove(executor)
    episode.send(Command("pause"))
    episode.wait(seconds).parties.append(executor)
    stop = episode.of(Dispatch)[-1]
    sent = [answer for m in (Tick(episode.time), stop) for answer in executor.handle(m)]
    brake = next(message for message in sent if isinstance(message, ArmCommand))
    assert brake.positions[0] == pytest.approx(episode.simulator.world.joints()[:-1], abs=0.1)
    episode.send(*sent)
    assert speeds(record(episode, 1)).max() < 1.0
    assert (episode.report().violations, episode.still(), episode.held) == (0, True, "A")


def test_old_joint_states_are_not_fresh_after_a_stall():
    belief = Played(FAR, settings=REAL).wait(0.5).party(Executor).belief
    assert hazard(belief, hold(belief.q), 1.0, lambda _: True) == ""
    belief.hear(Tick(1.5))
    assert "not fresh" in hazard(belief, hold(belief.q), 1.0, lambda _: True)


@pytest.mark.parametrize("after", [0.0, 0.1, 0.5, 1.2])
@pytest.mark.parametrize("real", [True, False])
def test_without_joint_states_the_arm_is_braked_where_it_must_be(after, real):
    silent = False
    episode = carrying(
        after if real else after / 2,
        real=real,
        wire=lambda m: [] if silent and isinstance(m, Joints) else None,
    )
    silent = True
    assert episode.wait(1.8).still()
    assert (episode.report().violations, episode.report().strikes, episode.held) == (0, 0, "A")


@pytest.mark.parametrize("lost", [1, 2, 3])
def test_a_lost_brake_is_sent_again_until_the_arm_stops(lost):
    times = []

    def wire(message):
        if paused and isinstance(message, ArmCommand):
            times.append(episode.time)
            return [] if len(times) <= lost else None
        return None

    paused = False
    episode, paused = carrying(1.0, wire=wire), True
    episode.send(Command("pause"))
    rows = record(episode, 1)
    assert speeds(rows)[0] > 0.4
    assert np.diff(times[: lost + 1]).max() <= 0.1
    assert np.ptp(rows, axis=0).max() < 0.25
    assert (episode.still(), episode.report().violations) == (True, 0)


@pytest.mark.parametrize("after", [0.05, 0.25, 0.6, 1.5, 4.0])
def test_a_brake_never_speeds_up_an_arm_under_a_speed_slider(after):
    episode = Played(FAR + "faults: {slider: 0.1}")
    episode.until(lambda: episode.moved).wait(after)
    before = speeds(record(episode, 0.05)).max()
    episode.send(Command("pause"))
    assert speeds(record(episode, 3)).max() < 1.1 * before + 0.005
    assert (episode.still(), episode.report().violations) == (True, 0)


@pytest.mark.parametrize("after", [0.15, 0.3, 0.45, 0.6])
def test_a_lagging_arm_is_braked_within_its_limits_and_not_drawn_back(after):
    episode = carrying(after, "faults: {lag: 0.05}", real=False)
    episode.send(Command("pause"))
    rows = record(episode, 1.2)
    assert (np.abs(rows - rows[0]).max(axis=0) - np.abs(rows[-1] - rows[0]))[0] < 0.01
    assert (episode.still(), episode.report().violations) == (True, 0)


def test_a_joint_that_gives_way_with_each_brake_is_not_sent_brakes_without_end():
    sag = 0.0

    def wire(message):
        nonlocal sag
        if isinstance(message, ArmCommand):
            sag += 0.002
            return []
        if not isinstance(message, Joints):
            return None
        return [(0, replace(message, positions=message.positions | {"wrist_tilt": sag}))]

    episode = Played(FAR, wire=wire)
    episode.until(lambda: sag).wait(0.2).send(Command("cancel"))
    episode.wait(3)
    assert sag < 0.002 * (10 + HOLDS)
    assert not episode.party(Executor).braking


@pytest.mark.parametrize("kind", [ArmCommand, GripperCommand])
def test_a_lost_command_is_sent_again(kind):
    count = 0

    def wire(message):
        nonlocal count
        count += isinstance(message, kind)
        return [] if isinstance(message, kind) and count % 2 else None

    report = Played(FAR, wire=wire).run()
    assert (report.status, report.moves, report.violations) == ("goal_reached", 1, 0)


def test_a_restarted_executor_stops_the_motion_of_the_one_before():
    episode = carrying(0.5)
    episode.restart(Executor)
    assert episode.wait(0.7).still()
    assert (episode.status.status, episode.report().violations) == ("paused", 0)
    assert "executor has restarted" in episode.status.reason


@pytest.mark.parametrize("wrapped", [True, False])
def test_a_continuous_joint_may_be_reported_within_a_turn_or_beyond(tmp_path, wrapped):
    arm = load_arm()
    model = arm.urdf.replace('"wrist_roll" type="revolute"', '"wrist_roll" type="continuous"')
    Path(tmp_path, "arm.urdf").write_text(model)
    home = [*arm.home[:-1], 3.0]
    Path(tmp_path, "a.yaml").write_text(f"extends: default\nurdf: arm.urdf\nhome: {home}")
    rolls = []

    def wire(message):
        if not isinstance(message, Joints):
            return None
        rolls.append(roll := message.positions["wrist_roll"])
        roll = math.remainder(roll, math.tau) if wrapped else roll
        return [(0, replace(message, positions=message.positions | {"wrist_roll": roll}))]

    report = Played("reversal", wire=wire, arm=str(tmp_path / "a.yaml")).run()
    assert min(rolls) < math.pi < max(rolls)
    assert (report.status, report.violations) == ("goal_reached", 0)

"""A safeguard stop holds the controller's clock, and a stopped arm stays put when that ends."""

import numpy as np
import pytest
from brake_rig import Rig, recorded
from episodes import Played

from blocks_planner.control.executor import Executor
from blocks_planner.control.executor.trajectory_follower import TrajectoryFollower
from blocks_planner.control.messages import ArmCommand, Command, Joints, Outcome, Scaling
from blocks_planner.control.settings import SCHEDULING
from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.sim.faults import Faults

FAR = "start: [[A], [X], [Y], [Z], [B]]\ngoal: on(A, B)\n"


def held_and_paused(gap, **options):
    """The pause comes `gap` seconds after the safeguard stop, which lasts for 4 s."""
    episode = Played(FAR, **options).during("carry", 0.3)
    simulator = episode.simulator
    if gap < 0:
        episode.send(Command("pause"))
        episode.wait(-gap)
    simulator.safeguard.hold(episode.time, 4.0)
    if gap >= 0:
        episode.wait(gap).send(Command("pause"))
    return episode


def travel_while_stopped(episode):
    episode.until(lambda: episode.status.stopped, 3)
    assert episode.simulator.controller.pace == 0
    before = episode.simulator.world.joints()[:-1]
    assert episode.wait(6).simulator.controller.pace == 1
    return np.abs(np.subtract(episode.simulator.world.joints()[:-1], before)).max()


@pytest.mark.parametrize("gap", [-0.03, 0.0, 0.1, 0.3, 1.5])
def test_a_paused_arm_stays_where_it_is_when_the_stop_ends(gap):
    episode = held_and_paused(gap)
    assert travel_while_stopped(episode) < 0.005
    episode.send(Command("resume"))
    report = episode.reach("goal_reached")
    assert (report.incidents, report.moves) == ((), 1)


def test_the_order_to_stay_survives_lost_commands():
    count = 0

    def wire(message):
        nonlocal count
        if isinstance(message, ArmCommand) and episode.simulator.controller.pace < 1:
            count += 1
            return [] if count % 3 else None
        return None

    episode = Played(FAR, wire=wire)
    episode.during("carry", 0.3)
    episode.simulator.safeguard.hold(episode.time, 4.0)
    episode.wait(0.3).send(Command("pause"))
    assert travel_while_stopped(episode) < 0.005


def test_a_restarted_executor_holds_an_arm_that_only_seems_to_have_finished():
    episode = Played(FAR).during("carry", 0.3)
    episode.simulator.safeguard.hold(episode.time, 4.0)
    episode.wait(0.5).restart(Executor)
    episode.wait(0.1).send(Command("pause"))
    assert travel_while_stopped(episode) < 0.005


def test_a_sagging_arm_that_is_held_from_the_start_is_not_let_down_by_its_brake():
    episode = Played(FAR + "faults: {sag: 0.002, late: 0.05}\n").during("release")
    simulator, chain = episode.simulator, episode.party(Executor).belief.chain
    simulator.safeguard.hold(episode.time, 6.0)
    path = [episode.wait(0.05).simulator.world.joints()[:-1] for _ in range(100)]
    heights = chain.tool(path)[:, 2, 3]
    assert "arm_stalled" in [outcome.cause for outcome in episode.of(Outcome)]
    assert heights[0] - heights.min() < 0.001 and not episode.report().incidents


def test_a_start_that_a_safeguard_stop_held_up_is_not_taken_for_a_delay():
    episode = Played(FAR + "faults: {lag: 0.03}\n").during("grasp")
    episode.simulator.safeguard.hold(episode.time, 0.7)
    episode.during("carry").wait(1.0).send(Command("pause"))
    episode.until(lambda: episode.status.stopped)
    assert not episode.report().incidents
    assert episode.party(Executor)._follower.round_trip < 0.06


def test_two_stops_at_one_height_of_a_creep_are_not_taken_for_a_contact():
    episode = Played(FAR + "faults: {camera_offset: 0.005}\n").wait(3.0)
    simulator, chain = episode.simulator, episode.party(Executor).belief.chain

    def height():
        return chain.tool(simulator.world.joints()[:-1])[0, 2, 3]

    level = height()
    simulator.safeguard.hold(episode.time, 1.3)
    episode.until(lambda: height() > level + 0.004).until(lambda: height() < level)
    simulator.safeguard.hold(episode.time, 1.3)
    before = chain.tool(simulator.world.joints()[:-1])[0, :2, 3]
    episode.during("grasp")
    after = chain.tool(simulator.world.joints()[:-1])[0, :2, 3]
    assert np.linalg.norm(after - before) < 0.003, "the block was looked for elsewhere"


@pytest.mark.parametrize("seed", range(4))
def test_a_creep_is_not_pulled_back_to_where_a_stalled_executor_last_saw_it(seed):
    """The seed decides in which order the executor reads what has piled up."""
    episode = Played(FAR + "faults: {sag: 0.001}\n", seed).wait(3.0).stall(Executor, 2.0)
    episode.send(Command("cancel"))
    episode.until(lambda: episode.status.stopped)
    assert not episode.report().incidents


def test_an_arm_that_does_move_while_stopped_is_counted(monkeypatch):
    monkeypatch.setattr(TrajectoryFollower, "brake", TrajectoryFollower.abandon)
    episode = held_and_paused(0.3)
    assert travel_while_stopped(episode) > 0.02
    assert "while the status said stopped" in episode.report().incidents[-1]


@pytest.mark.parametrize("restart", ["measured", "position", "desired"])
def test_a_lagging_servo_is_braked_smoothly_however_its_controller_restarts(restart):
    for motion in recorded()[1][:5]:
        for share in (0.4, 0.6):
            rig = Rig(0, Faults(lag=0.05), motion.positions[0])
            rig.controller.restart = restart
            rig.wait(0.5)
            rig.start(motion)
            rig.wait(share * motion.duration + 0.05)
            rig.stop_at = rig.time
            rig.wait(2.0)
            assert not rig.follower.braking and not rig.judge.violations
            assert (np.abs(rig.accelerations) / rig.arm.acceleration).max() < 1.1


@pytest.mark.parametrize("late", [0.01, 0.025, SCHEDULING])
def test_a_set_point_does_not_leap_back_to_a_stop_that_comes_late(late):
    """Over ROS the stop is stamped: the controller takes it up as far on as it has come late."""
    for motion in recorded()[1][:5]:
        rig = Rig(0, Faults(lag=0.05), motion.positions[0], SCHEDULING)
        rig.wait(0.5)
        rig.start(motion)
        rig.wait(0.4 * motion.duration + 0.05)
        commands, began = [], 0.4 * motion.duration
        rig.play, rig.stop_at = commands.append, rig.time
        rig.wait(0.05)
        first = commands[0]
        times = np.subtract(first.times, first.times[0])
        stop = Trajectory(times, np.array(first.positions), np.array(first.velocities))
        path = motion.at(np.arange(began, began + 0.2, 1e-5))[0]
        start = np.abs(path - stop.positions[0]).max(axis=1).argmin()
        assert np.abs(stop.at(late)[0] - path[start + round(late / 1e-5)]).max() < 5e-5


def test_a_trajectory_is_not_sent_again_while_a_safeguard_stop_holds_it():
    """In its first motion, the arm has yet to show its sag."""
    episode = Played(FAR + "faults: {sag: 0.002}\n")
    simulator, chain = episode.simulator, episode.party(Executor).belief.chain
    simulator.safeguard.hold(-1.0, 4.0)
    episode.until(lambda: episode.moved).wait(0.2)
    path = [episode.wait(0.05).simulator.world.joints()[:-1] for _ in range(30)]
    assert len(episode.of(ArmCommand)) == 1 and np.ptp(chain.tool(path)[:, 2, 3]) < 0.001


@pytest.mark.parametrize(("sag", "reported"), [(0.001, True), (0.0, False)])
@pytest.mark.parametrize("seconds", [0.42, 0.45])
def test_a_safeguard_stop_that_ends_as_a_repeat_is_due_jolts_nothing(seconds, sag, reported):
    def wire(message):
        if isinstance(message, Scaling) and not reported:
            return []
        return [(0.08, message)] if isinstance(message, ArmCommand | Joints) else None

    episode = Played(FAR + f"faults: {{sag: {sag}, lag: 0.03}}\n", wire=wire).during("grasp")
    episode.simulator.safeguard.hold(episode.time - 1, 10.0)
    episode.during("carry").simulator.safeguard.hold(episode.time - 1, 1 + seconds)
    assert not episode.during("release").report().incidents


def test_an_arm_that_sets_off_unseen_is_not_stopped_dead():
    def wire(message):
        return [] if isinstance(message, Joints) and 1.6 < episode.time < 4.0 else None

    episode = Played(FAR, wire=wire)
    episode.simulator.safeguard.hold(-1.0, 2.5)
    assert not episode.reach("goal_reached").incidents
    assert "no_joint_states" in [outcome.cause for outcome in episode.of(Outcome)]


def test_a_creep_that_lost_its_joint_states_does_not_sink_under_its_brakes():
    def wire(message):
        return [] if isinstance(message, Joints) and 3.0 < episode.time < 5.0 else None

    episode = Played(FAR + "faults: {sag: 0.001}\n", wire=wire)
    chain = episode.wait(3.3).party(Executor).belief.chain
    path = [episode.wait(0.05).simulator.world.joints()[:-1] for _ in range(45)]
    heights = chain.tool(path)[:, 2, 3]
    assert heights[0] - heights.min() < 0.004


@pytest.mark.parametrize("reported", [True, False])
def test_a_brake_does_not_leap_by_the_time_that_the_first_start_was_held_up(reported):
    def wire(message):
        return [] if isinstance(message, Scaling) and not reported else None

    episode = Played(FAR + "faults: {lag: 0.03}\n", wire=wire)
    episode.simulator.safeguard.hold(-1.0, 10.0)
    episode.until(lambda: episode.moved).simulator.safeguard.hold(episode.time - 1, 1.1)
    episode.during("carry", 0.3).send(Command("pause"))
    assert not episode.until(lambda: episode.status.stopped).report().incidents


def test_an_arm_that_is_held_unseen_is_not_sent_on_to_where_it_would_have_been():
    def wire(message):
        return [] if isinstance(message, Joints) and began < episode.time < began + 2 else None

    began = np.inf
    episode = Played(FAR, wire=wire)
    began = episode.during("carry", 0.3).time
    episode.simulator.safeguard.hold(began, 3.0)
    assert not episode.reach("goal_reached").incidents

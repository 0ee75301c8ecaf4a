"""Cells that are not as their profile says: the loop learns their errors, and stops on contact."""

import math
from dataclasses import replace

import numpy as np
import pytest
from episodes import Played

from blocks_planner.control.executor.contact import Trend
from blocks_planner.control.messages import (
    ArmCommand,
    Command,
    Dispatch,
    Joints,
    Outcome,
    Plan,
    Poses,
    Tick,
)
from blocks_planner.control.settings import Settings
from blocks_planner.control.world_model import WorldModel
from blocks_planner.episode.calibration_file import store_calibration
from blocks_planner.episode.campaign import Trial
from blocks_planner.episode.options import Options
from blocks_planner.episode.scenario_file import load_scenario, parse_scenario
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.motion.profile import load_arm
from blocks_planner.perception.calibration import Calibration
from blocks_planner.perception.pose import Pose
from blocks_planner.sim.controller import Servo

TWO = "start: [[A], [B]]\ngoal: on(A, B)\nposes: {A: [0.42, -0.1], B: [0.42, 0.1]}\nfaults: "

DISCS = (
    "start: [[A, B]]\ngoal: ontable(B)\n"
    "sizes: {A: [0.05, 0.05, 0.025], B: [0.03, 0.03, 0.025]}\nfaults: "
)


def seeing(change):
    """A wire on which the camera reports ``change(name, x, y, z)``; None hides the block."""

    def wire(message):
        if not isinstance(message, Poses):
            return None
        poses = {n: Pose(change(n, *at), turn) for n, (at, turn) in message.poses.items()}
        return [(0, replace(message, poses={n: pose for n, pose in poses.items() if pose[0]}))]

    return wire


def lab(occlusion=0):
    return (
        "{camera_offset: 0.01, camera_turn: 0.02, table_height: 0.008, table_slope: 0.005, "
        f"latency: 0.1, noise: 0.001, size_tolerance: 0.0005, sag: 0.001, occlusion: {occlusion}}}"
    )


def pressing(world):
    return sum(contact[9] for contact in world.bullet.getContactPoints(world.robot.body)) > 1


def off_centre(report):
    return math.dist(report.blocks["A"].position[:2], report.blocks["B"].position[:2])


@pytest.mark.parametrize(
    "faults",
    [
        "{camera_offset: 0.01}",
        "{table_height: 0.012}",
        "{table_height: -0.012, size_tolerance: 0.001}",
        "{camera_offset: 0.006, camera_turn: 0.01, table_slope: 0.009, latency: 0.2, sag: 0.001}",
    ],
)
def test_one_extra_move_measures_the_camera_and_nothing_is_struck(faults):
    episode = Played(TWO + faults, seed=1)
    report = episode.run()
    assert (report.status, report.moves, report.incidents) == ("goal_reached", 2, ())
    assert off_centre(report) < 0.003
    assert episode.status.calibration.doubt < 0.006


def test_the_default_cell_comes_calibrated_and_is_never_touched_or_crept_at():
    episode = Played(TWO + "{}")
    report = episode.run()
    assert (report.moves, episode.status.calibration.residual) == (1, 0.0)
    assert max(command.times[-1] for command in episode.of(ArmCommand)) < 1.2


def test_a_real_arm_takes_no_calibration_from_a_simulator():
    episode = Played(TWO + "{}", real_arm=True)
    assert (episode.run().moves, episode.status.calibration.residual) == (2, None)


def test_a_real_arm_is_rehearsed_with_the_certainty_of_its_stored_calibration(tmp_path):
    profile = tmp_path / "mine.yaml"
    profile.write_text("version: 1\nextends: default\n")
    trial = Trial(0, Options(str(profile), real_arm=True), scenario=load_scenario("sussman"))
    assert trial.episode().parties[-1].belief.calibration is None
    stored = Calibration((0.42, 0.0), Pose((0.03, 0.0, 0.0)), height=0.01, residual=0.0005)
    store_calibration(str(profile), load_arm(str(profile)), stored)
    report = trial.episode().run()
    assert (report.status, report.moves, report.incidents) == ("goal_reached", 3, ())
    assert trial._replace(rates=(("sag", 0.001),)).episode().parties[-1].belief.calibration is None


def test_the_default_cell_goes_on_learning():
    def knocked(_, x, y, z):
        return x + 0.007, y + 0.007, z

    episode = Played("reversal", wire=seeing(knocked))
    assert (episode.run().status, episode.report().incidents) == ("goal_reached", ())
    assert episode.status.calibration.camera.position[:2] == pytest.approx([-0.007] * 2, abs=0.003)


def test_a_camera_that_no_longer_sees_the_table_right_is_distrusted_before_any_grasp():
    episode = Played(TWO + "{}", wire=seeing(lambda _, x, y, z: (x + 0.012, y, z + 0.006)))
    assert (episode.run().moves, episode.report().incidents) == (2, ())
    assert episode.orders[0].endswith("measures the camera's error")


@pytest.mark.parametrize("occlusion", [0, 0.05])
def test_the_lab_cell_is_as_quick_as_a_calibrated_one_from_the_third_move_on(occlusion):
    episode = Played("start: [[A, B, C], [D]]\ngoal: [[C, B, A, D]]\nfaults: " + lab(occlusion), 2)
    episode.until(lambda: episode.simulator.robot_faults.picks == 3)
    since, report = episode.time, episode.run()
    assert (report.status, report.incidents) == ("goal_reached", ())
    assert (report.sim_seconds - since) / (report.moves - 2) < (6 if occlusion else 3)


@pytest.mark.parametrize("seed", [1, 2])
def test_the_stated_errors_of_an_estimate_cover_the_truth(seed):
    episode = Played("start: [[A, B], [C]]\ngoal: [[B, A, C]]\nfaults: " + lab(), seed)
    assert episode.run().reached
    found = episode.status.calibration
    assert abs(found.height - 0.008) <= found.table_doubt < 0.01
    assert f"give or take {math.ceil(found.table_doubt * 1e3)} mm, and slopes" in found.describe()


def test_places_are_judged_only_once_the_camera_has_been_measured():
    """Uncalibrated, the tower is not seen at its peg, and the puzzle has no solution."""
    scenario = load_scenario("hanoi")
    episode = Played(scenario._replace(faults=parse_scenario(TWO + lab()).faults), 7002)
    episode.until(lambda: episode.of(Plan) and episode.of(Plan)[-1].status != "searching")
    assert (episode.of(Plan)[-1].status, len(episode.of(Plan)[-1].steps)) == ("solved", 15)
    assert episode.report().moves == 2


@pytest.mark.parametrize(
    "servos",
    [
        "{efforts: 1000}",
        "{encoder: 0.001534, efforts: 0}",
        "{encoder: 0.001534, dead_band: 0.00314, efforts: 0}",
    ],
)
@pytest.mark.parametrize("calibrate", [False, True])
def test_cheap_servos_need_no_setting(servos, calibrate):
    scenario = parse_scenario("start: [[A, C], [B]]\ngoal: [[C, B, A]]\nfaults: " + servos)
    report = Trial(1, Options(calibrate=calibrate), scenario=scenario).episode().run()
    assert (report.status, report.incidents) == ("goal_reached", ())
    assert (report.calibration_seconds > 10) == calibrate and report.moves <= 4 - calibrate


def test_a_calibration_that_fails_ends_the_episode_and_says_why():
    scenario = parse_scenario(TWO + "{dropout: 1, latency: 0.01}")
    report = Trial(1, Options(calibrate=True), scenario=scenario).episode().run()
    assert (report.reached, report.moves) == (False, 0)
    assert report.reason.startswith("calibrate: ") and "seen at 0 of 5 sites" in report.reason


@pytest.mark.parametrize("efforts", [1, 1000, 0.01])
def test_a_finger_that_lands_on_a_block_is_felt_in_any_unit(efforts):
    scenario = "start: [[A], [B]]\ngoal: on(A, B)\nposes: {A: [0.42, 0], B: [0.42, 0.15]}\n"
    wire = seeing(lambda _, x, y, z: (x, y + 0.024, z))
    episode = Played(scenario + f"faults: {{latency: 0.01, efforts: {efforts}}}", wire=wire)
    world = episode.simulator.world
    for name, pose in world.poses().items():
        world.put(name, Pose(pose.position))
    episode.until(lambda: pressing(world))
    pressed = episode.simulator.robot_faults.picks
    report = episode.run()
    assert (pressed, report.status, report.incidents) == (0, "goal_reached", ())


def test_the_status_tells_what_has_been_learned():
    episode = Played(TWO + "{latency: 0.01}", wire=seeing(lambda _, x, y, z: (x + 0.009, y, z)))
    episode.run()
    assert episode.status.calibration.camera.position[:2] == pytest.approx((-0.009, 0), abs=0.003)


def test_reseats_that_change_nothing_end_with_the_likely_cause():
    def wire(message):
        if not isinstance(message, Poses) or episode.held or message.poses["A"][0][2] < 0.05:
            return None
        (x, y, _), ((*_, z), turn) = message.poses["B"].position, message.poses["A"]
        return [(0, replace(message, poses=message.poses | {"A": Pose((x, y + 0.009, z), turn)}))]

    episode = Played(TWO + "{}", wire=wire)
    report = episode.run()
    assert report.status == "no_progress" and "calibrate" in report.reason


def test_the_servos_errors_show_in_the_joint_states():
    exact = Played(TWO + "{}").wait(0.1).of(Joints)[-1]
    coarse = Played(TWO + "{encoder: 0.004, efforts: 1000}").wait(0.1).of(Joints)[-1]
    assert coarse.efforts["elbow"] == pytest.approx(1000 * exact.efforts["elbow"], rel=0.01)
    assert coarse.positions["wrist_pitch"] == pytest.approx(1.82) != exact.positions["wrist_pitch"]
    assert not Played(TWO + "{efforts: 0}").wait(0.1).of(Joints)[-1].efforts


def test_a_servo_with_a_dead_band_stops_that_far_short_either_way():
    servo = Servo([0.0], lag=0.0, dead_band=0.003)
    positions = [servo.follow(np.array([to]))[0] for to in (0.002, 0.1, 0.095, 0.0)]
    assert positions == pytest.approx([0.0, 0.097, 0.097, 0.003])


@pytest.mark.parametrize("seed", range(10))
def test_a_trend_ignores_drift_and_noise_and_tells_a_ramp(seed):
    rng, times = np.random.default_rng(seed), np.arange(0, 4, 0.012)
    free = rng.normal(0, 50) + rng.normal(0, 2) * times + rng.normal(0, 0.5, len(times))
    for signal, earliest in (free, None), (free + 100 * np.maximum(times - 3, 0), 3.0):
        trend = Trend(2.0)
        told = [t for t, y in zip(times, signal, strict=True) if trend.departure(t, y, 0.1) > 4]
        assert earliest < told[0] < earliest + 0.07 if earliest else not told


def test_joint_states_that_always_come_late_have_as_long_before_they_count_as_silent():
    belief = WorldModel(Settings(load_arm()._replace(latency=0.2)))
    names = (*belief.arm.joints, belief.arm.gripper.joint)
    for time in np.arange(1.0, 2.0, 0.02):
        for message in Tick(time), Joints(time - 0.2, dict.fromkeys(names, 0.0)):
            belief.hear(message)
    belief.hear(Poses(time, {}, 0.04))
    belief.hear(Tick(time + 0.45))
    assert belief.silence() is None
    belief.hear(Tick(time + 0.55))
    assert belief.silence()[0] == "no_joint_states"


def test_a_jolt_in_the_efforts_is_not_taken_for_a_contact():
    episode = Played(TWO + "{latency: 0.01}")
    world, chain, jolts = episode.simulator.world, chain_of(episode.simulator.arm), []

    def jolting(message):
        low = 0.05 < chain.tool(world.joints()[:-1])[0, 2, 3] < 0.055
        if isinstance(message, Joints) and low and not episode.simulator.robot_faults.picks:
            if len(jolts) < 3 and world.speeds()[1] > 0:
                jolts.append(episode.time)
                return [(0, replace(message, efforts=dict.fromkeys(message.efforts, 20.0)))]
        return None

    episode.wire = jolting
    report = episode.run()
    assert (report.status, report.moves, len(jolts)) == ("goal_reached", 2, 3)


def test_the_most_sag_is_made_up_for_without_a_jump():
    report = Played(TWO + "{sag: 0.005}").run()
    assert (report.status, report.incidents) == ("goal_reached", ())


def test_fingers_that_only_sway_do_not_stop_the_arm():
    episode = Played("sussman", arm="panda")
    assert episode.run().reached
    assert episode.decisions == ["continue", "continue", "done"] and len(episode.orders) == 3


@pytest.mark.parametrize("error", [(0.024, 0.0), (-0.024, 0.0), (0.0, 0.024), (0.016, -0.016)])
def test_a_block_among_others_is_found_by_touch_whichever_way_the_camera_is_off(error):
    spots = [(0.42 + 0.05 * i, 0.05 * j) for i, j in ((0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))]
    poses = ", ".join(f"{name}: [{x}, {y}]" for name, (x, y) in zip("ABCDE", spots, strict=True))
    scenario = f"start: [[A], [B], [C], [D], [E]]\ngoal: on(A, B)\nposes: {{{poses}}}\n"
    wire = seeing(lambda _, x, y, z: (x + error[0], y + error[1], z))
    report = Played(scenario + "faults: {latency: 0.03}", wire=wire).run()
    assert (report.status, report.incidents) == ("goal_reached", ())


def test_fingers_that_closed_on_the_wider_block_below_try_higher_up():
    episode = Played(
        DISCS + "{table_height: 0.012}", wire=seeing(lambda _, x, y, z: (x, y, z - 0.019))
    )
    assert (episode.run().status, episode.report().incidents) == ("goal_reached", ())
    assert len({o.step_id for o in episode.of(Outcome) if o.cause == "missed"}) == 1


def test_a_block_on_one_that_is_seen_below_the_table_is_not_taken_to_be_on_the_table():
    report = Played(DISCS + "{}", wire=seeing(lambda _, x, y, z: (x, y, z - 0.019))).run()
    assert report.status == "bad_perception" and "A is seen below the table" in report.reason


@pytest.mark.parametrize("error", [0.017, -0.017])
def test_the_table_is_found_under_flat_blocks_that_are_seen_far_off_it(error):
    wire = seeing(lambda _, x, y, z: (x, y, z + error))
    report = Played(DISCS + "{latency: 0.03}", wire=wire).run()
    assert (report.status, report.incidents) == ("goal_reached", ())


def test_a_block_is_not_shown_where_the_hand_could_not_go_on():
    episode = Played(load_scenario("fence")._replace(faults=parse_scenario(TWO + lab()).faults))
    episode.until(lambda: episode.of(Plan))
    assert not [outcome for outcome in episode.of(Outcome) if outcome.cause]


def test_a_block_that_is_seen_low_is_not_followed_down_onto_its_neighbours():
    scenario = (
        "start: [[A], [B], [C], [D]]\ngoal: on(A, B)\n"
        "sizes: {C: [0.04, 0.04, 0.08], D: [0.04, 0.04, 0.08]}\n"
        "poses: {A: [0.42, 0], B: [0.4, -0.2], C: [0.42, 0.06], D: [0.48, 0]}"
    )
    wire = seeing(lambda name, x, y, z: (x, y, z - 0.003 * (name == "A")))
    report = Played(scenario, wire=wire).run()
    assert (report.status, report.moves, report.incidents) == ("goal_reached", 1, ())


def test_the_camera_is_not_measured_on_a_thin_block_if_there_is_a_thick_one():
    episode = Played(TWO + lab() + "\nsizes: {A: [0.04, 0.04, 0.02]}")
    episode.until(lambda: episode.orders)
    assert episode.of(Dispatch)[-1].order.block == "B"


def test_one_block_that_is_seen_too_high_does_not_discredit_a_calibration():
    def wire(message):
        if not (isinstance(message, Poses) and episode.time > 0.6):
            return None
        x, y, z = message.poses["C"].position
        raised = message.poses["C"]._replace(position=(x + 0.03, y, z + 0.006))
        return [(0, replace(message, poses={**message.poses, "C": raised}))]

    episode = Played("start: [[A], [B], [C], [D]]\ngoal: on(A, B), on(D, A)\n", wire=wire)
    episode.wait(1.3).send(Command("pause"))
    episode.until(lambda: episode.status.stopped).send(Command("resume"))
    episode.reach("goal_reached")
    assert not any(outcome.blind for outcome in episode.of(Outcome, since=0.6))


def test_a_block_that_slides_in_a_grasp_at_its_edge_does_not_mislead_the_next_grasp():
    faults = parse_scenario(TWO + lab()).faults
    episode = Played(load_scenario("pack")._replace(faults=faults), 200000)
    assert not episode.until(lambda: episode.simulator.robot_faults.picks == 2).report().incidents


def test_a_detector_that_is_4_mm_off_for_some_blocks_does_not_discredit_a_calibration():
    def biased(name, x, y, z):
        return x, y + 0.004 * (name != "A"), z

    episode = Played("start: [[A, B, C, D]]\ngoal: [[D, C, B, A]]\n", wire=seeing(biased))
    assert episode.reach("goal_reached").moves == 4
    assert not any(outcome.blind for outcome in episode.of(Outcome, since=0.6))

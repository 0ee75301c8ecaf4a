"""Sensors, controllers and networks as they are, rather than as the simulator has them."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
from episodes import MACHINES, REAL, Played

from blocks_planner.control.executor import Executor
from blocks_planner.control.executor.guard import hazard
from blocks_planner.control.messages import (
    ArmCommand,
    Command,
    Dispatch,
    Goal,
    GripperCommand,
    Joints,
    Outcome,
    Plan,
    Poses,
    Request,
    Status,
    Tick,
)
from blocks_planner.episode.tasks import random_scenario
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.perception.cube import from_rpy
from blocks_planner.perception.pose import Pose
from blocks_planner.sim.faults import Faults

SIMPLE = "start: [[A], [X], [Y], [B]]\ngoal: on(A, B)"


def altering(kind, change):
    """A wire that passes each message of `kind` through `change`. None loses it."""

    def wire(message):
        if not isinstance(message, kind):
            return None
        changed = change(message)
        return [] if changed is None else [(0, changed)]

    return wire


def shifted(pose, *offset):
    return pose._replace(position=tuple(np.add(pose.position, offset).tolist()))


def test_jitter_jumps_flips_bias_and_gaps_cause_no_replan():
    rng = random.Random(3)

    def spoil(frame):
        poses = {name: shifted(pose, 0.002, -0.002, 0.004) for name, pose in frame.poses.items()}
        if round(frame.stamp * 30) % 7 == 0 and poses:
            name = rng.choice(sorted(poses))
            flipped = poses[name]._replace(orientation=from_rpy(0.8, 0, 0.5))
            poses[name] = rng.choice([flipped, shifted(poses[name], 0.1, 0, 0.05)])
        if 0.9 < frame.stamp < 3.5:
            poses.pop("C", None)
        return replace(frame, poses=poses)

    scenario = (
        "start: [[A, C], [B]]\ngoal: on(A, B), on(B, C)\nfaults: {noise: 0.002, dropout: 0.05}"
    )
    episode = Played(scenario, wire=altering(Poses, spoil))
    assert episode.run()[:4] == ("goal_reached", "", 3, 0)
    assert set(episode.decisions) == {"continue", "done"}


@pytest.mark.parametrize(
    ("pose", "words"),
    [
        (lambda poses: Pose((math.nan, 0, 0.02)), "not finite"),
        (lambda poses: poses["X"], "same place"),
        (lambda poses: shifted(poses["A"], 0, 0, 0.1), "floating"),
    ],
)
def test_impossible_poses_are_reported_and_not_acted_on(pose, words):
    def spoil(frame):
        return replace(frame, poses=frame.poses | {"A": pose(frame.poses)})

    episode = Played(SIMPLE, wire=altering(Poses, spoil))
    report = episode.run()
    assert (report.status, episode.simulator.robot_faults.picks) == ("bad_perception", 0)
    assert words in report.reason


def test_a_drop_is_seen_in_the_poses_when_the_fingers_do_not_tell():
    def stuck(joints):
        open_wide = joints.positions["finger"] > 0.02 and episode.simulator.robot_faults.fingers
        return (
            replace(joints, positions=joints.positions | {"finger": 0.02}) if open_wide else joints
        )

    episode = Played(SIMPLE, wire=altering(Joints, stuck))
    episode.during("carry", 0.4)
    assert episode.simulator.robot_faults.drop()
    since = episode.time
    episode.until(lambda: any(d.order.do == "stop" for d in episode.of(Dispatch, since)), 0.3)
    assert episode.run().reached


def test_joint_states_may_be_split_and_carry_other_joints():
    def split(message):
        if not isinstance(message, Joints):
            return None
        parts = [{name: angle, "wheel": math.nan} for name, angle in message.positions.items()]
        return [(0, Joints(message.stamp, part)) for part in reversed(parts)]

    assert Played(SIMPLE, wire=split).run()[:3] == ("goal_reached", "", 1)


@pytest.mark.parametrize(
    ("kind", "status"), [(Joints, "no_joint_states"), (Poses, "no_block_poses")]
)
def test_a_sensor_that_falls_silent_stops_the_arm_and_is_named(kind, status):
    silent = False
    wire = altering(kind, lambda message: None if silent else message)
    episode = Played(SIMPLE, wire=wire, settings=REAL)
    episode.send(Command("resume"))
    episode.during("carry", 0.1)
    silent = True
    assert status.removeprefix("no_") in episode.reach(status, 4).reason
    assert episode.wait(1).still()
    assert episode.held == "A"
    silent, since = False, episode.time
    assert episode.wait(3).status.status == "paused"
    assert episode.still() and not episode.of(GripperCommand, since)
    episode.send(Command("resume"))
    assert (episode.reach("goal_reached").moves, episode.report().unasked) == (1, 0)


def test_an_arm_that_never_starts_is_noticed():
    report = Played(SIMPLE, wire=altering(ArmCommand, lambda _: None)).run()
    assert (report.status, "never started" in report.reason) == ("arm_stalled", True)
    assert report.sim_seconds < 3


def test_a_stall_ends_the_goal_with_the_block_held_until_resume():
    episode = Played(SIMPLE).during("carry", 0.3)
    controller = episode.simulator.controller
    controller.positions = controller.positions[: controller.index + 1]
    assert episode.run().status == "arm_stalled"
    assert (episode.wait(2).still(), episode.held) == (True, "A")
    episode.send(Command("resume"))
    assert episode.reach("goal_reached").moves == 1


def test_an_arm_that_leaves_its_path_is_stopped():
    episode = Played(SIMPLE).during("carry", 0.2)
    controller = episode.simulator.controller
    ramp = np.clip(np.arange(len(controller.positions)) - controller.index, 0, 100) * 0.004
    controller.positions[:, 4] += ramp
    assert episode.run().status == "tracking_error"
    assert (episode.wait(0.5).still(), episode.held) == (True, "A")


def test_fingers_that_close_on_nothing_are_a_miss_and_dead_ones_are_named():
    def ghost(frame):
        return replace(frame, poses=frame.poses | {"A": shifted(frame.poses["A"], 0, -0.12, 0)})

    episode = Played(SIMPLE, wire=altering(Poses, ghost), settings={"attempts": 2})
    report = episode.run()
    assert any("on nothing" in s.reason for s in episode.of(Status) if s.status == "executing")
    assert (report.status, "on nothing, where A" in report.reason) == ("too_many_attempts", True)
    report = Played(SIMPLE, wire=altering(GripperCommand, lambda _: None)).run()
    assert (report.status, report.moves) == ("gripper_stalled", 0)
    assert "controller active" in report.reason


@pytest.mark.parametrize(("scale", "after"), [(0.5, 0.9), (1.0, 0.55)])
def test_a_slow_or_late_arm_is_followed_and_braked_without_a_jerk(scale, after):
    def late(message):
        return [(0.1, message)] if isinstance(message, ArmCommand | GripperCommand) else None

    episode = Played(SIMPLE, wire=late)
    episode.simulator.controller.scale = scale
    episode.during("carry", after).send(Command("pause"))
    angles = [episode.wait(0.01).simulator.world.joints()[0] for _ in range(70)]
    speeds = np.diff(angles) * 60
    assert speeds[0] > 0.5
    assert speeds.min() > -0.1
    assert (np.diff(speeds) * 60).max() < 11
    # A controller that scales time slows down with a step on each new trajectory, whatever that is.
    assert (np.diff(speeds) * 60).min() > -11 or scale < 1
    episode.send(Command("resume"))
    assert episode.run()[:3] == ("goal_reached", "", 1)


def test_a_clock_that_jumps_back_clears_old_observations_and_work_goes_on():
    def rewound(message):
        if isinstance(message, Tick | Joints | Poses):
            field = "time" if isinstance(message, Tick) else "stamp"
            shift = 1e6 if episode.time < 1.3 else 0
            return [(0, replace(message, **{field: getattr(message, field) + shift}))]
        return None

    episode = Played(SIMPLE, wire=rewound)
    assert episode.reach("goal_reached").reached


def test_each_kind_of_unsafe_trajectory_is_withheld():
    episode = Played(SIMPLE).wait(0.1)
    belief = next(party for party in episode.parties if isinstance(party, Executor)).belief

    def line(start, end, seconds):
        return Trajectory(
            np.array([0, seconds]), belief.q + np.array([start, end]), np.zeros((2, 6))
        )

    def free(path):
        return path[:, 0].min() > -0.5

    rest, yaw, bow = np.zeros(6), np.eye(6)[0], np.eye(6)[1]
    assert hazard(belief, line(rest, yaw, 1.0), 1.0, free) == ""
    assert "speed" in hazard(belief, line(rest, yaw, 1.0), 0.25, free)
    assert "speed" in hazard(belief, line(rest, 0.1 * yaw, 0.1), 1.0, free)
    assert "position" in hazard(belief, line(rest, 4 * yaw, 9.0), 1.0, free)
    assert "start" in hazard(belief, line(0.1 * yaw, yaw, 9.0), 1.0, free)
    assert "table" in hazard(belief, line(rest, 2.1 * bow, 9.0), 1.0, free)
    assert "hit" in hazard(belief, line(rest, -yaw, 1.0), 1.0, free)
    assert "finite" in hazard(belief, line(rest, yaw * math.nan, 9.0), 1.0, free)


def play_on_a_bad_network(seed):
    """Messages between the machines are lost, repeated and delayed, and machines restart."""
    rng = random.Random(seed)
    loss, delay = rng.uniform(0, 0.3), rng.uniform(0, 0.4)

    def wire(message):
        if not isinstance(message, Request | Plan | Dispatch | Outcome | Status):
            return None
        copies = (rng.random() > loss) + (rng.random() < 0.2)
        return [(rng.expovariate(1) * delay * rng.random(), message) for _ in range(copies)]

    episode = Played(random_scenario(seed, (3, 4), Faults(drop=0.2)), seed, wire=wire)
    arm, world = episode.simulator.arm, episode.simulator.world

    def check(time, message):
        if isinstance(message, ArmCommand):
            q, v = np.array(message.positions), np.array(message.velocities)
            assert (np.abs(v) <= np.multiply(arm.velocity, 1.001)).all()
            rates = np.diff(v, axis=0) / np.diff(message.times)[:, None]
            assert (np.abs(rates) <= np.multiply(arm.acceleration, 1.001)).all()
            reach = np.multiply(arm.velocity, message.times[0] + 0.03) + 0.01
            assert (np.abs(q[0] - world.joints()[:-1]) <= reach).all()
            assert chain_of(arm).tool(q)[:, 2, 3].min() > 0.01
        elif isinstance(message, GripperCommand) and message.positions[0][0] > 0.02:
            if (block := world.gripped()) is not None:
                height = world.poses()[block].position[2] / 0.04 - 0.5
                assert abs(height - round(height)) < 0.1, "opened in mid-air"

    episode.observers.append(check)
    episode.wait(rng.uniform(4, 7)).restart(rng.choice(MACHINES))
    episode.until(lambda: episode.over and not episode.status.waiting, 300)
    return episode.report()


@pytest.mark.parametrize("seed", range(10))
def test_a_bad_network_causes_no_unsafe_command_no_false_success_and_no_hang(seed):
    assert play_on_a_bad_network(seed).status == "goal_reached"


@pytest.mark.parametrize("after", [0.02, 0.1, 0.2, 0.3])
def test_a_goal_may_be_replaced_before_a_late_arm_has_shown_any_motion(after):
    episode = Played(SIMPLE, wire=lambda m: [(0.2, m)] if isinstance(m, ArmCommand) else None)
    episode.until(lambda: episode.moved).wait(after).send(Goal("on(B, A)"))
    episode.reach("goal_reached", 20)
    assert "on(B, A)" in episode.truth
